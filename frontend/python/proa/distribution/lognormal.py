"""The log-normal distribution."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import Parameter, expect
from proa.distribution.normal import Normal
from proa.distribution.transform import ExpTransform
from proa.distribution.transformed_distribution import TransformedDistribution


class LogNormal(TransformedDistribution):
    """The exponential of `Normal(loc, scale)`."""

    _base: Normal

    def __init__(self, loc: Parameter, scale: Parameter) -> None:
        super().__init__(Normal(loc, scale), [ExpTransform()])
        self.loc, self.scale = self._base.loc, self._base.scale

    @property
    def mean(self) -> Tensor:
        return ops.exp(self.loc + self._base.variance / 2)

    @property
    def variance(self) -> Tensor:
        return ops.square(self.mean) * ops.expm1(self._base.variance)

    def entropy(self) -> Tensor:
        return self.loc + self._base.entropy()

    def kl_divergence(self, other: LogNormal) -> Tensor:
        return self._base.kl_divergence(expect(other, LogNormal, "other")._base)
