"""Marks functions that are to go."""

import functools
import inspect
import re
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from proa import version

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _numbers(text: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", text)), 0, 0, 0, 0][:4]


def deprecated(
    update_to: str = "", since: str = "", reason: str = "", level: int = 0
) -> Callable[[_Function], _Function]:
    """A decorator that says so in the docstring. At `level` 1 a call also warns, unless `since` is
    a later release of Paddle than proa follows. At 2 it raises RuntimeError."""
    if level not in (0, 1, 2):
        raise ValueError(f"deprecated: level must be 0, 1 or 2, but is {level!r}")

    def mark(function: _Function) -> _Function:
        message = f'API "{function.__module__}.{function.__name__}" is deprecated'
        message += f" since {since.strip()}." if since.strip() else "."
        message += f' Use "{update_to.strip()}" instead.' if update_to.strip() else ""
        message += f" Reason: {reason.strip()}" if reason.strip() else ""
        if function.__doc__:
            function.__doc__ = f"Warning:\n    {message}\n\n{inspect.cleandoc(function.__doc__)}"

        @functools.wraps(function)
        def marked(*args: Any, **kwargs: Any) -> Any:
            if level == 2:
                raise RuntimeError(message)
            if _numbers(since) <= _numbers(version.full_version):
                warnings.warn(message, UserWarning, stacklevel=2)
            return function(*args, **kwargs)

        return cast(_Function, marked) if level else function

    return mark
