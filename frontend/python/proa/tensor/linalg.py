"""Products, norms and covariances. As in Paddle, the factorizations are found here too."""

import math
import string
from collections.abc import Sequence

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike
from proa.tensor import _generated, stat
from proa.tensor._arguments import (
    Axes,
    aliased,
    as_rows,
    converted,
    deliver,
    dim,
    in_float32,
    is_in_program,
    like,
    listed,
    position,
)
from proa.tensor._generated import cholesky_solve as cholesky_solve
from proa.tensor._generated import det as det
from proa.tensor._generated import eig as eig
from proa.tensor._generated import eigh as eigh
from proa.tensor._generated import eigvals as eigvals
from proa.tensor._generated import lu_solve as lu_solve
from proa.tensor._generated import lu_unpack as lu_unpack
from proa.tensor._generated import slogdet as slogdet
from proa.tensor._generated import svd as svd
from proa.tensor._generated import svdvals as svdvals
from proa.tensor._generated import triangular_solve as triangular_solve
from proa.tensor.factorization import cholesky_inverse as cholesky_inverse
from proa.tensor.factorization import conjugate
from proa.tensor.factorization import householder_product as householder_product
from proa.tensor.factorization import lstsq as lstsq
from proa.tensor.factorization import lu as lu
from proa.tensor.factorization import matrix_exp as matrix_exp
from proa.tensor.factorization import matrix_rank as matrix_rank
from proa.tensor.factorization import ormqr as ormqr
from proa.tensor.factorization import pca_lowrank as pca_lowrank
from proa.tensor.factorization import pinv as pinv
from proa.tensor.factorization import qr as qr
from proa.tensor.factorization import solve as solve
from proa.tensor.factorization import svd_lowrank as svd_lowrank
from proa.tensor.manipulation import cast, flatten, matrix_transpose, moveaxis

