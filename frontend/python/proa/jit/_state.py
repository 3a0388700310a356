"""The Python state that a trace comes to. It is put back when the trace ends: what the trace read
of it becomes `Guards`, and what it changed is planned by a `Planner`."""

import contextlib
import enum
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from proa._C import Tensor, TracedValueError
from proa._C.graph import identity
from proa.jit._places import SEQUENCES, Elements, Items, Place, Slot, Table, class_member
from proa.jit._purity import (
    IMMUTABLE_TYPE,
    has_builtin_code,
    has_hidden_attributes,
    has_hidden_items,
    is_library,
)
from proa.nn.layer.layers import MEMBER_TABLES, Layer
from proa.static._regions import MISSING, UNDECIDED
from proa.static._structure import CONSTANTS, leaves

# A table, a key, and the tensor that took another's place there; or in an export, UNDECIDED.
Replacement: TypeAlias = tuple[Table, Any, Any]
Mark: TypeAlias = dict[Any, Any]

# An attribute of the tensor that was made from an argument that is a NumPy array.
FROM_ARRAY = "_is_from_array"

_HOOK_TABLES = ("_forward_pre_hooks", "_forward_post_hooks", "_state_dict_hooks")
_PLAIN_SETTERS: tuple[object, ...] = (object.__setattr__, Layer.__setattr__)


class Mode(enum.Enum):
    DEFAULT = enum.auto()  # What cannot be captured runs eagerly.
    FULL_GRAPH = enum.auto()  # It is an error.
    EXPORT = enum.auto()  # Python runs once, and its state at that time is part of the model.


