"""Programs, the default ones, and the switch between eager and static mode."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa import _missing
from proa._C import Tensor, Untraced, set_current_gpu
from proa._C.graph import Graph, current_graph, set_graph
from proa._parameter import Parameter
from proa.framework.dtypes import to_numpy_dtype
from proa.framework.mode import export
from proa.framework.place import gpu_of
from proa.framework.scope import Scope, declare, declared, global_scope

_programs: weakref.WeakValueDictionary[Graph, Program] = weakref.WeakValueDictionary()


class Operation:
    """An op of a Program, as `Block.ops` lists it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        """Such as "pd_op.matmul"."""
        return self._name

    def __repr__(self) -> str:
        return f"Operation({self._name})"


class Block:
    """The top level of a Program."""

    def __init__(self, program: Program) -> None:
        self.program = program

    @property
    def ops(self) -> list[Operation]:
        return [Operation(name) for name in self.program._graph.op_names()]

    def all_parameters(self) -> list[Parameter]:
        return self.program.all_parameters()

    def has_var(self, name: str) -> bool:
        return any(value.name == name for value in self.program.list_vars())

    def var(self, name: str) -> Tensor:
        for value in self.program.list_vars():
            if value.name == name:
                return value
        raise ValueError(f"the program has no input or parameter named {name!r}")


class Program:
    """A graph of ops. It names its parameters, and a Scope holds their values."""

    def __init__(self) -> None:
        self._adopt(Graph())

    def _adopt(self, graph: Graph) -> None:
        self._graph = graph
        self._variables: dict[str, Tensor] = {}
        # What running it puts in a Scope, if it serves as a startup program.
        self._initial: list[tuple[Tensor, NDArray[Any]]] = []
        # Called before each run. An optimizer's brings its learning rate up to date.
        self._before_run: list[Callable[[], object]] = []
        self._saved_revision: int | None = None  # The graph's, when it was read from a file.
        self._has_folded_sizes = False  # See `note_folded_sizes`.
        _programs[graph] = self

    def _is_as_saved(self) -> bool:
        """Whether it was read from a file, and nothing has been added to it."""
        return self._saved_revision == self._graph.revision

    @staticmethod
    def _around(graph: Graph) -> Program:
        program = Program.__new__(Program)
        program._adopt(graph)
        return program

    def global_block(self) -> Block:
        return Block(self)

    def clone(self, for_test: bool = False) -> Program:
        """It accepts the values of this one. `for_test` turns off dropout and all updates."""
        twin = Program._around(self._graph.clone(False if for_test else None))
        twin._variables = dict(self._variables)
        twin._initial = list(self._initial)
        twin._before_run = [] if for_test else list(self._before_run)
        twin._has_folded_sizes = self._has_folded_sizes
        if self._is_as_saved():
            twin._saved_revision = twin._graph.revision
        return twin

    def _state(self) -> dict[str, Tensor]:
        used = (each for each in declared(self._graph.captures) if each is not None)
        return self._variables | {each.name: each for each in used}

    def all_parameters(self) -> list[Parameter]:
        return [each for each in self._state().values() if isinstance(each, Parameter)]

    def list_vars(self) -> list[Tensor]:
        """The inputs, the parameters and the optimizers' state."""
        return [*self._graph.inputs, *self._state().values()]

    def state_dict(self, mode: str = "all", scope: Scope | None = None) -> dict[str, Tensor]:
        """`mode` is "param", "opt" or "all"."""
        if mode not in ("param", "opt", "all"):
            raise ValueError(f"mode must be 'param', 'opt' or 'all', not {mode!r}")
        return {
            name: (scope or global_scope())._value_of(each)
            for name, each in self._state().items()
            if mode in ("all", "param" if isinstance(each, Parameter) else "opt")
        }

    def set_state_dict(self, state_dict: Mapping[str, Any], scope: Scope | None = None) -> None:
        state = self._state()
        with Untraced():
            arrays = {name: np.asarray(value) for name, value in state_dict.items()}
        for name, array in arrays.items():
            if name not in state:
                raise ValueError(f"the program has no variable named {name!r}")
            wanted = state[name]
            if list(array.shape) != wanted.shape or array.dtype != to_numpy_dtype(wanted.dtype):
                raise ValueError(
                    f"{name} must be {wanted.dtype.name}{wanted.shape}, but is "
                    f"{array.dtype}{list(array.shape)}"
                )
        for name, array in arrays.items():
            (scope or global_scope())._initialize(state[name], array)

    def _add_variable(self, tensor: Tensor, startup: Program) -> None:
        """`startup` is to give it the elements that it has now."""
        declare(tensor)
        self._variables[tensor.name] = tensor
        with Untraced():
            startup._initial.append((tensor, tensor.numpy()))

    def __str__(self) -> str:
        return str(self._graph)


_main, _startup = Program(), Program()


def program_of(graph: Graph | None) -> Program | None:
    """None for a graph that `to_static` traces."""
    return None if graph is None else _programs.get(graph)


def note_folded_sizes(graph: Graph | None) -> None:
    """Its ops have declared sizes as numbers, as those of gradient rules do. So a model that is
    saved from it must refuse other sizes."""
    if program := program_of(graph):
        program._has_folded_sizes = True
    elif export.is_active:
        export.has_folded_sizes = True


def default_main_program() -> Program:
    """The Program that ops are added to in static mode."""
    return _main


def default_startup_program() -> Program:
    """The Program that gives new parameters their first values when it is run."""
    return _startup


def enable_static() -> None:
    """From now on, this thread's ops are added to the default main program."""
    if current_graph() is None:
        set_graph(_main._graph)


def disable_static(place: Any = None) -> None:
    """From now on, this thread's ops run at once. `place` becomes the current device."""
    if place is not None:
        set_current_gpu(gpu_of(place))
    if program_of(current_graph()) is not None:
        set_graph(None)


def _switch(main: Program, startup: Program) -> None:
    global _main, _startup
    if program_of(current_graph()) is not None:
        set_graph(main._graph)
    _main, _startup = main, startup


@contextlib.contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """Makes these the default programs."""
    for program in (main_program, startup_program or main_program):
        if not isinstance(program, Program):
            raise TypeError(f"program_guard takes Programs, not a {type(program).__name__}")
    previous = _main, _startup
    _switch(main_program, startup_program or _startup)
    try:
        yield
    finally:
        _switch(*previous)


def add_parameter(parameter: Parameter) -> None:
    """Lists a new parameter in the Program that is being built, if there is one. Parameters of one
    name are one variable there."""
    program = program_of(current_graph())
    if program is None:
        return
    namesake = program._variables.get(parameter.name)
    if namesake is None:
        program._add_variable(parameter, _startup)
    elif (namesake.shape, namesake.dtype) == (parameter.shape, parameter.dtype):
        parameter._rebind(namesake)
        parameter.name = namesake.name
    else:
        raise ValueError(f"a parameter named {parameter.name} exists, with shape {namesake.shape}")


_missing.explain_missing_names(__name__)
