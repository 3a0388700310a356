"""The activation functions that are more than a call of one op."""

from proa._C import Tensor, ops
from proa.tensor._arguments import aliased

__all__ = ["gelu", "glu", "silu"]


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
