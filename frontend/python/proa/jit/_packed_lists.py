"""What converted code does with a list whose length only a run knows, or which a tensor indexes."""

import functools
import operator
from collections.abc import Callable
from types import BuiltinMethodType
from typing import Any

from proa._C import Tensor, TracedValueError
from proa.jit._state import Mode, active
from proa.static._numbers import Number
from proa.tensor._packed import Packed, is_packed, pack, pack_rows

# These treat a Packed as they would the members that it stands for.
_SAFE = {"append", "clear", "copy", "extend", "dict", "list", "print", "super", "tuple"}
# These look at their caller's frame, so nothing may stand between.
_SAFE |= {"_getframe", "dir", "eval", "exec", "globals", "locals", "warn"}


def packs_lists() -> bool:
    """Where eager mode is the alternative, that is better: it copies nothing."""
    return active.state is not None and active.state.mode is not Mode.DEFAULT


def length(values: Any) -> Number:
    counts = (each.length() if isinstance(each, Packed) else 1 for each in values)
    return Number(functools.reduce(operator.add, counts))  # type: ignore[arg-type]


def refuse(what: str) -> TracedValueError:
    return TracedValueError(f"{what} cannot take a list whose length only a run knows")


def _is_traced(key: Any) -> bool:
    parts = (key.start, key.stop) if isinstance(key, slice) else (key,)
    return any(isinstance(part, Tensor) and part._is_traced for part in parts)


def _is_plain(values: Any, key: Any) -> bool:
    """Whether Python's own indexing is right, as it is at an end that no Packed is near."""
    if _is_traced(key):
        return False
    if not is_packed(values) or key == slice(None):
        return True
    if isinstance(key, slice):
        return False
    index = operator.index(key)
    return not is_packed(values[: index + 1] if index >= 0 else values[index:])


class Indexed:
    """Stands in for a list or a tuple that is being indexed."""

    def __init__(self, values: Any) -> None:
        self._values = values

    def __getitem__(self, key: Any) -> Any:
        values = self._values
        if _is_plain(values, key):
            return values[key]
        if not isinstance(key, slice):
            found = (whole := pack(values)).item(key)
            return Number(found) if whole.member.is_number else found
        if key.step not in (None, 1):
            raise refuse("a slice with a step")
        return type(values)([pack(values).part(key.start, key.stop)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(self._values) is tuple or _is_plain(self._values, key):
            self._values[key] = value
        else:
            self._replace(key, [value])

    def __delitem__(self, key: Any) -> None:
        if type(self._values) is tuple or _is_plain(self._values, key):
            del self._values[key]
        else:
            self._replace(key, [])

    def _replace(self, key: Any, new: list[Any]) -> None:
        if isinstance(key, slice):
            raise refuse("assigning or deleting a slice")
        whole = pack(self._values)
        place = whole.checked(key)
        self._values[:] = [pack([whole.part(None, place), *new, whole.part(place + 1, None)])]

    def pop(self, index: Any = -1) -> Any:
        found = self[index]
        del self[index]
        return found

    def insert(self, index: Any, value: Any) -> None:
        whole = pack(self._values)
        self._values[:] = [whole.part(None, index), value, whole.part(index, None)]


def indexed(values: Any) -> Any:
    return Indexed(values) if type(values) in (list, tuple) and packs_lists() else values


def iterated(values: Any) -> Any:
    """For what Python itself is about to go through, as in a generator expression."""
    if is_packed(values):
        raise refuse("a generator or an unpacking")
    return values


def joining(function: Callable[..., Any]) -> Callable[..., Any]:
    """`stack`, `concat` or `add_n`, for packed lists too."""

    def join(*args: Any, **kwargs: Any) -> Any:
        named = (kwargs[key] for key in ("x", "tensors", "inputs") if key in kwargs)
        values: Any = args[0] if args else next(named, None)
        if not is_packed(values):
            return function(*args, **kwargs)
        axis = args[1] if len(args) > 1 else kwargs.get("axis", kwargs.get("dim", 0))
        if function.__name__ == "add_n":
            return (whole := pack(values).stacked()).sum(0, whole.dtype)
        if function.__name__ == "stack":
            return pack(values).stacked(operator.index(axis))
        return pack(values).joined(operator.index(axis))

    return join


def splitting(split: Callable[..., Any]) -> Callable[..., Any]:
    """`split`, which gives a packed list for a packed list of sizes."""

    def call(*args: Any, **kwargs: Any) -> Any:
        sizes: Any = args[1] if len(args) > 1 else kwargs.get("num_or_sections")
        if not (args and is_packed(sizes)):
            return split(*args, **kwargs)
        if (args[2] if len(args) > 2 else kwargs.get("axis", 0)) not in (0, -args[0].ndim):
            raise refuse("split along any axis but the first")
        return [pack_rows(args[0], pack(sizes).stacked())]

    return call


def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled code would take a Packed for one member."""
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if name in _SAFE:
        return function
    if isinstance(function, BuiltinMethodType) and is_packed(owner):
        if name not in ("insert", "pop"):
            raise refuse(f"{name}()")
        return getattr(Indexed(owner), name)  # type: ignore[no-any-return]
    if isinstance(owner, dict):
        return function

    def call(*args: Any, **kwargs: Any) -> Any:
        if any(map(is_packed, (*args, *kwargs.values()))):
            raise refuse(f"{name}()")
        return function(*args, **kwargs)

    return call
