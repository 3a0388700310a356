"""Tests of whether values lie in a set."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.tensor._arguments import Operand


class Constraint:
    def __call__(self, value: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no test")

    def check(self, value: Tensor) -> Tensor:
        return self(value)


class Real(Constraint):
    """All but NaN."""

    def __call__(self, value: Tensor) -> Tensor:
        return value == value


class Range(Constraint):
    """From `lower` through `upper`."""

    def __init__(self, lower: Operand, upper: Operand) -> None:
        self._lower, self._upper = lower, upper

    def __call__(self, value: Tensor) -> Tensor:
        return (value >= self._lower) & (value <= self._upper)


class Positive(Constraint):
    """From 0 on."""

    def __call__(self, value: Tensor) -> Tensor:
        return value >= 0


class Simplex(Constraint):
    """Shares along the last axis that sum to 1."""

    def __call__(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & (ops.abs(value.sum(-1) - 1) < 1e-6)


real = Real()
positive = Positive()
simplex = Simplex()
