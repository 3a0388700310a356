"""Derivatives of functions: products with the Jacobian, and whole Jacobians and Hessians."""

from collections.abc import Callable, Sequence
from typing import Any

from proa._C import Tensor, ops
from proa.autograd.backward_mode import pulled_back
from proa.framework.backward import gradients
from proa.framework.grad_mode import enable_grad

Tensors = Tensor | Sequence[Tensor]


def _listed(values: Tensors) -> list[Tensor]:
    listed = [values] if isinstance(values, Tensor) else list(values)
    if not all(isinstance(x, Tensor) for x in listed):
        raise TypeError("a Tensor, or a sequence of them, is needed")
    return listed


def _like(pattern: Tensors, values: list[Tensor]) -> Tensors:
    return values[0] if isinstance(pattern, Tensor) else tuple(values)


def _variables(xs: Tensors) -> list[Tensor]:
    """Tensors of their own, which keep any history."""
    copies = [ops.assign(x) for x in _listed(xs)]
    for x in copies:
        x.stop_gradient = False
    return copies


def _checked(v: Tensors | None, like: list[Tensor]) -> list[Tensor] | None:
    if v is None:
        return None
    given, wanted = [x.shape for x in _listed(v)], [x.shape for x in like]
    if given != wanted:
        raise RuntimeError(f"v must have the shapes {wanted}, but has {given}")
    return _listed(v)


@enable_grad
def vjp(
    func: Callable[..., Tensors], xs: Tensors, v: Tensors | None = None
) -> tuple[Tensors, Tensors]:
    """func(*xs), and v times its Jacobian. v is ones by default."""
    inputs = _variables(xs)
    ys = func(*inputs)
    return ys, _like(xs, pulled_back(_listed(ys), inputs, _checked(v, _listed(ys))))


@enable_grad
def jvp(
    func: Callable[..., Tensors], xs: Tensors, v: Tensors | None = None
) -> tuple[Tensors, Tensors]:
    """func(*xs), and its Jacobian times v. v is ones by default."""
    inputs = _variables(xs)
    ys = func(*inputs)
    return ys, forward_grad(ys, inputs, v)


@enable_grad
def forward_grad(outputs: Tensors, inputs: Tensors, grad_inputs: Tensors | None = None) -> Tensors:
    """The Jacobian of `outputs` times `grad_inputs`. It is the vjp of the vjp, which is linear."""
    ys, xs = _listed(outputs), _listed(inputs)
    seeds = _variables([ops.full_like(y, 0) for y in ys])
    return _like(outputs, pulled_back(pulled_back(ys, xs, seeds), seeds, _checked(grad_inputs, xs)))


def grad(outputs: Tensors, inputs: Tensors, grad_outputs: Tensors | None = None) -> Any:
    """`static.gradients`, but one Tensor for one input."""
    found = gradients(_listed(outputs), _listed(inputs), grad_outputs)
    return found[0] if isinstance(inputs, Tensor) else found


def _flat(values: list[Tensor], is_batched: bool) -> Tensor:
    return ops.concat([ops.reshape(x, [0, -1] if is_batched else [-1]) for x in values], -1)


class Jacobian:
    """A matrix of [outputs, inputs], each flattened, after a batch axis if `is_batched`."""

    @enable_grad
    def __init__(self, func: Callable[..., Tensors], xs: Tensors, is_batched: bool = False) -> None:
        inputs = _variables(xs)
        ys = _flat(_listed(func(*inputs)), is_batched)
        rows = [_flat(pulled_back([y], inputs, None), is_batched) for y in ops.unbind(ys, axis=-1)]
        self._matrix = ops.stack(rows, axis=-2)

    @property
    def shape(self) -> list[int]:
        return self._matrix.shape

    def __getitem__(self, index: Any) -> Tensor:
        return self._matrix[index]


class Hessian(Jacobian):
    """Of a function that gives one number, or one for each member of a batch."""

    def __init__(self, func: Callable[..., Tensor], xs: Tensors, is_batched: bool = False) -> None:
        def slope(*inputs: Tensor) -> list[Tensor]:
            y = func(*inputs)
            if any(size != 1 for size in y.shape[is_batched:]):
                raise RuntimeError(
                    f"Hessian: the function must give one number, not shape {y.shape}"
                )
            return pulled_back([y], list(inputs), None)

        super().__init__(slope, xs, is_batched)
