"""Tensors inside tuples, lists, dicts and records."""

import copy
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from proa._C import Tensor
from proa._C.graph import identity

Parts: TypeAlias = dict[Any, Any]
# Gives the parts of a value by key, or None for a leaf.
Splitter: TypeAlias = Callable[[Any], Parts | None]

# Their instances never change, and equal ones are interchangeable.
CONSTANTS = (bool, int, float, complex, str, bytes, range, frozenset, type(None))


def parts_of(value: Any) -> Parts | None:
    if isinstance(value, (tuple, list)):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return dict(value.items())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        if hasattr(value, "__dict__"):
            return dict(vars(value))
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def with_parts(like: Any, parts: Parts) -> Any:
    """A new value of the kind of `like`."""
    kind = type(like)
    if kind is tuple or kind is list:
        return kind(parts.values())
    if isinstance(like, tuple):
        return tuple.__new__(kind, parts.values())
    twin = copy.copy(like)
    if isinstance(like, list):
        twin[:] = parts.values()
    elif isinstance(like, dict):
        for key, part in parts.items():
            twin[key] = part
    else:
        for key, part in parts.items():
            object.__setattr__(twin, key, part)
    return twin


def leaves(value: Any, split: Splitter = parts_of) -> Iterator[Any]:
    parts = split(value)
    if parts is None:
        yield value
    else:
        for part in parts.values():
            yield from leaves(part, split)


def map_leaves(change: Callable[[Any], Any], value: Any, split: Splitter = parts_of) -> Any:
    parts = split(value)
    if parts is None:
        return change(value)
    return with_parts(value, {key: map_leaves(change, part, split) for key, part in parts.items()})


def map_pairs(change: Callable[[Any, Any], Any], a: Any, b: Any, split: Splitter = parts_of) -> Any:
    """`change` is given leaves, and whole parts where the two structures disagree."""
    if a is b:
        return a
    first, second = split(a), split(b)
    if first is None or second is None or first.keys() != second.keys():
        return change(a, b)
    if type(a) is not type(b) and {type(a), type(b)} != {tuple, list}:
        return change(a, b)
    return with_parts(a, {key: map_pairs(change, first[key], second[key], split) for key in first})


def same_leaf(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, Tensor):
        return isinstance(b, Tensor) and identity(a) == identity(b)
    if type(a) is not type(b):
        return False
    # Unlike ==, repr tells 0.0 from -0.0 and finds NaN equal to itself.
    if isinstance(a, (float, complex)):
        return repr(a) == repr(b)
    return isinstance(a, CONSTANTS) and bool(a == b)
