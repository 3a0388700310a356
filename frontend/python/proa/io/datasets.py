"""Collections of samples."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from proa._C import Tensor, ops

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
        if len({len(each) for each in tensors}) != 1:
            raise ValueError("the tensors must have the same first dim")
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


class ConcatDataset(Dataset[_Sample]):
    """Several datasets, end to end."""

    def __init__(self, datasets: Iterable[Dataset[_Sample]]) -> None:
        self.datasets = list(datasets)
        self._starts = [0, *itertools.accumulate(map(len, self.datasets))]

    def __getitem__(self, idx: int) -> _Sample:
        idx = range(len(self))[idx]
        part = bisect.bisect_right(self._starts, idx) - 1
        return self.datasets[part][idx - self._starts[part]]

    def __len__(self) -> int:
        return self._starts[-1]


class ComposeDataset(Dataset[tuple[Any, ...]]):
    """A sample has the fields of every dataset's."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = list(datasets)
        if len(set(map(len, self.datasets))) != 1:
            raise ValueError("the datasets must have one length")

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


def random_split(dataset: Dataset[_Sample], lengths: Sequence[float]) -> list[Subset[_Sample]]:
    """`lengths` are counts, or fractions that add up to 1."""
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
