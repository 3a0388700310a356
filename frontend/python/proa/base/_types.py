"""Paddle's classes for what proa has one class for: dtypes and places."""

import enum
from typing import Any, ClassVar

import numpy as np

from proa._C import dtype
from proa.framework import place
from proa.framework.dtypes import DTypeLike, to_dtype, to_numpy_dtype

_SHORT_NAMES = {"float16": "FP16", "float32": "FP32", "float64": "FP64", "bfloat16": "BF16"}


class VarType(enum.IntEnum):
    """The dtypes and kinds of variable of Paddle 2's programs, with the numbers of its files.
    One that is a dtype is equal to proa's, and serves in its place."""

    BOOL = 0
    INT16 = 1
    INT32 = 2
    INT64 = 3
    FP16 = 4
    FP32 = 5
    FP64 = 6
    DENSE_TENSOR = 7
    SELECTED_ROWS = 8
    FEED_MINIBATCH = 9
    FETCH_LIST = 10
    STEP_SCOPES = 11
    DENSE_TENSOR_ARRAY = 13
    PLACE_LIST = 14
    READER = 15
    RAW = 17
    UINT8 = 20
    INT8 = 21
    BF16 = 22
    COMPLEX64 = 23
    COMPLEX128 = 24
    STRING = 25
    STRINGS = 26
    VOCAB = 27
    SPARSE_COO = 30
    FP8_E4M3FN = 32
    FP8_E5M2 = 33

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy reads this attribute, and so `to_dtype` does."""
        if self not in vartype_to_datatype:
            raise TypeError(f"VarType.{self.name} is not a dtype that proa has")
        return to_numpy_dtype(vartype_to_datatype[self])

    def __eq__(self, other: object) -> bool:
        return vartype_to_datatype.get(self) is other or int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__

    def __str__(self) -> str:
        return f"VarType.{self.name}"


datatype_to_vartype = {
    each: VarType[key]
    for each in dtype
    if (key := _SHORT_NAMES.get(each.name, each.name.upper())) in VarType.__members__
}
vartype_to_datatype = {kind: each for each, kind in datatype_to_vartype.items()}


class VarDesc:
    """Where Paddle keeps VarType."""

    VarType: ClassVar = VarType


class _StandsFor(type):
    """For a class whose instances are those that its `_accepts` does."""

    def __instancecheck__(cls, value: object) -> bool:
        return bool(vars(cls)["_accepts"](value))


class _DataTypes(_StandsFor):
    def __getattr__(cls, name: str) -> dtype:
        if name.isupper() and name.lower() in dtype.__members__:
            return dtype[name.lower()]
        raise AttributeError(f"proa has no DataType.{name}")

    def __call__(cls, value: DTypeLike) -> dtype:
        return to_dtype(value)


class DataType(metaclass=_DataTypes):
    """`paddle.dtype` in capitals: `DataType.FLOAT32` is `paddle.float32`."""

    @staticmethod
    def _accepts(value: object) -> bool:
        return isinstance(value, dtype)


class Place(place.Place, metaclass=_StandsFor):
    """Any device. A new one is the CPU until `set_place`."""

    @staticmethod
    def _accepts(value: object) -> bool:
        return isinstance(value, place.Place)

    def set_place(self, other: place.Place) -> None:
        self._gpu = place.gpu_of(other)
