"""Finds the input dims that a saved model must keep as they are declared.

A fixed dim of `x.shape` is a Python number, so what the user's code computes from it is a constant
in the file. On inputs that would give x another size there, the model would answer wrongly.
"""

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
    declared = [value.shape for value in graph.inputs]

    def changes_one(place: int, axis: int) -> bool:
        # Inputs often share a dim, as a batch's size, and then cannot change alone.
        size = declared[place][axis]
        alone = [list(shape) for shape in declared]
        alone[place][axis] = 2 * size
        together = [
            [2 * size if (i, each) == (axis, size) else each for i, each in enumerate(shape)]
            for shape in declared
        ]
        unknown = [list(shape) for shape in declared]
        unknown[place][axis] = -1
        for shapes in (alone, together, unknown):
            if (found := output_shapes(probe, graph.inputs, shapes)) is not None:
                pairs = zip(found, read, strict=True)
                return any(shape[i] != x.shape[i] for shape, (x, axes) in pairs for i in axes)
        return True

    places = {value.name: i for i, value in enumerate(graph.inputs)}
    return [
        [
            axis
            for axis, size in enumerate(value.shape)
            if size > 0 and changes_one(places[value.name], axis)
        ]
        for value in inputs
    ]
