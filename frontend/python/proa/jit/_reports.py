"""Printing, warning and logging inside a trace, and turning objects into text."""

import enum
import functools
import logging
import sys
import warnings
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from proa._C import Tensor, ops
from proa.jit._state import State, active
from proa.static._numbers import Number
from proa.static._structure import leaves, map_leaves, parts_of

_LOG_LEVELS = ("debug", "info", "warning", "error", "critical", "log")
# They give nothing back, so they can wait until the program has run.
REPORTS = {id(print), id(warnings.warn)}
REPORTS |= {id(getattr(owner, name)) for owner in (logging, logging.Logger) for name in _LOG_LEVELS}


def put_off(state: State, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
    """Has each call of the trace make this call, on its arguments as they are now."""
    if active.regions:
        state.refuse(f"it calls {function.__name__} on a path that depends on a tensor")

    def as_now(value: Any) -> Any:
        if isinstance(value, Tensor):
            return value if isinstance(value, Number) else ops.assign(value)
        return value.copy() if isinstance(value, np.ndarray) else value

    if function is print:  # An object may have changed by the time that the call is made.
        args = tuple(
            x if isinstance(x, Tensor) or parts_of(x) is not None else str(examined(x))
            for x in args
        )
    elif function is warnings.warn:
        function, args, kwargs = _warning(sys._getframe(1), *args, **kwargs), (), {}
    state.calls.append((function, *map_leaves(as_now, (args, kwargs))))


def _warning(
    frame: FrameType, message: Any, category: Any = None, stacklevel: int = 1
) -> Callable[[], None]:
    """Warns from the line in `frame`, since the levels further out differ from call to call."""
    category = type(message) if isinstance(message, Warning) else category or UserWarning
    place = frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__")
    return functools.partial(warnings.warn_explicit, str(message), category, *place, {})


def examined(value: Any) -> Any:
    """Compiled code is about to read its attributes, as a pattern or `format` does."""
    if state := active.state:
        for part in leaves(value):
            _watch_attributes(state, part)
        _watch_attributes(state, value)
    return value


def _watch_attributes(state: State, value: Any) -> None:
    def is_data(part: Any) -> bool:
        return not callable(part) and not isinstance(part, (Tensor, ModuleType, enum.Enum))

    if id(value) in state.known:
        state.inside(value, is_data)
