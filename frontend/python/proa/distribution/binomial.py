"""The distribution of a number of successes."""

from __future__ import annotations

import math

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    broadcast,
    counts_up_to,
    expect,
    expectation,
    observed,
    repeated,
    times_log,
)
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import like


class Binomial(Distribution):
    """How many of `total_count` trials succeed, each with the probability `probs`."""

    def __init__(self, total_count: Parameter, probs: Parameter) -> None:
        self._chance, self.total_count = broadcast(probs, total_count)
        self.probs, self.dtype = self._chance, self._chance.dtype
        super().__init__(self._chance.shape)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self._chance

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self._chance)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        counts = repeated(shape, self.total_count.detach())
        return ops.binomial(counts, repeated(shape, self._chance.detach())).astype(self.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        hits = observed(value, self._chance)
        misses = self.total_count - hits
        possible = (hits >= 0) & (misses >= 0)
        hits, misses = (ops.where(possible, each, like(0, each)) for each in (hits, misses))
        orders = ops.lgamma(hits + misses + 1) - ops.lgamma(hits + 1) - ops.lgamma(misses + 1)
        found = orders + times_log(hits, self._chance) + times_log(misses, 1 - self._chance)
        return ops.where(possible, found, like(-math.inf, found))

    def entropy(self) -> Tensor:
        logs = self.log_prob(counts_up_to(self.total_count, len(self.batch_shape)))
        return -expectation(logs, logs, 0)

    def kl_divergence(self, other: Binomial) -> Tensor:
        rank = max(len(self.batch_shape), len(expect(other, Binomial, "other").batch_shape))
        counts = counts_up_to(self.total_count, rank)
        logs = self.log_prob(counts)
        return expectation(logs, logs - other.log_prob(counts), 0)
