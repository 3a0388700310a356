"""Arithmetic that chooses among ops by its arguments, or that is a few ops in Paddle too."""

import math

import numpy as np

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import INTEGER, finfo, get_default_dtype, iinfo
from proa.framework.grad_mode import no_grad
from proa.tensor._arguments import (
    Operand,
    aliased,
    check_tensor,
    floating,
    left_operand,
    like,
    plain,
    position,
    widened,
)
from proa.tensor.creation import to_tensor

__all__ = [
    "clamp", "clip", "cumulative_trapezoid", "diff", "div", "divide", "frexp", "hypot", "increment",
    "lcm", "ldexp", "logaddexp", "nan_to_num", "positive", "scale", "trapezoid", "true_divide",
]  # fmt: skip


@aliased
def divide(
    x: Tensor, y: Operand, name: str | None = None, *, rounding_mode: str | None = None
) -> Tensor:
    """x / y, which is rounded if rounding_mode is "floor" or "trunc"."""
    if rounding_mode is None:
        return left_operand(x, y) / y
    if rounding_mode == "floor":
        return left_operand(x, y) // y
    if rounding_mode == "trunc":
        return ops.trunc(ops.divide(*_C.promote(x, y)))
    raise ValueError(f"divide: rounding_mode must be 'floor' or 'trunc', but is {rounding_mode!r}")


div = true_divide = divide


