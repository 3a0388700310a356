"""Student's t distribution."""

from __future__ import annotations

import math

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    broadcast,
    normal_noise,
    observed,
    require,
)
from proa.distribution.distribution import Distribution
from proa.distribution.gamma import Gamma
from proa.tensor._arguments import like


class StudentT(Distribution):
    """loc + scale * t, where t has `df` degrees of freedom. A moment that it lacks is NaN."""

    def __init__(
        self, df: Parameter, loc: Parameter, scale: Parameter, name: str | None = None
    ) -> None:
        self.name = name or "StudentT"
        self.df, self.loc, self.scale = broadcast(df, loc, scale)
        require((self.df >= 0) & (self.scale >= 0), "df and scale must not be negative")
        super().__init__(self.df.shape)

    @property
    def mean(self) -> Tensor:
        return ops.where(self.df > 1, self.loc, like(math.nan, self.loc))

    @property
    def variance(self) -> Tensor:
        finite = self.df > 2
        spread = ops.square(self.scale) * self.df / ops.where(finite, self.df - 2, like(1, self.df))
        otherwise = ops.where(self.df > 1, like(math.inf, spread), like(math.nan, spread))
        return ops.where(finite, spread, otherwise)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        """As in Paddle, the draws do pass a gradient to the parameters."""
        precision = Gamma(self.df / 2, self.df / 2).sample(shape)
        return self.loc + self.scale * normal_noise((), precision) * ops.rsqrt(precision)

    def _log_width(self) -> Tensor:
        gammas = ops.lgamma(self.df / 2) - ops.lgamma((self.df + 1) / 2)
        return gammas + ops.log(self.scale) + ops.log(self.df * math.pi) / 2

    def log_prob(self, value: Tensor) -> Tensor:
        z = (observed(value, self.df) - self.loc) / self.scale
        return -(self.df + 1) / 2 * ops.log1p(ops.square(z) / self.df) - self._log_width()

    def entropy(self) -> Tensor:
        half = (self.df + 1) / 2
        return half * (ops.digamma(half) - ops.digamma(self.df / 2)) + self._log_width()
