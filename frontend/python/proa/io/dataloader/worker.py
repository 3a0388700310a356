"""What runs in a DataLoader's worker process."""

import contextlib
import io
import pickle
import queue
import random
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from proa import _C
from proa.io import _pipes


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    dataset: Any
    seed: int


@dataclass(frozen=True)
class Recipe:
    """How batches are made: by `fetch` from indices, or else by a new `stream` for each pass."""

    dataset: Any
    fetch: Callable[[Any], Any]
    stream: Callable[[], Iterator[Any]] | None
    init: Callable[[int], None] | None


class Request(NamedTuple):
    """Asks for one batch. The answer is ("batch", it), ("end", None) or ("error", a traceback)."""

    pass_id: int
    indices: Any
    live_passes: frozenset[int]


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """None outside a worker."""
    return _info


def _take_over_signals() -> None:
    signal.set_wakeup_fd(-1)  # Or an event loop in the parent would take our signals for its own.
    # Ctrl-C reaches the whole process group, but it is for the parent to decide what it means.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _take_over_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper) or stream.closed:
            continue
        if isinstance(buffer := stream.buffer, io.BufferedWriter):
            # Another thread of the parent may have held its lock. This makes a new one, in the
            # object that logging handlers already refer to.
            io.BufferedWriter.__init__(buffer, buffer.raw)
        # A line that has been printed then survives a crash, and is not cut by another worker's.
        stream.reconfigure(line_buffering=True)


def _prepare(info: WorkerInfo) -> None:
    global _info
    _info = info
    _take_over_signals()
    _take_over_output()
    random.seed(info.seed)
    # NumPy's generator has a lock too, which a new one replaces. NumPy 1.23 cannot do that.
    if hasattr(np.random, "set_bit_generator"):
        np.random.set_bit_generator(np.random.MT19937(0))
    np.random.seed(info.seed)
    _C.random.seed(info.seed)
    _C.set_num_threads(1)


def _requests(parent: Connection) -> Iterator[Request]:
    """Until the parent closes its end. A thread reads them, since otherwise a long request and a
    large batch could each wait for the other to be read."""
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                inbox.put(parent.recv_bytes())
        inbox.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    return map(pickle.loads, iter(inbox.get, b""))


def _answer(recipe: Recipe, request: Request, streams: dict[int, Iterator[Any]]) -> tuple[str, Any]:
    if recipe.stream is None:
        return "batch", recipe.fetch(request.indices)
    for over in streams.keys() - request.live_passes:
        del streams[over]
    if request.pass_id not in streams:
        streams[request.pass_id] = recipe.stream()
    try:
        return "batch", next(streams[request.pass_id])
    except StopIteration:
        return "end", None


def _describe_error() -> bytes:
    return pickle.dumps(("error", traceback.format_exc()))


def _answers(recipe: Recipe, number: int, requests: Iterator[Request]) -> Iterator[bytes]:
    streams: dict[int, Iterator[Any]] = {}
    failure = None
    try:
        if recipe.init:
            recipe.init(number)
    except Exception:
        failure = _describe_error()
    try:
        for request in requests:
            try:
                answer = failure or pickle.dumps(_answer(recipe, request, streams))
            except Exception:
                answer = _describe_error()
            yield answer
    finally:
        streams.clear()  # Each then closes the files that it has open.


def serve(recipe: Recipe, info: WorkerInfo, parent: Connection, lifeline: Connection) -> None:
    """Answers each request in turn, until the parent closes its end."""
    _pipes.die_when_closed(lifeline)
    _prepare(info)
    # The parent may have been building a Program, but samples are made at once.
    with _C.Untraced(), contextlib.suppress(ConnectionError):
        for answer in _answers(recipe, info.id, _requests(parent)):
            parent.send_bytes(answer)
