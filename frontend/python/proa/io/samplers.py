"""Orders of indices. As in Paddle, random ones come from NumPy's global generator."""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

import numpy as np

from proa import distributed

__all__ = [
    "BatchSampler",
    "DistributedBatchSampler",
    "RandomSampler",
    "Sampler",
    "SequenceSampler",
    "SubsetRandomSampler",
    "WeightedRandomSampler",
]

_Item = TypeVar("_Item")


def batches(items: Iterable[_Item], size: int, drop_last: bool) -> Iterator[list[_Item]]:
    """Never reads past the end of `items`, which might start over."""
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == size:
            yield batch
            batch = []
    if batch and not drop_last:
        yield batch


class Sampler(Generic[_Item]):
    """A subclass defines `__iter__`, which gives the indices of one epoch."""

    def __init__(self, data_source: Any = None) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[_Item]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class SequenceSampler(Sampler[int]):
    """Every index, in order."""

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """Random indices, or those that `generator` gives. By default, each index comes once."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Iterator[int] | None = None,
    ) -> None:
        super().__init__(data_source)
        self.replacement, self._count, self.generator = replacement, num_samples, generator

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            return itertools.islice(self.generator, len(self))
        return iter(np.random.choice(len(self.data_source), len(self), self.replacement).tolist())

    def __len__(self) -> int:
        return len(self.data_source) if self._count is None else self._count


class SubsetRandomSampler(RandomSampler):
    """`indices` in a random order."""

    def __init__(self, indices: Sequence[int]) -> None:
        super().__init__(indices)

    def __iter__(self) -> Iterator[int]:
        return (self.data_source[i] for i in super().__iter__())


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, drawn with chances in proportion to `weights`."""

    def __init__(self, weights: Any, num_samples: int, replacement: bool = True) -> None:
        self.weights = np.asarray(weights, np.float64)
        self.num_samples, self.replacement = num_samples, replacement

    def __iter__(self) -> Iterator[int]:
        chances = self.weights / self.weights.sum()
        return iter(np.random.choice(len(chances), len(self), self.replacement, chances).tolist())

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[int]]):
    """Groups the indices of a dataset, or those of another sampler, into batches."""

    def __init__(
        self,
        dataset: Sized | None = None,
        sampler: Any = None,
        shuffle: bool = False,
        batch_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        if (dataset is None) == (sampler is None) or (shuffle and sampler is not None):
            raise ValueError(
                "BatchSampler takes either a dataset, which it can shuffle, or a sampler"
            )
        if batch_size < 1:
            raise ValueError(f"batch_size must be positive, but is {batch_size}")
        self.sampler = (
            sampler if dataset is None else (RandomSampler if shuffle else SequenceSampler)(dataset)
        )
        self.shuffle, self.batch_size, self.drop_last = shuffle, batch_size, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        return batches(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return (
            len(self.sampler) + (0 if self.drop_last else self.batch_size - 1)
        ) // self.batch_size


class DistributedBatchSampler(BatchSampler):
    """The share of process `rank` among `num_replicas`; by default, that of the only process.

    The first samples come again where that makes the shares equal. A shuffle is decided by the
    epoch, which goes up with each pass.
    """

    def __init__(
        self,
        dataset: Sized,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
    ) -> None:
        super().__init__(dataset, None, shuffle, batch_size, drop_last)
        self.dataset, self.epoch = dataset, 0
        self.nranks = distributed.get_world_size() if num_replicas is None else num_replicas
        self.local_rank = distributed.get_rank() if rank is None else rank
        if not 0 <= self.local_rank < self.nranks:
            raise ValueError(f"there is no rank {self.local_rank} among {self.nranks} replicas")
        self.num_samples = -(-len(dataset) // self.nranks)
        self.total_size = self.num_samples * self.nranks

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        order = np.resize(np.arange(len(self.dataset)), self.total_size)
        if self.shuffle:
            np.random.RandomState(self.epoch).shuffle(order)
            self.epoch += 1
        # Each step's samples, of which the last step may have fewer, are cut evenly among ranks.
        for step in batches(order.tolist(), self.batch_size * self.nranks, self.drop_last):
            share = len(step) // self.nranks
            yield step[self.local_rank * share :][:share]

    def __len__(self) -> int:
        whole, rest = divmod(self.num_samples, self.batch_size)
        return whole + bool(rest and not self.drop_last)
