"""Activation functions."""

from proa._C import Tensor, ops
from proa.nn.functional._windows import layout_of
from proa.tensor._arguments import aliased

__all__ = ["gelu", "glu", "prelu", "silu"]


@aliased
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    return ops.silu.inplace(x) if inplace else ops.silu(x)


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
