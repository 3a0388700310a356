"""Elementwise functions of one tensor. Those with fractional results take integers as float32."""

import math
from collections.abc import Callable

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import COMPLEX
from proa.tensor._arguments import floating, like

__all__ = [
    "acosh", "asinh", "atanh", "deg2rad", "frac", "isneginf", "isposinf", "isreal", "logit", "neg",
    "negative", "rad2deg", "real", "sgn", "signbit", "sinc", "stanh",
]  # fmt: skip


def real(x: Tensor, name: str | None = None) -> Tensor:
    return ops.real(x) if x.dtype in COMPLEX else x


def frac(x: Tensor, name: str | None = None) -> Tensor:
    return x - ops.trunc(x)


def neg(x: Tensor, name: str | None = None) -> Tensor:
    return -x


def negative(x: Tensor, name: str | None = None) -> Tensor:
    return -x


def sgn(x: Tensor, name: str | None = None) -> Tensor:
    """The sign, which for a complex x is its direction."""
    if x.dtype not in COMPLEX:
        return ops.sign(x)
    size = ops.abs(x)
    return x / ops.where(size == 0, like(1, size), size)


def _log_of_sum(x: Tensor, excess: Callable[[Tensor], Tensor]) -> Tensor:
    """log(1 + excess(x)), which is log(2 x) to the last digit where x * x might overflow."""
    large = x > 1e9
    near = ops.log1p(excess(ops.where(large, like(2, x), x)))
    return ops.where(large, ops.log(ops.where(large, x, like(2, x))) + math.log(2), near)


def asinh(x: Tensor, name: str | None = None) -> Tensor:
    x = floating(x)
    side = ops.where(x < 0, like(-1, x), like(1, x))
    size = x * side
    return side * _log_of_sum(size, lambda a: a + a * a / (1 + ops.sqrt(1 + a * a)))


def acosh(x: Tensor, name: str | None = None) -> Tensor:
    return _log_of_sum(floating(x), lambda a: (a - 1) + ops.sqrt((a - 1) * (a + 1)))


def atanh(x: Tensor, name: str | None = None) -> Tensor:
    x = floating(x)
    return (ops.log1p(x) - ops.log1p(-x)) * 0.5


def stanh(
    x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159, name: str | None = None
) -> Tensor:
    return ops.tanh(x * scale_a) * scale_b


def logit(x: Tensor, eps: float | None = None, name: str | None = None) -> Tensor:
    """The inverse of sigmoid, of x held between eps and 1 - eps."""
    x = ops.clip(x, eps, 1 - eps) if eps else x
    return ops.log(x / (1 - x))


def sinc(x: Tensor, name: str | None = None) -> Tensor:
    angle = ops.where(x == 0, like(1, x), x * math.pi)
    return ops.where(x == 0, like(1, x), ops.sin(angle) / angle)


def rad2deg(x: Tensor, name: str | None = None) -> Tensor:
    return floating(x) * (180 / math.pi)


def deg2rad(x: Tensor, name: str | None = None) -> Tensor:
    return floating(x) * (math.pi / 180)


def signbit(x: Tensor, name: str | None = None) -> Tensor:
    """Whether x is negative, or is -0."""
    x = floating(x)
    return ops.logical_or(x < 0, ops.reciprocal(x) < 0)


def isposinf(x: Tensor, name: str | None = None) -> Tensor:
    return ops.logical_and(ops.isinf(x), x > 0)


def isneginf(x: Tensor, name: str | None = None) -> Tensor:
    return ops.logical_and(ops.isinf(x), x < 0)


def isreal(x: Tensor, name: str | None = None) -> Tensor:
    return ops.imag(x) == 0 if x.dtype in COMPLEX else ops.full_like(x, 1, dtype=dtype.bool)
