"""Products and norms."""

import functools
import math
from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike
from proa.tensor import stat
from proa.tensor._arguments import (
    Axes,
    Shape,
    aliased,
    check_rank,
    deliver,
    dim,
    dims,
    like,
    listed,
    may_vary,
    position,
)
from proa.tensor._contraction import contract, parse
from proa.tensor._singular_values import singular_value_norm
from proa.tensor.creation import diagonal, eye
from proa.tensor.manipulation import cast, flatten, matrix_transpose, moveaxis

__all__ = [
    "addmm", "baddbmm", "bmm", "cdist", "cross", "dist", "dot", "einsum", "inner", "kron", "matmul",
    "matrix_norm", "matrix_power", "mm", "multi_dot", "mv", "norm", "outer", "tensordot", "trace",
    "vector_norm",
]  # fmt: skip


@aliased
def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix product over the last two axes, as in NumPy."""
    if transpose_x or transpose_y:
        return ops.matmul(x, y, transpose_x=transpose_x, transpose_y=transpose_y)
    return ops.matmul(x, y)


def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    """The matrix product, as `matmul`."""
    return ops.matmul(input, mat2)


def _check_equal(user: str, x: Tensor, y: Tensor, axis: int) -> None:
    """For an axis on which the op would broadcast, but the function must not."""
    if x.shape[axis] != y.shape[axis] and min(x.shape[axis], y.shape[axis]) >= 0:
        raise ValueError(f"{user}: shapes {x.shape} and {y.shape} differ on axis {axis}")


@aliased
def bmm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The products of two batches of matrices: [b, n, k] and [b, k, m] give [b, n, m]."""
    check_rank("bmm", x, 3)
    check_rank("bmm", y, 3)
    _check_equal("bmm", x, y, 0)
    return ops.matmul(x, y)


def mv(x: Tensor, vec: Tensor, name: str | None = None) -> Tensor:
    """The product of a matrix and a vector."""
    check_rank("mv", x, 2)
    check_rank("mv", vec, 1)
    return ops.matmul(x, vec)


def _term(x: Tensor, factor: float) -> Tensor:
    if factor == 0:  # x is not read, so that a NaN in it does not spread.
        return ops.where(ops.full(shape=(), value=False, dtype="bool"), x, like(0, x))
    return x if factor == 1 else x * factor


def _blend(input: Tensor, beta: float, result: Tensor, alpha: float) -> Tensor:
    for size, wanted in zip(input.shape[::-1], result.shape[::-1], strict=False):
        if input.ndim > result.ndim or (size not in (-1, 1, wanted) and wanted >= 0):
            raise ValueError(
                f"input {input.shape} does not broadcast to the product, {result.shape}"
            )
    return _term(result, alpha) + _term(input, beta)


