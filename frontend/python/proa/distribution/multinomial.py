"""The distribution of the counts of several choices."""

from __future__ import annotations

import math

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    counts_up_to,
    expectation,
    observed,
    repeated,
    tensors,
    times_log,
)
from proa.distribution.binomial import Binomial
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import dims, like


class Multinomial(Distribution):
    """How often each category along the last axis of `probs` comes in `total_count` draws.
    `probs` is scaled to sum to 1."""

    def __init__(self, total_count: int, probs: Parameter) -> None:
        if not isinstance(total_count, int) or total_count < 1:
            raise ValueError(f"total_count must be a positive int, but is {total_count!r}")
        [weights] = tensors(probs)
        if weights.ndim == 0:
            raise ValueError("probs must have an axis of categories")
        self.total_count = total_count
        self.probs = self._shares = weights / weights.sum(-1, keepdim=True)
        super().__init__(weights.shape[:-1], weights.shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.total_count * self._shares

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self._shares)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        shares = repeated(shape, self._shares.detach())
        rows = ops.flatten(ops.unsqueeze(shares, [0]), start_axis=0, stop_axis=-2)
        drawn = ops.multinomial(rows, self.total_count, replacement=True)
        ones = ops.full_like(drawn, 1, dtype=rows.dtype)
        counts = ops.put_along_axis(ops.full_like(rows, 0), drawn, ones, axis=1, reduce="add")
        return ops.reshape(counts, dims(shares))

    def log_prob(self, value: Tensor) -> Tensor:
        counts = observed(value, self._shares)
        terms = times_log(counts, self._shares) - ops.lgamma(counts + 1)
        return ops.lgamma(counts.sum(-1) + 1) + terms.sum(-1)

    def entropy(self) -> Tensor:
        each = Binomial(self.total_count, self._shares)
        counts = counts_up_to(like(self.total_count, self._shares), self._shares.ndim)
        factorials = expectation(each.log_prob(counts), ops.lgamma(counts + 1), 0)
        terms = factorials - times_log(self.mean, self._shares)
        return terms.sum(-1) - math.lgamma(self.total_count + 1)
