"""Decorators that keep the signature of what they wrap."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

__all__ = ["signature_safe_contextmanager", "wrap_decorator"]

_Function = Callable[..., Any]

signature_safe_contextmanager = contextlib.contextmanager


def wrap_decorator(decorator_func: Callable[[_Function], _Function]) -> _Function:
    """The same decorator, but its results have the name, docstring and signature of its inputs."""

    def decorate(function: _Function) -> _Function:
        decorated = decorator_func(function)
        return functools.wraps(function)(lambda *args, **kwargs: decorated(*args, **kwargs))

    return decorate
