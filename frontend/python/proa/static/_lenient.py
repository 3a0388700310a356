"""Lets a saved model take what the predictor takes: other sizes, and int32 for int64 and back."""

from collections.abc import Sequence

import numpy as np

from proa._C import Tensor, dtype, ops
from proa._C.graph import Function, Graph, identity, set_graph
from proa.framework.grad_mode import set_grad_enabled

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
            copy = (shapes, *self._copied(shapes))
        _, function, places = copy
        outputs = function(
            arguments, need_grad, None if captures is None else [captures[i] for i in places]
        )
        self._copy = copy  # Only now, so that a wrong input leaves no dim unknown.
        return outputs

    def _copied(self, shapes: _Shapes) -> tuple[Function, list[int]]:
        graph = Graph()
        previous = set_graph(graph)
        try:
            with set_grad_enabled(True):
                inputs = [
                    graph.input(value.name, shape, value.dtype, stop_gradient=False)
                    for value, shape in zip(self._inputs, shapes, strict=True)
                ]
                outputs = self._function(inputs)
        finally:
            set_graph(previous)
        function = graph.compile(inputs, outputs)
        places = {identity(capture): i for i, capture in enumerate(self.captures)}
        return function, [places[identity(capture)] for capture in function.captures]
