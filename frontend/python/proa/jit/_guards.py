"""The Python state that a trace depends on. If any of it changes, the function is traced again."""

import itertools
import operator
import weakref
from collections.abc import Callable, Iterable, Mapping
from types import CellType
from typing import Any

import numpy as np

from proa.static._regions import MISSING
from proa.static._structure import same_leaf

_DEPTH = 3


def contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


class _Watch:
    """A live view of some objects, and what it showed when it was made."""

    def __init__(self, view: Iterable[Any], owner: object) -> None:
        self.view = view
        self.seen = list(view)
        self.is_needed: Callable[[], object] = lambda: True
        if hasattr(owner, "__weakref__"):
            alive = weakref.ref(owner)
            self.is_needed = lambda: alive() is not None


class _Read:
    """A view of one object."""

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read = read

    def __iter__(self) -> Any:
        return iter((self._read(),))


class Guards:
    def __init__(self) -> None:
        self._watches: dict[object, _Watch] = {}
        self._views: list[Iterable[Any]] = []
        self._seen: list[Any] = []

    def _add(self, key: object, view: Iterable[Any], owner: object) -> bool:
        if key in self._watches:
            return False
        self._watches[key] = _Watch(view, owner)
        return True

    def inside(self, value: Any, owner: object = None, depth: int = _DEPTH) -> None:
        """Watches what a container or an array holds."""
        if isinstance(value, np.ndarray):
            self._add(id(value), _Read(value.tobytes), owner)
        elif isinstance(value, (list, tuple, set, dict)) and depth:
            parts = value.values() if isinstance(value, dict) else value
            if self._add(id(value), parts, owner):
                if isinstance(value, dict):
                    self._add((id(value), dict), value, owner)
                for part in list(parts):
                    self.inside(part, owner, depth - 1)

    def entry(self, table: Mapping[str, Any], name: str, owner: object = None) -> None:
        self._add((id(owner or table), name), _Read(lambda: table.get(name, MISSING)), owner)
        self.inside(table.get(name), owner)

    def cell(self, cell: CellType, owner: object) -> None:
        self._add(id(cell), _Read(lambda: contents(cell)), owner)
        self.inside(contents(cell), owner)

    def layer(self, layer: Any) -> None:
        """Its settings, members and hooks. Not what a list or a dict among them holds."""
        tables = layer._parameters, layer._sub_layers, layer._buffers
        for table in (vars(layer), *tables, layer._forward_pre_hooks, layer._forward_post_hooks):
            self._add((id(table), "layer"), table.values(), layer)

    def finish(self) -> None:
        """Forgets the objects that lived only inside the trace."""
        watches = [watch for watch in self._watches.values() if watch.is_needed()]
        self._views = [watch.view for watch in watches]
        self._seen = [value for watch in watches for value in watch.seen]
        self._watches = {}

    def hold(self) -> bool:
        now = list(itertools.chain.from_iterable(self._views))
        if len(now) != len(self._seen):
            return False
        return all(map(operator.is_, now, self._seen)) or all(map(same_leaf, now, self._seen))
