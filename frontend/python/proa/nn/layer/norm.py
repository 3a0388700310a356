"""Normalization layers."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import ClassVar

from proa._C import Tensor, ops
from proa._refusal import require
from proa.framework.dtypes import HALVES, DTypeLike, to_dtype
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttr, ParamAttrLike
from proa.nn.initializer import Constant, Normal
from proa.nn.layer._description import described
from proa.nn.layer._function import FunctionLayer
from proa.nn.layer.layers import BuiltinLayer, Layer

__all__ = [
    "BatchNorm", "BatchNorm1D", "BatchNorm2D", "BatchNorm3D", "GroupNorm", "InstanceNorm1D",
    "InstanceNorm2D", "InstanceNorm3D", "LayerNorm", "LocalResponseNorm", "SpectralNorm",
    "SyncBatchNorm",
]  # fmt: skip

# BatchNorm's `act` names an op, and these ops have other names or defaults than the functions.
_OP_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "hard_sigmoid": functools.partial(F.hardsigmoid, slope=0.2),
    "hard_swish": F.hardswish,
    "leaky_relu": functools.partial(F.leaky_relu, negative_slope=0.02),
}


def _affine(
    layer: Layer,
    size: int,
    weight_attr: ParamAttrLike,
    bias_attr: ParamAttrLike,
    dtype: DTypeLike | None = None,
) -> tuple[Tensor | None, Tensor | None]:
    layer._weight_attr, layer._bias_attr = weight_attr, bias_attr
    weight = layer.create_parameter([size], weight_attr, dtype, default_initializer=Constant(1))
    return weight, layer.create_parameter([size], bias_attr, dtype, is_bias=True)


def _frozen_if_off(*attrs: ParamAttrLike) -> list[ParamAttrLike]:
    """Some of Paddle's layers keep a weight or a bias that is switched off, in checkpoints too."""
    return [ParamAttr(trainable=False) if attr is False else attr for attr in attrs]


def _check_rank(layer: Layer, x: Tensor, ranks: Sequence[int]) -> None:
    if x.ndim not in ranks:
        raise ValueError(
            f"{type(layer).__name__} takes {' or '.join(map(str, ranks))} dims, not {x.shape}"
        )


class _BatchNormBase(BuiltinLayer):
    _ranks: ClassVar[tuple[int, ...]] = 2, 3, 4, 5
    _usual_format: ClassVar[str] = "NCHW"

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str | None = None,
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_features, self._momentum, self._epsilon = num_features, momentum, epsilon
        self._data_format = data_format or self._usual_format
        self._use_global_stats, self._name = use_global_stats, name
        # As in Paddle. Running statistics change by steps that are too small for a half.
        kind = "float32" if to_dtype(self._dtype) in HALVES else None
        self.weight, self.bias = _affine(self, num_features, weight_attr, bias_attr, kind)
        self._mean, self._variance = (
            self.create_parameter(
                [num_features],
                ParamAttr(name and f"{name}_{role}", Constant(first), trainable=False),
                kind,
            )
            for role, first in (("mean", 0), ("variance", 1))
        )

    def extra_repr(self) -> str:
        return described(self, "num_features momentum epsilon", data_format="NCHW")

    def forward(self, input: Tensor) -> Tensor:
        _check_rank(self, input, self._ranks)
        return F.batch_norm(
            input,
            self._mean,
            self._variance,
            self.weight,
            self.bias,
            self.training,
            self._momentum,
            self._epsilon,
            self._data_format,
            self._use_global_stats,
        )


class BatchNorm1D(_BatchNormBase):
    """Normalizes each channel over the batch, for inputs of rank 2 or 3."""

    _ranks, _usual_format = (2, 3), "NCL"


class BatchNorm2D(_BatchNormBase):
    """Normalizes each channel over a batch of images. Eval mode uses the running statistics."""

    _ranks = (4,)


class BatchNorm3D(_BatchNormBase):
    """Normalizes each channel over a batch of volumes."""

    _ranks, _usual_format = (5,), "NCDHW"


class SyncBatchNorm(_BatchNormBase):
    """In one process it is batch norm."""

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
        *,
        use_global_stats: bool | None = None,
    ) -> None:
        weight_attr, bias_attr = _frozen_if_off(weight_attr, bias_attr)
        super().__init__(
            num_features,
            momentum,
            epsilon,
            weight_attr,
            bias_attr,
            data_format,
            use_global_stats,
            name,
        )

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x)

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        """Replaces each BatchNorm1D, 2D and 3D by a layer with its parameters and its mode."""
        if isinstance(layer, (BatchNorm1D, BatchNorm2D, BatchNorm3D)):
            twin = SyncBatchNorm(
                layer._num_features,
                layer._momentum,
                layer._epsilon,
                weight_attr=False,
                bias_attr=False,
                data_format=layer._data_format,
                use_global_stats=layer._use_global_stats,
            ).astype(layer._mean.dtype)
            twin._parameters.update(layer.named_parameters(include_sublayers=False))
            twin._sub_layers.update(layer._sub_layers)
            twin.training = layer.training
            layer = twin
        for name, child in layer._sub_layers.items():
            if child is not None:
                layer._sub_layers[name] = cls.convert_sync_batchnorm(child)
        return layer


