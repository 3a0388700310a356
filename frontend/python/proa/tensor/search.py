"""Functions that sort, and that find elements."""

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
    dim,
    like,
    position,
)
from proa.tensor.creation import arange, to_tensor
from proa.tensor.manipulation import flatten, moveaxis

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
    along = 0 if axis is None else axis
    return ops.argmin(x, along, keepdims=keepdim, flatten=axis is None, dtype=to_dtype(dtype))


def sort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """Equal elements always keep their order, and NaN is greater than any number."""
    return ops.argsort(x, axis=axis, descending=descending, stable=stable)


@aliased
def argsort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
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
    check_rank("bucketize", sorted_sequence, 1)
    return searchsorted(sorted_sequence, x, out_int32, right)


@aliased
def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    """The index of each nonzero element as a row, or a vector of them for each axis."""
    rows = ops.nonzero(x)
    return tuple(ops.unbind(rows, axis=1)) if as_tuple else rows


def argwhere(input: Tensor) -> Tensor:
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
    return ops.where(converted(condition, _C.dtype.bool), *_C.promote(x, y))


def isin(
    x: Tensor,
    test_x: Tensor,
    assume_unique: bool = False,
    invert: bool = False,
    name: str | None = None,
) -> Tensor:
    pool = sort(flatten(test_x))
    found = searchsorted(pool, x, right=True) > searchsorted(pool, x)
    found = ops.logical_and(found, x == x)
    return ops.logical_not(found) if invert else found


def _runs(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For runs of equal rows: where each starts, which one each row is in, and how long each is."""
    count = dim(rows, 0)
    differs = rows != ops.roll(rows, 1, axis=[0])
    if rows.ndim > 1:
        differs = ops.any(differs, axis=list(range(1, rows.ndim)))
    opens = ops.logical_or(differs, arange(count) == 0)
    starts = flatten(ops.nonzero(opens))
    bounds = ops.concat([starts, ops.reshape(like(count, starts), [1])], 0)
    return starts, ops.cumsum(like(opens, starts), 0) - 1, bounds[1:] - starts


def _with_extras(values: Tensor, dtype: DTypeLike, *extras: tuple[bool, Tensor]) -> Any:
    wanted = [converted(extra, to_dtype(dtype)) for asked, extra in extras if asked]
    return (values, *wanted) if wanted else values


def _row_order(rows: Tensor) -> Tensor:
    """The indices that sort the rows as words are sorted."""
    if rows.ndim == 1:
        return argsort(rows)
    order = arange(dim(rows, 0))
    for column in reversed(ops.unbind(flatten(rows, 1), axis=1)):
        order = ops.gather(order, argsort(ops.gather(column, order, 0), stable=True), 0)
    return order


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
    rows = flatten(x.detach()) if axis is None else moveaxis(x.detach(), axis, 0)
    order = _row_order(rows)
    starts, runs, counts = _runs(ops.gather(rows, order, 0))
    firsts = ops.gather(order, starts, 0)
    return _with_extras(
        moveaxis(ops.gather(rows, firsts, 0), 0, axis or 0),
        dtype,
        (return_index, firsts),
        (return_inverse, ops.scatter(order, order, runs)),
        (return_counts, counts),
    )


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
    rows = flatten(x.detach()) if axis is None else moveaxis(x.detach(), axis, 0)
    starts, runs, counts = _runs(rows)
    values = moveaxis(ops.gather(rows, starts, 0), 0, axis or 0)
    return _with_extras(values, dtype, (return_inverse, runs), (return_counts, counts))
