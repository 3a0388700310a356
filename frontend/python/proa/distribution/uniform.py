"""The uniform distribution."""

from __future__ import annotations

import math

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    observed,
    tensors,
    uniform_noise,
)
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import like


class Uniform(Distribution):
    """Spread evenly between `low` and `high`."""

    def __init__(self, low: Parameter, high: Parameter, name: str | None = None) -> None:
        self.name = name or "Uniform"
        self.low, self.high = tensors(low, high)
        self.dtype = self.low.dtype.name.lower()
        super().__init__((self.high - self.low).shape)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Tensor:
        return ops.square(self.high - self.low) / 12

    def sample(self, shape: SampleShape = (), seed: int = 0) -> Tensor:
        """As in Paddle, the draws do pass a gradient to the parameters."""
        width = self.high - self.low
        return self.low + width * uniform_noise(shape, width, expect(seed, int, "seed"))

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self.sample(shape)

    def prob(self, value: Tensor) -> Tensor:
        return self._inside(value) / (self.high - self.low)

    def log_prob(self, value: Tensor) -> Tensor:
        return ops.log(self._inside(value)) - self.entropy()

    def _inside(self, value: Tensor) -> Tensor:
        value = observed(value, self.low)
        return ((value > self.low) & (value < self.high)).astype(value.dtype)

    def entropy(self) -> Tensor:
        return ops.log(self.high - self.low)

    def kl_divergence(self, other: Uniform) -> Tensor:
        gap = expect(other, Uniform, "other").entropy() - self.entropy()
        covered = (other.low <= self.low) & (self.high <= other.high)
        return ops.where(covered, gap, like(math.inf, gap))
