"""Keeps Ctrl-C out of the start and the undoing of a trace, which must not be left half done."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from proa.jit._state import State


class Interrupts:
    """Inside it, what the handler of SIGINT raises waits for the end, except during `allowing`."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._handler: Any = None
        self._are_allowed = False
        self._raised: BaseException | None = None

    def __enter__(self) -> "Interrupts":
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and callable(handler := signal.getsignal(signal.SIGINT)):
            self._handler = handler
            signal.signal(signal.SIGINT, self._handle)
        return self

    def __exit__(self, *error: object) -> None:
        if self._handler:
            signal.signal(signal.SIGINT, self._handler)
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
            self._handler(number, frame)
        except BaseException as error:
            self._raised = error
            if self._are_allowed:
                raise
        finally:
            self._state.is_paused = was_paused
