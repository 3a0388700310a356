"""Runs Programs."""

from __future__ import annotations

import collections
import contextlib
import math
import warnings
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, call_on, to_tensor
from proa._C.graph import Editor, Function, identity
from proa.framework.dtypes import to_numpy_dtype
from proa.framework.grad_mode import no_grad
from proa.framework.place import gpu_of, to_place
from proa.framework.program import Program, default_main_program
from proa.framework.scope import Scope, declared, global_scope
from proa.static._input_spec import fits
from proa.static._lenient import LenientFunction, resized, with_declared_indices
from proa.static._options import BuildStrategy, check_strategy
from proa.static._structure import leaves

_MAX_COMPILED = 16


def _misfit(value: Tensor, given: Tensor) -> str:
    return (
        f"feed {value.name} must be {value.dtype.name}{value.shape}, but is "
        f"{given.dtype.name}{given.shape}"
    )


def _with_declared_rank(x: Tensor, value: Tensor) -> Tensor:
    """Only axes of size 1 may come or go, at either end. The user's code may have put any other
    size into the program as a number."""
    count = abs(value.ndim - x.ndim)
    if x.ndim <= value.ndim:
        shapes = [x.shape + [1] * count, [1] * count + x.shape]
    else:
        shapes = [x.shape[: value.ndim], x.shape[count:]]
    for shape in shapes:
        if fits(shape, value.shape) and math.prod(shape) == math.prod(x.shape):
            return x.reshape(shape) if count else x
    raise ValueError(_misfit(value, x))


