"""Runs a function on the values of a Graph, as a transaction: whether or not the trace succeeds,
Python's state is afterwards as it was before."""

import contextlib
import dataclasses
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from proa._C import Tensor, TracedValueError, is_grad_enabled, random, set_grad_enabled
from proa._C.graph import Graph, identity, set_graph
from proa.framework.dtypes import get_default_dtype
from proa.framework.mode import conversion
from proa.jit._effects import Call, Planner, containers_in
from proa.jit._guards import Guards, Swaps
from proa.jit._interrupts import Interrupts
from proa.jit._monitor import monitoring
from proa.jit._places import Items, Place, Slot, Table
from proa.jit._runtime import callee, forward_of
from proa.jit._state import FROM_ARRAY, State, active
from proa.jit._variables import maybe_run
from proa.jit._writes import assigned
from proa.static._input_spec import InputSpec
from proa.static._structure import map_leaves, parts_of

# Held by a thread that traces or that changes Python state for a trace, since one would take the
# other's changes for its own.
lock = threading.RLock()
os.register_at_fork(after_in_child=lock._at_fork_reinit)  # type: ignore[attr-defined]


@dataclasses.dataclass
class Run:
    graph: Graph
    inputs: list[Tensor]
    given: Any  # The (args, kwargs) that the function got.
    result: Any
    changes_arguments: bool


def _check_unwritten(views: list[Tensor]) -> None:
    """Of the members of packed lists. A view that has missed a write cannot be used any more."""
    for view in views:
        try:
            view._copy()
        except TracedValueError as error:
            if "written in place" in str(error):  # Otherwise its branch or loop has just ended.
                raise TracedValueError(
                    "a tensor is written in place while it is in a list that a tensor indexes, or "
                    "whose length only a run knows"
                ) from None


@contextlib.contextmanager
def _converting(graph: Graph, state: State) -> Iterator[None]:
    outer = active.state, active.regions, dict(vars(conversion)), is_grad_enabled()
    previous = set_graph(graph)
    active.state, active.regions = state, 0
    conversion.apply, conversion.forward_of, conversion.maybe_run = callee, forward_of, maybe_run
    conversion.assigning = assigned
    packed: list[Tensor] = []
    conversion.packing = lambda x: packed.append(x.detach())
    try:
        with monitoring(state):
            yield
        _check_unwritten(packed)
        if is_grad_enabled() != outer[3]:
            state.refuse("it leaves the recording of gradients switched")
    finally:
        active.state, active.regions = outer[:2]
        vars(conversion).update(outer[2])
        set_grad_enabled(outer[3])
        set_graph(previous)


def _outline(value: Any) -> list[Any]:
    """Differs after any change to the containers in it."""
    parts = parts_of(value)
    if parts is None:
        return [identity(value) if isinstance(value, Tensor) else id(value)]
    return [list(parts), *map(_outline, parts.values())]


def _mark_fresh(state: State, value: Any) -> None:
    if (parts := parts_of(value)) is not None:
        state.add_fresh(value)
        for part in parts.values():
            _mark_fresh(state, part)


@contextlib.contextmanager
def traced(
    function: Callable[..., Any], arguments: Any, state: State, likes: Sequence[Tensor] = ()
) -> Iterator[Run]:
    """Inside it, the state is as the function left it. `arguments` is (args, kwargs), with an
    InputSpec in place of each tensor; one spec that comes twice stands for one tensor."""
    graph = Graph(like_eager=True)
    values: dict[int, Tensor] = {}

    def declare(spec: Any) -> Any:
        if not isinstance(spec, InputSpec):
            state.inside(spec)
            return spec
        if id(spec) not in values:
            like = likes[len(values)] if likes else None
            name = spec.name or f"input {len(values)}"
            values[id(spec)] = graph.input(name, spec.shape, spec.dtype, spec.stop_gradient, like)
            if like is not None:
                state.likes[identity(values[id(spec)])] = like
        return values[id(spec)]

    with lock, Interrupts(state) as interrupts:
        try:
            args, kwargs = given = map_leaves(declare, arguments)
            _mark_fresh(state, given)
            outline = _outline(given)
            state.has_unknown_dims = any(-1 in value.shape for value in values.values())
            state.query(get_default_dtype)
            with _converting(graph, state):
                result = interrupts.allowing(lambda: callee(function)(*args, **kwargs))
            if state.refusal is not None:
                raise state.refusal
            yield Run(graph, graph.inputs, given, result, _outline(given) != outline)
        finally:
            state.undo()


