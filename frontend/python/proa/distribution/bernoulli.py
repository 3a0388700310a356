"""The distribution of one trial."""

from __future__ import annotations

import numbers

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    inside_unit_interval,
    observed,
    repeated,
    tensors,
    uniform_noise,
)
from proa.distribution.exponential_family import ExponentialFamily
from proa.tensor._arguments import like


class Bernoulli(ExponentialFamily):
    """1 with the probability `probs`, and otherwise 0."""

    def __init__(self, probs: Parameter, name: str | None = None) -> None:
        self.name = name or "Bernoulli"
        self.probs = self._chance = inside_unit_interval(*tensors(probs))
        self.logits = ops.logit(self._chance)
        self.dtype = self.probs.dtype.name.lower()
        super().__init__(self.probs.shape)

    @property
    def mean(self) -> Tensor:
        return self._chance

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return ops.bernoulli(repeated(shape, self.mean.detach()))

    def rsample(self, shape: SampleShape = (), temperature: float = 1.0) -> Tensor:
        """The logits of a relaxed sample: their sigmoid nears 0 or 1 as `temperature` falls."""
        if not isinstance(temperature, numbers.Real):
            raise TypeError(f"temperature must be a number, but is a {type(temperature).__name__}")
        return (ops.logit(uniform_noise(shape, self.mean)) + ops.logit(self.mean)) / temperature

    def cdf(self, value: Tensor) -> Tensor:
        value = observed(value, self.logits)
        from_zero = ops.where(value < 1, 1 - self.mean, like(1, value))
        return ops.where(value < 0, like(0, value), from_zero)

    def log_prob(self, value: Tensor) -> Tensor:
        value = observed(value, self.logits)
        return value * ops.logsigmoid(self.logits) + (1 - value) * ops.logsigmoid(-self.logits)

    def entropy(self) -> Tensor:
        return -self.log_prob(self.mean)

    def kl_divergence(self, other: Bernoulli) -> Tensor:
        return self.log_prob(self.mean) - expect(other, Bernoulli, "other").log_prob(self.mean)
