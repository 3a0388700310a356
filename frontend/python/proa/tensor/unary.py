"""Elementwise functions of one tensor that take more than one op, as they do in Paddle."""

import math

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import COMPLEX
from proa.tensor._arguments import ArgumentError, check_tensor, floating, like

__all__ = [
    "deg2rad", "frac", "isneginf", "isposinf", "isreal", "polygamma", "rad2deg", "real", "sgn",
    "signbit", "sinc",
]  # fmt: skip


def real(x: Tensor, name: str | None = None) -> Tensor:
    """The real part, which for a real x is x itself."""
    return ops.real(x) if x.dtype in COMPLEX else x


def frac(x: Tensor, name: str | None = None) -> Tensor:
    """What trunc removes, which has the sign of x."""
    return x - ops.trunc(x)


def sgn(x: Tensor, name: str | None = None) -> Tensor:
    """The sign, which for a complex x is its direction."""
    if x.dtype not in COMPLEX:
        return ops.sign(x)
    size = ops.abs(x)
    return x / ops.where(size == 0, like(1, size), size)


def sinc(x: Tensor, name: str | None = None) -> Tensor:
    """sin(pi * x) / (pi * x), and 1 at 0."""
    check_tensor("sinc", x)
    if not x.is_floating_point():
        raise ArgumentError(f"sinc needs floats, but got {x.dtype.name}")
    angle = ops.where(x == 0, like(1, x), x * math.pi)
    return ops.where(x == 0, like(1, x), ops.sin(angle) / angle)


def rad2deg(x: Tensor, name: str | None = None) -> Tensor:
    """Radians as degrees."""
    return floating(x) * (180 / math.pi)


def deg2rad(x: Tensor, name: str | None = None) -> Tensor:
    """Degrees as radians."""
    return floating(x) * (math.pi / 180)


def signbit(x: Tensor, name: str | None = None) -> Tensor:
    """Whether x is negative, or is -0."""
    x = floating(x)
    return ops.copysign(like(1, x), x) < 0


def isposinf(x: Tensor, name: str | None = None) -> Tensor:
    """Whether x is positive infinity."""
    return ops.logical_and(ops.isinf(x), x > 0)


def isneginf(x: Tensor, name: str | None = None) -> Tensor:
    """Whether x is negative infinity."""
    return ops.logical_and(ops.isinf(x), x < 0)


def isreal(x: Tensor, name: str | None = None) -> Tensor:
    """Whether x has no imaginary part."""
    return ops.imag(x) == 0 if x.dtype in COMPLEX else ops.full_like(x, 1, dtype=dtype.bool)


def polygamma(x: Tensor, n: int, name: str | None = None) -> Tensor:
    """The nth derivative of digamma, for n from 0 to 170."""
    if not isinstance(n, int) or n < 0:
        raise ArgumentError(f"polygamma: n must be a count, but is {n!r}")
    return ops.digamma(floating(x)) if n == 0 else ops.polygamma(floating(x), n=n)
