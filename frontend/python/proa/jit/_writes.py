"""Assignments to attributes and items in converted code, which the trace's `State` is told of."""

from typing import Any

from proa._C import Tensor, TracedValueError
from proa._C.graph import identity
from proa.jit._packed_lists import indexed
from proa.jit._state import State, active
from proa.nn.layer.layers import Layer
from proa.static._regions import graph

FLAGS = ("stop_gradient", "trainable", "requires_grad")


def assigned(owner: Any, name: str) -> Any:
    """The owner of an attribute that is about to be set."""
    state = active.state
    if isinstance(owner, Tensor):
        if state is None or id(owner) in state.fresh:
            return owner
        return _assigned_tensor(state, owner, name)
    if state is None:
        is_seen = isinstance(owner, Layer) and name in owner._buffers
    else:
        is_seen = state.fresh.get(id(owner), (None, active.regions))[1] >= active.regions
        is_seen |= id(getattr(owner, "__dict__", None)) in active.followed
        state.will_assign(owner, name)
    if active.regions and not is_seen:
        raise TracedValueError(f"attribute {name} is changed on a path that depends on a tensor")
    return owner


def _assigned_tensor(state: State, x: Tensor, name: str) -> Any:
    if x._is_traced:
        if name in FLAGS and x.stop_gradient:
            state.leaves.append(x)
        elif name not in FLAGS and state.like(x) is not None:
            state.refuse(f"it sets {name} of an argument")
    elif name in FLAGS:
        return _Flags(state, x)
    else:
        state.refuse(f"it sets {name} of a tensor from outside")
    return x


class _Flags:
    """Sets stop_gradient of a tensor from outside. Each call does that before its program runs, so
    no op of the trace may have seen another value."""

    def __init__(self, state: State, x: Tensor) -> None:
        vars(self).update(_state=state, _x=x)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._x, name)

    def __setattr__(self, name: str, value: Any) -> None:
        x, before = self._x, self._x.stop_gradient
        self._state.slot(x, "stop_gradient")
        self._state.suspect(x, "stop_gradient")
        self._state.pinned.add(id(x))
        setattr(x, name, value)
        is_used = active.regions or identity(x) in map(identity, graph().captures)
        if x.stop_gradient != before and is_used:
            self._state.refuse(f"it changes {name} of a tensor that it has used")


def add(state: State, container: list[Any], method: str, argument: Any) -> None:
    values = list(argument) if method == "extend" else [argument]
    items = state.items(container)
    (container if items.is_read else items.added).extend(values)


class _Store:
    def __init__(self, state: State, container: dict[Any, Any]) -> None:
        self._state, self._container = state, container

    def __setitem__(self, key: Any, value: Any) -> None:
        self._state.will_store(self._container, key)
        self._container[key] = value


def stored_in(container: Any) -> Any:
    """What to assign an item of, for a container whose items have perhaps not been read."""
    state = active.state
    if state and id(container) in state.known:
        if type(container) is dict:
            return _Store(state, container)
        state.inside(container)
    return indexed(container)
