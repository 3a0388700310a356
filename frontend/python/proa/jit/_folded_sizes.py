"""Finds the input dims that a saved model must keep as they are declared.

A fixed dim of `x.shape` is a Python number, so what the user's code computes from it is a constant
in the file. On inputs that would give x another size there, the model would answer wrongly.
"""

import functools
from collections.abc import Iterable, Sequence

from proa._C import Tensor
from proa._C.graph import Graph
from proa.framework.mode import export
from proa.jit._state import Mode, active
from proa.static._lenient import output_shapes


def note_read(x: Tensor, axes: Iterable[int]) -> None:
    """The user's code has taken these dims of a value as numbers."""
    state = active.state
    if state is None or state.mode is not Mode.EXPORT or not export.is_active:
        return
    if fixed := [axis for axis in axes if x.shape[axis] >= 0]:
        if active.regions:  # Nothing outside the branch or the loop can ask for its shape.
            export.has_folded_sizes = True
        else:
            state.read_sizes.append((x._copy(), fixed))


def axes_to_pin(
    graph: Graph, inputs: Sequence[Tensor], read: Sequence[tuple[Tensor, list[int]]]
) -> list[list[int]]:
    """For each input, the axes whose size can change one that was read."""
    probe = graph.compile(graph.inputs, [x for x, _ in read], write_back=False)

    # Dims of one place and size are tried together, as a batch's is in each of many inputs.
    @functools.cache
    def can_change_one(axis: int, size: int) -> bool:
        shapes = [
            [-1 if dim == (axis, size) else dim[1] for dim in enumerate(value.shape)]
            for value in graph.inputs
        ]
        found = output_shapes(probe, graph.inputs, shapes)
        return found is None or any(
            shape[i] < 0 for shape, (_, axes) in zip(found, read, strict=True) for i in axes
        )

    return [
        [axis for axis, size in enumerate(value.shape) if size > 0 and can_change_one(axis, size)]
        for value in inputs
    ]
