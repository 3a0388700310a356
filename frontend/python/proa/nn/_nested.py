"""Tensors inside tuples, lists and dicts, such as the state of a recurrent cell."""

from collections.abc import Callable
from typing import Any


def mapped(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """`function` of the leaves that stand at one place in each argument, in the first's form."""
    if isinstance(first, dict):
        return {key: mapped(function, first[key], *(each[key] for each in others)) for key in first}
    if isinstance(first, list | tuple):
        parts = [mapped(function, *members) for members in zip(first, *others, strict=True)]
        return type(first)(*parts) if hasattr(first, "_fields") else type(first)(parts)
    return function(first, *others)


def leaves(nest: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, nest)
    return found
