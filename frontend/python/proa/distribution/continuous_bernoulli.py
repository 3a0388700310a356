"""The continuous Bernoulli distribution, of Loaiza-Ganem and Cunningham."""

from __future__ import annotations

import numbers
from collections.abc import Callable

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    inside_unit_interval,
    observed,
    tensors,
    uniform_noise,
)
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import like


class ContinuousBernoulli(Distribution):
    """On [0, 1], with a density proportional to probs ** x * (1 - probs) ** (1 - x).

    Its formulas are 0 / 0 at a `probs` of a half, so series stand in for them between `lims`.
    """

    def __init__(self, probs: Parameter, lims: tuple[float, float] = (0.499, 0.501)) -> None:
        [chance] = tensors([probs] if isinstance(probs, numbers.Real) else probs)
        self.probs = self._chance = inside_unit_interval(chance)
        self.lims, self.dtype = tensors(lims, chance)[0], chance.dtype
        # The density is proportional to exp(slope * x).
        self._slope = ops.logit(self._chance)
        self._is_flat = (self._chance > self.lims[0]) & (self._chance <= self.lims[1])
        self._safe_slope = ops.where(self._is_flat, like(1, chance), self._slope)
        super().__init__(chance.shape)

    def _near_or_far(self, series: Tensor, formula: Callable[[Tensor], Tensor]) -> Tensor:
        return ops.where(self._is_flat, series, formula(self._safe_slope))

    def _log_integral(self) -> Tensor:
        """The logarithm of the integral of exp(slope * x)."""
        square = ops.square(self._slope)
        series = self._slope / 2 + square / 24 * (1 - square / 120)
        return self._near_or_far(series, lambda slope: ops.log(ops.expm1(slope) / slope))

    @property
    def mean(self) -> Tensor:
        series = 0.5 + self._slope / 12 * (1 - ops.square(self._slope) / 60)
        return self._near_or_far(series, lambda slope: -1 / ops.expm1(-slope) - 1 / slope)

    @property
    def variance(self) -> Tensor:
        square = ops.square(self._slope)
        series = 1 / 12 - square / 240 + ops.square(square) / 6048
        return self._near_or_far(series, lambda slope: slope**-2 - (2 * ops.sinh(slope / 2)) ** -2)

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self.icdf(uniform_noise(shape, self._chance))

    def log_prob(self, value: Tensor) -> Tensor:
        return observed(value, self._chance) * self._slope - self._log_integral()

    def entropy(self) -> Tensor:
        return -self.log_prob(self.mean)

    def cdf(self, value: Tensor) -> Tensor:
        x = ops.clip(observed(value, self._chance), 0, 1)
        return self._near_or_far(x, lambda slope: ops.expm1(slope * x) / ops.expm1(slope))

    def icdf(self, value: Tensor) -> Tensor:
        x = observed(value, self._chance)
        return self._near_or_far(x, lambda slope: ops.log1p(x * ops.expm1(slope)) / slope)

    def kl_divergence(self, other: ContinuousBernoulli) -> Tensor:
        expect(other, ContinuousBernoulli, "other")
        return self.log_prob(self.mean) - other.log_prob(self.mean)
