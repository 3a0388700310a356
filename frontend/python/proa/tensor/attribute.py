"""Questions about a tensor's shape and dtype."""

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import COMPLEX, FLOATING, INTEGER
from proa.tensor._arguments import aliased

__all__ = [
    "is_complex", "is_empty", "is_floating_point", "is_integer", "is_tensor", "numel", "rank",
    "shape",
]  # fmt: skip


def shape(input: Tensor) -> Tensor:
    """The dims as int64, including those known only at run time."""
    return ops.shape64(input)


def rank(input: Tensor) -> Tensor:
    return ops.full(shape=(), value=input.ndim, dtype=dtype.int32)


def numel(x: Tensor, name: str | None = None) -> Tensor:
    return ops.numel(x)


def is_empty(x: Tensor, name: str | None = None) -> Tensor:
    return ops.numel(x) == 0


def is_tensor(x: object) -> bool:
    return isinstance(x, Tensor)


@aliased
def is_complex(x: Tensor) -> bool:
    return x.dtype in COMPLEX


def is_floating_point(x: Tensor) -> bool:
    return x.dtype in FLOATING


def is_integer(x: Tensor) -> bool:
    return x.dtype in INTEGER