__all__ = [
    "cdist", "einsum", "ger", "inner", "matmul", "matrix_norm", "norm", "outer", "pdist",
    "tensordot", "vecdot", "vector_norm",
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
    if isinstance(x, Tensor) and isinstance(y, Tensor) and x.dtype is not y.dtype:
        x, y = _C.promote(x, y) if x.is_complex() or y.is_complex() else (x, y)
    if transpose_x or transpose_y:
        return ops.matmul(x, y, transpose_x=transpose_x, transpose_y=transpose_y)
    return ops.matmul(x, y)


def inner(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The sums of products over the last axes, for each row of x with each row of y."""
    return x * y if x.ndim == 0 or y.ndim == 0 else tensordot(x, y, [[-1], [-1]])


def vecdot(x: Tensor, y: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    """The sums of conj(x) * y along an axis."""
    return stat.sum(conjugate(x) * y, axis)


@aliased
def outer(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """A matrix of the products of each element of x with each element of y."""
    return ops.unsqueeze(flatten(x), [1]) * flatten(y)


ger = outer


def tensordot(
    x: Tensor,
    y: Tensor,
    axes: int | Sequence[int] | Sequence[Sequence[int]] | Tensor = 2,
    name: str | None = None,
) -> Tensor:
    """Sums products over x's last and y's first `axes` axes, or over those listed for each."""
    axes = axes.tolist() if isinstance(axes, Tensor) else axes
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
    terms = ["".join(string.ascii_letters[i] for i in term) for term in (range(x.ndim), own, kept)]
    return ops.einsum([x, y], equation="{},{}->{}".format(*terms))


def _with_axes(reduced: Tensor, axes: Sequence[int], keepdim: bool) -> Tensor:
    """Puts the reduced axes back, with size 1, if they are to be kept."""
    rank = reduced.ndim + len(axes)
    return ops.unsqueeze(reduced, sorted(position(i, rank) for i in axes)) if keepdim else reduced


@aliased
def vector_norm(
    x: Tensor, p: float = 2.0, axis: Axes = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The p-th root of the sum of |x| ** p over the axes, or over all of x.

    p may also be 0 to count the nonzero elements, and inf or -inf for the greatest or least |x|.
    """
    if not (x.is_floating_point() or x.is_complex()):
        raise TypeError(f"a norm needs floats, but got {x.dtype.name}")
    axes = listed(axis)
    if len(axes) < 2:
        along = axes[0] if axes else -1
        return ops.p_norm(x, porder=p, axis=along, keepdim=keepdim, asvector=not axes)
    if p == 2:
        return ops.frobenius_norm(x, axes, keep_dim=keepdim)
    return _with_axes(ops.p_norm(as_rows(x, axes), porder=p), axes, keepdim)


@in_float32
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
        order = 1 if p == "nuc" else math.inf if p == 2 else -math.inf
        values = ops.svdvals(moveaxis(x, axis, (-2, -1)))
        return _with_axes(ops.p_norm(values, porder=order), axis, keepdim)
    if isinstance(p, str) or abs(p) not in (1, math.inf):
        raise ValueError(f"there is no matrix norm of order {p!r}")
    sums = stat.sum(ops.abs(x), axis[abs(p) != 1], keepdim=True)
    return (_generated.max if p > 0 else _generated.min)(sums, axis, keepdim)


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


def cond(x: Tensor, p: float | str | None = None, name: str | None = None) -> Tensor:
    """The condition number of each matrix: its `matrix_norm` times that of its inverse.

    For p of 2, the default, or -2, the matrices need not be square. An empty one has 0.
    """
    if x.ndim < 2:
        raise ValueError(f"cond needs matrices, but got shape {x.shape}")
    if p not in (None, "fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise ValueError(f"there is no condition number of order {p!r}")
    inverse = None if p in (None, 2, -2) else ops.inverse(x)
    if 0 in x.shape:
        return stat.sum(ops.abs(x), [-2, -1])
    if inverse is not None and p is not None:
        return matrix_norm(x, p) * matrix_norm(inverse, p)
    values = ops.svdvals(x)
    greatest, least = ops.max(values, [-1]), ops.min(values, [-1])
    return least / greatest if p == -2 else greatest / least


def _observation_weights(weights: Tensor, rows: Tensor, name: str) -> Tensor:
    count = rows.shape[1]
    if weights.ndim != 1 or (weights.shape[0] != count and min(weights.shape[0], count) >= 0):
        raise ValueError(f"cov: {name} must have shape [{count}], but has shape {weights.shape}")
    if not is_in_program(weights):
        if ops.any(weights < 0):
            raise ValueError(f"cov: {name} must not be negative")
        if name == "fweights" and ops.any(weights != ops.floor(weights)):
            raise ValueError("cov: fweights must be whole numbers")
    return converted(weights, rows.dtype)


def cov(
    x: Tensor,
    rowvar: bool = True,
    ddof: bool = True,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The covariances of the rows of x, or of its columns if not `rowvar`.

    With `ddof` the estimate is unbiased. `fweights` says how often each observation was made, and
    `aweights` how much it counts.
    """
    if x.ndim not in (1, 2):
        raise ValueError(f"cov needs a vector or a matrix, but got shape {x.shape}")
    if not (x.is_floating_point() or x.is_complex()):
        raise TypeError(f"cov needs floats, but got {x.dtype.name}")
    rows = ops.unsqueeze(x, [0]) if x.ndim == 1 else x
    if not rowvar and rows.shape[0] != 1:
        rows = matrix_transpose(rows)
    weights = ops.full_with_tensor(1, [dim(rows, 1)], dtype=x.dtype)._beside(x)
    if fweights is not None:
        weights = _observation_weights(fweights, rows, "fweights")
    importance = None if aweights is None else _observation_weights(aweights, rows, "aweights")
    if importance is not None:
        weights = weights * importance
    total = stat.sum(weights)
    if (fweights is not None or aweights is not None) and not is_in_program(total) and total == 0:
        raise ValueError("cov: the weights sum to 0")
    lost = 1 if importance is None else stat.sum(weights * importance) / total
    freedom = total - lost if ddof else total
    centered = rows - stat.sum(rows * weights, 1, keepdim=True) / total
    products = matmul(centered * weights, conjugate(centered), transpose_y=True)
    return ops.squeeze(products / ops.where(freedom > 0, freedom, like(0, x)), [])


def corrcoef(x: Tensor, rowvar: bool = True, name: str | None = None) -> Tensor:
    """Pearson's correlations of the rows of x, or of its columns if not `rowvar`."""
    covariances = cov(x, rowvar)
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = ops.sqrt(ops.diagonal(covariances))
    ratios = covariances / ops.unsqueeze(deviations, [1]) / deviations
    if x.is_complex():
        return ops.as_complex(ops.clip(ops.as_real(ratios), -1, 1))
    return ops.clip(ratios, -1, 1)


@in_float32
def cdist(
    x: Tensor,
    y: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
    name: str | None = None,
) -> Tensor:
    """The distance from each row of x to each row of y."""
    if x.shape[-1] != y.shape[-1] and min(x.shape[-1], y.shape[-1]) >= 0:
        raise ValueError(f"cdist: the rows of shapes {x.shape} and {y.shape} differ in length")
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


def pdist(x: Tensor, p: float = 2.0, name: str | None = None) -> Tensor:
    """The distance from each row of x to each later row, as a vector."""
    if x.ndim != 2:
        raise AssertionError(f"pdist needs a matrix, but got shape {x.shape}")  # As in Paddle.
    distances = cdist(x, x, p, "donot_use_mm_for_euclid_dist")
    later = ops.triu(ops.full_like(distances, 1, dtype="bool"), diagonal=1)
    return ops.masked_select(distances, later)


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums products over the labels that the output lacks, as in "bij,bjk->bik"."""
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    result = ops.einsum(operands, equation=equation)
    given, arrow, wanted = equation.replace(" ", "").partition("->")
    if not arrow:  # The output has the ellipsis, and then the letters that come once, in order.
        wanted = "".join(sorted(c for c in given if c == "." or given.count(c) == 1))
    # As in Paddle, "ij->ij" and its like give a view.
    return operands[0][...] if len(operands) == 1 and given == wanted else result
