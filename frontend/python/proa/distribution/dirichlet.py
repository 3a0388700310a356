"""The distribution of shares that sum to 1."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    observed,
    repeated,
    tensors,
    times_log,
)
from proa.distribution.exponential_family import ExponentialFamily


class Dirichlet(ExponentialFamily):
    """Shares along the last axis, with a density proportional to x ** (concentration - 1)."""

    def __init__(self, concentration: Parameter) -> None:
        [self.concentration] = tensors(concentration)
        shape = self.concentration.shape
        if not shape or 0 in shape:
            raise ValueError(f"concentration needs an axis and an element, but has shape {shape}")
        super().__init__(shape[:-1], shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, keepdim=True)

    @property
    def variance(self) -> Tensor:
        total = self.concentration.sum(-1, keepdim=True)
        return self.mean * ((total - self.concentration) / total) / (total + 1)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return ops.dirichlet(repeated(shape, self.concentration.detach()))

    def log_prob(self, value: Tensor) -> Tensor:
        terms = times_log(self.concentration - 1, observed(value, self.concentration))
        return terms.sum(-1) - self._log_normalizer(self.concentration)

    def entropy(self) -> Tensor:
        return self._cross_entropy(self)

    def kl_divergence(self, other: Dirichlet) -> Tensor:
        return self._cross_entropy(expect(other, Dirichlet, "other")) - self.entropy()

    def _cross_entropy(self, other: Dirichlet) -> Tensor:
        total = self.concentration.sum(-1, keepdim=True)
        mean_log = ops.digamma(self.concentration) - ops.digamma(total)
        terms = (other.concentration - 1) * mean_log
        return self._log_normalizer(other.concentration) - terms.sum(-1)

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        return (self.concentration,)

    def _log_normalizer(self, *parameters: Tensor) -> Tensor:
        [concentration] = parameters
        return ops.lgamma(concentration).sum(-1) - ops.lgamma(concentration.sum(-1))
