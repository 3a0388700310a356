"""Functions that make tensors."""

import builtins
import functools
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
    Operand,
    Shape,
    Size,
    aliased,
    check_rank,
    converted,
    deliver,
    dim,
    is_in_program,
    like,
    plain,
    position,
    product,
    sizes,
    spread,
)

__all__ = [
    "arange", "assign", "clone", "complex", "diag", "diag_embed", "diagflat", "diagonal", "empty",
    "empty_like", "eye", "full", "full_like", "linspace", "logspace", "meshgrid", "ones",
    "ones_like", "polar", "to_tensor", "tril", "tril_indices", "triu", "triu_indices", "zeros",
    "zeros_like",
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


def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A copy that gradients pass through."""
    return ops.assign(x)


@aliased
def full(
    shape: Shape,
    fill_value: builtins.complex | str | Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor of this shape with `fill_value` throughout.

    Without a dtype, a bool gives bool, a complex number complex128, and anything else the default
    float dtype.
    """
    value = float(fill_value) if isinstance(fill_value, str) else plain(fill_value)
    if dtype is None and isinstance(value, bool | builtins.complex):
        dtype = "bool" if isinstance(value, bool) else "complex128"
    kind, shape = to_dtype_or_default(dtype), sizes(shape)
    if isinstance(value, builtins.complex):
        if kind not in COMPLEX:
            raise TypeError(f"full: {value} does not fit in {kind.name}")
        return ops.expand(to_tensor(value, kind), shape)
    if not isinstance(value, Tensor):
        if not isinstance(shape, Tensor) and not _holds_tensor(shape):
            return ops.full(shape=shape, value=value, dtype=kind)
        if isinstance(value, int) and abs(value) > 2**53:  # A literal would pass through float64.
            value = ops.full(shape=[1], value=value, dtype=_INT64)
    return ops.full_with_tensor(value, shape, dtype=kind)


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


@spread(0)
@aliased
def empty(shape: Shape, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """A tensor to be filled later. It holds zeros, so that no result depends on old memory."""
    return full(shape, 0, dtype)


@aliased
def full_like(
    x: Tensor, fill_value: Operand, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """A tensor of x's shape with `fill_value` throughout, in x's dtype unless one is given."""
    return ops.full_like(x, plain(fill_value), dtype=x.dtype if dtype is None else to_dtype(dtype))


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
    return ops.arange(*bounds, dtype=kind)


def _double(value: Operand) -> Tensor:
    if isinstance(value, Tensor):
        return ops.reshape(converted(value, _FLOAT64), ())
    return full((), value, _FLOAT64)


@aliased
def linspace(
    start: Operand,
    stop: Operand,
    num: Size,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`num` evenly spaced values, with both ends."""
    num = plain(num)
    if not isinstance(num, Tensor) and (num < 0 or num != int(num)):
        raise ValueError(f"linspace: num must be a count, but is {num}")
    count = num if isinstance(num, Tensor) else int(num)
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
    powers = _double(base) ** linspace(start, stop, num, _FLOAT64)
    return converted(powers, to_dtype_or_default(dtype))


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
        raise ValueError(f"eye: a size cannot be negative, but is {columns}")
    return ops.eye(num_rows, columns, dtype=to_dtype_or_default(dtype))


@aliased
def tril(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    """x with zeros above a diagonal of its last two axes. A positive `diagonal` is a higher one."""
    return ops.tril(x, diagonal=diagonal)


@aliased
def triu(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    """x with zeros below a diagonal of its last two axes. A positive `diagonal` is a higher one."""
    return ops.triu(x, diagonal=diagonal)


def _coordinates(mask: Tensor, dtype: DTypeLike) -> Tensor:
    return converted(ops.transpose(ops.nonzero(mask), perm=(1, 0)), to_dtype(dtype))


def tril_indices(row: int, col: int, offset: int = 0, dtype: DTypeLike = "int64") -> Tensor:
    """The rows and the columns that `tril` keeps of such a matrix, with shape [2, count]."""
    return _coordinates(tril(full([row, col], True), offset), dtype)


def triu_indices(
    row: int, col: int | None = None, offset: int = 0, dtype: DTypeLike = "int64"
) -> Tensor:
    """The rows and the columns that `triu` keeps of such a matrix, with shape [2, count]."""
    return _coordinates(triu(full([row, row if col is None else col], True), offset), dtype)


def meshgrid(*args: Any, name: str | None = None, indexing: str = "ij") -> list[Tensor]:
    """Each vector, spread over the grid that all of them span."""
    if indexing not in ("ij", "xy"):
        raise ValueError(f"meshgrid: indexing must be 'ij' or 'xy', but is {indexing!r}")
    vectors = list(args[0] if len(args) == 1 and isinstance(args[0], list | tuple) else args)
    if indexing == "xy" and len(vectors) > 1:
        grids = meshgrid(vectors[1], vectors[0], *vectors[2:])
        return [grids[1], grids[0], *grids[2:]]
    for vector in vectors:
        check_rank("meshgrid", vector, 0, 1)
    shape = [dim(vector, 0) if vector.ndim else 1 for vector in vectors]
    return [
        ops.expand(ops.reshape(vector, [n if j == i else 1 for j, n in enumerate(shape)]), shape)
        for i, vector in enumerate(vectors)
    ]


def _diagonal_length(rows: Size, columns: Size, offset: int) -> Size:
    below, above = max(-offset, 0), max(offset, 0)
    if isinstance(rows, int) and isinstance(columns, int):
        return max(min(rows - below, columns - above), 0)
    # Shape rules can follow the length of a slice.
    return dim(arange(rows)[below:][: dim(arange(columns)[above:], 0)], 0)


def diagonal(
    x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """A view of the diagonal of two axes, as a new last axis."""
    pair = [position(axis1, x.ndim), position(axis2, x.ndim)]
    if pair[0] == pair[1]:
        raise ValueError(f"diagonal needs two axes, but got {axis1} and {axis2} of shape {x.shape}")
    x = ops.transpose(x, perm=[*(i for i in range(x.ndim) if i not in pair), *pair])
    if not is_in_program(x):
        return x._diagonal(offset)
    rows, columns = dim(x, -2), dim(x, -1)
    count = _diagonal_length(rows, columns, offset)
    first = offset if offset >= 0 else product([columns, -offset])
    flat = ops.flatten(x, start_axis=-2, stop_axis=-1)
    picked = ops.index_select(flat, arange(count) * (columns + 1) + first, axis=-1)
    picked._mark_view(x, lambda matrices: diagonal(matrices, offset, -2, -1))
    return picked


def _embedded(x: Tensor, offset: int, padding: float) -> Tensor:
    on_diagonal = converted(eye(dim(x, -1), dtype="int32"), _C.dtype.bool)
    square = ops.where(on_diagonal, ops.unsqueeze(x, [-1]), like(padding, x))
    above, below = max(offset, 0), max(-offset, 0)
    widths = [0, 0] * (x.ndim - 1) + [below, above, above, below]
    return ops.pad(square, padding, paddings=widths) if offset else square


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices over dim1 and dim2, whose diagonals are the last axis of input."""
    rank = input.ndim + 1
    places = {position(dim1, rank): rank - 2, position(dim2, rank): rank - 1}
    if len(places) != 2:
        raise ValueError(f"diag_embed needs two axes, but got {dim1} and {dim2}")
    rest = iter(range(rank - 2))
    perm = [places[i] if i in places else next(rest) for i in range(rank)]
    return ops.transpose(_embedded(input, offset, 0), perm=perm)


def diag(x: Tensor, offset: int = 0, padding_value: float = 0, name: str | None = None) -> Tensor:
    """A matrix with a vector on its diagonal, or the diagonal of a matrix."""
    check_rank("diag", x, 0, 1, 2)
    if x.ndim == 2:
        return diagonal(x, offset)._copy()
    return _embedded(x if x.ndim else ops.reshape(x, [1]), offset, padding_value)


def diagflat(x: Tensor, offset: int = 0, name: str | None = None) -> Tensor:
    """A matrix with all of x's elements on the diagonal that is `offset` above the main one."""
    return _embedded(ops.reshape(x, [-1]), offset, 0)


@aliased
def complex(real: Tensor, imag: Tensor, name: str | None = None) -> Tensor:
    """The complex numbers with these real and imaginary parts, which broadcast."""
    return ops.complex(real, imag)


@aliased
def polar(abs: Tensor, angle: Tensor, name: str | None = None) -> Tensor:
    """The complex numbers with these magnitudes, and these angles in radians."""
    return ops.complex(abs * ops.cos(angle), abs * ops.sin(angle))