def addmm(
    input: Tensor,
    x: Tensor,
    y: Tensor,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """beta * input + alpha * x @ y."""
    check_rank("addmm", x, 2)
    check_rank("addmm", y, 2)
    return _blend(input, beta, ops.matmul(x, y), alpha)


def baddbmm(
    input: Tensor,
    x: Tensor,
    y: Tensor,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """beta * input + alpha * bmm(x, y)."""
    return _blend(input, beta, bmm(x, y), alpha)


def dot(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The inner product of two vectors, or of each pair of rows."""
    check_rank("dot", x, 1, 2)
    check_rank("dot", y, x.ndim)
    for axis in range(x.ndim):
        _check_equal("dot", x, y, axis)
    return ops.sum(x * y, [-1], dtype=x.dtype)


def inner(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The sums of products over the last axes, for each row of x with each row of y."""
    return x * y if x.ndim == 0 or y.ndim == 0 else tensordot(x, y, [[-1], [-1]])


@aliased
def outer(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """A matrix of the products of each element of x with each element of y."""
    return ops.unsqueeze(flatten(x), [1]) * flatten(y)


def kron(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The Kronecker product: a block of y, times that element, for each element of x."""
    rank = max(x.ndim, y.ndim)
    left, right = ([*[1] * (rank - v.ndim), *dims(v)] for v in (x, y))
    blocks = ops.reshape(x, [size for n in left for size in (n, 1)])
    within = ops.reshape(y, [size for n in right for size in (1, n)])
    result: Tensor = blocks * within
    for axis in range(rank):
        result = ops.flatten(result, start_axis=axis, stop_axis=axis + 1)
    return result


def tensordot(
    x: Tensor,
    y: Tensor,
    axes: int | Sequence[int] | Sequence[Sequence[int]] = 2,
    name: str | None = None,
) -> Tensor:
    """Sums products over x's last and y's first `axes` axes, or over those listed for each."""
    if isinstance(axes, int):
        pairs = [list(range(x.ndim - axes, x.ndim)), list(range(axes))]
    else:
        pairs = [listed(side) for side in axes if not isinstance(side, int)]
        pairs = pairs or [[axis for axis in axes if isinstance(axis, int)]]
    left, right = pairs[0], pairs[min(1, len(pairs) - 1)]
    # As in Paddle, the shorter list goes on as the longer does.
    left, right = left + right[len(left) :], right + left[len(right) :]
    left, right = [position(i, x.ndim) for i in left], [position(i, y.ndim) for i in right]
    shared = dict(zip(right, left, strict=True))
    own = [shared.get(i, x.ndim + i) for i in range(y.ndim)]
    kept = [label for label in [*range(x.ndim), *own] if label not in left]
    return contract([(x, list(range(x.ndim))), (y, own)], kept)


def cross(x: Tensor, y: Tensor, axis: int | None = 9, name: str | None = None) -> Tensor:
    """The cross product along an axis of size 3; by default the first such."""
    if axis is None or axis == 9:
        axis = x.shape.index(3) if 3 in x.shape else 0
        if axis and x.shape == y.shape and may_vary(x):  # An earlier axis may turn out to be 3.
            sizes = ops.shape64(x)
            is_before = stat.cumsum(cast(sizes == 3, "int64"), 0) == 0
            split: Shape = [ops.where(is_before, sizes, like(1, sizes)).prod(), 3, -1]
            pair = ops.reshape(x, split), ops.reshape(ops.expand(y, dims(x)), split)
            return ops.reshape(cross(*pair, axis=1), dims(x))
    if x.shape[position(axis, x.ndim)] != 3 or x.ndim != y.ndim or y.shape[axis] != 3:
        raise ValueError(f"cross needs an axis of size 3, but got shapes {x.shape} and {y.shape}")
    (a, b, c), (d, e, f) = ops.unbind(x, axis=axis), ops.unbind(y, axis=axis)
    return ops.stack([b * f - c * e, c * d - a * f, a * e - b * d], axis=axis)


def trace(
    x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """The sum of a diagonal of the matrices along axis1 and axis2."""
    return ops.sum(diagonal(x, offset, axis1, axis2), [-1], dtype=x.dtype)


def multi_dot(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """The matrix product of a list of tensors, taken from left to right."""
    return functools.reduce(ops.matmul, x) if len(x) != 1 else x[0]._copy()


def matrix_power(x: Tensor, n: int, name: str | None = None) -> Tensor:
    """Each square matrix over the last two axes, to the power n."""
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"matrix_power needs square matrices, but got shape {x.shape}")
    if n < 0:
        raise NotImplementedError(f"matrix_power: a power of {n} needs the inverse")
    if n == 0:  # Choosing nothing of x gives its shape, and a gradient of zeros.
        never = ops.full(shape=(), value=False, dtype="bool")
        return ops.where(never, x, eye(dim(x, -1), dtype=x.dtype))
    if n == 1:
        return ops.assign(x)
    half = matrix_power(x, n // 2)
    return half @ half @ x if n % 2 else half @ half


@aliased
def vector_norm(
    x: Tensor, p: float = 2.0, axis: Axes = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The p-th root of the sum of |x| ** p over the axes, or over all of x.

    p may also be 0 to count the nonzero elements, and inf or -inf for the greatest or least |x|.
    """
    if not (x.is_floating_point() or x.is_complex()):
        raise TypeError(f"a norm needs floats, but got {x.dtype.name}")
    size = x if p == 2 and not x.is_complex() else ops.abs(x)
    if math.isinf(p):
        return stat.max_or(size, 0, axis, keepdim) if p > 0 else stat.min(size, axis, keepdim)
    if p == 0:
        # Unlike a cast of the comparison, this stays on the tape, with a gradient of zeros.
        size = ops.where(size != 0, like(1, size), size)
    if p in (0, 1):
        return stat.sum(size, axis, size.dtype, keepdim)
    total = stat.sum(ops.square(size) if p == 2 else size**p, axis, keepdim=keepdim)
    if p < 0:
        return total ** (1 / p)
    # The root has an infinite slope at 0, where the norm's gradient is taken to be 0.
    zero = total == 0
    safe = ops.where(zero, like(1, total), total)
    return ops.where(zero, like(0, total), ops.sqrt(safe) if p == 2 else safe ** (1 / p))


def matrix_norm(
    x: Tensor,
    p: float | str = "fro",
    axis: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """A norm of each matrix over two axes.

    p is "fro" for the root of the sum of squares; ±1 or ±inf for the extreme sum of a column or a
    row; ±2 for the extreme singular value; or "nuc" for the sum of the singular values.
    """
    if len(axis) != 2:
        raise ValueError(f"a matrix norm needs two axes, but got {list(axis)}")
    if p == "fro":
        return vector_norm(x, 2, axis, keepdim)
    if p in ("nuc", 2, -2):
        result = singular_value_norm(moveaxis(x, axis, (-2, -1)), p)
        return (
            ops.unsqueeze(result, sorted(position(i, x.ndim) for i in axis)) if keepdim else result
        )
    if isinstance(p, str) or abs(p) not in (1, math.inf):
        raise ValueError(f"there is no matrix norm of order {p!r}")
    sums = stat.sum(ops.abs(x), axis[abs(p) != 1], keepdim=True)
    return (stat.max if p > 0 else stat.min)(sums, axis, keepdim)


@aliased
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: Axes = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A matrix norm over two axes, and otherwise a vector norm."""
    x, axes = x if dtype is None else cast(x, dtype), listed(axis)
    if p is None or p == "fro":
        result = vector_norm(x, 2, axes, keepdim)
    elif isinstance(p, str) or len(axes) == 2:
        result = matrix_norm(x, p, axes or range(x.ndim), keepdim)
    else:
        result = vector_norm(x, p, axes, keepdim)
    return deliver(result, out)


def dist(x: Tensor, y: Tensor, p: float = 2, name: str | None = None) -> Tensor:
    """The `vector_norm` of x - y."""
    return vector_norm(x - y, p)


def cdist(
    x: Tensor,
    y: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
    name: str | None = None,
) -> Tensor:
    """The distance from each row of x to each row of y."""
    _check_equal("cdist", x, y, -1)
    by_product = {
        "use_mm_for_euclid_dist_if_necessary": max(x.shape[-2], y.shape[-2]) > 25,
        "use_mm_for_euclid_dist": True,
        "donot_use_mm_for_euclid_dist": False,
    }
    if compute_mode not in by_product:
        raise ValueError(f"cdist: compute_mode must be one of {list(by_product)}")
    if p != 2 or not by_product[compute_mode]:
        return vector_norm(ops.unsqueeze(x, [-2]) - ops.unsqueeze(y, [-3]), p, -1)
    left, right = (stat.sum(ops.square(v), -1, keepdim=True) for v in (x, y))
    squares = left + matrix_transpose(right) - 2 * matmul(x, y, transpose_y=True)
    apart = squares > 0
    return ops.where(apart, ops.sqrt(ops.where(apart, squares, like(1, x))), like(0, x))


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums products over the labels that the output lacks, as in "bij,bjk->bik"."""
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    inputs, output = parse(equation, [operand.ndim for operand in operands])
    result = contract(list(zip(operands, inputs, strict=True)), output)
    if len(operands) > 1 or set(inputs[0]) != set(output):
        return result
    # Nothing was computed. As in Paddle, only "ij->ij" and its like give a view.
    return result[...] if inputs[0] == output else result._copy()
