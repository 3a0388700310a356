"""Decorators that say how to_static treats a function."""

from typing import Any

from proa import _missing

__all__ = ["not_to_static", "unified"]


def not_to_static(func: Any = None) -> Any:
    """Under `full_graph` and in `save`, the function runs as it is written, and only while tracing:
    its `if` and `while` are not converted, and its side effects are not repeated."""
    if func is None:
        return not_to_static
    marked = vars(func).get("forward", func) if isinstance(func, type) else func
    getattr(marked, "__func__", marked)._not_to_static = True
    return func


def unified(fn: Any = None, *, for_sot: bool = True, for_ast: bool = True) -> Any:
    """Marks a function that works on tensors and on a program's values alike, so that it needs no
    conversion. `for_sot` is for Paddle's other tracer."""
    if fn is None:
        return lambda function: unified(function, for_ast=for_ast)
    return not_to_static(fn) if for_ast else fn


_missing.explain_missing_names(__name__)
