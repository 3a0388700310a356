"""Backward passes over the tape, or over the Program that is being built."""

from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C import Tensor, ops
from proa._C.graph import graph_of
from proa._refusal import require
from proa.framework.grad_mode import enable_grad
from proa.framework.program import add_gradients, note_folded_sizes

Tensors = Tensor | Sequence[Tensor]
Seeds = Tensor | Sequence[Tensor | None] | None


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return [values] if isinstance(values, Tensor) or not hasattr(values, "__iter__") else [*values]


def _tensors(values: Any, name: str) -> list[Tensor]:
    listed = _listed(values)
    are_tensors = all(isinstance(each, Tensor) for each in listed)
    require(listed and are_tensors, f"{name} must be a Tensor, or a list of at least one")
    return listed


def _seeds(values: Seeds, outputs: list[Tensor]) -> list[Tensor | None]:
    seeds = _listed(values)
    require(
        len(seeds) in (0, len(outputs)) and all(x is None or isinstance(x, Tensor) for x in seeds),
        f"the gradients must be a Tensor or None for each of the {len(outputs)} outputs",
    )
    return seeds


def backward(tensors: Tensors, grad_tensors: Seeds = None, retain_graph: bool = False) -> None:
    """Adds the gradient of the sum of `tensors` to the `grad` of each leaf that they depend on."""
    outputs = _tensors(tensors, "tensors")
    _C.backward(outputs, _seeds(grad_tensors, outputs), retain_graph)


@enable_grad
def _differentiable(gradient: Tensor) -> Tensor:
    """As in Paddle, even a constant gradient can be differentiated again, and is no leaf."""
    if not gradient.stop_gradient:
        return gradient
    gradient.stop_gradient = False
    return ops.assign(gradient)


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
    ys, xs = _tensors(outputs, "outputs"), _tensors(inputs, "inputs")
    seeds, stopped = _seeds(grad_outputs, ys), _listed(no_grad_vars)
    require(all(isinstance(x, Tensor) for x in stopped), "no_grad_vars must be Tensors")
    graph = graph_of(ys[0])
    if graph is None:
        found = _C.grad(ys, xs, seeds, True, create_graph, allow_unused, stopped)
        return [_differentiable(x) if create_graph and x is not None else x for x in found]
    found = add_gradients(graph, ys, xs, seeds, stopped)
    note_folded_sizes(graph)
    if not allow_unused and any(each is None for each in found):
        raise ValueError("grad: an input has no gradient; pass allow_unused to get None for it")
    return [each if each is None or create_graph else each.detach() for each in found]


def pulled_back(
    ys: Sequence[Tensor], xs: Sequence[Tensor], seeds: Sequence[Tensor] | None = None
) -> list[Tensor]:
    """`seeds` times the Jacobian of `ys`, differentiably. Zeros for an x that they do not use."""
    live = [i for i, y in enumerate(ys) if not y.stop_gradient]
    found: list[Tensor | None] = [None] * len(xs)
    if live:
        chosen = None if seeds is None else [seeds[i] for i in live]
        found = grad([ys[i] for i in live], xs, chosen, create_graph=True, allow_unused=True)
    return [ops.full_like(x, 0) if g is None else g for x, g in zip(xs, found, strict=True)]
