"""Functions that make tensors."""

import builtins
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import (
    COMPLEX,
    DTypeLike,
    to_dtype,
    to_dtype_or_default,
    to_numpy_dtype,
)
from proa.framework.grad_mode import no_grad
from proa.framework.mode import conversion
from proa.framework.place import Place, gpu_of
from proa.tensor._arguments import (
    ArgumentError,
    Operand,
    Shape,
    Size,
    aliased,
    converted,
    converted_if_given,
    deliver,
    is_in_program,
    plain,
    position,
    sizes,
    spread,
)
from proa.tensor._generated import full_like
from proa.tensor._storage import DenseTensor

__all__ = [
    "arange", "assign", "diagflat", "diagonal", "empty_like", "eye", "full", "linspace", "logspace",
    "meshgrid", "ones", "ones_like", "polar", "range", "to_tensor", "zeros", "zeros_like",
]  # fmt: skip

_FLOAT64, _INT64 = _C.dtype.float64, _C.dtype.int64


def _holds_tensor(items: Sequence[Any]) -> bool:
    kinds = set(map(type, items))
    if any(issubclass(kind, Tensor) for kind in kinds):
        return True
    if kinds.isdisjoint((list, tuple)):
        return False
    return any(isinstance(item, list | tuple) and _holds_tensor(item) for item in items)


def _stacked(items: Sequence[Any], dtype: DTypeLike | None) -> Tensor:
    parts = [to_tensor(item, dtype) for item in items]
    kind = functools.reduce(_C.promote_types, (part.dtype for part in parts))
    if any(part.ndim == 0 for part in parts):  # Sizes come as numbers, and with shape [] or [1].
        parts = [ops.reshape(part, ()) if part.shape == [1] else part for part in parts]
    return ops.stack([converted(part, kind) for part in parts])


def _from_host(data: Any, dtype: DTypeLike | None) -> Tensor:
    array = np.asarray(data)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"cannot make a tensor from {type(data).__name__} of dtype {array.dtype}")
    if dtype is None and not isinstance(data, np.ndarray | np.generic):
        default = to_dtype_or_default(None)
        if array.dtype.kind == "f":
            dtype = default
        elif array.dtype.kind == "c":
            dtype = "complex128" if default is _FLOAT64 else "complex64"
        elif array.dtype == np.int32:
            dtype = _INT64
    if dtype is None:
        return _C.to_tensor(array)
    kind = to_dtype(dtype)
    if kind is _C.dtype.bfloat16 or array.dtype == np.uint16:
        with _C.Untraced():
            return converted(_C.to_tensor(array), kind)
    return _C.to_tensor(array.astype(to_numpy_dtype(kind), copy=False))


