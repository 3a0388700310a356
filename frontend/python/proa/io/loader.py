"""Batches of samples, made in this process or by forked workers."""

import collections
import contextlib
import itertools
import multiprocessing
import multiprocessing.connection
import numbers
import random
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from proa import _C
from proa._C import Tensor, ops
from proa.framework.place import CPUPlace, check_place, current_place, set_place
from proa.io.datasets import IterableDataset, TensorDataset
from proa.io.samplers import BatchSampler, batches

__all__ = ["DataLoader", "default_collate_fn", "get_worker_info"]


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    dataset: Any
    seed: int


_worker: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """None outside a worker."""
    return _worker


def default_collate_fn(batch: Sequence[Any]) -> Any:
    """Stacks each field of the samples."""
    first = batch[0]
    if isinstance(first, Tensor):
        return ops.stack(list(batch))
    if isinstance(first, (str, bytes)):
        return list(batch)
    if isinstance(first, (np.ndarray, np.generic, numbers.Number)):
        return np.stack(batch) if isinstance(first, np.ndarray) else np.array(batch)
    if isinstance(first, Mapping):
        return {key: default_collate_fn([sample[key] for sample in batch]) for key in first}
    if isinstance(first, Sequence):
        return [default_collate_fn(field) for field in zip(*batch, strict=True)]
    raise TypeError(f"a sample cannot hold a {type(first).__name__}, unless collate_fn handles it")


def _as_tensors(batch: Any) -> Any:
    if isinstance(batch, np.ndarray) and batch.dtype.kind in "biufc":
        return _C.to_tensor(batch)
    if isinstance(batch, Mapping):
        return {key: _as_tensors(part) for key, part in batch.items()}
    return [_as_tensors(part) for part in batch] if isinstance(batch, (list, tuple)) else batch


class _Pass(Iterator[Any]):
    """One pass through a loader. Progress bars ask for its length."""

    def __init__(self, loader: Sized, batches: Iterator[Any]) -> None:
        self._loader, self._batches = loader, batches

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._loader)


class DataLoader:
    """Batches come in the sampler's order, however many workers make them."""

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
        for place in places if isinstance(places, (list, tuple)) else [places]:
            check_place(place)
        if (
            num_workers < 0
            or prefetch_factor < 1
            or timeout < 0
            or (batch_size is not None and batch_size < 1)
        ):
            raise ValueError(
                "batch_size and prefetch_factor must be positive, "
                "and num_workers and timeout not negative"
            )
        if batch_sampler is not None and (batch_size != 1 or shuffle or drop_last):
            raise ValueError("a batch_sampler decides batch_size, shuffle and drop_last")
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
        self.collate_fn = collate_fn or (
            default_collate_fn if is_batched else lambda sample: sample
        )
        self.num_workers, self.prefetch_factor = num_workers, prefetch_factor
        self.timeout, self.worker_init_fn = timeout, worker_init_fn
        self._names = [value.name for value in feed_list] if feed_list and not return_list else None

    def __len__(self) -> int:
        return len(self.dataset if self.batch_sampler is None else self.batch_sampler)

    def __call__(self) -> Iterator[Any]:
        return iter(self)

    def __iter__(self) -> Iterator[Any]:
        return _Pass(self, self._batches())

    def _batches(self) -> Iterator[Any]:
        for batch in self._from_workers() if self.num_workers else self._made(self._requests()):
            tensors = _as_tensors(batch)
            yield tensors if self._names is None else dict(zip(self._names, tensors, strict=True))

    def _requests(self) -> Iterator[Any]:
        if self._is_stream:
            return itertools.repeat(None)
        return iter(range(len(self.dataset)) if self.batch_sampler is None else self.batch_sampler)

    def _made(self, requests: Iterable[Any]) -> Iterator[Any]:
        if self._is_stream:
            stream = (
                batches(self.dataset, self.batch_size, self.drop_last)
                if self.batch_size
                else self.dataset
            )
            return (self.collate_fn(samples) for _, samples in zip(requests, stream, strict=False))
        if self.batch_sampler is None:
            return (self.collate_fn(self.dataset[index]) for index in requests)
        return (self.collate_fn([self.dataset[i] for i in indices]) for indices in requests)

    def _work(self, info: WorkerInfo, requests: Any, results: Any) -> None:
        global _worker
        _worker = info
        random.seed(info.seed)
        np.random.seed(info.seed)
        _C.random.seed(info.seed)
        _C.set_num_threads(1)
        set_place(CPUPlace())
        with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
            try:
                if self.worker_init_fn:
                    self.worker_init_fn(info.id)
                for batch in self._made(requests.get() for _ in itertools.count()):
                    results.send(("batch", batch))
                results.send(("end", None))
            except Exception:
                results.send(("error", traceback.format_exc()))

    def _receive(self, number: int, process: Any, results: Any) -> tuple[str, Any]:
        ready = multiprocessing.connection.wait([results, process.sentinel], self.timeout or None)
        if not ready:
            raise TimeoutError(
                f"DataLoader worker {number} gave no batch in {self.timeout} seconds"
            )
        try:
            kind, payload = results.recv()
        except (EOFError, OSError):
            process.join()
            raise RuntimeError(
                f"DataLoader worker {number} died with status {process.exitcode}"
            ) from None
        if kind == "error":
            raise RuntimeError(f"DataLoader worker {number} failed:\n{payload}")
        return kind, payload

    def _from_workers(self) -> Iterator[Any]:
        if isinstance(self.dataset, TensorDataset) and current_place().is_gpu_place():
            for tensor in self.dataset.tensors:
                np.asarray(tensor[:1])  # Reading any of it moves all of it to the host.
        context = multiprocessing.get_context("fork")
        seed = int(np.random.randint(2**31 - self.num_workers))
        workers = []
        try:
            for number in range(self.num_workers):
                # A Queue sends from a thread, so a long request cannot block behind a large batch.
                requests, (results, sending) = context.Queue(), context.Pipe(duplex=False)
                info = WorkerInfo(number, self.num_workers, self.dataset, seed + number)
                process = context.Process(
                    target=self._work, args=(info, requests, sending), daemon=True
                )
                process.start()
                sending.close()
                workers.append((process, requests, results))
            remaining, ended = self._requests(), set()
            waiting: collections.deque[int] = collections.deque()

            def ask(number: int) -> None:
                for request in itertools.islice(remaining, 1):
                    workers[number][1].put(request)
                    waiting.append(number)

            for number in [*range(self.num_workers)] * self.prefetch_factor:
                ask(number)
            while waiting:
                if (number := waiting.popleft()) in ended:
                    continue
                kind, batch = self._receive(number, workers[number][0], workers[number][2])
                if kind == "end":
                    ended.add(number)
                    continue
                ask(number)
                yield batch
        finally:
            for process, requests, results in workers:
                process.kill()
                process.join()
                requests.cancel_join_thread()
                requests.close()
                results.close()
