"""Tensor arrays. They are Python lists, but in a Program that is being built, TensorArrays."""

import operator
import weakref
from collections.abc import Sequence
from typing import Any, TypeAlias

from proa._C import Tensor, dtype, is_tracing, ops
from proa._C.graph import current_graph
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.framework.mode import conversion
from proa.tensor._arguments import Size, converted, stated_dim
from proa.tensor._packed import is_packed, pack
from proa.tensor.creation import to_tensor

__all__ = ["array_length", "array_read", "array_write", "create_array", "tensor_array_to_tensor"]


class TensorArray:
    """Its members have one dtype and rank. `cond` and `while_loop` follow writes to it."""

    def __init__(self, kind: dtype, members: Sequence[Tensor]) -> None:
        self.dtype, self.stop_gradient, self.persistable = kind, True, False
        self.members: list[Any] = [converted(x, kind) for x in members]
        self._graph = current_graph()
        _arrays[id(self)] = self

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return array_read(self, index)
        if index.step not in (None, 1):
            raise NotImplementedError("a slice of a tensor array cannot have a step")
        part = TensorArray(self.dtype, [])
        part.members = [pack(self.members).part(index.start, index.stop)] if self.members else []
        return part

    def __iter__(self) -> Any:
        raise TypeError("only a run knows a tensor array's length; use tensor_array_to_tensor")

    def append(self, x: Tensor) -> None:
        self.members = [*self.members, converted(x, self.dtype)]

    def is_dense_tensor_array_type(self) -> bool:
        return True


Array: TypeAlias = list[Tensor] | TensorArray

_arrays = weakref.WeakValueDictionary[int, TensorArray]()


def live_arrays() -> list[TensorArray]:
    """Those of the Program that is being built."""
    return [array for array in _arrays.values() if array._graph == current_graph()]


def _members(array: Array) -> list[Any]:
    if not isinstance(array, (list, TensorArray)):
        raise TypeError(f"a tensor array is needed here, not a {type(array).__name__}")
    return array if isinstance(array, list) else array.members


def _is_known(members: list[Any], i: Size) -> bool:
    if isinstance(i, Tensor) and i.dtype not in (dtype.int32, dtype.int64):
        raise TypeError(f"the index of a tensor array must be an integer, not {i.dtype.name}")
    return not (is_packed(members) or (isinstance(i, Tensor) and i._is_traced))


def create_array(dtype: DTypeLike, initialized_list: Sequence[Tensor] | None = None) -> Array:
    """A new array, which is empty unless tensors are given."""
    kind, members = to_dtype(dtype), [] if initialized_list is None else initialized_list
    if not isinstance(members, list | tuple) or not all(isinstance(x, Tensor) for x in members):
        raise TypeError("a tensor array starts from a list or tuple of Tensors")
    return TensorArray(kind, members) if is_tracing() and not conversion.apply else list(members)


def array_length(array: Array) -> Size:
    """The number of tensors. In a Program it is an int64 of shape [1]."""
    members = _members(array)
    if is_packed(members):
        return ops.reshape(pack(members).length(), [1])
    if isinstance(array, list):
        return len(members)
    count: Tensor = ops.full(shape=[1], value=len(members), dtype=dtype.int64)
    return count


def array_read(array: Array, i: Size) -> Tensor:
    """The tensor at i."""
    members = _members(array)
    found: Tensor = members[operator.index(i)] if _is_known(members, i) else pack(members).item(i)
    return found


def array_write(x: Tensor, i: Size, array: Array | None = None) -> Array:
    """Puts x at i, which may be just past the end, and returns the array: a new one by default."""
    if not isinstance(x, Tensor):
        raise TypeError(f"a tensor array holds Tensors, not a {type(x).__name__}")
    array = create_array(x.dtype) if array is None else array
    members = list(_members(array))
    x = converted(x, array.dtype) if isinstance(array, TensorArray) else x
    if not _is_known(members, i):
        whole = pack([*members, x])
        place, old = whole.checked(i), whole.part(None, -1)
        members = [pack([old.part(None, place), x, old.part(place + 1, None)])]
    elif operator.index(i) == len(members):
        members.append(x)
    else:
        members[operator.index(i)] = x
    if isinstance(array, list):
        array[:] = members
    else:
        array.members = members
    return array


def tensor_array_to_tensor(
    input: Array, axis: int = 1, use_stack: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The concat of the tensors, or their stack; and the size of each along axis."""
    members = _members(input)
    if not is_packed(members):
        joined = ops.stack(members, axis=axis) if use_stack else ops.concat(members, axis)
        return joined, to_tensor([stated_dim(x, axis) if axis < x.ndim else 1 for x in members])
    whole = pack(members)
    joined, shapes = whole.stacked(axis) if use_stack else whole.joined(axis), whole.table[1:]
    if axis >= len(whole.member.shape):
        return joined, ops.full_like(shapes[:, 0], 1)
    return joined, shapes[:, axis if axis < 0 else axis + 1]
