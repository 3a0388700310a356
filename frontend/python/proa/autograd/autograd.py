"""Jacobians and Hessians of tensors that have been computed already."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa._C import Tensor, ops
from proa.autograd.backward_mode import pulled_back
from proa.framework.grad_mode import enable_grad


class Jacobian:
    """The derivative of each element of `ys` by each of `xs`, which have at most one axis after any
    batch axis. Its shape is that batch axis, then the axis of `ys`, and then that of `xs`.

    Indexing gives a Tensor, and computes only the rows that it needs, once. For anything else it
    acts as the whole Tensor. The members of a batch must not depend on each other.
    """

    def __init__(self, ys: Tensor, xs: Tensor, is_batched: bool = False) -> None:
        self._axis = int(is_batched)  # That of the rows.
        for name, x in {"ys": ys, "xs": xs}.items():
            if x.ndim - self._axis not in (0, 1):
                raise ValueError(
                    f"{name} must have rank {self._axis} or {self._axis + 1}, but has shape "
                    f"{x.shape}"
                )
        self._ys, self._xs = ys, xs
        self._rows: dict[int, Tensor] = {}

    @property
    def shape(self) -> list[int]:
        axis = self._axis
        return self._xs.shape[:axis] + self._ys.shape[axis:] + self._xs.shape[axis:]

    def _row(self, index: int) -> Tensor:
        if index not in self._rows:
            with enable_grad():
                y = self._ys[..., index] if self._ys.ndim > self._axis else self._ys
            (self._rows[index],) = pulled_back([y], [self._xs])
        return self._rows[index]

    def __getitem__(self, indexes: Any) -> Tensor:
        axis, index = self._axis, list(indexes) if isinstance(indexes, tuple) else [indexes]
        if self._ys.ndim == axis:
            return self._row(0)[indexes]
        rows: Any = range(self._ys.shape[axis])
        if all(isinstance(each, (int, slice)) for each in index[: axis + 1]) and len(index) > axis:
            if isinstance(index[axis], int):
                return self._row(rows[index.pop(axis)])[tuple(index)]
            rows, index[axis] = rows[index[axis]], slice(None)
        if rows:
            return ops.stack([self._row(i) for i in rows], axis=axis)[tuple(index)]
        shape = [0 if i == axis else size for i, size in enumerate(self.shape)]
        return ops.full(shape=shape, value=0, dtype=self._xs.dtype)[tuple(index)]

    def _evaluate_all(self) -> Tensor:
        return self[...]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._evaluate_all(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._evaluate_all(), dtype)


def _whole(x: Any) -> Any:
    return x._evaluate_all() if isinstance(x, Jacobian) else x


def _on_whole(function: Callable[[Any, Any], Any], is_reflected: bool) -> Callable[[Any, Any], Any]:
    step = -1 if is_reflected else 1
    return lambda self, other: function(*(_whole(self), _whole(other))[::step])


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"):
    setattr(Jacobian, f"__{_name}__", _on_whole(getattr(operator, _name), False))
    setattr(Jacobian, f"__r{_name}__", _on_whole(getattr(operator, _name), True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Jacobian, f"__{_name}__", _on_whole(getattr(operator, _name), False))


class Hessian(Jacobian):
    """The Jacobian of a gradient."""


def _over(values: Any, function: Callable[[Tensor], Any]) -> Any:
    return tuple(map(function, values)) if isinstance(values, Sequence) else function(values)


def _is_batched(batch_axis: int | None) -> bool:
    if batch_axis is not None and batch_axis != 0:
        raise ValueError(f"batch_axis must be None or 0, not {batch_axis!r}")
    return batch_axis is not None


def jacobian(
    ys: Tensor | Sequence[Tensor], xs: Tensor | Sequence[Tensor], batch_axis: int | None = None
) -> Any:
    """A Jacobian. Where `ys` or `xs` is a sequence it is a tuple of them, with `ys` outermost."""
    is_batched = _is_batched(batch_axis)
    return _over(ys, lambda y: _over(xs, lambda x: Jacobian(_whole(y), x, is_batched)))


@enable_grad
def hessian(ys: Tensor, xs: Tensor | Sequence[Tensor], batch_axis: int | None = None) -> Any:
    """The Hessian of one number, or of one for each member of a batch. Where `xs` is a sequence it
    is a tuple of tuples of them, a block for each pair."""
    is_batched = _is_batched(batch_axis)
    if math.prod(ys.shape[is_batched:]) != 1:
        raise ValueError(f"hessian: ys must be one number, or one for each sample, not {ys.shape}")

    def blocks(first: Tensor) -> Any:
        (slope,) = pulled_back([ys], [first])
        return _over(xs, functools.partial(Hessian, slope, is_batched=is_batched))

    return _over(xs, blocks)
