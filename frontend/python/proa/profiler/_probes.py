"""Marks the phases of a training step.

The methods are wrapped only while a Profiler runs, so that they cost nothing more at other times.
"""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

from proa._C import Tensor, is_tracing
from proa.io.dataloader.dataloader_iter import _DataLoaderIterBase
from proa.nn import Layer
from proa.optimizer import Optimizer
from proa.profiler._events import TracerEventType
from proa.profiler.utils import RecordEvent

_readers: list[Callable[[float], None]] = []  # Each is told how long every batch took to come.
_reading = contextlib.ExitStack()


@contextlib.contextmanager
def _wrapped(owner: type, method: str, around: Callable[[Any], Any]) -> Iterator[None]:
    """`around(self)` gives the context that the method runs in."""
    original, is_own = getattr(owner, method), method in vars(owner)

    @functools.wraps(original)
    def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        with contextlib.nullcontext() if is_tracing() else around(self):
            return original(self, *args, **kwargs)

    setattr(owner, method, wrapper)
    try:
        yield
    finally:
        if is_own:
            setattr(owner, method, original)
        else:
            delattr(owner, method)


@contextlib.contextmanager
def marking_phases() -> Iterator[None]:
    """Records an event for each call of a Layer, backward pass and optimizer's step."""
    backward = RecordEvent("Gradient Backward", TracerEventType.Backward)
    update = RecordEvent("Optimization Step", TracerEventType.Optimization)

    def forward(layer: Layer) -> RecordEvent:
        return RecordEvent(type(layer).__name__, TracerEventType.Forward)

    with (
        _wrapped(Layer, "__call__", forward),
        _wrapped(Tensor, "backward", lambda _: backward),
        _wrapped(Optimizer, "step", lambda _: update),
        _wrapped(Optimizer, "minimize", lambda _: update),
    ):
        yield


@contextlib.contextmanager
def _next_batch(batches: object) -> Iterator[None]:
    start = time.perf_counter()
    with RecordEvent("Dataloader", TracerEventType.Dataloader):
        yield
    for reader in _readers:
        reader(time.perf_counter() - start)


@contextlib.contextmanager
def timing_loaders(reader: Callable[[float], None]) -> Iterator[None]:
    """Several of these may be open at once, and close in any order."""
    if not _readers:
        _reading.enter_context(_wrapped(_DataLoaderIterBase, "__next__", _next_batch))
    _readers.append(reader)
    try:
        yield
    finally:
        _readers.remove(reader)
        if not _readers:
            _reading.close()
