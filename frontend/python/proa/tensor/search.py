"""Functions that sort, and that find elements."""

import itertools
from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.tensor._arguments import (
    Operand,
    aliased,
    check_rank,
    check_tensor,
    converted,
    widened,
)
from proa.tensor._generated import sort
from proa.tensor.creation import to_tensor
from proa.tensor.manipulation import flatten

__all__ = [
    "bucketize", "isin", "msort", "nonzero", "searchsorted", "unique", "unique_consecutive",
    "where",
]  # fmt: skip


@aliased
def msort(input: Tensor) -> Tensor:
    """`sort`, along the first axis."""
    return sort(input, 0)


def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
) -> Tensor:
    """The first place, or the last if `right`, at which each value keeps the sequence sorted."""
    check_tensor("searchsorted", sorted_sequence, values)
    kind = _C.promote_types(sorted_sequence.dtype, values.dtype)
    return ops.searchsorted(
        converted(sorted_sequence, kind), converted(values, kind), out_int32=out_int32, right=right
    )


def bucketize(
    x: Tensor,
    sorted_sequence: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
) -> Tensor:
    """For each element of x, its place among the boundaries in a sorted vector."""
    check_rank("bucketize", sorted_sequence, 1)
    return searchsorted(sorted_sequence, x, out_int32, right)


@aliased
def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    """The index of each nonzero element as a row, or a vector of them for each axis."""
    rows = ops.nonzero(x)
    return tuple(ops.unbind(rows, axis=1)) if as_tuple else rows


@aliased
def where(
    condition: Tensor, x: Operand | None = None, y: Operand | None = None, name: str | None = None
) -> Any:
    """x where the condition holds and y elsewhere; with neither, `nonzero` as a tuple."""
    if x is None and y is None:
        return nonzero(condition, as_tuple=True)
    if x is None or y is None:
        raise ValueError("where needs both x and y, or neither")
    if not isinstance(x, Tensor) and not isinstance(y, Tensor):
        x = to_tensor(x)
    return ops.where(converted(condition, _C.dtype.bool), *widened(x, y))


def isin(
    x: Tensor,
    test_x: Tensor,
    assume_unique: bool = False,
    invert: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether each element of x is among those of test_x, or with `invert` whether it is not."""
    pool = sort(flatten(test_x))
    found = searchsorted(pool, x, right=True) > searchsorted(pool, x)
    found = ops.logical_and(found, x == x)
    return ops.logical_not(found) if invert else found


def _with_extras(outputs: Sequence[Tensor], *asked: bool) -> Any:
    extras = list(itertools.compress(outputs[1:], asked))
    return (outputs[0], *extras) if extras else outputs[0]


def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Any:
    """The distinct elements, or slices along axis, in order; then any extras that are asked for."""
    if not all(isinstance(flag, bool) for flag in (return_index, return_inverse, return_counts)):
        raise TypeError("unique: return_index, return_inverse and return_counts must be bools")
    outputs = ops.unique.all(
        x,
        return_index=return_index,
        return_inverse=return_inverse,
        return_counts=return_counts,
        axis=[] if axis is None else [axis],
        dtype=to_dtype(dtype),
    )
    return _with_extras(outputs, return_index, return_inverse, return_counts)


@aliased
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Any:
    """The first of each run of equal elements, or slices along axis."""
    outputs = ops.unique_consecutive.all(
        x,
        return_inverse=return_inverse,
        return_counts=return_counts,
        axis=[] if axis is None else [axis],
        dtype=to_dtype(dtype),
    )
    return _with_extras(outputs, return_inverse, return_counts)
