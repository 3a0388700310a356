"""Lets a saved model take what the predictor takes: other sizes, and int32 for int64 and back."""

from collections.abc import Sequence

import numpy as np

from proa._C import Tensor, dtype, ops
from proa._C.graph import Function, Graph, identity, set_graph
from proa.framework.grad_mode import set_grad_enabled
from proa.framework.mode import exporting
from proa.tensor._arguments import pinned

_Shapes = list[list[int]]


def with_declared_indices(given: Tensor, declared: Tensor) -> Tensor:
    """`given` in the declared dtype, if one is int32 and the other int64."""
    if (given.dtype, declared.dtype) == (dtype.int64, dtype.int32):
        limits = np.iinfo(np.int32)
        if ((given < limits.min) | (given > limits.max)).any():
            raise ValueError(f"input {declared.name!r} holds a value that does not fit its int32")
    elif (given.dtype, declared.dtype) != (dtype.int32, dtype.int64):
        return given
    return ops.cast(given, dtype=declared.dtype)


def _widened(shapes: _Shapes, arguments: Sequence[Tensor]) -> _Shapes:
    """With -1 for each dim that an argument does not have. One of another rank changes nothing."""
    return [
        [size if size == other else -1 for size, other in zip(shape, given.shape, strict=True)]
        if len(shape) == given.ndim
        else shape
        for shape, given in zip(shapes, arguments, strict=True)
    ]


def _inlined(
    function: Function, declared: Sequence[Tensor], shapes: _Shapes, fixed: _Shapes | None = None
) -> tuple[Graph, list[Tensor]]:
    """A new graph of its ops, for inputs of these shapes, and its outputs there."""
    graph = Graph()
    previous = set_graph(graph)
    try:
        with set_grad_enabled(True), exporting():
            inputs = [
                graph.input(value.name, shape, value.dtype, stop_gradient=False)
                for value, shape in zip(declared, shapes, strict=True)
            ]
            pins = inputs if fixed is None else list(map(pinned, inputs, fixed))
            return graph, function.add_to(graph, pins)
    finally:
        set_graph(previous)


def resized(
    function: Function, declared: Sequence[Tensor], shapes: _Shapes, fixed: _Shapes | None = None
) -> tuple[Function, list[int]]:
    """A copy for inputs of these shapes, and where each of its captures is in the original's."""
    graph, outputs = _inlined(function, declared, shapes, fixed)
    copy = graph.compile(graph.inputs, outputs)
    places = {identity(capture): i for i, capture in enumerate(function.captures)}
    return copy, [places[identity(capture)] for capture in copy.captures]


def with_pinned_inputs(
    function: Function, inputs: Sequence[Tensor], axes: _Shapes | None = None
) -> tuple[Function, list[int]]:
    """A copy that refuses other sizes than those of `inputs` even once it is saved, and where each
    of its captures is in the original's. `axes` has some for each input; by default, all."""
    every = [list(range(value.ndim)) for value in inputs]
    return resized(function, inputs, [value.shape for value in inputs], axes or every)


def output_shapes(
    function: Function, declared: Sequence[Tensor], shapes: _Shapes
) -> _Shapes | None:
    """For inputs with some dims unknown. None if its ops need those."""
    try:
        return [output.shape for output in _inlined(function, declared, shapes)[1]]
    except (ValueError, IndexError, RuntimeError):
        return None


class LenientFunction:
    """Is called like the Function of a saved model, whose `inputs` are given.

    That Function has the declared sizes folded in when it is compiled. So other sizes run a copy,
    in which every dim that has ever differed is unknown. The copy shares the parameters.

    It is not for a graph that was traced in this process: Python code and gradient rules will have
    put the declared sizes into its ops.
    """

    def __init__(self, function: Function, inputs: Sequence[Tensor]) -> None:
        self._function, self._inputs = function, list(inputs)
        self._declared = [list(value.shape) for value in inputs]
        self.captures = function.captures
        # Its input shapes, the copy, and where each of the copy's captures is in `captures`.
        self._copy = (self._declared, function, list(range(len(self.captures))))

    def __call__(
        self,
        arguments: Sequence[Tensor],
        need_grad: bool = True,
        captures: Sequence[Tensor] | None = None,
    ) -> list[Tensor]:
        if len(arguments) != len(self._inputs):
            raise ValueError(f"the model takes {len(self._inputs)} inputs, not {len(arguments)}")
        arguments = list(map(with_declared_indices, arguments, self._inputs))
        if _widened(self._declared, arguments) == self._declared:
            return self._function(arguments, need_grad, captures)
        copy = self._copy
        if (shapes := _widened(copy[0], arguments)) != copy[0]:
            copy = (shapes, *resized(self._function, self._inputs, shapes))
        _, function, places = copy
        outputs = function(
            arguments, need_grad, None if captures is None else [captures[i] for i in places]
        )
        self._copy = copy  # Only now, so that a wrong input leaves no dim unknown.
        return outputs
