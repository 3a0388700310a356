"""Activation functions."""

from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike
from proa.nn.functional._windows import layout_of
from proa.tensor._arguments import aliased
from proa.tensor.unary import sigmoid, tanh

__all__ = [
    "celu", "elu", "gelu", "glu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh",
    "leaky_relu", "leaky_relu_", "log_sigmoid", "log_softmax", "mish", "prelu", "relu", "relu6",
    "relu_", "selu", "sigmoid", "silu", "softmax", "softplus", "softshrink", "softsign", "swish",
    "tanh", "tanhshrink", "thresholded_relu",
]  # fmt: skip


def relu(x: Tensor, name: str | None = None) -> Tensor:
    return ops.relu(x)


def relu6(x: Tensor, name: str | None = None) -> Tensor:
    return ops.relu6(x)


@aliased
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    return ops.silu.inplace(x) if inplace else ops.silu(x)


def swish(x: Tensor, name: str | None = None) -> Tensor:
    return ops.swish(x)


def hardswish(x: Tensor, name: str | None = None) -> Tensor:
    return ops.hardswish(x)


def softsign(x: Tensor, name: str | None = None) -> Tensor:
    return ops.softsign(x)


def log_sigmoid(x: Tensor, name: str | None = None) -> Tensor:
    return ops.logsigmoid(x)


def tanhshrink(x: Tensor, name: str | None = None) -> Tensor:
    return ops.tanh_shrink(x)


def mish(x: Tensor, name: str | None = None) -> Tensor:
    return ops.mish(x)


def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    return ops.leaky_relu(x, negative_slope=negative_slope)


def elu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    return ops.elu(x, alpha=alpha)


def celu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    return ops.celu(x, alpha=alpha)


def selu(
    x: Tensor,
    scale: float = 1.0507009873554805,
    alpha: float = 1.6732632423543772,
    name: str | None = None,
) -> Tensor:
    return ops.selu(x, scale=scale, alpha=alpha)


def hardsigmoid(
    x: Tensor, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None
) -> Tensor:
    return ops.hardsigmoid(x, slope=slope, offset=offset)


def hardshrink(x: Tensor, threshold: float = 0.5, name: str | None = None) -> Tensor:
    return ops.hardshrink(x, threshold=threshold)


def softshrink(x: Tensor, threshold: float = 0.5, name: str | None = None) -> Tensor:
    return ops.softshrink(x, threshold=threshold)


def hardtanh(x: Tensor, min: float = -1.0, max: float = 1.0, name: str | None = None) -> Tensor:
    return ops.hardtanh(x, t_min=min, t_max=max)


def softplus(x: Tensor, beta: float = 1, threshold: float = 20, name: str | None = None) -> Tensor:
    return ops.softplus(x, beta=beta, threshold=threshold)


def thresholded_relu(
    x: Tensor, threshold: float = 1.0, value: float = 0.0, name: str | None = None
) -> Tensor:
    return ops.thresholded_relu(x, threshold=threshold, value=value)


def relu_(x: Tensor, name: str | None = None) -> Tensor:
    return ops.relu.inplace(x)


def leaky_relu_(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    return ops.leaky_relu.inplace(x, negative_slope=negative_slope)


def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    if approximate not in (False, True, "none", "tanh"):
        raise ValueError(f"approximate must be a bool, 'none' or 'tanh', not {approximate!r}")
    return ops.gelu(x, approximate=approximate in (True, "tanh"))


def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW", name: str | None = None) -> Tensor:
    """`weight` has one slope, or one for each channel."""
    layout = layout_of(data_format)
    return ops.prelu(
        x, weight, data_format=layout, mode="all" if weight.shape in ([], [1]) else "channel"
    )


def glu(x: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    value, gate = ops.split_with_num(x, axis, num=2)
    return value * ops.sigmoid(gate)


@aliased
def softmax(
    x: Tensor, axis: int = -1, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    return ops.softmax(x if dtype is None else x.astype(dtype), axis=axis)


def log_softmax(
    x: Tensor, axis: int = -1, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    return ops.log_softmax(x if dtype is None else x.astype(dtype), axis=axis)