class BatchNorm(_BatchNormBase):
    """Paddle's older layer, of any rank and with an activation."""

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        dtype: DTypeLike = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        uses_running = True if use_global_stats else False if trainable_statistics else None
        super().__init__(
            num_channels, momentum, epsilon, param_attr, bias_attr, data_layout, uses_running
        )
        self._mean.name = moving_mean_name or self._mean.name
        self._variance.name = moving_variance_name or self._variance.name
        self._activation = _OP_ACTIVATIONS.get(act) or getattr(F, act) if act else None
        self._act, self.training = act, not is_test
        self.astype("float32" if dtype == "float16" else dtype)

    def forward(self, input: Tensor) -> Tensor:
        y = super().forward(input)
        return y if self._activation is None else self._activation(y)


class LayerNorm(BuiltinLayer):
    """Normalizes over the last axes, of sizes `normalized_shape`, and then scales and shifts."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._normalized_shape = (
            list(normalized_shape) if isinstance(normalized_shape, Sequence) else [normalized_shape]
        )
        self._epsilon = epsilon
        self.weight, self.bias = _affine(
            self, math.prod(self._normalized_shape), weight_attr, bias_attr
        )

    def extra_repr(self) -> str:
        return described(self, "normalized_shape epsilon")

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self._normalized_shape, self.weight, self.bias, self._epsilon)


class GroupNorm(BuiltinLayer):
    """Normalizes each sample over groups of channels, and then scales and shifts each channel."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_groups, self._num_channels = num_groups, num_channels
        self._epsilon, self._data_format = epsilon, data_format
        weight_attr, bias_attr = _frozen_if_off(weight_attr, bias_attr)
        self.weight, self.bias = _affine(self, num_channels, weight_attr, bias_attr)
        for each in self.parameters():  # In Paddle, this layer alone is frozen by a rate of 0.
            each.stop_gradient |= each.optimize_attr["learning_rate"] == 0

    def extra_repr(self) -> str:
        return described(self, "num_groups num_channels epsilon")

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(
            input, self._num_groups, self._epsilon, self.weight, self.bias, self._data_format
        )


class _InstanceNormBase(BuiltinLayer):
    _ranks: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_features, self._epsilon, self._data_format = num_features, epsilon, data_format
        self._momentum = momentum
        self.scale, self.bias = _affine(self, num_features, weight_attr, bias_attr)

    def extra_repr(self) -> str:
        return described(self, "num_features epsilon")

    def forward(self, input: Tensor) -> Tensor:
        _check_rank(self, input, self._ranks)
        return F.instance_norm(
            input,
            weight=self.scale,
            bias=self.bias,
            eps=self._epsilon,
            data_format=self._data_format,
        )


class InstanceNorm1D(_InstanceNormBase):
    """Normalizes each channel of each sequence by itself."""

    _ranks = 2, 3


class InstanceNorm2D(_InstanceNormBase):
    """Normalizes each channel of each image by itself."""

    _ranks = (4,)


class InstanceNorm3D(_InstanceNormBase):
    """Normalizes each channel of each volume by itself."""

    _ranks = (5,)


class SpectralNorm(BuiltinLayer):
    """Divides a weight by an estimate of its greatest singular value. As in Paddle, each call
    starts from the same random vectors; `nn.utils.spectral_norm` keeps improving its own."""

    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        shape = list(weight_shape)
        fits = 0 <= dim < len(shape) and min(shape) > 0
        require(fits, f"SpectralNorm cannot take axis {dim} of shape {shape}")
        self._weight_shape, self._dim, self._power_iters, self._eps = shape, dim, power_iters, eps
        self.weight_u, self.weight_v = (
            self.create_parameter([size], ParamAttr(initializer=Normal(), trainable=False), dtype)
            for size in (shape[dim], math.prod(shape) // shape[dim])
        )

    def forward(self, x: Tensor) -> Tensor:
        return ops.spectral_norm(
            x,
            self.weight_u,
            self.weight_v,
            dim=self._dim,
            power_iters=self._power_iters,
            eps=self._eps,
        )


class LocalResponseNorm(FunctionLayer, of=F.local_response_norm, shown="size alpha beta k"): ...
