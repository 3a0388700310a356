"""Functions that sort, and that find elements."""

import itertools
from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.tensor._arguments import (
    Operand,
    Size,
    aliased,
    check_rank,
    converted,
    position,
    widened,
)
from proa.tensor.creation import to_tensor
from proa.tensor.manipulation import flatten

__all__ = [
    "argmax", "argmin", "argsort", "argwhere", "bucketize", "isin", "kthvalue", "nonzero",
    "searchsorted", "sort", "topk", "unique", "unique_consecutive", "where",
]  # fmt: skip


@aliased
def argmax(
    x: Tensor,
    axis: Size | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """The index of the first greatest element along axis, or in the flattened x."""
    along = 0 if axis is None else axis
    return ops.argmax(x, along, keepdims=keepdim, flatten=axis is None, dtype=to_dtype(dtype))


@aliased
def argmin(
    x: Tensor,
    axis: Size | None = None,
    keepdim: bool = False,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """The index of the first least element along axis, or in the flattened x."""
    along = 0 if axis is None else axis
    return ops.argmin(x, along, keepdims=keepdim, flatten=axis is None, dtype=to_dtype(dtype))


def sort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """x in order along axis. Equal elements keep their order, and NaN is above any number."""
    return ops.argsort(x, axis=axis, descending=descending, stable=stable)


@aliased
def argsort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The int64 indices that put x in the order of `sort`."""
    order: Tensor = ops.argsort.all(x, axis=axis, descending=descending, stable=stable)[1]
    return order


@aliased
def topk(
    x: Tensor,
    k: Size,
    axis: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The k greatest or least elements along axis, the last by default, and their indices.

    They always come sorted, with equal ones in their order in x.
    """
    axis = -1 if axis is None else axis
    values, indices = ops.topk.all(x, k, axis=axis, largest=largest, sorted=sorted)
    return values, indices


def kthvalue(
    x: Tensor, k: int, axis: int | None = None, keepdim: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The kth least element, counting from 1, and its index."""
    if k < 1:
        raise ValueError(f"kthvalue: k must be at least 1, but is {k}")
    axis = position(-1 if axis is None else axis, x.ndim)
    values, indices = topk(x, k, axis, largest=False)
    last = (*[slice(None)] * axis, slice(k - 1, k) if keepdim else k - 1) if x.ndim else ()
    return values[last], indices[last]


def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    name: str | None = None,
) -> Tensor:
    """The first place, or the last if `right`, at which each value keeps the sequence sorted."""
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


def argwhere(input: Tensor) -> Tensor:
    """The index of each nonzero element, one to a row."""
    return ops.nonzero(input)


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
