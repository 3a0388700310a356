"""Indexing by tensors, arrays, lists and masks. Integers and slices alone are done in C++.

As in Paddle, the integers and slices of an index apply first, and its arrays then pick from that.
"""

import dataclasses
from typing import Any

import numpy as np

from proa import _C
from proa._C import Tensor, ops
from proa.tensor._arguments import converted, like
from proa.tensor._generated import broadcast_tensors
from proa.tensor.creation import to_tensor
from proa.tensor.manipulation import moveaxis

_ALL = slice(None)
_BOOL = _C.dtype.bool


@dataclasses.dataclass
class _Index:
    basic: tuple[Any, ...]
    arrays: list[Tensor]
    axes: list[int]  # Of x[basic], those that the arrays cover.

    def is_whole(self) -> bool:
        return all(item is _ALL for item in self.basic)

    def place(self) -> int:
        """Where the picked axes go in the result: where they were if adjacent, and else first."""
        adjacent = self.axes[-1] - self.axes[0] == len(self.axes) - 1
        return self.axes[0] if adjacent else 0

    def picked_rank(self) -> int:
        return max(1 if array.dtype is _BOOL else array.ndim for array in self.arrays)


def _as_item(item: Any, x: Tensor) -> Any:
    if isinstance(item, list | tuple | range | np.ndarray | bool | np.bool_):
        is_empty = isinstance(item, list | tuple | range) and not item
        item = to_tensor(item, "int64" if is_empty else None)._beside(x)
    if isinstance(item, Tensor):
        if item.dtype is not _BOOL and not item.is_integer():
            raise IndexError(f"an index must hold integers or bools, but has {item.dtype.name}")
    elif not (item is None or item is ... or isinstance(item, slice | int | np.integer)):
        raise IndexError(f"cannot index a tensor with {type(item).__name__}")
    return item


def _width(item: Any) -> int:
    """How many axes of x an item stands for."""
    if isinstance(item, Tensor) and item.dtype is _BOOL:
        return item.ndim
    return int(item is not None and item is not ...)


def _analyse(x: Tensor, index: tuple[Any, ...]) -> _Index:
    items = [_as_item(item, x) for item in index]
    spare = x.ndim - sum(map(_width, items))
    if spare < 0:
        raise IndexError(f"too many indices: {x.ndim - spare} for a tensor of shape {x.shape}")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can have only one ellipsis")
    basic: list[Any] = []
    axes: list[int] = []
    arrays, source, axis = [], 0, 0
    for item in items:
        width = spare if item is ... else _width(item)
        if isinstance(item, Tensor) and (item.ndim or item.dtype is _BOOL):
            if item.dtype is _BOOL:
                covered = zip(item.shape, x.shape[source:], strict=False)
                if any(a != b and min(a, b) >= 0 for a, b in covered):
                    raise IndexError(
                        f"a mask of shape {item.shape} does not fit {x.shape} at axis {source}"
                    )
            # A lone bool picks all or none of a new axis.
            basic += [_ALL] * width or [None]
            arrays.append(item if item.ndim else ops.reshape(item, [1]))
            axes += range(axis, axis + max(width, 1))
            axis += max(width, 1)
        elif item is ...:
            basic += [_ALL] * width
            axis += width
        else:
            basic.append(item)
            axis += item is None or isinstance(item, slice)
        source += width
    return _Index(tuple(basic), arrays, axes)


def _coordinates(arrays: list[Tensor]) -> Tensor:
    """What gather_nd takes."""
    if len(arrays) == 1 and arrays[0].dtype is _BOOL:
        return ops.nonzero(arrays[0])
    columns = []
    for array in arrays:
        if array.dtype is _BOOL:
            columns += ops.unbind(ops.nonzero(array), axis=1)
        else:
            columns.append(converted(array, _C.dtype.int64))
    return ops.stack(broadcast_tensors(columns) if len(columns) > 1 else columns, axis=-1)


def _moved(x: Tensor, source: list[int], destination: list[int]) -> Tensor:
    return x if source == destination else moveaxis(x, source, destination)


def getitem(x: Tensor, items: tuple[Any, ...]) -> Tensor:
    index = _analyse(x, items)
    view = x if index.is_whole() and index.arrays else x[index.basic]
    if not index.arrays:
        return view
    first = index.arrays[0]
    if len(index.arrays) == 1 and first.ndim == 1 and first.dtype is not _BOOL:
        return ops.index_select(view, converted(first, _C.dtype.int64), axis=index.axes[0])
    leading = _moved(view, index.axes, list(range(len(index.axes))))
    picked = list(range(index.picked_rank()))
    result = ops.gather_nd(leading, _coordinates(index.arrays))
    return _moved(result, picked, [index.place() + i for i in picked])


def setitem(x: Tensor, items: tuple[Any, ...], value: Any) -> None:
    index = _analyse(x, items)
    if not index.arrays:
        x[index.basic] = value
        return
    value = like(value, x) if isinstance(value, Tensor) else to_tensor(value, x.dtype)._beside(x)
    view = x if index.is_whole() else x[index.basic]
    picked = list(range(index.picked_rank()))
    rank = view.ndim - len(index.axes) + len(picked)
    while value.ndim > rank and value.shape[0] == 1:
        value = ops.squeeze(value, [0])
    if index.place() and 0 < value.ndim <= rank:
        value = value[(None,) * (rank - value.ndim)]
        value = moveaxis(value, [index.place() + i for i in picked], picked)
    arrays = [a if a.dtype is _BOOL else converted(a, _C.dtype.int64) for a in index.arrays]
    front = list(range(len(index.axes)))
    if view is x and index.axes == front:
        ops.index_put.inplace(x, arrays, value)
    else:
        updated = ops.index_put(_moved(view, index.axes, front), arrays, value)
        x[index.basic] = _moved(updated, front, index.axes)
