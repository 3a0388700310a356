"""A DataLoader's workers, as their parent sees them."""

import collections
import contextlib
import itertools
import multiprocessing.context
import multiprocessing.process
import multiprocessing.util
import os
import pickle
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from proa.io import _pipes
from proa.io.dataloader.worker import Recipe, Request, WorkerInfo, serve

# The seconds that a worker gets to finish its batch, and then to unwind after SIGTERM.
_FINISHING_TIME = 3
_UNWINDING_TIME = 1


class _Process(multiprocessing.context.ForkProcess):
    """Tells our workers from the program's other processes."""


def _disown_workers() -> None:
    """After a plain `os.fork`, multiprocessing would end the workers when the child exits."""
    children = multiprocessing.process._children  # type: ignore[attr-defined]
    children.difference_update([each for each in children if isinstance(each, _Process)])


os.register_at_fork(after_in_child=_disown_workers)


@dataclass
class _Ticket:
    """Stands for the answer to one request."""

    answer: bytes | None = None


class _Worker:
    """One process. Passes may share it, even from different threads."""

    def __init__(self, recipe: Recipe, info: WorkerInfo) -> None:
        self._name = f"DataLoader worker {info.id}"
        self._unanswered: collections.deque[_Ticket] = collections.deque()
        self._lock = threading.Lock()
        theirs, self._pipe = _pipes.pipe_to_child(duplex=True)
        their_lifeline, self._lifeline = _pipes.pipe_to_child(duplex=False)
        self.process = _Process(
            target=serve, args=(recipe, info, theirs, their_lifeline), daemon=True
        )
        try:
            self.process.start()
        finally:
            _pipes.close(theirs, their_lifeline)

    def ask(self, pass_id: int, indices: Any, live_passes: set[int]) -> _Ticket:
        ticket = _Ticket()
        # If it has died, `take` says so, after the batches that it did make.
        with self._talking(), contextlib.suppress(ConnectionError):
            self._unanswered.append(ticket)
            self._pipe.send_bytes(pickle.dumps(Request(pass_id, indices, frozenset(live_passes))))
        return ticket

    def take(self, ticket: _Ticket, timeout: float) -> tuple[str, Any]:
        with self._talking():
            while ticket.answer is None:
                self._unanswered.popleft().answer = self._receive(timeout)
        kind, payload = pickle.loads(ticket.answer)
        if kind == "error":
            raise RuntimeError(f"{self._name} failed:\n{payload}")
        return kind, payload

    def dismiss(self) -> None:
        _pipes.hang_up(self._pipe)

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        _pipes.close(self._lifeline)

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        with self._lock:
            if self._pipe.closed:
                raise RuntimeError(f"{self._name} has been stopped")
            try:
                yield
            except BaseException:
                # A message may be half read, so nothing more can be understood.
                self.dismiss()
                self.process.terminate()
                raise

    def _receive(self, timeout: float) -> bytes:
        if timeout and not self._pipe.poll(timeout):
            raise TimeoutError(f"{self._name} gave no batch in {timeout} seconds")
        try:
            return self._pipe.recv_bytes()
        except (EOFError, OSError):
            self.process.join(_UNWINDING_TIME)
            raise RuntimeError(f"{self._name} died with status {self.process.exitcode}") from None


def _wait_for(workers: list[_Worker], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for worker in workers:
        worker.process.join(max(deadline - time.monotonic(), 0))


def _stop(workers: list[_Worker]) -> None:
    """Asks the workers to end, then interrupts them, and only then kills them."""
    try:
        for worker in workers:
            worker.dismiss()
        _wait_for(workers, _FINISHING_TIME)
        for worker in workers:
            worker.process.terminate()
        _wait_for(workers, _UNWINDING_TIME)
    finally:
        for worker in workers:
            worker.kill()


class Pool:
    """Workers that serve any number of passes, one after another or at once.

    They end with the last pass, unless the pool is persistent: then with the pool, or the program.
    """

    def __init__(self, recipe: Recipe, count: int, persistent: bool) -> None:
        self._persistent, self._owner = persistent, os.getpid()
        self._pass_ids = itertools.count()
        self._live_passes: set[int] = set()
        self._workers: list[_Worker] = []
        # Unlike weakref.finalize, this comes before multiprocessing's own ending of daemons at
        # exit, and does nothing in a forked child.
        self._stop = multiprocessing.util.Finalize(self, _stop, [self._workers], exitpriority=0)
        # Drawing as Paddle does leaves NumPy's generator where Paddle's shuffle finds it.
        seed = int(np.random.randint(sys.maxsize)) % (2**31 - count)
        try:
            for number in range(count):
                info = WorkerInfo(number, count, recipe.dataset, seed + number)
                self._workers.append(_Worker(recipe, info))
        except BaseException:
            self._stop()
            raise

    def takes_another_pass(self) -> bool:
        return self._persistent and self._owner == os.getpid()

    def batches(
        self, requests: Iterable[Any], prefetch: int, timeout: float
    ) -> Generator[Any, None, None]:
        """One pass: a batch for each request, in their order, or until every stream has ended."""
        self._live_passes.add(pass_id := next(self._pass_ids))
        try:
            yield from self._gather(pass_id, requests, prefetch, timeout)
        except GeneratorExit:
            raise
        except BaseException:
            self._persistent = False  # The next pass gets new workers.
            raise
        finally:
            self._live_passes.remove(pass_id)
            if not self._persistent and not self._live_passes:
                self._stop()

    def _gather(
        self, pass_id: int, requests: Iterable[Any], prefetch: int, timeout: float
    ) -> Iterator[Any]:
        remaining = (indices for indices in requests)  # A generator stays at its end.
        waiting: collections.deque[tuple[_Worker, _Ticket]] = collections.deque()

        def ask(worker: _Worker) -> None:
            for indices in itertools.islice(remaining, 1):
                waiting.append((worker, worker.ask(pass_id, indices, self._live_passes)))

        for worker in self._workers * prefetch:
            ask(worker)
        while waiting:
            worker, ticket = waiting.popleft()
            kind, batch = worker.take(ticket, timeout)
            del ticket  # It holds a second copy of the batch.
            if kind == "batch":
                ask(worker)
                yield batch