def _check_arguments(run: Run, state: State, given: Any) -> None:
    """The function has had copies of the containers in `given`, and tensors for its arrays."""
    if run.changes_arguments:
        raise TracedValueError("it changes a list, a dict or a tensor's place in its arguments")
    for _, container in containers_in(given):
        place = state.places.get(id(container))
        if place and (place.is_changed() or (isinstance(place, Items) and place.added)):
            raise TracedValueError("it changes a container that is also one of its arguments")
    for value in run.inputs:
        if FROM_ARRAY in vars(state.likes[identity(value)]) and run.graph.is_written(value):
            raise TracedValueError("it writes an argument that is a NumPy array")


def _is_read_and_changed(place: Place) -> bool:
    if isinstance(place, Table) and not place.is_read_whole:
        return not place.read.isdisjoint(place.differences({}))
    return place.is_changed()


class Trace:
    """A function as a program and its effects, for one kind of arguments and one Python state."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Any,
        given: Any,
        likes: Sequence[Tensor],
        state: State,
    ) -> None:
        """`given` is the (args, kwargs) of the first call, and `likes` are the tensors in it."""
        self.arguments = arguments
        flags = [x.stop_gradient for x in likes]
        with traced(function, arguments, state, likes) as run:
            _check_arguments(run, state, given)
            planner = Planner(state, run.inputs, run.given)
            self._result = planner.plan(run.result)
            self._changes = planner.changes()
            # Whether a call must keep other threads out from its guards to its last effect.
            self.changes_what_it_reads = any(map(_is_read_and_changed, state.places.values()))
            # The arguments whose stop_gradient it sets, to what. A write brings its own history.
            self._flags = {
                i: x.stop_gradient
                for i, x in enumerate(run.inputs)
                if x.stop_gradient != flags[i] and (x.stop_gradient or not run.graph.is_written(x))
            }
            # The same for other tensors.
            self._other_flags = [
                (place.holder, place.now())
                for place in state.places.values()
                if isinstance(place, Slot)
                and isinstance(place.holder, Tensor)
                and place.is_changed()
            ]
            self.function = run.graph.compile(run.inputs, planner.outputs)
        self.guards = Guards(state, run.graph.captures, run.graph.observed)
        # The user's own Tensors, which may come to stand for other elements.
        self._captures = [self.guards.tensors.get(identity(x), x) for x in self.function.captures]

    def match(self) -> Swaps | None:
        """None if it does not hold for the state as it is now."""
        swaps = self.guards.match()
        return None if swaps is None or self.function.is_stale(self._swapped(swaps)) else swaps

    def _swapped(self, swaps: Swaps) -> list[Tensor]:
        return [swaps.get(id(x), x) for x in self._captures] if swaps else self._captures

    def run(self, given: Any, tensors: Sequence[Tensor], swaps: Swaps, need_grad: bool) -> Call:
        """The program alone. If it fails, nothing has changed."""
        early = self._other_flags
        if self._flags:
            early = [*early, *((tensors[i], False) for i, stop in self._flags.items() if not stop)]
        for x, stop in early:
            x.stop_gradient = stop
        generator = random.get_state()
        try:
            outputs = self.function(tensors, need_grad, self._swapped(swaps))
        except BaseException:
            random.set_state(*generator)  # So that eager mode meets the numbers that it met.
            for x, stop in early:
                x.stop_gradient = not stop
            raise
        return Call(given, tensors, outputs, swaps, {})

    def finish(self, call: Call) -> Any:
        """Does the rest of what the function does, and gives its result."""
        for i, stop in self._flags.items():
            call.arguments[i].stop_gradient = stop
        if self._changes:
            with lock:
                for change in self._changes:
                    change(call)
        return self._result(call)
