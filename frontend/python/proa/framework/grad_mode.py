"""Whether this thread records ops for backward."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast, overload

from proa import _C
from proa._C import is_grad_enabled

__all__ = ["enable_grad", "is_grad_enabled", "no_grad", "set_grad_enabled"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _GradMode:
    """A context manager, and a decorator of functions and generators."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._previous: list[bool] = []

    def __enter__(self) -> None:
        self._previous.append(is_grad_enabled())
        _C.set_grad_enabled(self._enabled)

    def __exit__(self, *error: object) -> None:
        _C.set_grad_enabled(self._previous.pop())

    def __call__(self, function: _Function) -> _Function:
        enabled = self._enabled

        def call(*args: Any, **kwargs: Any) -> Any:
            with _GradMode(enabled):
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            # The caller's code runs between the yields, in the caller's mode.
            steps = function(*args, **kwargs)
            resume, sent = steps.send, None
            while True:
                try:
                    with _GradMode(enabled):
                        item = resume(sent)
                except StopIteration as end:
                    return end.value
                try:
                    resume, sent = steps.send, (yield item)
                except BaseException as error:
                    resume, sent = steps.throw, error

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast(_Function, functools.wraps(function)(wrapper))


@overload
def no_grad() -> _GradMode: ...
@overload
def no_grad(func: _Function) -> _Function: ...
def no_grad(func: _Function | None = None) -> _GradMode | _Function:
    """Turns recording off: `with no_grad():`, `@no_grad()` or `@no_grad`."""
    return _GradMode(False) if func is None else _GradMode(False)(func)


@overload
def enable_grad() -> _GradMode: ...
@overload
def enable_grad(func: _Function) -> _Function: ...
def enable_grad(func: _Function | None = None) -> _GradMode | _Function:
    """Turns recording on, as inside `no_grad`."""
    return _GradMode(True) if func is None else _GradMode(True)(func)


class set_grad_enabled(_GradMode):
    """Sets the mode at once. As a context manager or a decorator it puts the old one back."""

    def __init__(self, mode: bool) -> None:
        super().__init__(bool(mode))
        self._before = is_grad_enabled()
        _C.set_grad_enabled(self._enabled)

    def __enter__(self) -> None:
        _C.set_grad_enabled(self._before)
        super().__enter__()

    def __call__(self, function: _Function) -> _Function:
        _C.set_grad_enabled(self._before)
        return super().__call__(function)
