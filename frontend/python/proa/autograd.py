"""Gradients on request, and functions with a backward of their own."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

from proa import _C, _missing
from proa._C import SavedTensor, Tensor
from proa._C.graph import graph_of
from proa.framework.grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled
from proa.framework.program import note_folded_sizes

__all__ = [
    "PyLayer",
    "PyLayerContext",
    "backward",
    "enable_grad",
    "grad",
    "is_grad_enabled",
    "no_grad",
    "saved_tensors_hooks",
    "set_grad_enabled",
]

Tensors = Tensor | Sequence[Tensor]
Seeds = Tensor | Sequence[Tensor | None] | None


def _listed(values: Any) -> list[Any]:
    return [] if values is None else [values] if isinstance(values, Tensor) else list(values)


def backward(tensors: Tensors, grad_tensors: Seeds = None, retain_graph: bool = False) -> None:
    """Adds the gradient of the sum of `tensors` to the `grad` of each leaf that they depend on."""
    _C.backward(_listed(tensors), _listed(grad_tensors), retain_graph)


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Tensors | None = None,
) -> list[Any]:
    """The gradient of the sum of `outputs` for each input. No tensor's `grad` changes.

    As in Paddle, it frees nothing whatever `retain_graph` says: the graph goes with the outputs.
    """
    if not only_inputs:
        raise NotImplementedError("grad: only_inputs must be True")
    ys, xs, seeds, stopped = map(_listed, (outputs, inputs, grad_outputs, no_grad_vars))
    graph = graph_of(ys[0]) if ys else None
    if graph is None:
        return _C.grad(ys, xs, seeds, True, create_graph, allow_unused, stopped)
    found = graph.gradients(ys, xs, seeds, stopped)
    note_folded_sizes(graph)
    if not allow_unused and any(each is None for each in found):
        raise ValueError("grad: an input has no gradient; pass allow_unused to get None for it")
    return [each if each is None or create_graph else each.detach() for each in found]


class _Hooks(threading.local):
    def __init__(self) -> None:
        self.entered: list[saved_tensors_hooks] = []


_hooks = _Hooks()


class saved_tensors_hooks:
    """Inside it, a tensor that is saved for backward is kept as `pack_hook(tensor)`, and is read
    back through `unpack_hook`. A `to_static` function shows only its inputs and outputs."""

    def __init__(
        self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
    ) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook

    def _pack(self, tensor: Tensor) -> Callable[[], Tensor]:
        return functools.partial(self.unpack_hook, self.pack_hook(tensor))

    def __enter__(self) -> None:
        _hooks.entered.append(self)
        _C.set_pack_hook(self._pack)

    def __exit__(self, *error: object) -> None:
        _hooks.entered.pop()
        _C.set_pack_hook(_hooks.entered[-1]._pack if _hooks.entered else None)


class PyLayerContext:
    """What `forward` leaves for `backward`. It takes any other attribute too."""

    def __init__(self) -> None:
        self._saved: list[Any] = []
        self._constant: list[Tensor] = []
        self._materialize = True

    def save_for_backward(self, *tensors: Any) -> None:
        self._saved = [SavedTensor(x) if isinstance(x, Tensor) else x for x in tensors]

    def saved_tensor(self) -> tuple[Any, ...]:
        return tuple(x.unpack("PyLayer") if isinstance(x, SavedTensor) else x for x in self._saved)

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        self._constant += outputs

    def mark_not_inplace(self, *tensors: Tensor) -> None:
        """There is nothing to do: every output is a new tensor."""

    def set_materialize_grads(self, value: bool) -> None:
        self._materialize = value


def _tensors_in(values: Any) -> list[Tensor]:
    parts = (
        x for value in values for x in (value if isinstance(value, (list, tuple)) else [value])
    )
    return [x for x in parts if isinstance(x, Tensor)]


class PyLayer:
    """Define static methods `forward(ctx, ...)` and `backward(ctx, *grads)`, and call `apply`.
    `backward` returns a gradient, or None, for each tensor that `forward` took."""

    @staticmethod
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a PyLayer must define forward")

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        raise NotImplementedError("a PyLayer must define backward")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        if _C.is_tracing():
            raise _C.TracedValueError(f"{cls.__name__}: a PyLayer's backward cannot be traced")
        context = PyLayerContext()
        with no_grad():
            returned = cls.forward(context, *args, **kwargs)
        results = list(returned) if isinstance(returned, (list, tuple)) else [returned]
        inputs, outputs = (
            _tensors_in([*args, *kwargs.values()]),
            [x for x in results if isinstance(x, Tensor)],
        )
        expected = len(inputs)

        def run_backward(grads: list[Tensor | None]) -> list[Tensor | None]:
            given = cls.backward(context, *grads)
            parts = given if isinstance(given, (list, tuple)) else [given]
            found = [
                x for part in parts for x in (part if isinstance(part, (list, tuple)) else [part])
            ]
            if len(found) != expected:
                raise ValueError(
                    f"{cls.__name__}.backward must return {expected} gradients, not {len(found)}"
                )
            return found

        recorded = iter(
            _C.record(cls.__name__, inputs, outputs, run_backward, context._materialize)
        )
        constant = {*map(id, context._constant)}
        for i, result in enumerate(results):
            if isinstance(result, Tensor):
                results[i] = next(recorded).detach() if id(result) in constant else next(recorded)
        if not isinstance(returned, (list, tuple)):
            return results[0]
        return results if isinstance(returned, list) else tuple(results)


_missing.explain_missing_names(__name__)
