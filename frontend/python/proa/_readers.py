"""Paddle's older source of data: a function that gives an iterator of samples."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from proa.io.dataloader.batch_sampler import batches


def batch(
    reader: Callable[[], Iterable[Any]], batch_size: int, drop_last: bool = False
) -> Callable[[], Iterator[list[Any]]]:
    """A reader of lists of so many of this reader's samples."""
    if int(batch_size) < 1:
        raise ValueError(f"batch_size must be positive, but is {batch_size}")
    return lambda: batches(reader(), int(batch_size), drop_last)