class Compiled:
    """A Program for one set of feeds and fetches."""

    def __init__(
        self, program: Program, inputs: list[Tensor], outputs: list[Tensor], write_back: bool = True
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs  # Held so that their identities stay theirs.
        self.function: Function = program._graph.compile(inputs, outputs, write_back)
        self.captures = self.function.captures
        self.handles = declared(self.captures)
        self.takes_other_sizes = program._is_as_saved()
        self.run = (
            LenientFunction(self.function, inputs) if self.takes_other_sizes else self.function
        )
        self._has_gradients = program._graph.has_gradients
        self._resized: dict[tuple[tuple[int, ...], ...], tuple[Function, list[int]]] = {}

    def __call__(self, arguments: list[Tensor], scope: Scope) -> list[Tensor]:
        captures = self.captures_in(scope)
        pairs = list(zip(self.inputs, arguments, strict=True))
        misfits = [(value, x) for value, x in pairs if not fits(x.shape, value.shape)]
        if not misfits or (self.takes_other_sizes and all(a.ndim == b.ndim for a, b in misfits)):
            return self.run(arguments, False, captures)
        fitted = [_with_declared_rank(x, value) for value, x in pairs]
        warnings.warn(_misfit(*misfits[0]), stacklevel=4)
        function = self.function
        if not self._has_gradients:
            # As in Paddle, the ops then see the ranks that are fed, if they can take those.
            with contextlib.suppress(ValueError, IndexError):
                function, places = self._for_shapes(tuple(tuple(x.shape) for x in arguments))
                fitted, captures = arguments, [captures[i] for i in places]
        return function(fitted, False, captures)

    def _for_shapes(self, shapes: tuple[tuple[int, ...], ...]) -> tuple[Function, list[int]]:
        if shapes not in self._resized:
            if len(self._resized) >= _MAX_COMPILED:
                self._resized.clear()
            self._resized[shapes] = resized(self.function, self.inputs, list(map(list, shapes)))
        return self._resized[shapes]

    def captures_in(self, scope: Scope) -> list[Tensor]:
        pairs = zip(self.captures, self.handles, strict=True)
        return [capture if handle is None else scope._value_of(handle) for capture, handle in pairs]


# For each Program, by its revision, feeds and fetches, in order of last use.
_caches = weakref.WeakKeyDictionary[Program, dict[tuple[Any, ...], Compiled]]()


class CompiledProgram:
    """Accepted wherever its Program is: an Executor compiles every Program anyway."""

    def __init__(
        self, program_or_graph: Program, build_strategy: BuildStrategy | None = None
    ) -> None:
        check_strategy(build_strategy)
        self._program = as_program(program_or_graph)


def as_program(program: Program | CompiledProgram | None) -> Program:
    if isinstance(program, CompiledProgram):
        return program._program
    if program is not None and not isinstance(program, Program):
        raise TypeError(f"a Program is needed here, not a {type(program).__name__}")
    return program or default_main_program()


class Executor:
    """Runs Programs on a device."""

    def __init__(self, place: Any = None) -> None:
        self.place = to_place(place)

    def close(self) -> None:
        """An Executor holds nothing: what is compiled goes with its Program."""

    def run(
        self,
        program: Program | CompiledProgram | None = None,
        feed: Mapping[str, Any] | None = None,
        fetch_list: Sequence[Any] | Tensor | str | None = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        use_prune: bool = False,
    ) -> list[Any]:
        """Computes the fetches and the program's updates, and nothing else. Without fetches, a
        loaded program gives its own. As in Paddle 3, `use_prune` changes nothing:
        `program.clone(for_test=True)` has no updates."""
        if feed is not None and not isinstance(feed, Mapping):
            raise TypeError(f"feed must be a dict, not a {type(feed).__name__}")
        program, scope, feed = as_program(program), scope or global_scope(), feed or {}
        fetches = [] if fetch_list is None else [_fetched(program, x) for x in leaves(fetch_list)]
        fetches = fetches or _own_fetches(program)
        with Untraced(), no_grad():
            results = call_on(gpu_of(self.place), _run, program, feed, fetches, scope)
            if return_numpy:
                return [result.numpy() for result in results]
            return [result._on(gpu_of(self.place)) for result in results]


def _run(
    program: Program, feed: Mapping[str, Any], fetches: list[Tensor], scope: Scope
) -> list[Tensor]:
    compiled = _compiled(program, tuple(feed), fetches)
    arguments = [_fed(value, feed[value.name]) for value in compiled.inputs]
    for handle, array in program._initial:
        scope._initialize(handle, array)
    for prepare in program._before_run:
        prepare()
    return compiled(arguments, scope)


def _own_fetches(program: Program) -> list[Tensor]:
    ops = program.global_block().ops
    return [op.operand_source(0) for op in ops if op.name() == "pd_op.fetch"]


def _fetched(program: Program, fetch: object) -> Tensor:
    if isinstance(fetch, str):
        with contextlib.suppress(ValueError):
            return program.get_output_value_by_name(fetch)
        return program.global_block().var(fetch)
    if type(fetch) is int:  # A size that needs no run to be known.
        return to_tensor(np.array(fetch, np.int64))
    if not isinstance(fetch, Tensor):
        raise TypeError(f"a fetch must be a value or a name, not a {type(fetch).__name__}")
    return fetch


def _as_declared(program: Program) -> list[Tensor]:
    """Its inputs, before any in-place op that has changed their shapes."""
    editor = Editor(program._graph)
    inputs = program._graph.inputs
    if not any(map(program._graph.is_written, inputs)):
        return inputs
    inputs = []
    for op in editor.top_level():
        if op.name == "pd_op.data":
            inputs += editor.results(op)
            inputs[-1].name = op.attributes["name"]
    return inputs


def _without_idle_namesakes(
    program: Program, inputs: list[Tensor], fetches: list[Tensor]
) -> list[Tensor]:
    """Of the inputs that share a name, a feed must fit only those that are read."""
    counts = collections.Counter(value.name for value in inputs)
    for value in [value for value in inputs if counts[value.name] > 1]:
        others = [other for other in inputs if other is not value]
        with contextlib.suppress(ValueError):
            program._graph.compile(others, fetches)
            inputs = others
    return inputs


def _compiled(program: Program, names: tuple[str, ...], fetches: list[Tensor]) -> Compiled:
    key = (program._graph.revision, names, *map(identity, fetches))
    cache = _caches.setdefault(program, {})
    compiled = cache.pop(key, None)
    if compiled is None:
        inputs = [value for value in _as_declared(program) if value.name in names]
        if unknown := set(names) - {value.name for value in inputs}:
            if variables := sorted(unknown & program._state().keys()):
                raise ValueError(f"{variables} cannot be fed; use the program's set_state_dict")
            # The answer cannot depend on it: to leave out an input that is read is an error.
            warnings.warn(f"the program has no input named {sorted(unknown)}", stacklevel=3)
        compiled = Compiled(program, _without_idle_namesakes(program, inputs, fetches), fetches)
    cache[key] = compiled
    for old in list(cache)[:-_MAX_COMPILED]:
        cache.pop(old, None)
    return compiled


def _fed(value: Tensor, given: Any) -> Tensor:
    if isinstance(given, Tensor):
        tensor = given
    elif isinstance(given, (list, tuple, int, float)) and not isinstance(given, np.generic):
        tensor = to_tensor(np.asarray(given, to_numpy_dtype(value.dtype)))
    else:
        tensor = to_tensor(np.asarray(given))
    tensor = with_declared_indices(tensor, value)
    if tensor.dtype != value.dtype:
        raise ValueError(_misfit(value, tensor))
    return tensor
