"""Batches of samples, made in this process or by forked workers."""

import contextlib
import copy
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from proa import _C
from proa._C import Tensor
from proa._refusal import require
from proa.framework.place import CPUPlace, CUDAPlace, gpu_of
from proa.io._pool import Pool
from proa.io.dataloader.batch_sampler import BatchSampler, batches
from proa.io.dataloader.collate import default_collate_fn, default_convert_fn
from proa.io.dataloader.dataloader_iter import _DataLoaderIterBase
from proa.io.dataloader.dataset import IterableDataset, TensorDataset
from proa.io.dataloader.worker import Recipe

__all__ = ["DataLoader"]


_use_pinned_memory: bool | None = None


def use_pinned_memory(*args: bool) -> bool | None:
    """Reads Paddle's setting, or sets it. No batch depends on it: proa pins no memory."""
    global _use_pinned_memory
    if not args:
        return _use_pinned_memory
    (_use_pinned_memory,) = args
    return None


def _as_tensors(batch: Any) -> Any:
    if isinstance(batch, np.ndarray) and batch.dtype.kind in "biufc":
        return _C.to_tensor(batch)
    if isinstance(batch, Tensor):
        return batch._on(_C.current_gpu())
    if isinstance(batch, Mapping):
        return {key: _as_tensors(part) for key, part in batch.items()}
    return [_as_tensors(part) for part in batch] if isinstance(batch, (list, tuple)) else batch


class DataLoader:
    """Batches come in the sampler's order, however many workers make them. They are on the
    first of `places`, or else on the device that is current when the loader is made.

    Workers are forked for each pass. With `persistent_workers` the first pass's serve all others,
    until a pass fails, and so do not see later changes to the dataset.
    """

    def __init__(
        self,
        dataset: Any,
        feed_list: Sequence[Tensor] | None = None,
        places: Any = None,
        return_list: bool = True,
        batch_sampler: Any = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        use_buffer_reader: bool = True,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        persistent_workers: bool = False,
    ) -> None:
        if isinstance(places, (list, tuple)):
            places = places[0] if places else None
        self._gpu = gpu_of(places)
        self.places = [CPUPlace() if self._gpu is None else CUDAPlace(self._gpu)]
        require(
            prefetch_factor >= 1 and (batch_size is None or batch_size >= 1),
            "batch_size and prefetch_factor must be positive",
        )
        require(num_workers >= 0 and timeout >= 0, "num_workers and timeout must not be negative")
        require(
            batch_sampler is None or (batch_size == 1 and not shuffle and not drop_last),
            "a batch_sampler decides batch_size, shuffle and drop_last",
        )
        self._is_stream = isinstance(dataset, IterableDataset)
        if self._is_stream and (shuffle or batch_sampler is not None):
            raise ValueError("an IterableDataset decides its own order")
        is_batched = batch_size is not None
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None and not self._is_stream:
            batch_sampler = BatchSampler(dataset, None, shuffle, batch_size, drop_last)
        self.dataset, self.batch_sampler, self.batch_size, self.drop_last = (
            dataset,
            batch_sampler,
            batch_size,
            drop_last,
        )
        self.collate_fn = collate_fn or (default_collate_fn if is_batched else default_convert_fn)
        self.auto_collate_batch, self.feed_list, self.return_list = (
            is_batched,
            feed_list,
            return_list,
        )
        # These two are for whoever copies the settings. Batches always come through pipes.
        self.use_buffer_reader, self.use_shared_memory = use_buffer_reader, use_shared_memory
        self.num_workers, self.prefetch_factor = num_workers, prefetch_factor
        self.timeout, self.worker_init_fn = timeout, worker_init_fn
        self._persistent_workers = persistent_workers
        self._pool: Pool | None = None
        self._names = [value.name for value in feed_list] if feed_list and not return_list else None

    def __len__(self) -> int:
        return len(self.dataset if self.batch_sampler is None else self.batch_sampler)

    def __call__(self) -> Iterator[Any]:
        return iter(self)

    def __iter__(self) -> Iterator[Any]:
        return _DataLoaderIterBase(self, self._batches())

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pool": None}  # A copy starts workers of its own.

    def _batches(self) -> Iterator[Any]:
        if self.num_workers:
            made = self._workers().batches(self._requests(), self.prefetch_factor, self.timeout)
        elif self._is_stream:
            made = self._stream()
        else:
            made = (self._fetch(indices) for indices in self._requests())
        with contextlib.closing(made):
            for batch in made:
                tensors = _C.call_on(self._gpu, _as_tensors, batch)
                yield (
                    tensors if self._names is None else dict(zip(self._names, tensors, strict=True))
                )

    def _requests(self) -> Iterable[Any]:
        if self._is_stream:
            return itertools.repeat(None)
        return range(len(self.dataset)) if self.batch_sampler is None else self.batch_sampler

    def _fetch(self, indices: Any) -> Any:
        if self.batch_sampler is None:
            return self.collate_fn(self.dataset[indices])
        return self.collate_fn([self.dataset[i] for i in indices])

    def _stream(self) -> Generator[Any, None, None]:
        size = self.batch_size
        for samples in batches(self.dataset, size, self.drop_last) if size else self.dataset:
            yield self.collate_fn(samples)

    def _for_workers(self) -> "DataLoader":
        """A forked process cannot read a GPU, so it gets a TensorDataset's copy on the CPU."""
        dataset = self.dataset
        if not isinstance(dataset, TensorDataset) or all(x._gpu is None for x in dataset.tensors):
            return self
        loader = copy.copy(self)
        loader.dataset = copy.copy(dataset)
        loader.dataset.tensors = [x.detach()._on(None) for x in dataset.tensors]
        return loader

    def _workers(self) -> Pool:
        pool = self._pool
        if pool is None or not pool.takes_another_pass():
            loader = self._for_workers()
            stream = loader._stream if self._is_stream else None
            recipe = Recipe(loader.dataset, loader._fetch, stream, self.worker_init_fn)
            pool = self._pool = Pool(recipe, self.num_workers, self._persistent_workers)
        return pool
