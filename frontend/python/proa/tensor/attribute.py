"""Questions about a tensor's shape and dtype."""

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import COMPLEX, FLOATING, INTEGER
from proa.tensor._arguments import aliased

__all__ = [
    "is_complex", "is_floating_point", "is_integer", "is_tensor", "rank",
]  # fmt: skip


def _dtype_of(x: Tensor) -> dtype:
    if not isinstance(x, Tensor):
        raise TypeError(f"only a Tensor has such a dtype, but got {type(x).__name__}")
    return x.dtype


def rank(input: Tensor) -> Tensor:
    """The number of axes, as a 0-D int32 tensor."""
    return ops.full(shape=(), value=input.ndim, dtype=dtype.int32)


def is_tensor(x: object) -> bool:
    """Whether x is a Tensor."""
    return isinstance(x, Tensor)


@aliased
def is_complex(x: Tensor) -> bool:
    """Whether x's dtype is complex64 or complex128."""
    return _dtype_of(x) in COMPLEX


def is_floating_point(x: Tensor) -> bool:
    """Whether x's dtype is a real float, of any width."""
    return _dtype_of(x) in FLOATING


def is_integer(x: Tensor) -> bool:
    """Whether x's dtype is an integer, signed or not. bool is not one."""
    return _dtype_of(x) in INTEGER
