"""The gamma distribution."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    broadcast,
    expect,
    observed,
    repeated,
    times_log,
)
from proa.distribution.exponential_family import ExponentialFamily


class Gamma(ExponentialFamily):
    """Positive, with a density proportional to x ** (concentration - 1) * exp(-rate * x)."""

    def __init__(self, concentration: Parameter, rate: Parameter) -> None:
        self.concentration, self.rate = broadcast(concentration, rate)
        self.dtype = self.concentration.dtype.name.lower()
        super().__init__(self.concentration.shape)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        """As in Paddle, only `rate` gets a gradient."""
        return ops.standard_gamma(repeated(shape, self.concentration.detach())) / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        value = observed(value, self.rate)
        power = times_log(self.concentration - 1, value)
        return power - self.rate * value - self._log_normalizer(*self._natural_parameters)

    def entropy(self) -> Tensor:
        shape = self.concentration
        return ops.lgamma(shape) + shape - (shape - 1) * ops.digamma(shape) - ops.log(self.rate)

    def kl_divergence(self, other: Gamma) -> Tensor:
        own, theirs = self.concentration, expect(other, Gamma, "other").concentration
        ratio = other.rate / self.rate
        shapes = (own - theirs) * ops.digamma(own) - ops.lgamma(own) + ops.lgamma(theirs)
        return shapes + own * (ratio - 1) - theirs * ops.log(ratio)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return self.concentration, -self.rate

    def _log_normalizer(self, *parameters: Tensor) -> Tensor:
        concentration, slope = parameters
        return ops.lgamma(concentration) - concentration * ops.log(-slope)
