"""Comparisons, and logic on bools and bits."""

from proa import _C
from proa._C import Tensor, ops
from proa.tensor._arguments import may_vary

__all__ = ["allclose", "equal_all", "isclose"]


def isclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether |x - y| <= atol + rtol * |y|."""
    x, y = (
        ops.cast(v, dtype=_C.dtype.complex128 if v.is_complex() else _C.dtype.float64)
        for v in (x, y)
    )
    gap = ops.abs(x - y)
    near = ops.logical_and(ops.isfinite(gap), gap <= ops.abs(y) * rtol + atol)
    close = ops.logical_or(x == y, near)
    return ops.logical_or(close, ops.logical_and(x != x, y != y)) if equal_nan else close


def allclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    return ops.all(isclose(x, y, rtol, atol, equal_nan))


def equal_all(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Whether the shapes and all elements are equal."""
    is_settled = not (x.ndim and (may_vary(x) or may_vary(y)))
    if x.ndim != y.ndim or (is_settled and x.shape != y.shape):
        return ops.full(shape=(), value=False, dtype=_C.dtype.bool)
    if is_settled:
        return ops.all(x == y)
    # The shapes may yet differ, so only as many elements as both have are compared.
    count = ops.minimum(ops.numel(x), ops.numel(y))
    same = ops.reshape(x, [-1])[:count] == ops.reshape(y, [-1])[:count]
    return ops.logical_and(ops.all(same), ops.all(ops.shape64(x) == ops.shape64(y)))
