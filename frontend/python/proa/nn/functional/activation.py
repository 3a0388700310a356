"""The activation functions that are more than a call of one op."""

from proa._C import Tensor, ops
from proa._refusal import require
from proa.framework.dtypes import DTypeLike
from proa.nn.functional._checks import inexact
from proa.tensor._arguments import aliased, converted_if_given, like

__all__ = [
    "celu", "elu_", "gelu", "glu", "gumbel_softmax", "hardtanh_", "leaky_relu_", "rrelu", "selu",
    "silu", "softmax_", "thresholded_relu_",
]  # fmt: skip


@aliased
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    """x * sigmoid(x), which is written into x if `inplace`."""
    inexact("silu", x)
    return ops.silu.inplace(x) if inplace else ops.silu(x)


def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    """x times the normal distribution function of x; by the tanh formula if `approximate`."""
    if approximate not in (False, True, "none", "tanh"):
        raise ValueError(f"approximate must be a bool, 'none' or 'tanh', not {approximate!r}")
    return ops.gelu(x, approximate=approximate in (True, "tanh"))


def glu(x: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    """The first half of x along axis, times the sigmoid of the second."""
    value, gate = ops.split_with_num(inexact("glu", x), axis, num=2)
    return value * ops.sigmoid(gate)


def celu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """x where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere."""
    if alpha == 0:
        raise ZeroDivisionError("celu: alpha must not be 0")
    return ops.celu(inexact("celu", x), alpha=alpha)


def selu(
    x: Tensor,
    scale: float = 1.0507009873554805,
    alpha: float = 1.6732632423543772,
    name: str | None = None,
) -> Tensor:
    """scale * elu(x)."""
    if scale <= 1 or alpha < 0:
        raise ValueError(f"selu: scale must exceed 1, and alpha be at least 0: {scale}, {alpha}")
    return ops.selu(inexact("selu", x), scale=scale, alpha=alpha)


def elu_(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """`elu`, written into x. Returns x. As in Paddle, alpha must not be negative."""
    require(alpha >= 0, f"elu_: alpha must not be negative, but is {alpha}")
    return ops.elu.inplace(inexact("elu_", x), alpha=alpha)


def hardtanh_(x: Tensor, min: float = -1.0, max: float = 1.0, name: str | None = None) -> Tensor:
    """`hardtanh`, written into x. Returns x."""
    return ops.hardtanh.inplace(inexact("hardtanh_", x), t_min=min, t_max=max)


def leaky_relu_(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    """`leaky_relu`, written into x. Returns x."""
    return ops.leaky_relu.inplace(inexact("leaky_relu_", x), negative_slope=negative_slope)


def thresholded_relu_(
    x: Tensor, threshold: float = 1.0, value: float = 0.0, name: str | None = None
) -> Tensor:
    """`thresholded_relu`, written into x. Returns x."""
    return ops.thresholded_relu.inplace(
        inexact("thresholded_relu_", x), threshold=threshold, value=value
    )


def softmax_(
    x: Tensor, axis: int = -1, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """softmax, written into x; or for another `dtype`, into a copy."""
    return ops.softmax.inplace(inexact("softmax_", converted_if_given(x, dtype)), axis=axis)


def rrelu(
    x: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = True,
    name: str | None = None,
) -> Tensor:
    """A leaky ReLU whose slope is drawn evenly from `lower` to `upper` for each element in
    training, and otherwise lies halfway between."""
    if not isinstance(lower, float) or not isinstance(upper, float):
        raise TypeError(f"rrelu: lower and upper must be floats, not {lower!r} and {upper!r}")
    return ops.rrelu(inexact("rrelu", x), lower=lower, upper=upper, is_test=not training)


def gumbel_softmax(
    x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1, name: str | None = None
) -> Tensor:
    """A draw from the classes whose logits lie along `axis`, as a softmax that is the sharper the
    lower `temperature` is. If `hard` it is one-hot, but has the gradient of that softmax."""
    soft = ops.gumbel_softmax(inexact("gumbel_softmax", x), temperature=temperature, axis=axis)
    if not hard or not x.ndim or 0 in x.shape:
        return soft
    best = ops.argmax(soft, axis, keepdims=True)
    return ops.put_along_axis(ops.full_like(x, 0), best, like(1, x), axis=axis) + (
        soft - soft.detach()
    )
