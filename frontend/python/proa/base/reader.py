"""Readers, which came before DataLoader: functions that give an iterator over samples."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_Sample = TypeVar("_Sample")


def batch(
    reader: Callable[[], Iterable[_Sample]], batch_size: int, drop_last: bool = False
) -> Callable[[], Iterator[list[_Sample]]]:
    """A reader of lists of `batch_size` samples. The last may be shorter, unless `drop_last`."""
    size = int(batch_size)
    if size <= 0:
        raise ValueError(f"batch: batch_size must be positive, but is {batch_size}")

    def batches() -> Iterator[list[_Sample]]:
        samples = iter(reader())
        while taken := list(itertools.islice(samples, size)):
            if len(taken) == size or not drop_last:
                yield taken

    return batches
