"""Transforms that are made of other transforms."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from proa._C import Tensor, ops
from proa.distribution import variable
from proa.distribution._parameters import expect, sum_last
from proa.distribution._transform import Transform, all_transforms, applied
from proa.tensor._arguments import like


def _rank_change(transform: Transform) -> int:
    return transform._codomain.event_rank - transform._domain.event_rank


class ChainTransform(Transform):
    """Several transforms, applied from the first to the last."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        self.transforms = all_transforms(transforms)

    def _is_injective(self) -> bool:
        return all(each._is_injective() for each in self.transforms)

    def _forward(self, x: Tensor) -> Tensor:
        return functools.reduce(lambda value, each: each.forward(value), self.transforms, x)

    def _inverse(self, y: Tensor) -> Any:
        return functools.reduce(lambda value, each: each.inverse(value), self.transforms[::-1], y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        total, rank = like(0, x), self._input_rank()
        for each in self.transforms:
            total = total + stretch(each, x, rank)
            x, rank = each.forward(x), rank + _rank_change(each)
        return total

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        for each in self.transforms:
            shape = each.forward_shape(shape)
        return shape

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        for each in reversed(self.transforms):
            shape = each.inverse_shape(shape)
        return shape

    def _input_rank(self) -> int:
        """The fewest axes of an event that leave each transform with those that it needs."""
        least = gained = 0
        for each in self.transforms:
            least = max(least, each._domain.event_rank - gained)
            gained += _rank_change(each)
        return least

    @property
    def _domain(self) -> variable.Variable:
        first = self.transforms[0]._domain if self.transforms else variable.real
        return variable.Independent(first, self._input_rank() - first.event_rank)

    @property
    def _codomain(self) -> variable.Variable:
        last = self.transforms[-1]._codomain if self.transforms else variable.real
        rank = self._input_rank() + sum(map(_rank_change, self.transforms))
        return variable.Independent(last, rank - last.event_rank)


applied.register(Transform, lambda second, first: ChainTransform([first, second]))


def stretch(transform: Transform, x: Tensor, rank: int) -> Tensor:
    """The log determinant at x, for events of `rank` axes: the transform's own, or more."""
    logs = transform.forward_log_det_jacobian(x)
    extra = rank - transform._domain.event_rank
    if extra > 0 and transform._domain.event_rank == 0:
        # A constant slope counts once for each element, though it comes in its own shape.
        logs = logs + ops.full_like(x, 0)
    return sum_last(logs, extra)


class IndependentTransform(Transform):
    """`base`, with `reinterpreted_batch_rank` more axes in an event, which its Jacobian sums."""

    def __init__(self, base: Transform, reinterpreted_batch_rank: int) -> None:
        self._base = expect(base, Transform, "base")
        if reinterpreted_batch_rank <= 0:
            raise ValueError(
                f"reinterpreted_batch_rank must be positive, but is {reinterpreted_batch_rank}"
            )
        self._reinterpreted_batch_rank = reinterpreted_batch_rank

    def _is_injective(self) -> bool:
        return self._base._is_injective()

    def _forward(self, x: Tensor) -> Tensor:
        return self._base.forward(x)

    def _inverse(self, y: Tensor) -> Any:
        return self._base.inverse(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return stretch(self._base, x, self._domain.event_rank)

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._base.forward_shape(shape)

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._base.inverse_shape(shape)

    @property
    def _domain(self) -> variable.Variable:
        return variable.Independent(self._base._domain, self._reinterpreted_batch_rank)

    @property
    def _codomain(self) -> variable.Variable:
        return variable.Independent(self._base._codomain, self._reinterpreted_batch_rank)


class StackTransform(Transform):
    """A transform for each slice along an axis."""

    def __init__(self, transforms: Sequence[Transform], axis: int = 0) -> None:
        if not all_transforms(transforms):
            raise TypeError("transforms must not be empty")
        self.transforms, self.axis = transforms, expect(axis, int, "axis")

    def _is_injective(self) -> bool:
        return all(each._is_injective() for each in self.transforms)

    def _each(self, apply: Callable[[Transform, Tensor], Tensor], x: Tensor) -> Tensor:
        count = len(self.transforms)
        if not -x.ndim <= self.axis < x.ndim or x.shape[self.axis] != count:
            raise ValueError(f"axis {self.axis} must have size {count}, but the shape is {x.shape}")
        return ops.stack(
            list(map(apply, self.transforms, ops.unbind(x, axis=self.axis))), axis=self.axis
        )

    def _forward(self, x: Tensor) -> Tensor:
        return self._each(lambda each, part: each.forward(part), x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._each(lambda each, part: each.inverse(part), y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        def logs(each: Transform, part: Tensor) -> Tensor:
            found = each.forward_log_det_jacobian(part)
            return found if each._domain.event_rank else found + ops.full_like(part, 0)

        return self._each(logs, x)

    @property
    def _domain(self) -> variable.Variable:
        return variable.Stack([each._domain for each in self.transforms], self.axis)

    @property
    def _codomain(self) -> variable.Variable:
        return variable.Stack([each._codomain for each in self.transforms], self.axis)
