"""The distribution of one share."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import Parameter, SampleShape, broadcast, expect, observed
from proa.distribution.dirichlet import Dirichlet
from proa.distribution.exponential_family import ExponentialFamily


class Beta(ExponentialFamily):
    """On [0, 1], with a density proportional to x ** (alpha - 1) * (1 - x) ** (beta - 1)."""

    def __init__(self, alpha: Parameter, beta: Parameter) -> None:
        self.alpha, self.beta = broadcast(alpha, beta)
        self._dirichlet = Dirichlet(ops.stack([self.alpha, self.beta], axis=-1))
        super().__init__(self.alpha.shape)

    @property
    def mean(self) -> Tensor:
        return self._dirichlet.mean[..., 0]

    @property
    def variance(self) -> Tensor:
        return self._dirichlet.variance[..., 0]

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return self._dirichlet.sample(shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        value = observed(value, self.alpha)
        return self._dirichlet.log_prob(ops.stack([value, 1 - value], axis=-1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    def kl_divergence(self, other: Beta) -> Tensor:
        return self._dirichlet.kl_divergence(expect(other, Beta, "other")._dirichlet)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return self.alpha, self.beta

    def _log_normalizer(self, *parameters: Tensor) -> Tensor:
        alpha, beta = parameters
        return ops.lgamma(alpha) + ops.lgamma(beta) - ops.lgamma(alpha + beta)
