"""Comparisons, and logic on bools and bits."""

from proa import _C
from proa._C import Tensor, ops
from proa.tensor._arguments import Operand, aliased, deliver, may_vary

__all__ = [
    "allclose", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "equal", "equal_all",
    "greater", "greater_equal", "greater_than", "isclose", "less", "less_equal", "less_than",
    "logical_and", "logical_not", "logical_or", "logical_xor", "not_equal",
]  # fmt: skip


@aliased
def equal(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _checked(x) == y


@aliased
def not_equal(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _checked(x) != y


@aliased
def less_than(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _checked(x) < y


@aliased
def less_equal(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _checked(x) <= y


@aliased
def greater_than(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _checked(x) > y


@aliased
def greater_equal(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _checked(x) >= y


less = less_than
greater = greater_than


def _checked(x: Tensor) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"a comparison needs a Tensor first, but got {type(x).__name__}")
    return x


def _truths(x: Tensor, y: Operand) -> tuple[Tensor, Tensor]:
    if isinstance(y, Tensor) and x.dtype is not y.dtype:
        return ops.cast(x, dtype=_C.dtype.bool), ops.cast(y, dtype=_C.dtype.bool)
    return _C.promote(x, y)


@aliased
def logical_and(
    x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    return deliver(ops.logical_and(*_truths(x, y)), out)


@aliased
def logical_or(x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None) -> Tensor:
    return deliver(ops.logical_or(*_truths(x, y)), out)


@aliased
def logical_xor(
    x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    return deliver(ops.logical_xor(*_truths(x, y)), out)


@aliased
def logical_not(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    return deliver(ops.logical_not(x), out)


def bitwise_and(
    x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    return deliver(ops.bitwise_and(*_C.promote(x, y)), out)


@aliased
def bitwise_or(x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None) -> Tensor:
    return deliver(ops.bitwise_or(*_C.promote(x, y)), out)


def bitwise_xor(
    x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    return deliver(ops.bitwise_xor(*_C.promote(x, y)), out)


def bitwise_not(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    return deliver(ops.bitwise_not(x), out)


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
