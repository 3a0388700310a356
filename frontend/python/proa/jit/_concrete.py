"""A to_static function as a Program, for those who want to look at it or run it themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from proa._C import Tensor, Untraced
from proa._C.graph import identity, set_graph
from proa.framework.grad_mode import enable_grad
from proa.framework.program import Program
from proa.jit._state import Mode, State
from proa.jit._trace import traced
from proa.static._structure import leaves, map_leaves


@dataclass
class ConcreteProgram:
    """A copy: editing it does not change what the function does. It shares the parameters."""

    inputs: list[Any]  # The Layer, if there is one, and then the arguments.
    outputs: list[Any]
    parameters: list[Tensor]
    function: Callable[..., Any]
    main_program: Program
    startup_program: Program


def concrete_program(function: Callable[..., Any], arguments: Any) -> ConcreteProgram:
    """`arguments` is (args, kwargs), with an InputSpec in place of each tensor."""
    state = State(Mode.EXPORT)
    with Untraced(), enable_grad(), traced(function, arguments, state) as run:
        results = [x for x in leaves(run.result) if isinstance(x, Tensor)]
        compiled = run.graph.compile(run.inputs, results)
        known = {identity(x): x for x in state.known.values() if isinstance(x, Tensor)}
    program = Program()
    graph = program._graph
    previous = set_graph(graph)
    try:
        with enable_grad():
            inputs = [graph.input(x.name, x.shape, x.dtype, x.stop_gradient) for x in run.inputs]
            outputs = compiled.add_to(graph, inputs)
    finally:
        set_graph(previous)
    program._results = outputs
    parameters = [known.get(identity(x), x) for x in compiled.captures]
    program._shared = {identity(x): x for x in parameters}
    twins = dict(zip(map(identity, [*results, *run.inputs]), [*outputs, *inputs], strict=True))

    def twin(value: Any) -> Any:
        return twins.get(identity(value), value) if isinstance(value, Tensor) else value

    args, kwargs = map_leaves(twin, run.given)
    result = map_leaves(twin, run.result)
    owner = [function.__self__] if hasattr(function, "__self__") else []
    return ConcreteProgram(
        [*owner, *args, *kwargs.values()],
        list(result) if isinstance(result, (list, tuple)) else [] if result is None else [result],
        parameters,
        function,
        program,
        Program(),
    )
