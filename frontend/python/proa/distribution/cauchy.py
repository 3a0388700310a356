"""Cauchy's distribution."""

from __future__ import annotations

import math

from proa._C import Tensor, ops
from proa.distribution._parameters import SampleShape, broadcast, expect, observed, uniform_noise
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import Operand


class Cauchy(Distribution):
    """Has its peak at `loc`, and half that density `scale` away. It has no moments."""

    def __init__(self, loc: Operand, scale: Operand, name: str | None = None) -> None:
        self.name = name or "Cauchy"
        self.loc, self.scale = broadcast(loc, scale, arrays=False)
        self.dtype = self.loc.dtype
        super().__init__(self.loc.shape)

    @property
    def mean(self) -> Tensor:
        raise ValueError("a Cauchy distribution has no mean")

    @property
    def variance(self) -> Tensor:
        raise ValueError("a Cauchy distribution has no variance")

    def sample(self, shape: SampleShape = (), name: str | None = None) -> Tensor:
        return super().sample(shape)

    def rsample(self, shape: SampleShape = (), name: str | None = None) -> Tensor:
        return self.loc + self.scale * ops.tan((uniform_noise(shape, self.loc) - 0.5) * math.pi)

    def _standardized(self, value: Tensor) -> Tensor:
        return (observed(value, self.loc) - self.loc) / self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return -ops.log1p(ops.square(self._standardized(value))) - ops.log(self.scale * math.pi)

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 + ops.atan(self._standardized(value)) / math.pi

    def entropy(self) -> Tensor:
        return ops.log(self.scale * (4 * math.pi))

    def kl_divergence(self, other: Cauchy) -> Tensor:
        expect(other, Cauchy, "other")
        gaps = ops.square(self.scale - other.scale) + ops.square(self.loc - other.loc)
        return ops.log1p(gaps / (4 * self.scale * other.scale))
