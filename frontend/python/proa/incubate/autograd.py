"""Derivatives of functions: products with the Jacobian, and whole Jacobians and Hessians."""

from collections.abc import Callable, Sequence
from typing import Any

from proa import _missing
from proa._C import Tensor, ops
from proa.autograd import grad
from proa.framework.grad_mode import enable_grad

__all__ = ["Hessian", "Jacobian", "jvp", "vjp"]

Tensors = Tensor | Sequence[Tensor]


def _listed(values: Tensors) -> list[Tensor]:
    return [values] if isinstance(values, Tensor) else list(values)


def _like(pattern: Tensors, values: list[Tensor]) -> Tensors:
    return values[0] if isinstance(pattern, Tensor) else tuple(values)


def _variables(xs: Tensors) -> list[Tensor]:
    """Tensors of their own, which keep any history."""
    copies = [ops.assign(x) for x in _listed(xs)]
    for x in copies:
        x.stop_gradient = False
    return copies


def _pulled_back(
    ys: list[Tensor], xs: list[Tensor], seeds: Sequence[Tensor] | None
) -> list[Tensor]:
    live = [i for i, y in enumerate(ys) if not y.stop_gradient]
    found: list[Tensor | None] = [None] * len(xs)
    if live:
        found = grad(
            [ys[i] for i in live],
            xs,
            seeds and [seeds[i] for i in live],
            create_graph=True,
            allow_unused=True,
        )
    return [
        ops.full_like(x, 0) if each is None else each for x, each in zip(xs, found, strict=True)
    ]


@enable_grad
def vjp(
    func: Callable[..., Tensors], xs: Tensors, v: Tensors | None = None
) -> tuple[Tensors, Tensors]:
    """func(*xs), and v times its Jacobian. v is ones by default."""
    inputs = _variables(xs)
    ys = func(*inputs)
    return ys, _like(xs, _pulled_back(_listed(ys), inputs, None if v is None else _listed(v)))


@enable_grad
def jvp(
    func: Callable[..., Tensors], xs: Tensors, v: Tensors | None = None
) -> tuple[Tensors, Tensors]:
    """func(*xs), and its Jacobian times v. It is the vjp of the vjp, which is linear."""
    inputs = _variables(xs)
    ys = func(*inputs)
    seeds = _variables([ops.full_like(y, 0) for y in _listed(ys)])
    pulled = _pulled_back(_listed(ys), inputs, seeds)
    return ys, _like(ys, _pulled_back(pulled, seeds, None if v is None else _listed(v)))


def _flat(values: list[Tensor], is_batched: bool) -> Tensor:
    return ops.concat([ops.reshape(x, [0, -1] if is_batched else [-1]) for x in values], -1)


class Jacobian:
    """A matrix of [outputs, inputs], each flattened, after a batch axis if `is_batched`."""

    @enable_grad
    def __init__(self, func: Callable[..., Tensors], xs: Tensors, is_batched: bool = False) -> None:
        inputs = _variables(xs)
        ys = _flat(_listed(func(*inputs)), is_batched)
        rows = [_flat(_pulled_back([y], inputs, None), is_batched) for y in ops.unbind(ys, axis=-1)]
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
                raise ValueError(f"Hessian: the function must give one number, not shape {y.shape}")
            return _pulled_back([y], list(inputs), None)

        super().__init__(slope, xs, is_batched)


_missing.explain_missing_names(__name__)
