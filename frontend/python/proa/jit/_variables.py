"""What a branch or a loop may change: the variables of its blocks, and the containers they hold."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any, TypeAlias

from proa._C import TracedValueError
from proa.jit._conversion import Names
from proa.jit._packed_lists import packs_lists
from proa.jit._places import Items, Place, Table, contents
from proa.jit._source import RUNTIME
from proa.jit._state import Mode, Replacement, State, active
from proa.static._regions import MISSING
from proa.static._structure import leaves, map_leaves

Thunk: TypeAlias = Callable[[], Any]


@contextlib.contextmanager
def maybe_run(replaced: list[Replacement] | None = None) -> Iterator[None]:
    """Around a path that a tensor decides. Whatever Python state it changes is put back, and that
    is an error, but for a tensor that takes another's place if `replaced` is there to list it."""
    state = active.state or State(Mode.EXPORT)
    mark = state.mark()
    active.regions += 1
    try:
        yield
    except TracedValueError:
        raise
    except Exception as error:
        message = f"a path that depends on a tensor raises {error!r}"
        raise TracedValueError(message).with_traceback(error.__traceback__) from error
    finally:
        active.regions -= 1
        changed = state.undo(mark, replaced)
    if changed:
        raise TracedValueError("Python state is changed on a path that depends on a tensor")


class _Entry:
    """An attribute or an item, as if it were a closure's cell."""

    def __init__(self, table: Table, name: Any) -> None:
        self._table, self._name = table, name

    @property
    def cell_contents(self) -> Any:
        return self._table.get(self._name)

    @cell_contents.setter
    def cell_contents(self, value: Any) -> None:
        self._table.assign({self._name: value})


class _Members:
    """Those of a list, likewise."""

    def __init__(self, holder: list[Any]) -> None:
        self._holder = holder

    @property
    def cell_contents(self) -> list[Any]:
        return list(self._holder)

    @cell_contents.setter
    def cell_contents(self, values: list[Any]) -> None:
        self._holder[:] = values


def _watching(value: Any) -> State:
    """The places inside a value, and inside the objects there that the trace has made."""
    made = active.state.fresh if active.state else {}
    own = State(Mode.EXPORT)
    own.inside(value, objects=lambda part: id(part) in made)
    return own


def _stored_values() -> dict[str, Any]:
    """What the trace has put into attributes and items of earlier objects."""
    places = active.state.places.values() if active.state else ()
    tables = [place for place in places if isinstance(place, Table)]
    found = ((key, table.get(key)) for table in tables for key in table.written)
    return {f"{key!r} ({i})": value for i, (key, value) in enumerate(found)}


class Variables:
    """Those of some blocks, and the values that they had before any ran."""

    def __init__(self, blocks: Iterable[Any], dead: Thunk) -> None:
        self.cells: dict[str, Any] = {}
        self._entries: dict[tuple[int, Any], str] = {}  # Their names among the cells.
        for block in filter(None, blocks):
            self.cells.update(zip(block.__code__.co_freevars, block.__closure__ or (), strict=True))
            if Names.of(block.__code__).assigned_globals:
                raise TracedValueError("a global is assigned on a path that depends on a tensor")
        self._add_those_of_local_functions()
        self.dead = set(dead.__code__.co_freevars)
        self.before = self.read()
        self._stored = _stored_values()
        # By id, the containers whose contents can differ from path to path: those that the trace
        # has made by now. Earlier ones are state, which each call must change alike.
        self._followed: dict[int, Place] = {}
        if packs_lists() and active.state:
            roots = [*self.before.values(), *self._stored.values()]
            for key, place in _watching(tuple(roots)).places.items():
                is_kind = isinstance(place, Table) or type(place.holder) is list
                if is_kind and key not in active.state.known and key not in active.state.places:
                    self._followed[key] = place

    def _add_those_of_local_functions(self) -> None:
        """A function that a block calls can assign variables that the block does not name."""
        pending = list(self.cells.values())
        while pending:
            function = contents(pending.pop())
            if isinstance(function, FunctionType) and RUNTIME in function.__code__.co_freevars:
                names = function.__code__.co_freevars
                for name, cell in zip(names, function.__closure__ or (), strict=True):
                    if all(cell is not known for known in self.cells.values()):
                        self.cells[f"{name} in {function.__qualname__}"] = cell
                        pending.append(cell)

    def _add_entry(self, table: Table, key: Any) -> str:
        name = self._entries.setdefault((id(table), key), f"{key!r} ({len(self._entries)})")
        if name not in self.cells:
            self.cells[name], self.before[name] = _Entry(table, key), table.get(key)
        return name

    def read(self) -> dict[str, Any]:
        return {name: contents(cell) for name, cell in self.cells.items()}

    def write(self, values: dict[str, Any]) -> None:
        for name, value in (self.before | values).items():
            self.cells[name].cell_contents = value
            if value is MISSING:
                del self.cells[name].cell_contents

    def run(self, block: Thunk | None, values: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """What the block returns, and the live variables that differ from `before` after it."""
        self.write(values)
        held = {}
        for name, value in (self._stored | self.read()).items():
            own = _watching(value)
            if own.has_iterator and name in self.cells and name not in self.dead:
                raise TracedValueError(
                    f"iterator {name} is used on a path that depends on a tensor"
                )
            held[name] = own, value, list(leaves(value))
        replaced: list[Replacement] = []
        outer, active.followed = active.followed, set(self._followed)
        try:
            with maybe_run(replaced):
                result = block() if block else None
        except TracedValueError:
            for own, _, _ in held.values():
                own.undo()
            raise
        finally:
            active.followed = outer
        after = self.read()
        changed = {
            name: x
            for name, x in after.items()
            if name in values or x is not self.before[name]
            if name not in self.dead
        }
        if contents := self._changed_contents(held):
            # They may hold containers that are about to be put back.
            result, changed = map_leaves(lambda x: x, (result, changed | contents))
        for name, (own, value, parts) in held.items():
            is_followed = all(
                key in self._followed for key, place in own.places.items() if place.is_changed()
            )
            own.undo()
            if not is_followed or list(map(id, leaves(value))) != list(map(id, parts)):
                raise TracedValueError(f"{name} is changed on a path that depends on a tensor")
        tensors = {self._add_entry(table, key): tensor for table, key, tensor in replaced}
        return result, changed | tensors

    def _changed_contents(self, held: dict[str, tuple[State, Any, Any]]) -> dict[str, Any]:
        """Makes a variable of each followed list or entry that has changed, and gives its value."""
        found = {}
        for owner, (own, _, _) in held.items():
            for key, place in own.places.items():
                first = self._followed.get(key)
                if isinstance(first, Table) and isinstance(place, Table):
                    for entry in place.differences({}):
                        name = self._add_entry(first, entry)
                        self.before[name], found[name] = first.touch(entry), place.get(entry)
                elif isinstance(first, Items) and place.is_changed():
                    name = self._entries.setdefault(
                        (key, None), f"a list in {owner} ({len(self._entries)})"
                    )
                    self.cells[name], self.before[name] = _Members(first.holder), first.before
                    found[name] = first.now()
        return found
