"""The ways to name a dtype, the default one, and the limits of each."""

from typing import Any, TypeAlias

import numpy as np

from proa._C import dtype

DTypeLike: TypeAlias = dtype | str | np.dtype[Any] | type

HALVES: frozenset[dtype] = frozenset({dtype.float16, dtype.bfloat16})
FLOATING = HALVES | {dtype.float32, dtype.float64}
COMPLEX = frozenset({dtype.complex64, dtype.complex128})
INTEGER = frozenset({dtype.uint8, dtype.int8, dtype.int16, dtype.int32, dtype.int64})

# NumPy has no bfloat16, and Paddle lets uint16 stand for it.
_BY_NAME: dict[str, dtype] = {**dtype.__members__, "uint16": dtype.bfloat16}
_default = dtype.float32


class AbsentDType:
    """A dtype of Paddle's that no tensor here can have. Toolkits list these in their tables."""

    _is_unsupported = True

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"paddle.{self.name}"


ABSENT = {name: AbsentDType(name) for name in ("float8_e4m3fn", "float8_e5m2", "pstring", "raw")}


def to_dtype(value: DTypeLike) -> dtype:
    """Takes a dtype, its name, or what NumPy takes for one."""
    if isinstance(value, dtype):
        return value
    if isinstance(value, str) and value in _BY_NAME:
        return _BY_NAME[value]
    if isinstance(value, AbsentDType) or (isinstance(value, str) and value in ABSENT):
        raise NotImplementedError(f"proa has no tensors of {value}")
    found = None if value is None else _BY_NAME.get(np.dtype(value).name)
    if found is None:
        raise TypeError(f"{value!r} is not a dtype; the dtypes are {', '.join(dtype.__members__)}")
    return found


def to_dtype_or_default(value: DTypeLike | None) -> dtype:
    """As `to_dtype`, with the default dtype for None."""
    return _default if value is None else to_dtype(value)


def to_numpy_dtype(value: DTypeLike) -> np.dtype[Any]:
    """NumPy's dtype for the same elements. It is uint16 for bfloat16."""
    kind = to_dtype(value)
    return np.dtype("uint16" if kind is dtype.bfloat16 else kind.name)


def get_default_dtype() -> str:
    """The name of the dtype that `set_default_dtype` chose; at first, "float32"."""
    return _default.name


def set_default_dtype(d: DTypeLike) -> None:
    """Sets the dtype of parameters, and of tensors that are made from Python floats."""
    global _default
    kind = to_dtype(d)
    if kind not in FLOATING:
        raise TypeError(f"the default dtype must be a float, but is {kind.name}")
    _default = kind


class finfo:
    """The limits of a float dtype, or of the parts of a complex one."""

    def __init__(self, dtype: DTypeLike | None = None, *, type: DTypeLike | None = None) -> None:
        given = type if dtype is None else dtype
        if given is None or (dtype is not None and type is not None):
            raise TypeError("finfo takes one dtype")
        kind = to_dtype(given)
        if kind not in FLOATING | COMPLEX:
            raise ValueError(f"finfo needs a float or complex dtype, but got {kind.name}")
        brain = kind.name == "bfloat16"
        limits = np.finfo(np.dtype("float32" if brain else kind.name))
        self.dtype = kind.name if brain else limits.dtype.name
        self.bits = 16 if brain else limits.bits
        self.eps = 2.0**-7 if brain else float(limits.eps)
        self.max = (2 - self.eps) * 2.0**127 if brain else float(limits.max)
        self.min = -self.max
        self.tiny = self.smallest_normal = float(limits.tiny)
        self.resolution = 0.01 if brain else 10.0**-limits.precision

    def __repr__(self) -> str:
        return f"paddle.finfo(min={self.min}, max={self.max}, eps={self.eps}, dtype={self.dtype})"


class iinfo:
    """The limits of an integer dtype."""

    def __init__(self, dtype: DTypeLike) -> None:
        kind = to_dtype(dtype)
        if kind not in INTEGER:
            raise ValueError(f"iinfo needs an integer dtype, but got {kind.name}")
        limits = np.iinfo(np.dtype(kind.name))
        self.dtype, self.bits, self.min, self.max = kind.name, limits.bits, limits.min, limits.max

    def __repr__(self) -> str:
        return f"paddle.iinfo(min={self.min}, max={self.max}, bits={self.bits}, dtype={self.dtype})"
