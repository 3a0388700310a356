"""Switches between eager and static mode."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

from proa.autograd import grad
from proa.base.framework import _dygraph_place_guard
from proa.framework import unique_name
from proa.framework.grad_mode import no_grad
from proa.framework.mode import in_dynamic_mode
from proa.framework.program import Program, disable_static, enable_static, program_guard
from proa.nn.layer.layers import in_declarative_mode

__all__ = [
    "disable_dygraph", "enable_dygraph", "enabled", "grad", "guard", "in_declarative_mode",
    "in_to_static_mode", "no_grad", "no_grad_", "switch_to_static_graph",
]  # fmt: skip

_P = ParamSpec("_P")
_R = TypeVar("_R")

enable_dygraph, disable_dygraph = disable_static, enable_static
enabled = in_dynamic_mode
in_to_static_mode = in_declarative_mode
no_grad_ = no_grad


@contextlib.contextmanager
def in_mode(is_dynamic: bool) -> Iterator[None]:
    """Eager or static mode inside, and afterwards whichever it was before."""
    was_dynamic = in_dynamic_mode()
    (disable_static if is_dynamic else enable_static)()
    try:
        yield
    finally:
        (disable_static if was_dynamic else enable_static)()


@contextlib.contextmanager
def guard(place: object = None) -> Iterator[None]:
    """Eager mode on that device, with new default programs and names that count from zero."""
    programs = program_guard(Program(), Program())
    with programs, unique_name.guard(), in_mode(is_dynamic=True), _dygraph_place_guard(place):
        yield


def switch_to_static_graph(func: Callable[_P, _R]) -> Callable[_P, _R]:
    """Has a function run in static mode."""

    @functools.wraps(func)
    def switched(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        with in_mode(is_dynamic=False):
            return func(*args, **kwargs)

    return switched
