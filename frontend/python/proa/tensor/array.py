"""Tensor arrays, which are Python lists. In a Program their indices must be Python's integers."""

import operator
from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.framework.mode import conversion
from proa.tensor._arguments import Size, stated_dim
from proa.tensor.creation import to_tensor

__all__ = ["array_length", "array_read", "array_write", "create_array", "tensor_array_to_tensor"]


def _index(i: Size) -> int:
    # Under to_static, reading the index makes the function run eagerly.
    if isinstance(i, Tensor) and i._is_traced and conversion.apply is None:
        raise NotImplementedError("in a Program, the index of a tensor array must be an integer")
    return operator.index(i)


def create_array(
    dtype: DTypeLike, initialized_list: Sequence[Tensor] | None = None
) -> list[Tensor]:
    """A new array, which is empty unless tensors are given."""
    to_dtype(dtype)
    members = [] if initialized_list is None else initialized_list
    if not isinstance(members, list | tuple) or not all(isinstance(x, Tensor) for x in members):
        raise TypeError("a tensor array starts from a list or tuple of Tensors")
    return list(members)


def array_length(array: list[Tensor]) -> int:
    """The number of tensors."""
    return len(array)


def array_read(array: list[Tensor], i: Size) -> Tensor:
    """The tensor at i."""
    return array[_index(i)]


def array_write(x: Tensor, i: Size, array: list[Tensor] | None = None) -> list[Tensor]:
    """Puts x at i, which may be just past the end, and returns the array: a new one by default."""
    array, place = [] if array is None else array, _index(i)
    if place == len(array):
        array.append(x)
    else:
        array[place] = x
    return array


def tensor_array_to_tensor(
    input: list[Tensor], axis: int = 1, use_stack: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The concat of the tensors, or their stack; and the size of each along axis."""
    joined = ops.stack(input, axis=axis) if use_stack else ops.concat(input, axis)
    return joined, to_tensor([stated_dim(x, axis) if axis < x.ndim else 1 for x in input])
