"""Functions that pick or replace elements by index or by mask."""

import math

from proa._C import Tensor, ops
from proa.tensor._arguments import (
    ArgumentError,
    Operand,
    Shape,
    aliased,
    check_index,
    check_tensor,
    dim,
    dims,
    is_in_program,
    like,
    may_be_resized,
    may_vary,
    position,
)
from proa.tensor.creation import arange, to_tensor
from proa.tensor.manipulation import flatten, moveaxis

__all__ = [
    "index_fill", "index_select", "masked_scatter", "put_along_axis", "scatter", "scatter_add",
    "scatter_nd", "scatter_reduce", "select_scatter", "shard_index", "take", "take_along_axis",
    "take_along_dim",
]  # fmt: skip


@aliased
def index_select(
    x: Tensor, index: Tensor | int, axis: int | Tensor = 0, name: str | None = None
) -> Tensor:
    """The slices along axis at index. The two may come in either order."""
    if not isinstance(index, Tensor):
        if not isinstance(axis, Tensor):
            raise TypeError(f"index_select needs a Tensor as index, but got {type(index).__name__}")
        index, axis = axis, index
    return ops.index_select(x, ops.reshape(index, [1]) if index.ndim == 0 else index, axis=axis)


def take(x: Tensor, index: Tensor, mode: str = "raise", name: str | None = None) -> Tensor:
    """Elements of the flattened x. `mode` is for an index out of range: raise, wrap or clip."""
    check_tensor("take", x, index)
    x, index = flatten(x), check_index("take", index)
    if mode == "wrap":
        index = index % like(dim(x, 0), index)
    elif mode == "clip":
        index = ops.clip(index, 0, dim(x, 0) - 1)
    elif mode != "raise":
        raise ValueError(f"take: mode must be 'raise', 'wrap' or 'clip', but is {mode!r}")
    return ops.gather_nd(x, ops.unsqueeze(index, [-1]))


def _spanning(arr: Tensor, indices: Tensor, axis: int) -> Tensor:
    """`indices`, broadcast to arr's size on every other axis."""
    if arr.ndim != indices.ndim:
        raise ValueError(f"indices of shape {indices.shape} must have the rank of {arr.shape}")
    axis = position(axis, arr.ndim)
    shape = [dim(indices if i == axis else arr, i) for i in range(arr.ndim)]
    same = -1 not in indices.shape and all(
        isinstance(size, int) and size == own
        for size, own in zip(shape, indices.shape, strict=True)
    )
    return indices if same else ops.expand(indices, shape)


@aliased
def take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True) -> Tensor:
    """For each element of indices, that of arr at the same place, with the index along axis.

    With `broadcast`, the two broadcast on the other axes.
    """
    check_index("take_along_axis", indices)
    if broadcast and arr.ndim == indices.ndim:
        others = [i for i in range(arr.ndim) if i != position(axis, arr.ndim)]
        stretched = [i for i in others if arr.shape[i] == 1 != indices.shape[i]]
        if stretched:
            shape = [dim(indices, i) if i in stretched else -1 for i in range(arr.ndim)]
            arr = ops.expand(arr, shape)
        indices = _spanning(arr, indices, axis)
    return ops.take_along_axis(arr, indices, axis=axis)


take_along_dim = take_along_axis


def put_along_axis(
    arr: Tensor,
    indices: Tensor,
    values: Operand,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Tensor:
    """arr, with values merged by assign, add, mul, mean, amax or amin at the indices along axis."""
    check_index("put_along_axis", indices)
    if not isinstance(values, Tensor):
        values = to_tensor(values, arr.dtype)._beside(arr)
    if broadcast:
        # As in Paddle, more indices than the axis is long are taken as they come.
        if arr.ndim == indices.ndim > 1 and (may_vary(arr) or may_vary(indices)):
            own, given = ops.shape64(arr), ops.shape64(indices)
            is_axis = to_tensor([i == position(axis, arr.ndim) for i in range(arr.ndim)])._beside(
                arr
            )
            indices = ops.expand(indices, ops.where((own < given).any() | is_axis, given, own))
        elif not any(0 <= a < b for a, b in zip(arr.shape, indices.shape, strict=False)):
            indices = _spanning(arr, indices, axis)
    elif values.ndim == indices.ndim and math.prod(values.shape) != 1:
        values = values[tuple(slice(size) for size in dims(indices))]
    if may_be_resized(arr):  # It may be saved, and Paddle's kernel does not broadcast the values.
        values = ops.expand(like(values, arr), dims(indices))
    return ops.put_along_axis(
        arr, indices, like(values, arr), axis=axis, reduce=reduce, include_self=include_self
    )


def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`put_along_axis` without broadcasting, where `reduce` is sum, prod, mean, amax or amin."""
    merge = {"sum": "add", "prod": "multiply"}.get(reduce, reduce)
    return put_along_axis(input, index, src, dim, merge, include_self, broadcast=False)


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_reduce` by sum."""
    return scatter_reduce(input, dim, index, src, "sum")


def scatter(
    x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True, name: str | None = None
) -> Tensor:
    """x with the rows at index replaced: by their last update, or by the sum of their updates."""
    if index.ndim and updates.ndim and 0 <= index.shape[0] < updates.shape[0]:
        updates = updates[: dim(index, 0)]  # As in Paddle, those without an index are left over.
    return ops.scatter(x, index, updates, overwrite=overwrite)


def scatter_nd(index: Tensor, updates: Tensor, shape: Shape, name: str | None = None) -> Tensor:
    """`scatter_nd_add` into zeros of this shape."""
    return ops.scatter_nd_add(
        ops.full_with_tensor(0, shape, dtype=updates.dtype)._beside(updates), index, updates
    )


def index_fill(
    x: Tensor, index: Tensor, axis: int, value: Operand, name: str | None = None
) -> Tensor:
    """x, with the slices along axis at index set to one value."""
    check_tensor("index_fill", x, index)
    return moveaxis(ops.index_put(moveaxis(x, axis, 0), [index], like(value, x)), 0, axis)


def masked_scatter(x: Tensor, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor:
    """x, with the elements of value put in turn where the mask is true."""
    if mask.dtype.name != "bool" or value.dtype is not x.dtype:
        raise ArgumentError(
            f"masked_scatter needs a mask of bools and a value of {x.dtype.name}, "
            f"but got {mask.dtype.name} and {value.dtype.name}"
        )
    x, mask = ops.broadcast_tensors([x, mask])
    places = ops.nonzero(mask)
    if -1 not in value.shape and math.prod(value.shape) < places.shape[0]:
        raise ArgumentError(f"masked_scatter: {value.shape} is too few for {len(places)} places")
    return ops.index_put(
        x,
        ops.unbind(places, axis=1),
        ops.gather(flatten(value), arange(dim(places, 0))._beside(x), 0),
    )


def select_scatter(
    x: Tensor, values: Tensor, axis: int, index: int, name: str | None = None
) -> Tensor:
    """x, with values in the place of the slice at `index` along axis."""
    result = ops.assign(x)
    result[(*[slice(None)] * position(axis, x.ndim), index)] = values
    return result


def shard_index(
    input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1
) -> Tensor:
    """Deals the indices below index_num into nshards ranges of one length. Those in range shard_id
    become their place in it, and the others ignore_value. The input's last dim is 1."""
    if not is_in_program(input) and ((input < 0) | (input >= index_num)).any():
        raise ValueError(f"shard_index: an index is negative, or not below {index_num}")
    return ops.shard_index(
        input, index_num=index_num, nshards=nshards, shard_id=shard_id, ignore_value=ignore_value
    )
