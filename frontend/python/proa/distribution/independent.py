"""Several independent draws, seen as one."""

from __future__ import annotations

from proa._C import Tensor
from proa.distribution._parameters import SampleShape, expect, sum_last
from proa.distribution.distribution import Distribution


class Independent(Distribution):
    """`base`, with the last `reinterpreted_batch_rank` axes of its batch as part of the event."""

    def __init__(self, base: Distribution, reinterpreted_batch_rank: int) -> None:
        batch = expect(base, Distribution, "base").batch_shape
        if not 0 < reinterpreted_batch_rank <= len(batch):
            raise ValueError(
                f"reinterpreted_batch_rank must be from 1 to {len(batch)}, "
                f"but is {reinterpreted_batch_rank}"
            )
        self._base, self._reinterpreted_batch_rank = base, reinterpreted_batch_rank
        cut = len(batch) - reinterpreted_batch_rank
        super().__init__(batch[:cut], batch[cut:] + base.event_shape)

    @property
    def mean(self) -> Tensor:
        return self._base.mean

    @property
    def variance(self) -> Tensor:
        return self._base.variance

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return self._base.sample(shape)

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self._base.rsample(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_last(self._base.log_prob(value), self._reinterpreted_batch_rank)

    def entropy(self) -> Tensor:
        return sum_last(self._base.entropy(), self._reinterpreted_batch_rank)
