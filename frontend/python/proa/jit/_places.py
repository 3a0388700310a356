"""Where Python keeps state. Each place remembers what it held when a trace first came to it."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Mapping
from types import CellType, MappingProxyType
from typing import Any, TypeAlias

import numpy as np

from proa.static._regions import MISSING
from proa.static._structure import same_leaf

SEQUENCES = (list, set, deque, bytearray)


def contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def plain_type(container: Any) -> Any:
    """The builtin class whose methods get at a container without running a subclass's own."""
    kinds = (OrderedDict, dict, MappingProxyType, tuple, *SEQUENCES)
    return next(kind for kind in kinds if isinstance(container, kind))


class Table:
    """A dict, or the attributes of an object, a module or a class. MISSING is an absent entry."""

    def __init__(self, holder: dict[Any, Any] | type) -> None:
        self.holder = holder
        self.entries: Mapping[Any, Any] = vars(holder) if isinstance(holder, type) else holder
        self.kind = plain_type(self.entries)
        self.before: dict[Any, Any] = {}  # The entries that the trace has come to.
        self.read: set[Any] = set()  # Those whose earlier value may have mattered.
        self.written: set[Any] = set()  # Those that it assigned, if only the value that they had.
        self.order: list[Any] | None = None  # The keys, if it has come to them all.
        self.is_read_whole = False
        # Those that the trace's thread may have changed; None for any. A change to another is the
        # work of another thread, and is neither undone nor repeated.
        self.suspects: set[Any] | None = set()

    def get(self, name: Any) -> Any:
        return self.kind.get(self.entries, name, MISSING)

    def keys(self) -> list[Any]:
        return list(self.kind.keys(self.entries))

    def touch(self, name: Any) -> Any:
        """Gives the entry as it was before the trace."""
        return self.before.setdefault(name, self.get(name) if self.order is None else MISSING)

    def touch_all(self) -> None:
        if self.order is None:
            self.order = [name for name in self.keys() if self.touch(name) is not MISSING]

    def now(self) -> dict[Any, Any]:
        names = self.before if self.order is None else (*self.keys(), *self.before)
        return {name: self.get(name) for name in names}

    def _all_differences(self, earlier: dict[Any, Any]) -> dict[Any, Any]:
        olds = self.before | earlier
        pairs = ((name, olds.get(name, MISSING), new) for name, new in self.now().items())
        return {name: old for name, old, new in pairs if not same_leaf(old, new)}

    def differences(self, earlier: dict[Any, Any]) -> dict[Any, Any]:
        """The entries that the trace has changed since `now` gave that, with what they held."""
        found, suspects = self._all_differences(earlier), self.suspects
        return found if suspects is None else {k: x for k, x in found.items() if k in suspects}

    def suspect(self, name: Any) -> None:
        if self.suspects is not None:
            self.suspects.add(name)

    def is_as_before(self) -> bool:
        return not self._all_differences({})

    def is_changed(self) -> bool:
        return bool(self.differences({}))

    def assign(self, values: dict[Any, Any], order: list[Any] | None = None) -> None:
        holder, kind = self.holder, self.kind
        for name, value in values.items():
            if value is not MISSING:
                (type.__setattr__ if isinstance(holder, type) else kind.__setitem__)(
                    holder, name, value
                )
            elif self.get(name) is not MISSING:
                (type.__delattr__ if isinstance(holder, type) else kind.__delitem__)(holder, name)
        if order is not None and self.keys() != order:
            items = {name: self.get(name) for name in order}
            kind.clear(holder)
            self.assign(items)


class _Whole:
    """A place that is compared and assigned all at once."""

    before: Any

    def differs(self, earlier: Any) -> bool:
        raise NotImplementedError

    def is_changed(self) -> bool:
        return self.differs(self.before)

    def is_as_before(self) -> bool:
        return not self.differs(self.before)


class Items(_Whole):
    """A list, a set, a deque or a bytearray."""

    def __init__(self, holder: Any) -> None:
        self.holder, self.kind = holder, plain_type(holder)
        self.before = self.now()
        self.is_read = False
        # What the trace adds to a list that it has not read waits here, out of other threads' way.
        self.added: list[Any] = []

    def __iter__(self) -> Any:
        return self.kind.__iter__(self.holder)

    def now(self) -> list[Any]:
        return list(self)

    def differs(self, earlier: list[Any]) -> bool:
        now = self.now()
        return self.is_read and not (len(now) == len(earlier) and all(map(same_leaf, now, earlier)))

    def assign(self, values: Iterable[Any]) -> None:
        self.kind.clear(self.holder)
        (set.update if self.kind is set else self.kind.extend)(self.holder, values)


class Elements(_Whole):
    """A NumPy array."""

    def __init__(self, holder: np.ndarray[Any, Any]) -> None:
        self.holder = holder
        self.before = self.now()

    def now(self) -> np.ndarray[Any, Any]:
        return self.holder.copy()

    def differs(self, earlier: np.ndarray[Any, Any]) -> bool:
        return self.holder.tobytes() != earlier.tobytes()

    def assign(self, values: np.ndarray[Any, Any]) -> None:
        self.holder[...] = values


class Slot(_Whole):
    """An attribute that is in no dict, or a closure's variable."""

    def __init__(self, holder: object, name: str) -> None:
        self.holder, self.name = holder, name
        self.is_suspect = False  # See `Table.suspects`.
        self.before = self.now()

    def now(self) -> Any:
        try:
            return object.__getattribute__(self.holder, self.name)
        except (AttributeError, ValueError):  # An empty cell raises the second.
            return MISSING

    def differs(self, earlier: Any) -> bool:
        return self.is_suspect and not same_leaf(self.now(), earlier)

    def is_as_before(self) -> bool:
        return same_leaf(self.now(), self.before)

    def assign(self, value: Any) -> None:
        if value is MISSING:
            object.__delattr__(self.holder, self.name)
        else:
            object.__setattr__(self.holder, self.name, value)


Place: TypeAlias = Table | Items | Elements | Slot


def class_member(value: Any, name: str) -> Any:
    """What the class of `value`, or its nearest base, holds under `name`, unbound; else None."""
    return next((vars(kind)[name] for kind in type(value).__mro__ if name in vars(kind)), None)