def scale(
    x: Tensor,
    scale: Operand = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """scale * x + bias, or scale * (x + bias); then the activation that `act` names."""
    result = ops.scale(x, scale, bias=bias, bias_after_scale=bias_after_scale)
    return result if act is None else getattr(ops, act)(result)


def increment(x: Tensor, value: float = 1.0, name: str | None = None) -> Tensor:
    """Adds to a tensor of one element, in place."""
    if any(size > 1 or size == 0 for size in x.shape):
        raise ValueError(f"increment needs a tensor of one element, but got shape {x.shape}")
    if x.is_leaf and not x.stop_gradient and not x._is_traced:  # As in Paddle, it stays a leaf.
        with no_grad():
            return ops.increment.inplace(x, value=value)
    return ops.increment.inplace(x, value=value)


@aliased
def clip(
    x: Tensor, min: Operand | None = None, max: Operand | None = None, name: str | None = None
) -> Tensor:
    """x held between min and max. A bound is a number or a tensor, and None is no bound."""
    if any(isinstance(bound, Tensor) and set(bound.shape) - {1} for bound in (min, max)):
        x = x if min is None else ops.maximum(x, like(min, x))
        return x if max is None else ops.minimum(x, like(max, x))
    if x.dtype in INTEGER and any(
        bound.is_floating_point() if isinstance(bound, Tensor) else isinstance(bound, float)
        for bound in (min, max)
    ):
        x = x.astype("float32")
    if min is None or max is None:
        limits = iinfo(x.dtype) if x.dtype in INTEGER else None
        if min is None:
            min = limits.min if limits else -math.inf
        if max is None:
            max = limits.max if limits else math.inf
    return ops.clip(x, plain(min), plain(max))


clamp = clip


def hypot(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """sqrt(x * x + y * y), without overflow on the way."""
    check_tensor("hypot", x, y)
    return ops.abs(ops.complex(*_C.promote(floating(x), floating(y))))


def logaddexp(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """log(exp(x) + exp(y)), without overflow on the way."""
    x, y = widened(floating(x), floating(y))
    high, low = ops.where(x >= y, x, y), ops.where(x >= y, y, x)
    gap = ops.where(ops.isinf(high), like(-math.inf, x), low - high)
    return high + ops.log1p(ops.exp(gap))


def ldexp(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """x times 2 to the power of y."""
    if not isinstance(x, Tensor) or not isinstance(y, Tensor):
        raise TypeError(f"ldexp needs Tensors, but got {type(x).__name__} and {type(y).__name__}")
    x = x.astype("float64" if _C.dtype.float64 in (x.dtype, y.dtype) else get_default_dtype())
    return x * 2.0 ** like(y, x)


def frexp(x: Tensor, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The mantissa, whose magnitude is from 0.5 up to 1, and the exponent, both in x's dtype."""
    if not x.is_floating_point():
        raise TypeError(f"frexp needs floats, but got {x.dtype.name}")
    size = ops.abs(x.detach())
    is_regular = ops.logical_and(ops.isfinite(size), size > 0)
    guess = ops.where(is_regular, ops.floor(ops.log2(size)), like(0, x))
    # In two steps, since the power of the largest or the least exponent is out of range.
    half = ops.floor(guess * 0.5)
    mantissa = x * 2.0**-half * 2.0 ** (half - guess)
    carry = like(ops.logical_and(is_regular, ops.abs(mantissa) >= 1), x)
    return mantissa / (carry + 1), guess + carry


def lcm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The least common multiple of two integers, which is never negative."""
    x, y = _C.promote(x, y)
    return ops.abs(x // ops.maximum(ops.gcd(x, y), like(1, x)) * y)


def positive(x: Tensor, name: str | None = None) -> Tensor:
    """x itself, unless it holds bools."""
    if x.dtype is _C.dtype.bool:
        raise TypeError("positive needs numbers, but got bools")
    return x


def nan_to_num(
    x: Tensor,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    name: str | None = None,
) -> Tensor:
    """Replaces NaN and infinities; by default the latter become the dtype's limits."""
    if x.dtype in INTEGER:
        return ops.assign(x)
    limits = finfo(x.dtype)
    high = like(limits.max if posinf is None else posinf, x)
    low = like(limits.min if neginf is None else neginf, x)
    bounded = ops.where(ops.isinf(x), ops.where(x > 0, high, low), x)
    return ops.where(ops.isnan(x), like(nan, x), bounded)


@aliased
def diff(
    x: Tensor,
    n: int = 1,
    axis: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The differences between neighbours, taken n times."""
    if n < 1:
        raise ValueError(f"diff: n must be at least 1, but is {n}")
    if prepend is not None or append is not None:
        x = ops.concat([part for part in (prepend, x, append) if part is not None], axis)
    before = (slice(None),) * position(axis, x.ndim)
    for _ in range(n):
        later, earlier = x[(*before, slice(1, None))], x[(*before, slice(None, -1))]
        x = later != earlier if x.dtype is _C.dtype.bool else later - earlier
    return x


def _trapezoids(y: Tensor, x: Tensor | None, dx: Operand | None, axis: int) -> Tensor:
    """The area between each two neighbours."""
    if x is not None and dx is not None:
        raise ValueError("the trapezoid rule takes either x or dx, but got both")
    if not y.is_floating_point() or (x is not None and not x.is_floating_point()):
        raise TypeError("the trapezoid rule needs floats")
    axis = position(axis, y.ndim)
    if x is None:
        widths = to_tensor(dx, y.dtype) if isinstance(dx, list | tuple | np.ndarray) else dx
        if isinstance(widths, Tensor) and widths.ndim > 1:
            raise ValueError(f"dx must be a number or a vector, but has shape {widths.shape}")
    elif x.ndim == 1:
        widths = diff(x)[(..., *[None] * (y.ndim - 1 - axis))]
    else:
        widths = diff(x, axis=axis)
    before = (slice(None),) * axis
    heights = (y[(*before, slice(1, None))] + y[(*before, slice(None, -1))]) * 0.5
    return heights if widths is None else heights * widths


def trapezoid(
    y: Tensor,
    x: Tensor | None = None,
    dx: Operand | None = None,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """The integral of samples y along axis, which are at x, or else dx apart, or else 1."""
    return ops.sum(_trapezoids(y, x, dx, axis), axis)


def cumulative_trapezoid(
    y: Tensor,
    x: Tensor | None = None,
    dx: Operand | None = None,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """`trapezoid`, up to each sample after the first."""
    return ops.cumsum(_trapezoids(y, x, dx, axis), axis)
