"""Factorizations of matrices, and what is computed from them. Each takes a batch of matrices."""

from typing import Any

from proa._C import Tensor, dtype, ops
from proa.tensor._arguments import Operand, converted, dim, in_float32, is_in_program, like
from proa.tensor.creation import to_tensor
from proa.tensor.manipulation import matrix_transpose


def conjugate(x: Tensor) -> Tensor:
    return ops.conj(x) if x.is_complex() else x


def _adjoint(x: Tensor) -> Tensor:
    return conjugate(matrix_transpose(x))


def _differ(first: int, second: int) -> bool:
    """Whether two sizes surely do. An unknown one is -1."""
    return first != second and min(first, second) >= 0


def _as_real_tensor(value: Operand, x: Tensor) -> Tensor:
    """A tolerance, in the dtype of x's singular values."""
    kind = {dtype.complex64: dtype.float32, dtype.complex128: dtype.float64}.get(x.dtype, x.dtype)
    if isinstance(value, Tensor):
        return converted(value, kind)
    return ops.full(shape=(), value=float(value), dtype=kind)._beside(x)


def _eye(x: Tensor, row_axis: int, column_axis: int) -> Tensor:
    return ops.eye(dim(x, row_axis), dim(x, column_axis), dtype=x.dtype)._beside(x)


def qr(x: Tensor, mode: str = "reduced", name: str | None = None) -> Any:
    """q and r, where x = q @ r, q has orthonormal columns and r is upper triangular.

    q is square in the mode "complete". The mode "r" gives r alone.
    """
    q, r = ops.qr.all(x, mode=mode)
    return r if mode == "r" else (q, r)


def lu(
    x: Tensor, pivot: bool = True, get_infos: bool = False, name: str | None = None
) -> tuple[Tensor, ...]:
    """The factors of x = P @ L @ U in the packed form that `lu_unpack` takes, and the pivots.

    With `get_infos`, also the place of each matrix's first zero pivot counted from 1, or 0.
    """
    return tuple(ops.lu.all(x, pivot=pivot))[: 3 if get_infos else 2]


def solve(x: Tensor, y: Tensor, left: bool = True, name: str | None = None) -> Tensor:
    """The solution of x @ out = y, or of out @ x = y if not `left`.

    y holds vectors if it has rank 1, or the shape of x without its last axis.
    """
    if left:
        return ops.solve(x, y)
    if min(x.ndim, y.ndim) < 2 or _differ(x.shape[-2], y.shape[-1]):
        raise ValueError(f"solve: out @ x = y has no solution for shapes {x.shape} and {y.shape}")
    if y.ndim < x.ndim:  # So that it is not taken for a batch of vectors.
        y = ops.unsqueeze(y, [0])
    return matrix_transpose(ops.solve(matrix_transpose(x), matrix_transpose(y)))


