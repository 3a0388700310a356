"""The distribution of a maximum."""

from __future__ import annotations

import math

import numpy as np

from proa._C import Tensor, ops
from proa.distribution._parameters import SampleShape, broadcast, observed, uniform_noise
from proa.distribution.distribution import Distribution
from proa.distribution.transformed_distribution import TransformedDistribution
from proa.distribution.uniform import Uniform
from proa.tensor._arguments import Operand


class Gumbel(TransformedDistribution):
    """loc - scale * log(-log(u)), for a uniform u."""

    def __init__(self, loc: Operand, scale: Operand) -> None:
        self.loc, self.scale = broadcast(loc, scale, arrays=False)
        self.base_dist = Uniform(ops.full_like(self.loc, 0), 1.0)
        self.transforms = ()
        super().__init__(self.base_dist, self.transforms)

    @property
    def mean(self) -> Tensor:
        return self.loc + float(np.euler_gamma) * self.scale

    @property
    def variance(self) -> Tensor:
        return ops.square(self.scale) * (math.pi**2 / 6)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return Distribution.sample(self, shape)

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self.loc - self.scale * ops.log(-ops.log(uniform_noise(shape, self.loc)))

    def _standardized(self, value: Tensor) -> Tensor:
        return (observed(value, self.loc) - self.loc) / self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        z = self._standardized(value)
        return -z - ops.exp(-z) - ops.log(self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        return ops.exp(-ops.exp(-self._standardized(value)))

    def entropy(self) -> Tensor:
        return ops.log(self.scale) + (1 + float(np.euler_gamma))
