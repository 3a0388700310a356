"""The Python state that a trace depends on. If any of it changes, the function is traced again."""

import collections
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from types import MappingProxyType
from typing import Any, TypeAlias

from proa._C import Tensor
from proa._C.graph import identity
from proa.jit._places import Elements, Items, Slot, Table
from proa.jit._purity import has_builtin_code
from proa.jit._state import State
from proa.nn.layer.layers import Layer
from proa.static._regions import MISSING
from proa.static._structure import same_leaf

# By the id of a tensor that the trace saw, the one that is in its place now.
Swaps: TypeAlias = dict[int, Tensor]

_BOUNDARY = (MISSING,)  # Between containers, so that an item cannot pass from one to the next.
_ABSENT = itertools.repeat(MISSING)


def _kind_of(x: Tensor) -> tuple[Any, ...]:
    return type(x), x.shape, x.dtype, x.stop_gradient


def _array_state(place: Elements) -> bytes:
    return repr((place.holder.shape, place.holder.dtype)).encode() + place.holder.tobytes()


def _is_unread(table: Table, name: Any, layer: Layer, captured: set[int]) -> bool:
    """Whether an attribute of a layer was assigned, and its earlier value did not matter."""
    old = table.before[name]
    if name not in table.written or name in table.read or name in Layer.__annotations__:
        return False
    if type(old) is Tensor:
        return identity(old) not in captured
    return not has_builtin_code(type(layer)) and not isinstance(old, (Tensor, Layer))


class Guards:
    """Make it once the state has been put back. `captures` are the tensors that the trace's ops
    read, and `observed` those whose elements Python read."""

    def __init__(
        self, state: State, captures: Sequence[Tensor] = (), observed: Sequence[Tensor] = ()
    ) -> None:
        # Each kind is read in one pass of builtins, since this is on the path of every call.
        self._views: list[Iterable[Any]] = []
        self._entries: tuple[list[Any], list[Any]] = ([], [])
        self._class_entries: tuple[list[Any], list[Any]] = ([], [])
        self._queries: list[Callable[[], Any]] = []
        self._layers = list({id(layer): layer for layer in state.layers.values()}.values())
        captured = set(map(identity, captures))
        for place in state.places.values():
            if isinstance(place, Table):
                self._add_table(place, state.layers.get(id(place.holder)), captured)
            elif isinstance(place, Items):
                view = place.holder if type(place.holder) is place.kind else place
                self._views += (view, _BOUNDARY) if place.is_read else ()
            elif isinstance(place, Slot):
                self._queries.append(place.now)
            else:
                self._queries.append(functools.partial(_array_state, place))
        self._queries += [
            lambda x=x: f"{x.dtype}{x.shape}"  # type: ignore[misc]
            for x in state.shaped.values()
            if identity(x) not in captured
        ]
        self._seen = [*self._now(), *(answer for _, answer in state.queries)]
        # If another thread changed something meanwhile, it is not known what the trace saw.
        self._is_void = not all(place.is_as_before() for place in state.places.values())
        self._queries += [ask for ask, _ in state.queries]

        self.tensors = {identity(x): x for x in self._seen if isinstance(x, Tensor)}
        counts = collections.Counter(identity(x) for x in self._seen if isinstance(x, Tensor))
        counts.update(map(identity, observed))
        # A tensor may give way to another like it, unless it also came to the trace another way.
        self._swappable = {
            id(x): _kind_of(x)
            for key, x in self.tensors.items()
            if counts[key] == 1 and id(x) not in state.pinned
        }

    def _add_table(self, table: Table, layer: Layer | None, captured: set[int]) -> None:
        names: Iterable[Any] = table.read
        if table.is_read_whole:
            self._views += table.kind.keys(table.entries), table.kind.values(table.entries)
            self._views.append(_BOUNDARY)
            return
        if layer is not None:
            unread = {name for name in table.written if _is_unread(table, name, layer, captured)}
            if not unread:
                self._views.append(table.kind.values(table.entries))
                return
            self._views.append(table.kind.keys(table.entries))
            names = table.before.keys() - unread
        tables, keys = self._class_entries if isinstance(table.holder, type) else self._entries
        for name in names:
            tables.append(table.entries)
            keys.append(name)

    def _now(self) -> list[Any]:
        return [
            *itertools.chain.from_iterable(self._views),
            *map(dict.get, *self._entries, _ABSENT),
            *map(MappingProxyType.get, *self._class_entries, _ABSENT),
            *map(type, self._layers),
            *[ask() for ask in self._queries],
        ]

    def match(self) -> Swaps | None:
        """None if the trace does not hold for the state as it is now."""
        now, seen = self._now(), self._seen
        if len(now) != len(seen) or self._is_void:
            return None
        swaps: Swaps = {}
        if all(map(operator.is_, now, seen)):
            return swaps
        pairs = zip(seen, now, strict=True)
        for old, new in itertools.compress(pairs, map(operator.is_not, seen, now)):
            if isinstance(new, Tensor):
                if new._is_traced or self._swappable.get(id(old)) != _kind_of(new):
                    return None
                swaps[id(old)] = new
            elif not same_leaf(old, new):
                return None
        return swaps