def cholesky_inverse(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    """The inverse of the matrix whose `cholesky` factor is x."""
    if x.ndim != 2 or _differ(*x.shape):
        raise ValueError(f"cholesky_inverse needs a square matrix, but got shape {x.shape}")
    return ops.cholesky_solve(_eye(x, 0, 1), x, upper=upper)


def matrix_exp(x: Tensor, name: str | None = None) -> Tensor:
    """The exponential of each square matrix, or of a 0-D tensor."""
    x = x if isinstance(x, Tensor) else to_tensor(x)
    if x.dtype not in (dtype.float32, dtype.float64, dtype.complex64, dtype.complex128):
        raise ValueError(f"matrix_exp needs single or double precision, but got {x.dtype.name}")
    return ops.exp(x) if x.ndim == 0 else ops.matrix_exp(x)


def matrix_rank(
    x: Tensor,
    tol: Operand | None = None,
    hermitian: bool = False,
    atol: Operand | None = None,
    rtol: Operand | None = None,
    name: str | None = None,
) -> Tensor:
    """How many singular values exceed `tol`, or both `atol` and `rtol` times the greatest.

    By default they must exceed the rounding error of the greatest.
    """
    if atol is not None or rtol is not None:
        if tol is not None:
            raise ValueError("matrix_rank takes either tol, or atol and rtol")
        relative = None if rtol is None else _as_real_tensor(rtol, x)
        absolute = _as_real_tensor(0 if atol is None else atol, x)
        return ops.matrix_rank_atol_rtol(x, absolute, relative, hermitian=hermitian)
    if isinstance(tol, Tensor):
        absolute = _as_real_tensor(tol, x)
        return ops.matrix_rank_tol(x, absolute, use_default_tol=False, hermitian=hermitian)
    return ops.matrix_rank(x, tol=float(tol or 0), use_default_tol=tol is None, hermitian=hermitian)


def pinv(
    x: Tensor, rcond: Operand = 1e-15, hermitian: bool = False, name: str | None = None
) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the greatest count as 0.

    If `hermitian`, only the lower triangle is read.
    """
    if hermitian:
        values, u = ops.eigh.all(x)
        v = u
    else:
        u, values, vh = ops.svd.all(x)
        v = _adjoint(vh)
    sizes = ops.abs(values)
    greatest = ops.p_norm(values, porder=float("inf"), keepdim=True)
    kept = sizes > ops.unsqueeze(_as_real_tensor(rcond, x), [-1]) * greatest
    inverted = ops.where(kept, 1 / ops.where(kept, values, like(1, values)), like(0, values))
    scaled = v * ops.unsqueeze(converted(inverted, x.dtype), [-2])
    return ops.matmul(scaled, conjugate(u), transpose_y=True)


def lstsq(
    x: Tensor,
    y: Tensor,
    rcond: float | None = None,
    driver: str | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The shortest least-squares solution of x @ out = y; its residuals; x's rank; and x's singular
    values, of which those up to `rcond` times the greatest count as 0.

    `driver` only says which results are empty: the residuals and the singular values for "gelsy",
    the default, and the rank and the singular values for "gels". "gelsd" and "gelss" give all. The
    residuals are also empty unless x is tall and, in eager mode, of full rank.
    """
    driver = "gelsy" if driver is None else driver
    if x.dtype is not y.dtype or min(x.ndim, y.ndim) < 2 or _differ(x.shape[-2], y.shape[-2]):
        raise ValueError(
            "lstsq needs matrices of one dtype and one number of rows, but got "
            f"{x.dtype.name} {x.shape} and {y.dtype.name} {y.shape}"
        )
    if rcond is None:
        is_double = x.dtype in (dtype.float64, dtype.complex128)
        rcond = (1e-15 if is_double else 1e-7) * max(*x.shape[-2:], 1)
    solution, residuals, rank, values = ops.lstsq.all(x, y, rcond, driver=driver)

    def nothing(kind: dtype) -> Tensor:
        return ops.full(shape=[0], value=0, dtype=kind)._beside(x)

    lacks_rank = driver != "gels" and not is_in_program(rank) and ops.any(rank < x.shape[-1])
    if lacks_rank or residuals.shape[-1] == 0:
        residuals = nothing(residuals.dtype)
    if driver == "gels":
        rank = nothing(dtype.int64)
    return (
        solution,
        residuals,
        rank,
        nothing(values.dtype) if driver in ("gels", "gelsy") else values,
    )


@in_float32
def householder_product(x: Tensor, tau: Tensor, name: str | None = None) -> Tensor:
    """The leading columns of a product of reflections, in the form of LAPACK's geqrf.

    Reflection i is I - tau[i] * v @ v.H, where v is column i of x below the diagonal, under a 1.
    """
    for each in (x, tau):
        if not (each.is_floating_point() or each.is_complex()):
            raise TypeError(f"householder_product needs floats, but got {each.dtype.name}")
    fits = x.ndim >= 2 and tau.ndim == x.ndim - 1 and x.dtype is tau.dtype
    fits = fits and not any(map(_differ, x.shape[:-2], tau.shape[:-1]))
    sizes = [size for size in (*x.shape[-2:], *tau.shape[-1:]) if size >= 0]
    if not fits or sizes != sorted(sizes, reverse=True):
        raise AssertionError(  # As in Paddle.
            "householder_product needs x of shape [..., m, n] and tau of shape [..., k] in one "
            f"dtype, with m >= n >= k, but got {x.dtype.name} {x.shape} and "
            f"{tau.dtype.name} {tau.shape}"
        )
    columns = x[..., : dim(tau, -1)]
    vectors = ops.tril(columns, diagonal=-1) + _eye(columns, -2, -1)
    # The product is I - V @ T @ V.H, for a triangle T that one solve gives.
    weighted = ops.unsqueeze(tau, [-1]) * _adjoint(vectors)
    leading = weighted[..., : dim(x, -1)]
    right = ops.triangular_solve(ops.matmul(weighted, vectors), leading, unitriangular=True)
    return _eye(x, -2, -1) - ops.matmul(vectors, right)


def ormqr(
    x: Tensor,
    tau: Tensor,
    y: Tensor,
    left: bool = True,
    transpose: bool = False,
    name: str | None = None,
) -> Tensor:
    """Q @ y, or y @ Q if not `left`, where Q is `householder_product(x, tau)` or its transpose."""
    if not (isinstance(left, bool) and isinstance(transpose, bool)):
        raise TypeError("ormqr: left and transpose must be bools")
    if not (y.is_floating_point() or y.is_complex()):
        raise TypeError(f"ormqr needs floats, but got {y.dtype.name}")
    q = householder_product(x, tau)
    q = matrix_transpose(q) if transpose else q
    first, second = (q, y) if left else (y, q)
    if y.dtype is not x.dtype or y.ndim != x.ndim or _differ(first.shape[-1], second.shape[-2]):
        raise AssertionError(  # As in Paddle.
            f"ormqr cannot multiply {first.dtype.name} {first.shape} by "
            f"{second.dtype.name} {second.shape}"
        )
    return ops.matmul(first, second)


def _low_rank(user: str, x: Tensor, q: int | None, niter: int) -> int:
    if not isinstance(x, Tensor) or x.ndim < 2:
        raise ValueError(f"{user} needs a Tensor of matrices")
    most = min((size for size in x.shape[-2:] if size >= 0), default=None)
    if q is None:
        q = 6 if most is None else min(6, most)
    if q < 0 or (most and q > most):
        raise ValueError(f"{user}: q must be from 0 to the least of {x.shape[-2:]}, but is {q}")
    if niter < 0:
        raise ValueError(f"{user}: niter must not be negative, but is {niter}")
    return q


def svd_lowrank(
    x: Tensor,
    q: int | None = None,
    niter: int = 2,
    M: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """u, s and v for about the q greatest singular values of x - M, which is near u * s @ v.H.

    A random subspace is drawn to them by `niter` power iterations.
    """
    q = _low_rank("svd_lowrank", x, q, niter)
    x = x if M is None else x - M
    real = _as_real_tensor(0, x).dtype
    start = converted(ops.gaussian([dim(x, -1), q], dtype=real)._beside(x), x.dtype)
    basis = ops.qr(ops.matmul(x, start))
    for _ in range(niter):
        basis = ops.qr(ops.matmul(x, ops.qr(ops.matmul(_adjoint(x), basis))))
    u, s, vh = ops.svd.all(ops.matmul(_adjoint(basis), x))
    return ops.matmul(basis, u), s, _adjoint(vh)


def pca_lowrank(
    x: Tensor, q: int | None = None, center: bool = True, niter: int = 2, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank` of x less its mean row. The columns of v are the principal directions."""
    q = _low_rank("pca_lowrank", x, q, niter)
    return svd_lowrank(x, q, niter, ops.mean(x, [-2], keepdim=True) if center else None)
