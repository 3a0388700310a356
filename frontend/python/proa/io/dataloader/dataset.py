"""Collections of samples."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

from proa._C import Tensor, ops
from proa._refusal import require

__all__ = [
    "ChainDataset",
    "ComposeDataset",
    "ConcatDataset",
    "Dataset",
    "IterableDataset",
    "Subset",
    "TensorDataset",
    "random_split",
]

_Sample = TypeVar("_Sample")


class Dataset(Generic[_Sample]):
    """A subclass defines `__getitem__` and `__len__`."""

    def __getitem__(self, idx: int) -> _Sample:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define __len__")


class IterableDataset(Dataset[_Sample]):
    """A subclass defines `__iter__`. Each worker goes through all of it; see `get_worker_info`."""

    def __iter__(self) -> Iterator[_Sample]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def __len__(self) -> int:
        raise TypeError(f"{type(self).__name__} has no length")


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample i has row i of each tensor."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        require(len({len(x) for x in tensors}) == 1, "the tensors must have the same first dim")
        self.tensors = tensors

    def __getitem__(self, idx: int) -> tuple[Tensor, ...]:
        return tuple(each[idx] for each in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class Subset(Dataset[_Sample]):
    """The samples of a dataset at `indices`, in that order."""

    def __init__(self, dataset: Dataset[_Sample], indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: int) -> _Sample:
        return self.dataset[self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


class _BeforeTheStart(IndexError, ValueError):
    """An IndexError, of the class that Paddle raises too."""


def _indexed(datasets: Iterable[Dataset[_Sample]]) -> list[Dataset[_Sample]]:
    listed = list(datasets)
    require(listed, "there must be at least one dataset")
    require(
        not any(isinstance(x, IterableDataset) for x in listed), "an IterableDataset has no indices"
    )
    return listed


class ConcatDataset(Dataset[_Sample]):
    """Several datasets, end to end."""

    def __init__(self, datasets: Iterable[Dataset[_Sample]]) -> None:
        self.datasets = _indexed(datasets)
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Iterable[Sized]) -> list[int]:
        """Where each dataset ends."""
        return list(itertools.accumulate(map(len, sequence)))

    def __getitem__(self, idx: int) -> _Sample:
        if idx < -len(self):
            raise _BeforeTheStart(f"index {idx} is out of range for {len(self)} samples")
        idx = range(len(self))[idx]
        part = bisect.bisect_right(self.cumulative_sizes, idx)
        return self.datasets[part][idx - self.cumulative_sizes[part - 1] if part else idx]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ComposeDataset(Dataset[tuple[Any, ...]]):
    """A sample has the fields of every dataset's."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = _indexed(datasets)
        require(len(set(map(len, self.datasets))) == 1, "the datasets must have one length")

    def __getitem__(self, idx: int) -> tuple[Any, ...]:
        samples = (each[idx] for each in self.datasets)
        return tuple(x for s in samples for x in (s if isinstance(s, (list, tuple)) else [s]))

    def __len__(self) -> int:
        return len(self.datasets[0])


class ChainDataset(IterableDataset[_Sample]):
    """Goes through several iterable datasets in turn."""

    def __init__(self, datasets: Iterable[IterableDataset[_Sample]]) -> None:
        self.datasets = list(datasets)

    def __iter__(self) -> Iterator[_Sample]:
        return itertools.chain.from_iterable(self.datasets)


def random_split(
    dataset: Dataset[_Sample], lengths: Sequence[float], generator: Any = None
) -> list[Subset[_Sample]]:
    """`lengths` are counts, or fractions that add up to 1. As in Paddle, `seed` decides the split,
    and `generator` has no effect."""
    if any(each < 0 for each in lengths):
        raise ValueError(f"the lengths must not be negative, but are {lengths}")
    are_fractions = math.isclose(sum(lengths), 1)
    counts = [int(each * len(dataset) if are_fractions else each) for each in lengths]
    for i in range(len(dataset) - sum(counts) if are_fractions else 0):
        counts[i % len(counts)] += 1
    if sum(counts) != len(dataset):
        raise ValueError(f"the lengths add up to {sum(counts)}, but the dataset has {len(dataset)}")
    order = ops.randperm(n=len(dataset)).tolist()
    return [
        Subset(dataset, order[a:b])
        for a, b in itertools.pairwise([0, *itertools.accumulate(counts)])
    ]
