"""The distribution of a number of rare events."""

from __future__ import annotations

import numbers

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    counts_up_to,
    expect,
    expectation,
    observed,
    repeated,
    tensors,
    times_log,
)
from proa.distribution.distribution import Distribution


class Poisson(Distribution):
    """How many events come, where `rate` come on average."""

    def __init__(self, rate: Parameter) -> None:
        [self.rate] = tensors([rate] if isinstance(rate, numbers.Real) else rate)
        self.dtype = self.rate.dtype.name.lower()
        super().__init__(self.rate.shape)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def variance(self) -> Tensor:
        return self.rate

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return ops.poisson(repeated(shape, self.rate.detach()))

    def log_prob(self, value: Tensor) -> Tensor:
        count = observed(value, self.rate)
        return times_log(count, self.rate) - self.rate - ops.lgamma(count + 1)

    def entropy(self) -> Tensor:
        # It has no closed form. Counts past these are too rare to show in double precision.
        reach = self.rate + 10 * ops.sqrt(self.rate) + 30
        logs = self.log_prob(counts_up_to(reach, self.rate.ndim))
        return -expectation(logs, logs, 0)

    def kl_divergence(self, other: Poisson) -> Tensor:
        theirs = expect(other, Poisson, "other").rate
        return times_log(self.rate, self.rate) - times_log(self.rate, theirs) + (theirs - self.rate)
