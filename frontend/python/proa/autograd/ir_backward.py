"""Gradients as ops of a Program, under the names that Paddle's IR has for them."""

from collections.abc import Iterable, Sequence

from proa._C import Tensor
from proa.autograd.backward_mode import Seeds, Tensors
from proa.autograd.backward_utils import ValueDict
from proa.framework.backward import append_backward as append_backward
from proa.framework.backward import gradients, program_of_loss

__all__ = ["calc_gradient", "calc_gradient_helper", "grad"]


def calc_gradient(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    no_grad_set: Iterable[Tensor] | None = None,
) -> list[Tensor | None]:
    """Appends the gradient of the sum of `outputs` for each input. None where there is none."""
    return gradients(outputs, inputs, grad_outputs, no_grad_set)


def calc_gradient_helper(
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor],
    grad_outputs: Seeds = None,
    no_grad_set: Iterable[Tensor] | None = None,
) -> ValueDict:
    """The same, as a map from each input to `[[its gradient]]`, or to `[]`. With no inputs, it is
    for all of the Program's inputs and parameters."""
    inputs = inputs or program_of_loss(outputs[0]).list_vars()
    found = ValueDict(default_factory=list)
    for x, gradient in zip(
        inputs, gradients(outputs, inputs, grad_outputs, no_grad_set), strict=True
    ):
        found[x] = [] if gradient is None else [[gradient]]
    return found


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Iterable[Tensor] | None = None,
) -> list[Tensor | None]:
    """`calc_gradient`, with the parameters of `proa.grad`. A Program keeps its graph, can always be
    differentiated again, and gives None for an unused input, so the flags change nothing."""
    return gradients(outputs, inputs, grad_outputs, no_grad_vars)
