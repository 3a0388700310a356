"""Linear, embedding and convolution layers."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

from proa._C import Tensor, Untraced, ops
from proa.framework.dtypes import DTypeLike
from proa.framework.grad_mode import no_grad
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.functional._windows import FORMATS, Padding, Sizes, channels_last, each_axis
from proa.nn.initializer import Constant, Normal
from proa.nn.layer.layers import BuiltinLayer
from proa.tensor._arguments import aliased

__all__ = [
    "Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose", "Conv3D", "Conv3DTranspose",
    "Embedding", "Linear", "PReLU",
]  # fmt: skip


class Linear(BuiltinLayer):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features, self.name = in_features, out_features, name
        self._weight_attr, self._bias_attr = weight_attr, bias_attr
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)


class FusedLinear(BuiltinLayer):
    """Paddle's `incubate.nn.FusedLinear`. It is a Linear whose weight may be stored as [out, in]:
    fusion is left to the compiler."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        transpose_weight: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.transpose_weight, self.name = transpose_weight, name
        shape = [out_features, in_features] if transpose_weight else [in_features, out_features]
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        product = ops.matmul(input, self.weight, transpose_y=self.transpose_weight)
        return product if self.bias is None else ops.add(product, self.bias)


class Embedding(BuiltinLayer):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        sparse: bool = False,
        scale_grad_by_freq: bool = False,
        weight_attr: ParamAttrLike = None,
        name: str | None = None,
        *,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        """`_weight` is a table to use as it is, and `_freeze` keeps the table from training."""
        super().__init__()
        shape = [num_embeddings, embedding_dim]
        if min(shape) < 1:
            raise ValueError(f"an Embedding's sizes must be positive, but are {shape}")
        if padding_idx is not None and not -num_embeddings <= padding_idx < num_embeddings:
            raise ValueError(f"padding_idx {padding_idx} is out of range for {num_embeddings} rows")
        self._num_embeddings, self._embedding_dim = shape
        self._padding_idx, self._max_norm, self._norm_type = padding_idx, max_norm, norm_type
        self._sparse, self._scale_grad_by_freq = sparse, scale_grad_by_freq
        if _weight is None:
            self.weight = self.create_parameter(shape, weight_attr, dtype, device=device)
            self.weight.stop_gradient |= _freeze
        elif _weight.shape != shape:
            raise ValueError(f"_weight must have shape {shape}, not {_weight.shape}")
        else:
            _weight.stop_gradient = _freeze
            self.weight = _weight
        if padding_idx is not None:
            with Untraced(), no_grad():
                self.weight[padding_idx] = 0

    @property
    def padding_idx(self) -> int | None:
        return self._padding_idx

    @padding_idx.setter
    def padding_idx(self, index: int | None) -> None:
        self._padding_idx = index

    @aliased
    def forward(self, x: Tensor) -> Tensor:
        return F.embedding(
            x,
            self.weight,
            self._padding_idx,
            self._max_norm,
            self._norm_type,
            self._sparse,
            self._scale_grad_by_freq,
        )


class PReLU(BuiltinLayer):
    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._data_format = data_format
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, default_initializer=Constant(init)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.prelu(x, self._weight, self._data_format)


class _Window(BuiltinLayer):
    _axes: ClassVar[int]
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Padding,
        dilation: Sizes,
        groups: int,
        data_format: str | None,
    ) -> None:
        super().__init__()
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{groups} groups do not divide {in_channels} and {out_channels} channels"
            )
        self._in_channels, self._out_channels, self._groups = in_channels, out_channels, groups
        self._kernel_size = each_axis(kernel_size, self._axes, "kernel_size")
        self._stride = each_axis(stride, self._axes, "stride")
        self._dilation = each_axis(dilation, self._axes, "dilation")
        self._padding = padding
        self._data_format = data_format or FORMATS[self._axes][0]
        channels_last(self._data_format, self._axes)


class _Conv(_Window):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str | None = None,
        *,
        bias: bool = True,
        device: Any = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, data_format
        )
        if weight_attr is False:
            raise ValueError("a convolution needs a weight, so weight_attr must not be False")
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(f"there is no padding_mode {padding_mode!r}")
        self._padding_mode = padding_mode
        first = Normal(0, math.sqrt(2 / (math.prod(self._kernel_size) * in_channels or 1)))
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        self._param_attr, self._bias_attr = weight_attr, bias_attr if bias else False
        self._dtype = dtype or self._dtype
        self.weight = self.create_parameter(shape, weight_attr, dtype, False, first, device)
        self.bias = self.create_parameter([out_channels], self._bias_attr, dtype, is_bias=True)

    @aliased
    def forward(self, x: Tensor) -> Tensor:
        padding = self._padding
        if self._padding_mode != "zeros":
            widths = [w for w in each_axis(padding, self._axes, "padding")[::-1] for _ in range(2)]
            x, padding = F.pad(x, widths, self._padding_mode, data_format=self._data_format), 0
        return type(self)._function(
            x,
            self.weight,
            self.bias,
            self._stride,
            padding,
            self._dilation,
            self._groups,
            self._data_format,
        )


class _ConvTranspose(_Window):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, data_format
        )
        self.output_padding = output_padding
        self._param_attr, self._bias_attr = weight_attr, bias_attr
        self.weight = self.create_parameter(
            [in_channels, out_channels // groups, *self._kernel_size], weight_attr
        )
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, output_size: Sizes | None = None) -> Tensor:
        return type(self)._function(
            x,
            self.weight,
            self.bias,
            self._stride,
            self._padding,
            self.output_padding if output_size is None else 0,
            dilation=self._dilation,
            groups=self._groups,
            output_size=output_size,
            data_format=self._data_format,
        )


class Conv1D(_Conv):
    _axes, _function = 1, F.conv1d


class Conv2D(_Conv):
    _axes, _function = 2, F.conv2d


class Conv3D(_Conv):
    _axes, _function = 3, F.conv3d


class Conv1DTranspose(_ConvTranspose):
    _axes, _function = 1, F.conv1d_transpose

    # In Paddle, this one takes groups before dilation.
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCL",
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            output_padding,
            dilation,
            groups,
            weight_attr,
            bias_attr,
            data_format,
        )


class Conv2DTranspose(_ConvTranspose):
    _axes, _function = 2, F.conv2d_transpose


class Conv3DTranspose(_ConvTranspose):
    _axes, _function = 3, F.conv3d_transpose
