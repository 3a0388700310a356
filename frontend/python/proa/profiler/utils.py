"""Marks in the user's own code. The module has Paddle's name, by which toolkits import it."""

import contextlib
import os
import threading
import time
import warnings
from typing import Any

from proa import _unsupported
from proa.profiler._events import Event, TracerEventType
from proa.profiler._result import load_profiler_result as load_profiler_result

_is_profiler_used = False  # From a Profiler's start to its stop, unless it is timer_only.
_recorded: list[Event] | None = None  # Where events go, during the steps that are recorded.

_MARKABLE = {
    TracerEventType.Backward,
    TracerEventType.Dataloader,
    TracerEventType.Forward,
    TracerEventType.Optimization,
    TracerEventType.ProfileStep,
    TracerEventType.PythonOp,
    TracerEventType.PythonUserDefined,
}


def in_profiler_mode() -> bool:
    """Whether a Profiler that records events has been started."""
    return _is_profiler_used


class RecordEvent(contextlib.ContextDecorator):
    """Names a span of time: as a context, as a decorator, or from `begin` to `end`. It does nothing
    unless a Profiler is recording."""

    def __init__(
        self, name: str, event_type: TracerEventType = TracerEventType.PythonUserDefined
    ) -> None:
        self.name, self.event_type = name, event_type
        # A decorated function may call itself, or run in several threads.
        self._starts: dict[int, list[int | None]] = {}

    def begin(self) -> None:
        start = None
        if _recorded is not None and self.event_type not in _MARKABLE:
            warnings.warn(f"RecordEvent cannot mark a {self.event_type}", stacklevel=2)
        elif _recorded is not None:
            start = time.monotonic_ns()
        self._starts.setdefault(threading.get_ident(), []).append(start)

    def end(self) -> None:
        starts = self._starts.pop(threading.get_ident(), [None])
        start, events = starts.pop(), _recorded
        if starts:
            self._starts[threading.get_ident()] = starts
        if start is not None and events is not None:
            span, ids = (start, time.monotonic_ns()), (os.getpid(), threading.get_native_id())
            events.append(Event(str(self.name), self.event_type, *span, *ids))

    def __enter__(self) -> "RecordEvent":
        self.begin()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.end()


def _forget_parent() -> None:
    global _is_profiler_used, _recorded
    _is_profiler_used, _recorded = False, None


os.register_at_fork(after_in_child=_forget_parent)
_unsupported.declare(
    __name__,
    "it is for automatic parallelism",
    "job_schedule_profiler_range switch_job_schedule_profiler",
)
