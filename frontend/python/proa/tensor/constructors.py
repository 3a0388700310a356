"""The ways to make a tensor that Paddle shares with PyTorch, and the arguments of `Tensor`."""

from typing import Any, ClassVar

import numpy as np

from proa import _C
from proa._C import Tensor
from proa.framework.dtypes import DTypeLike
from proa.framework.place import CUDAPinnedPlace, Place, gpu_of
from proa.tensor._storage import DenseTensor
from proa.tensor.creation import to_tensor, zeros

__all__ = [
    "BFloat16Tensor", "BoolTensor", "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor",
    "HalfTensor", "IntTensor", "LongTensor", "ShortTensor", "as_tensor", "create_tensor",
]  # fmt: skip


def tensor(
    data: Any,
    dtype: DTypeLike | None = None,
    device: Place | str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`to_tensor`, under other names for its arguments."""
    return to_tensor(data, dtype, CUDAPinnedPlace() if pin_memory else device, not requires_grad)


as_tensor = tensor


def create_tensor(dtype: DTypeLike, name: str | None = None, persistable: bool = False) -> Tensor:
    """An empty tensor, for `assign` or an `out` argument to fill."""
    with _C.Untraced():
        result = zeros([0], dtype)
    result.persistable = persistable
    if name is not None:
        result.name = name
    return result


def _can_be_shared(array: object) -> bool:
    """uint16 stands for bfloat16, which DLPack would not be told."""
    if not isinstance(array, np.ndarray) or array.dtype == np.uint16:
        return False
    return bool(array.flags.writeable and array.flags.aligned and array.dtype.isnative)


def _configure(
    x: Tensor,
    value: Any = None,
    place: Place | str | None = None,
    persistable: bool = False,
    zero_copy: bool = False,
    name: str | None = None,
    stop_gradient: bool | int | None = None,
) -> None:
    gpu = value._gpu if isinstance(value, Tensor) and place is None else gpu_of(place)
    if isinstance(value, DenseTensor):
        value = value._owner
    elif zero_copy and _can_be_shared(value):
        value = _C.from_dlpack(value, True, False)
    _C.call_on(gpu, Tensor.__init__, x, value._on(gpu) if isinstance(value, Tensor) else value)
    if persistable:
        x.persistable = True
    if name:
        x.name = name
    if stop_gradient is not None and stop_gradient != -1:
        x.stop_gradient = bool(stop_gradient)


def initialize(self: Tensor, *args: Any, **kwargs: Any) -> None:
    """What `Tensor(...)` does with keywords, or with more than a value."""
    device = kwargs.pop("device", None)
    if "data" in kwargs:
        args = (to_tensor(kwargs.pop("data"), "float32"), *args)
    if "dims" in kwargs:
        args = (zeros(kwargs.pop("dims"), kwargs.pop("dtype", "float32")),)
        kwargs.pop("type", None)
    elif len(args) == 5 and isinstance(args[1], list | tuple):
        dtype, shape, name, kind, persistable = args
        if not getattr(kind, "name", "").endswith("_TENSOR"):
            raise NotImplementedError(f"proa's tensors are dense, and cannot be of kind {kind}")
        args = (zeros(shape, dtype), None, persistable, False, name)
    elif args and all(type(size) is int for size in args):
        args = (zeros(args, "float32"),)
    elif len(args) > 1 and isinstance(args[-1], str) and isinstance(args[0], Tensor | DenseTensor):
        args, kwargs["name"] = args[:-1], args[-1]
    if device is not None:
        kwargs["place"] = device
    _configure(self, *args, **kwargs)


class _Typed(type):
    """Calling such a class makes a plain Tensor, and any tensor of its dtype is an instance."""

    dtype: _C.dtype

    def __call__(cls, *args: Any, device: Place | str | None = None) -> Tensor:
        if all(type(size) is int for size in args):
            return _C.call_on(gpu_of(device), zeros, args or [0], cls.dtype)
        if len(args) > 1:
            raise TypeError(f"{cls.__name__} takes sizes, or one list, array or tensor")
        return to_tensor(args[0], cls.dtype, device)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Tensor) and value.dtype is cls.dtype


class BoolTensor(metaclass=_Typed):
    """A tensor of bool, from sizes or from values."""

    dtype: ClassVar = _C.dtype.bool


class ByteTensor(metaclass=_Typed):
    """A tensor of uint8, from sizes or from values."""

    dtype: ClassVar = _C.dtype.uint8


class CharTensor(metaclass=_Typed):
    """A tensor of int8, from sizes or from values."""

    dtype: ClassVar = _C.dtype.int8


class ShortTensor(metaclass=_Typed):
    """A tensor of int16, from sizes or from values."""

    dtype: ClassVar = _C.dtype.int16


class IntTensor(metaclass=_Typed):
    """A tensor of int32, from sizes or from values."""

    dtype: ClassVar = _C.dtype.int32


class LongTensor(metaclass=_Typed):
    """A tensor of int64, from sizes or from values."""

    dtype: ClassVar = _C.dtype.int64


class HalfTensor(metaclass=_Typed):
    """A tensor of float16, from sizes or from values."""

    dtype: ClassVar = _C.dtype.float16


class BFloat16Tensor(metaclass=_Typed):
    """A tensor of bfloat16, from sizes or from values."""

    dtype: ClassVar = _C.dtype.bfloat16


class FloatTensor(metaclass=_Typed):
    """A tensor of float32, from sizes or from values."""

    dtype: ClassVar = _C.dtype.float32


class DoubleTensor(metaclass=_Typed):
    """A tensor of float64, from sizes or from values."""

    dtype: ClassVar = _C.dtype.float64
