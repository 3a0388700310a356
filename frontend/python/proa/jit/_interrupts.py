"""Keeps signals, such as Ctrl-C, out of the start and the undoing of a trace."""

import signal
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from proa.jit._state import State


def is_from_a_handler(error: BaseException) -> bool:
    handlers = (signal.getsignal(number) for number in signal.valid_signals())
    codes = [Interrupts._handle.__code__, *(getattr(each, "__code__", None) for each in handlers)]
    return any(frame.f_code in codes for frame, _ in traceback.walk_tb(error.__traceback__))


class Interrupts:
    """Inside it, a signal's handler is no part of the trace, and what it raises waits for the end,
    except during `allowing`."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._handlers: dict[int, Any] = {}
        self._are_allowed = False
        self._raised: BaseException | None = None

    def __enter__(self) -> "Interrupts":
        if threading.current_thread() is threading.main_thread():
            handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
            self._handlers = {number: each for number, each in handlers.items() if callable(each)}
        for number in self._handlers:
            signal.signal(number, self._handle)
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._handlers.items():
            if signal.getsignal(number) == self._handle:  # A handler may have put in another.
                signal.signal(number, handler)
        # Even if it has been raised already, since Python drops one that lands in a finalizer.
        if self._raised is not None and self._raised is not error[1]:
            raise self._raised

    def allowing(self, work: Callable[[], Any]) -> Any:
        try:
            self._are_allowed = True
            if self._raised is not None:
                raise self._raised
            return work()
        finally:
            self._are_allowed = False

    def _handle(self, number: int, frame: FrameType | None) -> None:
        was_paused, self._state.is_paused = self._state.is_paused, True
        try:
            self._handlers[number](number, frame)
        except BaseException as error:
            self._raised = error
            if self._are_allowed:
                raise
        finally:
            self._state.is_paused = was_paused