class State:
    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self.has_unknown_dims = False
        self.places: dict[Any, Place] = {}
        # By id: the objects that were there before the trace, and those that it made, each with
        # the depth of branches and loops that it was made at. Any other is watched, to be safe.
        self.known: dict[int, Any] = {}
        self.fresh: dict[int, tuple[Any, int]] = {}
        self.layers: dict[int, Layer] = {}  # By the id of each of their tables.
        self.queries: list[tuple[Callable[[], Any], Any]] = []  # Each with its answer.
        self.pinned: set[int] = set()  # The ids of tensors that no other can stand in for.
        self.shaped: dict[int, Tensor] = {}  # By id, those whose shape or dtype was read.
        self.likes: dict[int, Tensor] = {}  # By the identity of each input, the first call's.
        self.leaves: list[Tensor] = []  # Values that were made to require a gradient.
        self.calls: list[tuple[Callable[..., Any], Any, Any]] = []  # To make after each run.
        # In an export: the values whose fixed dims the user's code has read, each with those axes.
        self.read_sizes: list[tuple[Tensor, list[int]]] = []
        self.has_iterator = False
        self.makes_parameters = False
        self.is_paused = False  # While code runs that is no part of the trace.
        self.refusal: BaseException | None = None  # The first, even if the user's code caught it.

    def refuse(self, reason: str) -> None:
        """The trace cannot capture something. An export has no need to."""
        if self.mode is not Mode.EXPORT:
            error = TracedValueError(reason)
            self.refusal = self.refusal or error
            raise error

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        previous, self.is_paused = self.is_paused, True
        try:
            yield
        finally:
            self.is_paused = previous

    def add_fresh(self, made: object) -> None:
        if id(made) not in self.known:
            self.fresh.setdefault(id(made), (made, active.regions))

    def like(self, value: Any) -> Tensor | None:
        """If it stands for an argument, a tensor of that one's type and with its attributes."""
        return self.likes.get(identity(value)) if isinstance(value, Tensor) else None

    # Reading.

    def table(self, holder: dict[Any, Any] | type) -> Table:
        place = self.places.get(id(holder)) or self.places.setdefault(id(holder), Table(holder))
        assert isinstance(place, Table)
        return place

    def items(self, holder: Any) -> Items:
        place = self.places.get(id(holder)) or self.places.setdefault(id(holder), Items(holder))
        assert isinstance(place, Items)
        return place

    def inside(self, value: Any, objects: Callable[[Any], bool] = lambda _: False) -> None:
        """Watches an earlier object, and what it holds if it is a container, at any depth. It goes
        into the attributes of those that `objects` picks, too."""
        root, pending, seen = value, [value], set()
        while pending:
            value = pending.pop()
            if isinstance(value, CONSTANTS) or id(value) in seen or id(value) in self.fresh:
                continue
            seen.add(id(value))
            self.known[id(value)] = value
            if objects(value):
                pending.append(getattr(value, "__dict__", None))
            if isinstance(value, Tensor):
                if value._is_traced and value is not root:  # So its container is not an old one.
                    self.refuse("code that is not converted has made an object of computed tensors")
            elif isinstance(value, tuple):
                pending += (parts := list(tuple.__iter__(value)))
                self.pinned.update(map(id, parts))
            elif isinstance(value, dict):
                if not (table := self.table(value)).is_read_whole:
                    table.touch_all()
                    table.is_read_whole, table.suspects = True, None
                    pending += (*table.before, *table.before.values())
            elif isinstance(value, SEQUENCES):
                if not (items := self.items(value)).is_read:
                    items.is_read = True
                    if items.added:
                        list.extend(items.holder, items.added)
                        items.added = []
                    pending += items.before
            elif isinstance(value, (MethodType, BuiltinMethodType)):
                pending.append(value.__self__)
            elif isinstance(value, functools.partial):
                pending += value.func, value.args, value.keywords
            elif isinstance(value, np.ndarray):
                if id(value) not in self.places:
                    self.places[id(value)] = Elements(value)
                    pending += value.flat if value.dtype == object else ()
            elif value is not sys.stdout and value is not sys.stderr:
                self.has_iterator |= hasattr(type(value), "__next__")
                if has_hidden_items(type(value)):
                    self.refuse(f"the state of a {type(value).__name__} cannot be watched")

    def _hand_out(self, value: Any, deep: bool) -> None:
        if deep or not (type(value) is list or type(value) is dict):
            self.inside(value)
        else:
            self.known[id(value)] = value

    def entry(self, holder: dict[Any, Any] | type, name: Any, deep: bool = True) -> None:
        """Unless `deep`, a list or a dict there is only going to be added to."""
        table = self.table(holder)
        before = table.touch(name)
        if name in table.read or name not in table.written:
            table.read.add(name)
            self._hand_out(before, deep)

    def slot(self, holder: object, name: str, deep: bool = True) -> None:
        if (id(holder), name) not in self.places:
            self.places[id(holder), name] = Slot(holder, name)
        self._hand_out(self.places[id(holder), name].before, deep)

    def layer(self, layer: Layer) -> None:
        """Its settings, members and hooks, which proa's own code reads unseen."""
        own = vars(layer)
        if id(own) in self.layers or id(layer) in self.fresh or "_parameters" not in own:
            return
        self.known[id(layer)] = layer
        for holder in (own, *(own[name] for name in (*MEMBER_TABLES, *_HOOK_TABLES))):
            self.layers[id(holder)] = layer
            table = self.table(holder)
            table.touch_all()
            if holder is not own and holder is not own["_buffers"]:
                table.suspects = None  # Containers such as LayerList change these directly.
            self.known.update((id(value), value) for value in table.before.values())
        for name, value in own.items() if has_builtin_code(type(layer)) else ():
            if type(value) is list:
                self.entry(own, name)

    def attribute(self, owner: Any, name: str, deep: bool = True) -> Any:
        """Watches each place where Python looks, up to the one that has it. Gives what is there."""
        holders: list[Any]
        if isinstance(owner, super):
            order = owner.__self_class__.__mro__  # type: ignore[attr-defined]
            holders = list(order[order.index(owner.__thisclass__) + 1 :])  # type: ignore[attr-defined]
        elif isinstance(owner, type):
            holders = list(owner.__mro__)
        else:
            holders = [*self._tables_of(owner), *type(owner).__mro__]
        is_old = id(owner) not in self.fresh
        if is_old and has_hidden_attributes(type(owner)):
            self.refuse(f"the attributes of a {type(owner).__name__} cannot be watched")
        for holder in holders:
            is_class = isinstance(holder, type)
            if not holder.__flags__ & IMMUTABLE_TYPE if is_class else is_old:
                self.entry(holder, name, deep)
            found = vars(holder).get(name, MISSING) if is_class else dict.get(holder, name, MISSING)
            if found is MISSING:
                continue
            if name == "__dict__" and is_old and not isinstance(owner, type):
                self.inside(vars(owner))
            if isinstance(found, MemberDescriptorType) and not isinstance(owner, (type, super)):
                if is_old and not holder.__flags__ & IMMUTABLE_TYPE:
                    self.slot(owner, name, deep)
                return Slot(owner, name).before
            return found
        return MISSING

    def _tables_of(self, owner: Any) -> list[dict[str, Any]]:
        if not type(owner).__dictoffset__:
            return []
        own = object.__getattribute__(owner, "__dict__")
        if not isinstance(owner, Layer):
            return [own]
        self.layer(owner)
        return [own, *(own[name] for name in MEMBER_TABLES if name in own)]

    def module_attribute(self, module: ModuleType, name: str, deep: bool = True) -> None:
        """A library's own data stays as it is, but a function of it may be replaced."""
        if not is_library(module.__name__) or callable(vars(module).get(name)):
            self.entry(vars(module), name, deep)

    def query(self, ask: Callable[[], Any]) -> Any:
        """The answer, which must be the same whenever the trace is used."""
        with self.paused():
            answer = ask()
        self.queries.append((ask, answer))
        self.inside(answer)
        return answer

    # Writing.

    def may_assign(self, owner: Any, name: str) -> Any:
        """As `attribute`, for one that the trace may go on to change."""
        found = self.attribute(owner, name)
        self.suspect(owner, name)
        return found

    def suspect(self, owner: Any, name: str) -> None:
        holders = [owner] if isinstance(owner, type) else self._tables_of(owner)
        for holder in holders:
            if isinstance(table := self.places.get(id(holder)), Table):
                table.suspect(name)
        if isinstance(slot := self.places.get((id(owner), name)), Slot):
            slot.is_suspect = True

    def will_assign(self, owner: Any, name: str) -> None:
        if id(owner) in self.fresh:
            return
        member = class_member(owner, name)
        is_plain = type(owner).__setattr__ in _PLAIN_SETTERS
        if hasattr(type(member), "__set__") or not is_plain or active.regions:
            # Other code decides what becomes of the value, or the other path keeps the old one.
            self.may_assign(owner, name)
            return
        if isinstance(owner, Layer):
            self.inside(vars(owner).get("_non_persistable_buffer_names_set"))
        for holder in self._tables_of(owner):
            self.will_store(holder, name)

    def will_store(self, holder: dict[Any, Any], key: Any) -> None:
        self.table(holder).suspect(key)
        if active.regions:
            self.entry(holder, key)
        else:
            self.table(holder).touch(key)
            self.table(holder).written.add(key)

    def mark(self) -> Mark:
        held: Mark = {key: place.now() for key, place in self.places.items()}
        tables = (place for place in self.places.values() if isinstance(place, Table))
        return held | {table: table.keys() for table in tables if table.order is not None}

    def undo(self, mark: Mark | None = None, replaced: list[Replacement] | None = None) -> bool:
        """Puts everything back as it was at the mark, or before the trace, and says whether that
        changed anything. A tensor in another's place goes to `replaced`, and does not count."""
        mark, changed = mark or {}, False
        loose = self._loose_attributes() if replaced is not None else {}
        # Backward, since a later array may be a view of an earlier one.
        for key, place in reversed(self.places.items()):
            earlier: Any = mark.get(key, place.before)
            if not isinstance(place, Table):
                if place.differs(earlier):
                    place.assign(earlier)
                    changed |= key not in loose
                continue
            olds = place.differences(earlier)
            for name, old in olds.items():
                new = place.get(name)
                if replaced is not None and isinstance(old, Tensor) and isinstance(new, Tensor):
                    replaced.append((place, name, new))
                elif replaced is not None and key in loose and name != "training":
                    replaced.append((loose[key], name, UNDECIDED))
                else:
                    changed = True
            place.assign(olds)
            order = mark.get(place, place.order)
            if order is not None and place.keys() != order and set(place.keys()) == set(order):
                place.assign({}, order)
                changed |= key not in loose
        return changed

    def _loose_attributes(self) -> dict[int, Table]:
        """A model keeps no state, so an export may leave an attribute of a user's Layer undecided,
        as long as it is not read. Gives each such Layer's table, by the ids of its holders."""
        found = {}
        for key, layer in self.layers.items() if self.mode is Mode.EXPORT else ():
            own = vars(layer)
            if key == id(own) and not (
                has_builtin_code(type(layer)) or self.table(own).is_read_whole
            ):
                holders = own, own["_buffers"], own["_non_persistable_buffer_names_set"]
                found.update(dict.fromkeys(map(id, holders), self.table(own)))
        return found

    @contextlib.contextmanager
    def while_compiling(self) -> Iterator[None]:
        """What is done inside it to state that nothing else has touched is done once, for good."""
        mode, self.mode, earlier = self.mode, Mode.EXPORT, set(self.places)
        try:
            yield
        finally:
            self.mode = mode
        for key in self.places.keys() - earlier:
            place = self.places[key]
            if place.is_changed() and not any(
                isinstance(leaf, Tensor) and leaf._is_traced for leaf in leaves(place.now())
            ):
                del self.places[key]


class _Active(threading.local):
    state: State | None = None
    regions = 0  # The depth of branches and loops that tensors decide.
    # The ids of the containers whose contents the innermost of those hands on.
    followed: frozenset[int] | set[int] = frozenset()


active = _Active()
