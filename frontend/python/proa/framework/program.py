"""Programs, the default ones, and the switch between eager and static mode."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from proa import _missing
from proa._C import Tensor, Untraced, set_current_gpu
from proa._C.graph import Editor, Graph, current_graph, graph_of, set_graph
from proa._parameter import Parameter
from proa.framework.dtypes import to_numpy_dtype
from proa.framework.mode import export
from proa.framework.operations import Block, IrMapping, Operation, block_of, programs
from proa.framework.place import gpu_of
from proa.framework.scope import Scope, declare, declared, global_scope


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
        self._results: list[Tensor] = []  # A function's, which passes keep. No op shows them.
        self._source: bytes | None = None  # What it was deserialized from.
        # Eager tensors that it reads in place of a Scope's, as a Layer's are. By identity.
        self._shared: dict[int, Tensor] = {}
        self._persistable: dict[int, Tensor] = {}  # Values that were marked so, by identity.
        self._has_folded_sizes = False  # See `note_folded_sizes`.
        self.random_seed = 0  # If it is not 0, initializers draw from this seed.
        # Each has its inputs, its outputs, and a function from their gradients to the inputs'.
        self._custom_gradients: list[tuple[list[Tensor], list[Tensor], Callable[..., Any]]] = []
        programs[graph] = self

    def _is_as_saved(self) -> bool:
        """Whether it was read from a file, and nothing has been added to it."""
        return self._saved_revision == self._graph.revision

    @staticmethod
    def _around(graph: Graph) -> Program:
        program = Program.__new__(Program)
        program._adopt(graph)
        return program

    def global_block(self) -> Block:
        return Block(self._graph)

    current_block = global_block

    @property
    def blocks(self) -> list[Block]:
        """The global block, and then those of branches and loops."""
        return [self.global_block(), *(block for op in self._walk() for block in op.blocks())]

    def block(self, index: int) -> Block:
        return self.blocks[index]

    @property
    def num_blocks(self) -> int:
        return len(self.blocks)

    def num_ops(self) -> int:
        """Those of the global block."""
        return len(self.global_block())

    def _walk(self) -> Iterator[Operation]:
        return self.global_block()._walk()

    @property
    def desc(self) -> Program:
        """Itself: there is no older form to translate from."""
        return self

    @property
    def _seed(self) -> int:
        return self.random_seed

    def global_seed(self, seed: int = 0) -> None:
        self.random_seed = seed

    @contextlib.contextmanager
    def _optimized_guard(self, param_and_grads: object) -> Iterator[None]:
        """In Paddle it labels an optimizer's ops. Here they are known by what they write."""
        yield

    def get_output_value_by_name(self, name: str) -> Tensor:
        for op in self.global_block().ops:
            if op.name() == "pd_op.fetch" and op.attrs()["name"] == name:
                return op.operand_source(0)
        raise ValueError(f"the program has no output named {name!r}")

    def get_parameter_value_by_name(self, name: str) -> Tensor:
        if name not in (state := self._state()):
            raise ValueError(f"the program has no parameter named {name!r}")
        return state[name]

    def _add_outputs(self, outputs: Mapping[str, Tensor]) -> None:
        for name, value in outputs.items():
            Editor(self._graph).add_output(value, name)

    def clone(self, for_test: bool | IrMapping = False) -> Program:
        """It accepts the values of this one. `for_test` turns off dropout and all updates. In its
        place an IrMapping comes to have the copy's own values."""
        if isinstance(for_test, IrMapping):
            for_test._target = (twin := self.clone())._graph
            return twin
        twin = Program._around(self._graph.clone(False if for_test else None))
        twin.random_seed, twin._custom_gradients = self.random_seed, list(self._custom_gradients)
        twin._variables, twin._persistable = dict(self._variables), dict(self._persistable)
        twin._shared, twin._results = self._shared, self._results
        twin._initial = list(self._initial)
        twin._before_run = [] if for_test else list(self._before_run)
        twin._has_folded_sizes = self._has_folded_sizes
        if self._is_as_saved():
            twin._saved_revision = twin._graph.revision
        return twin

    def _prune(self, targets: Tensor | Sequence[Tensor]) -> Program:
        """Removes every op and input that does not go into these values. As in Paddle, only the
        program's own count here, and not those of the one that it was cloned from."""
        editor, given = Editor(self._graph), [targets] if isinstance(targets, Tensor) else targets
        self._results = [x for x in given if graph_of(x) == self._graph]
        needed = {editor.id_of(x) for x in self._results}
        for op in reversed(self.global_block().ops):
            if not any(editor.id_of(x) in needed or editor.uses(x) for x in op.results()):
                op.erase()
        return self

    def _state(self) -> dict[str, Tensor]:
        used = (each for each in declared(self._graph.captures) if each is not None)
        return self._variables | {each.name: each for each in used}

    def all_parameters(self) -> list[Parameter]:
        held = *self._state().values(), *self._shared.values()
        return [each for each in held if isinstance(each, Parameter)]

    def _named(self) -> list[Tensor]:
        """The inputs, the parameters and the optimizers' state."""
        return [*self._graph.inputs, *self._state().values()]

    def list_vars(self) -> list[Tensor]:
        """The parameters and the optimizers' state, and then the results of the other ops."""
        ops = (op for op in self.global_block().ops if op.name() != "builtin.parameter")
        return [*self._state().values(), *(value for op in ops for value in op.results())]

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
    return None if graph is None else cast("Program | None", programs.get(graph))


def add_gradients(
    graph: Graph,
    outputs: list[Tensor],
    inputs: list[Tensor],
    seeds: list[Tensor | None],
    no_grad: list[Tensor],
) -> list[Tensor | None]:
    """`Graph.gradients`, which also goes through the functions given to `static_pylayer`."""
    program = program_of(graph)
    outputs, seeds = list(outputs), list(seeds) or [None] * len(outputs)
    for sources, results, backward in reversed(program._custom_gradients if program else []):
        found = graph.gradients(outputs, results, seeds, no_grad)
        if any(each is not None for each in found):
            for source, gradient in zip(sources, backward(found), strict=True):
                if gradient is not None:
                    outputs.append(source)
                    seeds.append(gradient)
    return graph.gradients(outputs, inputs, seeds, no_grad)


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


# An eager tensor counts as a variable of the default program, as a parameter does.
setattr(Tensor, "block", property(lambda x: block_of(x) if x._is_traced else Block(_main._graph)))  # noqa: B010

_missing.explain_missing_names(__name__)
