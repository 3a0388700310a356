"""The distribution of a waiting time."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import Parameter, SampleShape, expect, tensors, uniform_noise
from proa.distribution.exponential_family import ExponentialFamily
from proa.tensor._arguments import Operand, like


class Exponential(ExponentialFamily):
    """Positive, with the density rate * exp(-rate * x)."""

    def __init__(self, rate: Parameter) -> None:
        [self.rate] = tensors(rate)
        self.dtype = self.rate.dtype.name.lower()
        super().__init__(self.rate.shape)

    @property
    def mean(self) -> Tensor:
        return 1 / self.rate

    @property
    def variance(self) -> Tensor:
        return 1 / ops.square(self.rate)

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self.icdf(uniform_noise(shape, self.rate))

    def log_prob(self, value: Operand) -> Tensor:
        return ops.log(self.rate) - self.rate * value

    def entropy(self) -> Tensor:
        return 1 - ops.log(self.rate)

    def cdf(self, value: Operand) -> Tensor:
        return -ops.expm1(-self.rate * value)

    def icdf(self, value: Operand) -> Tensor:
        return -ops.log1p(-like(value, self.rate)) / self.rate

    def kl_divergence(self, other: Exponential) -> Tensor:
        ratio = expect(other, Exponential, "other").rate / self.rate
        return ratio - 1 - ops.log(ratio)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (-self.rate,)

    def _log_normalizer(self, *parameters: Tensor) -> Tensor:
        return -ops.log(-parameters[0])
