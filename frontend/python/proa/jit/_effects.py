"""What a call leaves behind, beside its writes to tensors: its result, its changes to Python state,
and what it prints. Each is planned once from the trace, and made anew after every run."""

import dataclasses
import enum
import functools
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from proa._C import Tensor, TracedValueError, dtype
from proa._C.graph import identity
from proa._parameter import Parameter
from proa.framework.place import Place
from proa.jit._conversion import is_converted
from proa.jit._guards import Swaps
from proa.jit._places import SEQUENCES, Elements, Items, Slot, Table, plain_type
from proa.jit._state import State
from proa.static._numbers import Number
from proa.static._regions import MISSING
from proa.static._structure import CONSTANTS, parts_of
from proa.tensor._packed import Packed, is_packed, unpack

_IMMUTABLE = (*CONSTANTS, dtype, np.generic, np.dtype, enum.Enum, type, ModuleType, Place)


@dataclasses.dataclass(slots=True)
class Call:
    """One run of the program."""

    given: Any  # Its (args, kwargs).
    arguments: Sequence[Tensor]  # The tensors among those.
    outputs: Sequence[Tensor]
    swaps: Swaps
    made: dict[int, Any]  # So that an object that the trace had once is made once.


Plan: TypeAlias = Callable[[Call], Any]