def to_tensor(
    data: Any,
    dtype: DTypeLike | None = None,
    place: Place | str | None = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A copy of a number, a nested list, an array or a tensor, with no history."""
    if place is not None:
        return _C.call_on(gpu_of(place), to_tensor, data, dtype, None, stop_gradient)
    if isinstance(data, Tensor):
        gpu = _C.current_gpu()
        result = ops.assign(data.detach()) if data._gpu == gpu else data.detach()._on(gpu)
        result = result if dtype is None else converted(result, to_dtype(dtype))
    elif isinstance(data, DenseTensor):  # As in Paddle, this shares the memory.
        result = converted_if_given(data._owner.detach()._on(_C.current_gpu()), dtype)
    elif isinstance(data, list | tuple) and _holds_tensor(data):
        result = _stacked(data, dtype)
    else:
        result = _from_host(data, dtype)
        if _C.is_tracing():
            result = _C.graph.constant(result)
    if not stop_gradient:
        result.stop_gradient = False
    return result


def assign(x: Any, output: Tensor | None = None) -> Tensor:
    """A copy that gradients pass through. It is written to `output` if there is one.

    The output takes x's dtype and shape, except in a Program, where a variable's type is fixed.
    """
    if isinstance(x, Tensor):
        result = ops.assign(x)
    else:  # As in Paddle, Python's floats keep their precision here.
        result = to_tensor(x if isinstance(x, list | tuple) and _holds_tensor(x) else np.asarray(x))
        if output is not None and is_in_program(output) and conversion.apply is None:
            result = converted(result, output.dtype)
        elif result.ndim == 0 and not isinstance(x, np.ndarray):
            result = ops.reshape(result, [1])
    if output is None or output._is_traced or output.stop_gradient or not output.is_leaf:
        return deliver(result, output)
    with no_grad():  # This is one way to set a parameter, which stays a leaf.
        return deliver(result, output)


@aliased
def full(
    shape: Shape,
    fill_value: complex | str | Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor of this shape with `fill_value` throughout.

    Without a dtype, a bool gives bool, a complex number complex128, and anything else the default
    float dtype.
    """
    value = float(fill_value) if isinstance(fill_value, str) else plain(fill_value)
    if dtype is None and isinstance(value, bool | complex):
        dtype = "bool" if isinstance(value, bool) else "complex128"
    kind, shape = to_dtype_or_default(dtype), sizes(shape)
    if isinstance(value, complex):
        if kind not in COMPLEX:
            raise TypeError(f"full: {value} does not fit in {kind.name}")
        return ops.expand(to_tensor(value, kind), shape)
    if not isinstance(value, Tensor):
        if not isinstance(shape, Tensor) and not _holds_tensor(shape):
            return ops.full(shape=shape, value=value, dtype=kind)
        if isinstance(value, int) and abs(value) > 2**53:  # A literal would pass through float64.
            value = ops.full(shape=[1], value=value, dtype=_INT64)
    return ops.full_with_tensor(value, shape, dtype=kind)


def fill_constant(
    shape: Shape,
    dtype: DTypeLike,
    value: complex | str | Tensor,
    force_cpu: bool = False,
    out: Tensor | None = None,
    place: Place | str | None = None,
    name: str | None = None,
) -> Tensor:
    """`full`, as older programs call it."""
    gpu = None if force_cpu else gpu_of(place)
    return deliver(_C.call_on(gpu, full, shape, value, dtype), out)


@spread(0)
@aliased
def zeros(shape: Shape, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """A tensor of zeros, in the default float dtype unless one is given."""
    return full(shape, 0, dtype)


@spread(0)
@aliased
def ones(shape: Shape, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """A tensor of ones, in the default float dtype unless one is given."""
    return full(shape, 1, dtype)


@aliased
def zeros_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Zeros in x's shape, and in its dtype unless one is given."""
    return full_like(x, 0, dtype)


@aliased
def ones_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Ones in x's shape, and in its dtype unless one is given."""
    return full_like(x, 1, dtype)


@aliased
def empty_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """As `empty`, in x's shape, and in its dtype unless one is given."""
    return full_like(x, 0, dtype)


@aliased
def arange(
    start: Operand = 0,
    end: Operand | None = None,
    step: Operand = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """From start up to, but without, end. It is int64 if all three are integers."""
    bounds = [plain(bound) for bound in ((0, start, step) if end is None else (start, end, step))]
    whole = all(b.is_integer() if isinstance(b, Tensor) else isinstance(b, int) for b in bounds)
    kind = _INT64 if dtype is None and whole else to_dtype_or_default(dtype)
    if whole:  # As integers they give a size that shape rules can follow, and lose no digits.
        bounds = [
            converted(b, _INT64) if isinstance(b, Tensor) else full([1], b, _INT64) for b in bounds
        ]
    values = ops.arange(*bounds, dtype=kind)
    if values._is_traced and not any(isinstance(bound, Tensor) for bound in bounds):
        # Shape rules follow integers alone, so the length of a range of floats is stated.
        steps = (bounds[1] - bounds[0]) / bounds[2] if bounds[2] else math.nan
        if math.isfinite(steps):
            return ops.reshape(values, [max(math.ceil(steps), 0)])
    return values


@aliased
def range(
    start: Operand = 0,
    end: Operand | None = None,
    step: Operand = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """As `arange`, but with `end` if a step lands on it, and in the default float dtype."""
    start, end = (0, start) if end is None else (start, end)
    first, last, stride = (_double(bound) for bound in (start, end, step))
    if isinstance(stride, float) and stride == 0:
        raise ValueError("range: step must not be 0")
    # The margin keeps an end that rounding has put just short of a step, as in 0.3 / 0.1.
    steps = (last - first) / stride * (1 + 1e-7) // 1
    return arange(first, first + (steps + 0.5) * stride, stride, to_dtype_or_default(dtype))


def _count(user: str, num: Size) -> Size:
    num = plain(num)
    if isinstance(num, Tensor):
        return num
    if num < 0 or num != int(num):
        raise ArgumentError(f"{user}: num must be a count, but is {num}")
    return int(num)


def _double(value: Operand) -> Operand:
    return converted(value, _FLOAT64) if isinstance(value, Tensor) else float(value)


@aliased
def linspace(
    start: Operand,
    stop: Operand,
    num: Size,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`num` evenly spaced values, with both ends."""
    count = _count("linspace", num)
    return ops.linspace(_double(start), _double(stop), count, dtype=to_dtype_or_default(dtype))


def logspace(
    start: Operand,
    stop: Operand,
    num: Size,
    base: Operand = 10.0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`num` powers of `base`, whose exponents are evenly spaced from start to stop."""
    count, kind = _count("logspace", num), to_dtype_or_default(dtype)
    if isinstance(count, Tensor):  # Paddle's kernel takes no other dtype.
        count = converted(count, _C.dtype.int32)
    return ops.logspace(_double(start), _double(stop), count, _double(base), dtype=kind)


@aliased
def eye(
    num_rows: Size,
    num_columns: Size | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere. It is square by default."""
    columns = num_rows if num_columns is None else num_columns
    if isinstance(columns, int) and columns < 0:
        raise ArgumentError(f"eye: a size cannot be negative, but is {columns}")
    return ops.eye(num_rows, columns, dtype=to_dtype_or_default(dtype))


def meshgrid(*args: Any, name: str | None = None, indexing: str = "ij") -> list[Tensor]:
    """Each vector, spread over the grid that all of them span."""
    if indexing not in ("ij", "xy"):
        raise ValueError(f"meshgrid: indexing must be 'ij' or 'xy', but is {indexing!r}")
    vectors = list(args[0] if len(args) == 1 and isinstance(args[0], list | tuple) else args)
    if indexing == "xy" and len(vectors) > 1:
        grids = meshgrid(vectors[1], vectors[0], *vectors[2:])
        return [grids[1], grids[0], *grids[2:]]
    return ops.meshgrid(vectors) if vectors else []


def diagonal(
    x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """A view of the diagonal of two axes, as a new last axis."""
    if is_in_program(x):
        picked = ops.diagonal(x, offset=offset, axis1=axis1, axis2=axis2)
        picked._mark_view(x, lambda whole: diagonal(whole, offset, axis1, axis2))
        return picked
    pair = [position(axis1, x.ndim), position(axis2, x.ndim)]
    if pair[0] == pair[1]:
        raise ValueError(f"diagonal needs two axes, but got {axis1} and {axis2} of shape {x.shape}")
    perm = [*(i for i in builtins.range(x.ndim) if i not in pair), *pair]
    return ops.transpose(x, perm=perm)._diagonal(offset)


def diagflat(x: Tensor, offset: int = 0, name: str | None = None) -> Tensor:
    """A matrix with all of x's elements on the diagonal that is `offset` above the main one."""
    return ops.diag(ops.flatten(x, start_axis=0, stop_axis=-1), offset=offset)


@aliased
def polar(abs: Tensor, angle: Tensor, name: str | None = None) -> Tensor:
    """The complex numbers with these magnitudes, and these angles in radians."""
    return ops.complex(abs * ops.cos(angle), abs * ops.sin(angle))
