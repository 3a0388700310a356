"""The domains of random variables: how many axes one value has, and which values there are."""

from __future__ import annotations

from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.distribution import constraint as constraints


class Variable:
    def __init__(
        self,
        is_discrete: bool = False,
        event_rank: int = 0,
        constraint: constraints.Constraint | None = None,
    ) -> None:
        self._is_discrete, self._event_rank, self._constraint = is_discrete, event_rank, constraint

    @property
    def is_discrete(self) -> bool:
        return self._is_discrete

    @property
    def event_rank(self) -> int:
        return self._event_rank

    def constraint(self, value: Tensor) -> Tensor:
        """Whether each value lies in the domain."""
        if self._constraint is None:
            raise NotImplementedError("the variable has no constraint")
        return self._constraint(value)


class Real(Variable):
    def __init__(self, event_rank: int = 0) -> None:
        super().__init__(False, event_rank, constraints.real)


class Positive(Variable):
    def __init__(self, event_rank: int = 0) -> None:
        super().__init__(False, event_rank, constraints.positive)


class Independent(Variable):
    """Values of `base` along some more axes, as one value."""

    def __init__(self, base: Variable, reinterpreted_batch_rank: int) -> None:
        self._base, self._reinterpreted_batch_rank = base, reinterpreted_batch_rank
        super().__init__(base.is_discrete, base.event_rank + reinterpreted_batch_rank)

    def constraint(self, value: Tensor) -> Tensor:
        inside, rank = self._base.constraint(value), self._reinterpreted_batch_rank
        if inside.ndim < rank:
            raise ValueError(f"a value needs {self.event_rank} axes, but has shape {value.shape}")
        return inside.all(list(range(-rank, 0))) if rank else inside


class Stack(Variable):
    """A variable for each slice along an axis."""

    def __init__(self, vars: Sequence[Variable], axis: int = 0) -> None:
        self._vars, self._axis = vars, axis
        rank = max(each.event_rank for each in vars)
        # The axis is part of an event if the slices' events lie on both sides of it.
        super().__init__(any(each.is_discrete for each in vars), rank + (axis + rank < 0))

    def constraint(self, value: Tensor) -> Tensor:
        if not -value.ndim <= self._axis < value.ndim:
            raise ValueError(f"a value of shape {value.shape} has no axis {self._axis}")
        slices = zip(self._vars, ops.unbind(value, axis=self._axis), strict=True)
        return ops.stack([each.constraint(part) for each, part in slices], axis=self._axis)


real = Real()
positive = Positive()
