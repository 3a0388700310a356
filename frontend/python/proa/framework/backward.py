"""Gradients as ops of a Program."""

from collections.abc import Iterable, Sequence
from typing import Any

from proa import _missing
from proa._C import Tensor
from proa._C.graph import graph_of, identity
from proa.framework.program import Program, add_gradients, note_folded_sizes, program_of


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return [values] if isinstance(values, (Tensor, str)) else list(values)


def program_of_loss(value: Tensor) -> Program:
    """Raises TypeError unless the loss is a value in a Program."""
    program = program_of(graph_of(value)) if isinstance(value, Tensor) else None
    if program is None:
        raise TypeError("the loss must be a value in a Program")
    return program


def _named(program: Program, values: Any) -> list[Tensor]:
    block = program.global_block()
    return [block.var(each) if isinstance(each, str) else each for each in _listed(values)]


def gradients(
    targets: Tensor | Sequence[Tensor],
    inputs: Tensor | Sequence[Tensor],
    target_gradients: Tensor | Sequence[Tensor | None] | None = None,
    no_grad_set: Iterable[Tensor | str] | None = None,
) -> list[Tensor | None]:
    """Appends the gradient of the sum of `targets` for each input. None where there is none."""
    outputs = _listed(targets)
    found = _gradients(outputs, inputs, target_gradients, no_grad_set)
    note_folded_sizes(graph_of(outputs[0]))
    return found


def _gradients(
    outputs: list[Tensor], inputs: Any, target_gradients: Any, no_grad_set: Any
) -> list[Tensor | None]:
    graph = graph_of(outputs[0]) if outputs else None
    if graph is None:
        raise TypeError("gradients: the targets must be values in a Program")
    program = program_of(graph)
    stopped = _named(program, no_grad_set) if program else _listed(no_grad_set)
    return add_gradients(graph, outputs, _listed(inputs), _listed(target_gradients), stopped)


def note_persistable(value: Tensor) -> None:
    if program := program_of(graph_of(value)):
        program._persistable[identity(value)] = value


def _persistable_values(program: Program) -> list[Tensor]:
    """Those of the top level. A gradient cannot be asked for one inside a branch or a loop."""
    if not program._persistable:
        return []
    top = {identity(x) for op in program.global_block().ops for x in op.results()}
    return [x for key, x in program._persistable.items() if x.persistable and key in top]


def append_backward(
    loss: Tensor,
    parameter_list: Iterable[Tensor | str] | None = None,
    no_grad_set: Iterable[Tensor | str] | None = None,
) -> list[tuple[Tensor, Any]]:
    """Each of `parameter_list` with its gradient, or with None. By default, each parameter and
    `persistable` value that has a gradient."""
    program = program_of_loss(loss)
    wanted = parameter_list
    if wanted is None:
        wanted = [*program.all_parameters(), *_persistable_values(program)]
    listed = list(_named(program, wanted))
    parameters = [each for each in listed if not each.stop_gradient]
    # These serve the optimizer, and are no reason for a saved model to keep to its sizes.
    found = iter(_gradients([loss], parameters, None, no_grad_set))
    pairs = [(each, None if each.stop_gradient else next(found)) for each in listed]
    return [pair for pair in pairs if parameter_list is not None or pair[1] is not None]


_missing.explain_missing_names(__name__)
