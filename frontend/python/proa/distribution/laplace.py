"""Laplace's distribution."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import SampleShape, broadcast, expect, uniform_noise
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import Operand, like


class Laplace(Distribution):
    """Has a density proportional to exp(-|x - loc| / scale)."""

    def __init__(self, loc: Operand, scale: Operand) -> None:
        self.loc, self.scale = broadcast(loc, scale, arrays=False)
        super().__init__(self.loc.shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return 2 * ops.square(self.scale)

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self.icdf(uniform_noise(shape, self.loc))

    def _standardized(self, value: Operand) -> Tensor:
        return (like(value, self.loc) - self.loc) / self.scale

    def log_prob(self, value: Operand) -> Tensor:
        return -ops.abs(self._standardized(value)) - ops.log(2 * self.scale)

    def cdf(self, value: Operand) -> Tensor:
        z = self._standardized(value)
        tail = ops.exp(ops.where(z < 0, z, -z)) / 2
        return ops.where(z < 0, tail, 1 - tail)

    def icdf(self, value: Operand) -> Tensor:
        share = like(value, self.loc)
        below = share < 0.5
        z = ops.log(2 * ops.where(below, share, 1 - share))
        return self.loc + self.scale * ops.where(below, z, -z)

    def entropy(self) -> Tensor:
        return 1 + ops.log(2 * self.scale)

    def kl_divergence(self, other: Laplace) -> Tensor:
        ratio = self.scale / expect(other, Laplace, "other").scale
        gap = ops.abs(self._standardized(other.loc))
        return ratio * (gap + ops.exp(-gap)) - 1 - ops.log(ratio)
