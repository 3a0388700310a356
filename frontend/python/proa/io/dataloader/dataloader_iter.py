"""What iterating over a DataLoader gives."""

from collections.abc import Iterator
from typing import Any


class _DataLoaderIterBase(Iterator[Any]):
    """One pass through a loader. Progress bars ask for its length, and trainers for its sources."""

    def __init__(self, loader: Any, batches: Iterator[Any]) -> None:
        self._loader, self._batches = loader, batches
        self._dataset, self._batch_sampler = loader.dataset, loader.batch_sampler

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._loader)
