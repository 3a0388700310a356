"""Convolution layers."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

from proa._C import Tensor
from proa.framework.dtypes import DTypeLike
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.functional._windows import FORMATS, Padding, Sizes, channels_last, each_axis
from proa.nn.initializer import Normal
from proa.nn.layer._description import described
from proa.nn.layer.layers import BuiltinLayer
from proa.tensor._arguments import aliased

__all__ = [
    "Conv1D", "Conv1DTranspose", "Conv1d", "Conv2D", "Conv2DTranspose", "Conv2d", "Conv3D",
    "Conv3DTranspose", "Conv3d",
]  # fmt: skip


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
        self._padding_mode = "zeros"
        self.output_padding: Sizes = 0

    def extra_repr(self) -> str:
        ones = [1] * self._axes
        usual = {"stride": ones, "padding": 0, "padding_mode": "zeros", "output_padding": 0}
        usual |= {"dilation": ones, "groups": 1}
        settings = f"@in_channels @out_channels kernel_size {' '.join(usual)} data_format"
        return described(self, settings, **usual)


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
    """Convolves [batch, channels, length]; see `functional.conv1d`."""

    _axes, _function = 1, F.conv1d


class Conv2D(_Conv):
    """Convolves [batch, channels, height, width]; see `functional.conv2d`."""

    _axes, _function = 2, F.conv2d


class Conv3D(_Conv):
    """Convolves [batch, channels, depth, height, width]; see `functional.conv3d`."""

    _axes, _function = 3, F.conv3d


class Conv1DTranspose(_ConvTranspose):
    """The transpose of a `Conv1D`; see `functional.conv1d_transpose`."""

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
    """The transpose of a `Conv2D`; see `functional.conv2d_transpose`."""

    _axes, _function = 2, F.conv2d_transpose


class Conv3DTranspose(_ConvTranspose):
    """The transpose of a `Conv3D`; see `functional.conv3d_transpose`."""

    _axes, _function = 3, F.conv3d_transpose


Conv1d, Conv2d, Conv3d = Conv1D, Conv2D, Conv3D  # As PyTorch spells them.
