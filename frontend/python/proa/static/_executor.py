"""Runs Programs."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, call_on, to_tensor
from proa._C.graph import Function, identity
from proa.framework.dtypes import to_numpy_dtype
from proa.framework.grad_mode import no_grad
from proa.framework.place import gpu_of, to_place
from proa.framework.program import Program, default_main_program
from proa.framework.scope import Scope, declared, global_scope
from proa.static._input_spec import fits
from proa.static._lenient import LenientFunction, with_declared_indices
from proa.static._options import BuildStrategy, check_strategy
from proa.static._structure import leaves

_MAX_COMPILED = 16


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
        """Computes the fetches and the program's updates, and nothing else."""
        if use_prune:
            raise NotImplementedError("Executor.run: use_prune; use Program.clone(for_test=True)")
        if feed is not None and not isinstance(feed, Mapping):
            raise TypeError(f"feed must be a dict, not a {type(feed).__name__}")
        program, scope, feed = as_program(program), scope or global_scope(), feed or {}
        fetches = [] if fetch_list is None else [_fetched(program, x) for x in leaves(fetch_list)]
        with Untraced(), no_grad():
            results = call_on(gpu_of(self.place), _run, program, feed, fetches, scope)
            if return_numpy:
                return [result.numpy() for result in results]
            return [result._on(gpu_of(self.place)) for result in results]


def _run(
    program: Program, feed: Mapping[str, Any], fetches: list[Tensor], scope: Scope
) -> list[Tensor]:
    compiled = _compiled(program, tuple(feed), fetches)
    arguments = [
        _fed(value, feed[value.name], compiled.takes_other_sizes) for value in compiled.inputs
    ]
    for handle, array in program._initial:
        scope._initialize(handle, array)
    for prepare in program._before_run:
        prepare()
    return compiled.run(arguments, False, compiled.captures_in(scope))


def _fetched(program: Program, fetch: object) -> Tensor:
    if isinstance(fetch, str):
        return program.global_block().var(fetch)
    if not isinstance(fetch, Tensor):
        raise TypeError(f"a fetch must be a value or a name, not a {type(fetch).__name__}")
    return fetch


def _compiled(program: Program, names: tuple[str, ...], fetches: list[Tensor]) -> Compiled:
    key = (program._graph.revision, names, *map(identity, fetches))
    cache = _caches.setdefault(program, {})
    compiled = cache.pop(key, None)
    if compiled is None:
        inputs = [value for value in program._graph.inputs if value.name in names]
        if unknown := set(names) - {value.name for value in inputs}:
            if variables := sorted(unknown & program._state().keys()):
                raise ValueError(f"{variables} cannot be fed; use the program's set_state_dict")
            # The answer cannot depend on it: to leave out an input that is read is an error.
            warnings.warn(f"the program has no input named {sorted(unknown)}", stacklevel=3)
        compiled = Compiled(program, inputs, fetches)
    cache[key] = compiled
    for old in list(cache)[:-_MAX_COMPILED]:
        cache.pop(old, None)
    return compiled


def _fed(value: Tensor, given: Any, other_sizes: bool) -> Tensor:
    if isinstance(given, Tensor):
        tensor = given
    elif isinstance(given, (list, tuple, int, float)) and not isinstance(given, np.generic):
        tensor = to_tensor(np.asarray(given, to_numpy_dtype(value.dtype)))
    else:
        tensor = to_tensor(np.asarray(given))
    tensor = with_declared_indices(tensor, value)
    has_shape = tensor.ndim == value.ndim if other_sizes else fits(tensor.shape, value.shape)
    if tensor.dtype != value.dtype or not has_shape:
        raise ValueError(
            f"feed {value.name} must be {value.dtype.name}{value.shape}, but is "
            f"{tensor.dtype.name}{tensor.shape}"
        )
    return tensor