def containers_in(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each that can be changed, at any depth, with the keys that lead to it."""
    parts = parts_of(value)
    if parts is not None and not isinstance(value, tuple):
        yield path, value
    for key, part in (parts or {}).items():
        yield from containers_in(part, (*path, key))


def _part(value: Any, key: Any) -> Any:
    return (parts_of(value) or {})[key]


def _slots_of(value: object) -> dict[str, Any]:
    names = [
        name
        for kind in type(value).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if isinstance(member, MemberDescriptorType)
    ]
    found = {name: Slot(value, name).before for name in names}
    return {name: part for name, part in found.items() if part is not MISSING}


class Planner:
    """Plans values. The traced tensors among them become the program's `outputs`."""

    def __init__(self, state: State, inputs: Sequence[Tensor] = (), given: Any = ()) -> None:
        """`given` is the (args, kwargs) that the trace ran on, which has `inputs` in it."""
        self._state = state
        self._containers = {id(part): path for path, part in containers_in(given) if len(path) > 1}
        self._inputs = {identity(value): i for i, value in enumerate(inputs)}
        self._leaves = {identity(value) for value in state.leaves if not value.stop_gradient}
        self._positions: dict[int, int] = {}
        self._plans: dict[int, tuple[Any, Plan | None]] = {}
        self.outputs: list[Tensor] = []

    def plan(self, value: Any) -> Plan:
        if isinstance(value, Number):
            number = self._tensor(value.exact)
            return lambda call: number(call).item()
        if isinstance(value, Tensor):
            return self._tensor(value)
        if (path := self._containers.get(id(value))) is not None:
            return lambda call: functools.reduce(_part, path, call.given)
        if isinstance(value, _IMMUTABLE) or value is MISSING or self._is_old(value):
            return lambda call: value
        if id(value) not in self._plans:
            self._plans[id(value)] = value, None
            self._plans[id(value)] = value, _once(id(value), self._new(value))
        plan = self._plans[id(value)][1]
        if plan is None:
            raise TracedValueError(f"it gives out a {type(value).__name__} that holds itself")
        return plan

    def _is_old(self, value: Any) -> bool:
        if isinstance(value, MethodType):
            return self._is_old(value.__self__)
        if isinstance(value, FunctionType) and id(value) not in self._state.known:
            return value.__closure__ is None and not is_converted(value.__code__)
        return id(value) in self._state.known

    def _tensor(self, x: Tensor) -> Plan:
        if not x._is_traced and (id(x) in self._state.known or isinstance(x, Parameter)):
            return lambda call: call.swaps.get(id(x), x)
        if (argument := self._inputs.get(identity(x))) is not None:
            return lambda call: call.arguments[argument]
        if identity(x) in self._leaves:
            raise TracedValueError("it gives out a leaf that it made to require a gradient")
        position = self._positions.setdefault(identity(x), len(self.outputs))
        if position == len(self.outputs):
            self.outputs.append(x)
        if not vars(x):
            return lambda call: call.outputs[position]
        return self._with_attributes(x, lambda call: call.outputs[position])

    def _all(self, values: Any) -> Callable[[Call], list[Any]]:
        plans = [self.plan(value) for value in values]
        return lambda call: [plan(call) for plan in plans]

    def _new(self, value: Any) -> Plan:
        """Makes one like it, and runs none of its class's code."""
        kind = type(value)
        if kind is Packed:
            raise TracedValueError("a list from outside gets a length that only a run knows")
        if isinstance(value, np.ndarray) and value.dtype != object:
            array = value.copy()
            return lambda call: array.copy()
        if isinstance(value, slice):
            bounds = self._all((value.start, value.stop, value.step))
            return lambda call: slice(*bounds(call))
        if is_packed(value):
            pieces = [self._members(each) for each in value]
            return lambda call: kind(x for piece in pieces for x in piece(call))
        if isinstance(value, tuple):
            parts = self._all(tuple.__iter__(value))
            return self._with_attributes(value, lambda call: tuple.__new__(kind, parts(call)))
        if isinstance(value, (dict, *SEQUENCES)):
            return self._with_attributes(value, self._container(value))
        if id(value) in self._state.fresh or dataclasses.is_dataclass(value):
            base: Any = SimpleNamespace if isinstance(value, SimpleNamespace) else object
            if kind.__new__ is base.__new__:
                return self._with_attributes(value, lambda call: base.__new__(kind))
        raise TracedValueError(f"a program cannot give out a {kind.__name__}")

    def _members(self, value: Any) -> Plan:
        if not isinstance(value, Packed):
            return self._all([value])
        elements, table = self._tensor(value.elements), self._tensor(value.table)
        member = value.member
        return lambda call: unpack(Packed(elements(call), table(call), member))

    def _container(self, value: Any) -> Plan:
        kind, base = type(value), plain_type(value)
        is_dict = isinstance(value, dict)
        parts = self._all(base.items(value) if is_dict else base.__iter__(value))
        factory = self.plan(value.default_factory) if isinstance(value, defaultdict) else None
        options = (value.maxlen,) if isinstance(value, deque) else ()

        def make(call: Call) -> Any:
            made = (defaultdict if factory else base).__new__(kind)
            if factory:
                made.default_factory = factory(call)
            if is_dict:
                for key, part in parts(call):
                    base.__setitem__(made, key, part)
            else:
                base.__init__(made, parts(call), *options)
            return made

        return make

    def _with_attributes(self, value: Any, make: Plan) -> Plan:
        own, slots = getattr(value, "__dict__", {}), _slots_of(value)
        if not own and not slots:
            return make
        in_dict, in_slots = self._all(own.items()), self._all(slots.items())

        def complete(call: Call) -> Any:
            made: Any = make(call)
            for name, part in in_dict(call):
                made.__dict__[name] = part
            for name, part in in_slots(call):
                object.__setattr__(made, name, part)
            return made

        return complete

    def changes(self) -> list[Plan]:
        """One for each place that the trace has changed, and then the calls that it put off."""
        found = [self.change(place) for place in self._state.places.values()]
        for function, args, kwargs in self._state.calls:
            found.append(functools.partial(_call, function, self.plan(args), self.plan(kwargs)))
        return [plan for plan in found if plan is not None]

    def change(self, place: Table | Items | Elements | Slot) -> Plan | None:
        if isinstance(place, Table):
            differences = place.differences({})
            names = [name for name in place.now() if name in differences or name in place.written]
            order = place.keys() if place.is_read_whole else None
            if not names and order in (None, place.order):
                return None
            if any(isinstance(name, Tensor) and name._is_traced for name in names):
                raise TracedValueError("it keeps a computed tensor as the key of a dict")
            entries = self._all([(name, place.get(name)) for name in names])
            return lambda call: place.assign(dict(entries(call)), order)
        if isinstance(place, Items) and place.added:
            added = self._all(place.added)
            return lambda call: place.holder.extend(added(call))
        if not place.is_changed():
            return None
        if isinstance(place, Items):
            plan: Plan = self._all(place.now())
        else:
            plan = self.plan(place.now())
        return lambda call: place.assign(plan(call))


def _once(key: int, make: Plan) -> Plan:
    def plan(call: Call) -> Any:
        if key not in call.made:
            call.made[key] = make(call)
        return call.made[key]

    return plan


def _call(function: Callable[..., Any], args: Plan, kwargs: Plan, call: Call) -> None:
    function(*args(call), **kwargs(call))
