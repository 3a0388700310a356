"""The activation functions that are more than a call of one op."""

from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike
from proa.tensor._arguments import aliased, converted_if_given, like

__all__ = ["gelu", "glu", "gumbel_softmax", "rrelu", "silu", "softmax_"]


@aliased
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    """x * sigmoid(x), which is written into x if `inplace`."""
    return ops.silu.inplace(x) if inplace else ops.silu(x)


def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    """x times the normal distribution function of x; by the tanh formula if `approximate`."""
    if approximate not in (False, True, "none", "tanh"):
        raise ValueError(f"approximate must be a bool, 'none' or 'tanh', not {approximate!r}")
    return ops.gelu(x, approximate=approximate in (True, "tanh"))


def glu(x: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    """The first half of x along axis, times the sigmoid of the second."""
    value, gate = ops.split_with_num(x, axis, num=2)
    return value * ops.sigmoid(gate)


def softmax_(
    x: Tensor, axis: int = -1, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """softmax, written into x; or for another `dtype`, into a copy."""
    return ops.softmax.inplace(converted_if_given(x, dtype), axis=axis)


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
    return ops.rrelu(x, lower=lower, upper=upper, is_test=not training)


def gumbel_softmax(
    x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1, name: str | None = None
) -> Tensor:
    """A draw from the classes whose logits lie along `axis`, as a softmax that is the sharper the
    lower `temperature` is. If `hard` it is one-hot, but has the gradient of that softmax."""
    soft = ops.gumbel_softmax(x, temperature=temperature, axis=axis)
    if not hard or not x.ndim or 0 in x.shape:
        return soft
    best = ops.argmax(soft, axis, keepdims=True)
    return ops.put_along_axis(ops.full_like(x, 0), best, like(1, x), axis=axis) + (
        soft - soft.detach()
    )
