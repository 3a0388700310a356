"""The Python state that a trace depends on. If any of it changes, the function is traced again."""

import collections
import itertools
import operator
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from types import CellType, FunctionType
from typing import Any

import numpy as np

from proa._C import Tensor, is_grad_enabled
from proa.nn.layer.layers import Layer
from proa.optimizer.lr import LRScheduler
from proa.static._regions import MISSING
from proa.static._structure import same_leaf

_CONTAINERS = (list, tuple, set, dict, collections.deque)
# Python calls these without a call in the source, so what they read is not seen.
_OPERATORS = ("__bool__", "__contains__", "__float__", "__getitem__", "__iter__", "__len__")


def _is_read_unseen(value: Any) -> bool:
    if isinstance(value, (Tensor, Layer, type)) or not hasattr(value, "__dict__"):
        return False
    methods = (getattr(type(value), name, None) for name in _OPERATORS)
    return isinstance(value, LRScheduler) or any(isinstance(m, FunctionType) for m in methods)


def _same(now: list[Any], seen: list[Any]) -> bool:
    if len(now) != len(seen):
        return False
    return all(map(operator.is_, now, seen)) or all(map(same_leaf, now, seen))


def contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


class _Watch:
    """A live view of some objects, and what it showed when it was made."""

    def __init__(self, view: Iterable[Any], owner: object, container: Any) -> None:
        self.view = view
        self.seen = list(view)
        self._container = container
        self.held = self.copy()
        self.is_needed: Callable[[], object] = lambda: True
        if hasattr(owner, "__weakref__"):
            alive = weakref.ref(owner)
            self.is_needed = lambda: alive() is not None

    def copy(self) -> Any:
        whole = self._container
        if isinstance(whole, np.ndarray):
            return whole.copy()
        return dict(whole) if isinstance(whole, dict) else list(() if whole is None else whole)

    def restore(self, held: Any) -> None:
        whole = self._container
        if isinstance(whole, np.ndarray):
            whole[...] = held
        elif whole is not None:
            whole.clear()
            (whole.update if isinstance(whole, (dict, set)) else whole.extend)(held)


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
        self._grad_mode = is_grad_enabled()
        self._reads_grad_mode = False

    def _add(self, key: object, view: Iterable[Any], owner: object, container: Any = None) -> bool:
        if key in self._watches:
            return False
        self._watches[key] = _Watch(view, owner, container)
        return True

    def inside(self, value: Any, owner: object = None) -> None:
        """Watches what a container or an array holds, at any depth."""
        pending = [value]
        while pending:
            value = pending.pop()
            if isinstance(value, np.ndarray):
                self._add(id(value), _Read(value.tobytes), owner, value)
            elif isinstance(value, _CONTAINERS):
                parts = value.values() if isinstance(value, dict) else value
                if self._add(id(value), parts, owner, value):
                    if isinstance(value, dict):
                        self._add((id(value), dict), value, owner, value)
                    pending += parts
            elif _is_read_unseen(value):
                pending.append(vars(value))

    def slot(self, owner: object, name: str) -> None:
        self._add((id(owner), name), _Read(lambda: getattr(owner, name, MISSING)), None)
        self.inside(getattr(owner, name, None))

    def grad_mode(self) -> bool:
        """The caller's, which is not that of the trace."""
        self._reads_grad_mode = True
        return self._grad_mode

    def entry(self, table: Mapping[str, Any], name: str, owner: object = None) -> None:
        self._add(
            (id(table if owner is None else owner), name),
            _Read(lambda: table.get(name, MISSING)),
            owner,
        )
        self.inside(table.get(name), owner)

    def cell(self, cell: CellType, owner: object) -> None:
        self._add(id(cell), _Read(lambda: contents(cell)), owner)
        self.inside(contents(cell), owner)

    def layer(self, layer: Any) -> None:
        """Its settings, members and hooks. Not what a list or a dict among them holds."""
        tables = layer._parameters, layer._sub_layers, layer._buffers
        for table in (vars(layer), *tables, layer._forward_pre_hooks, layer._forward_post_hooks):
            self._add((id(table), "layer"), table.values(), layer)

    def checkpoint(self) -> Callable[[], bool]:
        """Gives a function that says whether anything has changed since now, or since it was first
        watched. It also puts back what the containers among those held."""
        before = {key: (list(watch.view), watch.copy()) for key, watch in self._watches.items()}

        def undo() -> bool:
            changed = False
            for key, watch in self._watches.items():
                seen, held = before.get(key, (watch.seen, watch.held))
                if watch.is_needed() and not _same(list(watch.view), seen):
                    watch.restore(held)
                    changed = True
            return changed

        return undo

    def finish(self) -> None:
        """Forgets the objects that lived only inside the trace."""
        watches = [watch for watch in self._watches.values() if watch.is_needed()]
        self._views = [watch.view for watch in watches]
        self._seen = [value for watch in watches for value in watch.seen]
        self._watches = {}

    def hold(self) -> bool:
        if self._reads_grad_mode and is_grad_enabled() != self._grad_mode:
            return False
        return _same(list(itertools.chain.from_iterable(self._views)), self._seen)

    def see_traced(self) -> bool:
        """Whether the state has been left holding a value of the trace."""
        now = itertools.chain.from_iterable(self._views)
        return any(isinstance(value, Tensor) and value._is_traced for value in now)


class _Active(threading.local):
    guards: Guards | None = None


active = _Active()
