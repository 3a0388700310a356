"""Batches of indices."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

import numpy as np

from proa import distributed
from proa._refusal import require
from proa.io.dataloader.dataset import IterableDataset
from proa.io.dataloader.sampler import RandomSampler, Sampler, SequenceSampler

__all__ = ["BatchSampler", "DistributedBatchSampler"]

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
        require(
            (dataset is None) != (sampler is None) and not (shuffle and sampler is not None),
            "BatchSampler takes either a dataset, which it can shuffle, or a sampler",
        )
        require(not isinstance(dataset, IterableDataset), "an IterableDataset has no indices")
        require(batch_size >= 1, f"batch_size must be positive, but is {batch_size}")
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
        super().__init__(dataset, None, False, batch_size, drop_last)
        self.shuffle = shuffle
        self.dataset, self.epoch = dataset, 0
        self.nranks = distributed.get_world_size() if num_replicas is None else num_replicas
        self.local_rank = distributed.get_rank() if rank is None else rank
        require(
            0 <= self.local_rank < self.nranks,
            f"there is no rank {self.local_rank} among {self.nranks} replicas",
        )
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
