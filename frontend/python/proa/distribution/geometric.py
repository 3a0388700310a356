"""The distribution of a number of failures."""

from __future__ import annotations

import numbers

from proa._C import Tensor, ops
from proa.distribution._parameters import SampleShape, expect, tensors, times_log, uniform_noise
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import Operand, Size, like


class Geometric(Distribution):
    """How many trials fail before one succeeds, each with the probability `probs`."""

    def __init__(self, probs: Operand) -> None:
        [self._chance] = tensors(probs, arrays=False)
        self.probs = self._chance
        super().__init__(self._chance.shape)

    @property
    def mean(self) -> Tensor:
        return (1 - self._chance) / self._chance

    @property
    def variance(self) -> Tensor:
        return self.mean / self._chance

    def _count(self, k: Size) -> Tensor:
        if not isinstance(k, numbers.Integral | Tensor):
            raise TypeError(f"k must be an integer or a Tensor, but is a {type(k).__name__}")
        return like(k, self._chance)

    def pmf(self, k: Size) -> Tensor:
        return self._chance * (1 - self._chance) ** self._count(k)

    def log_pmf(self, k: Size) -> Tensor:
        return ops.log(self._chance) + times_log(self._count(k), 1 - self._chance)

    def log_prob(self, value: Tensor) -> Tensor:
        return self.log_pmf(value)

    def cdf(self, k: Size) -> Tensor:
        return 1 - (1 - self._chance) ** (self._count(k) + 1)

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return ops.floor(ops.log(uniform_noise(shape, self._chance)) / ops.log1p(-self._chance))

    def entropy(self) -> Tensor:
        return -self.log_pmf(self.mean)

    def kl_divergence(self, other: Geometric) -> Tensor:
        return self.log_pmf(self.mean) - expect(other, Geometric, "other").log_pmf(self.mean)
