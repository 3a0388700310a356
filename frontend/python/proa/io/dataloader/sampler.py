"""Orders of indices. As in Paddle, random ones come from NumPy's global generator."""

import itertools
import math
import numbers
from collections.abc import Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

import numpy as np

from proa._refusal import require

__all__ = [
    "RandomSampler",
    "Sampler",
    "SequenceSampler",
    "SubsetRandomSampler",
    "WeightedRandomSampler",
]

_Item = TypeVar("_Item")


def _check_count(num_samples: object) -> None:
    if not isinstance(num_samples, numbers.Integral) or int(num_samples) < 1:
        raise ValueError(f"num_samples must be a positive integer, not {num_samples!r}")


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
        self.replacement, self._num_samples, self.generator = replacement, num_samples, generator
        if not isinstance(replacement, bool):
            raise TypeError(f"replacement must be a bool, not {replacement!r}")
        if num_samples is not None:
            _check_count(num_samples)
            if num_samples > len(data_source) and not replacement:
                raise ValueError(f"{num_samples} of {len(data_source)} samples need replacement")

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            return itertools.islice(self.generator, len(self))
        return iter(np.random.choice(len(self.data_source), len(self), self.replacement).tolist())

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(RandomSampler):
    """`indices` in a random order."""

    def __init__(self, indices: Sequence[int]) -> None:
        if len(indices) == 0:
            raise ValueError("indices must not be empty")
        super().__init__(indices)
        self.indices = indices

    def __iter__(self) -> Iterator[int]:
        return (self.indices[i] for i in super().__iter__())


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, drawn with chances in proportion to `weights`; or that many for each
    row, if `weights` is a matrix."""

    def __init__(self, weights: Any, num_samples: int, replacement: bool = True) -> None:
        _check_count(num_samples)
        if not isinstance(replacement, bool):
            raise ValueError(f"replacement must be a bool, not {replacement!r}")
        self.weights = np.asarray(weights, np.float64)
        self.num_samples, self.replacement = num_samples, replacement

    def __iter__(self) -> Iterator[int]:
        rows = np.atleast_2d(np.asarray(self.weights, np.float64))
        require(rows.ndim == 2, f"weights must have rank 1 or 2, but have shape {rows.shape}")
        require(np.all(np.isfinite(rows) & (rows >= 0)), "weights must be finite and not negative")
        needed = 1 if self.replacement else self.num_samples
        require(np.all((rows > 0).sum(1) >= needed), f"at least {needed} weights must be positive")
        drawn = (
            np.random.choice(len(row), self.num_samples, self.replacement, row / row.sum())
            for row in rows
        )
        return iter([index for indices in drawn for index in indices.tolist()])

    def __len__(self) -> int:
        return self.num_samples * math.prod(np.shape(self.weights)[:-1])
