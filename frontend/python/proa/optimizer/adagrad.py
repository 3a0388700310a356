"""Adagrad."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip, Decay, Rate


class Adagrad(Rule):
    """Divides each gradient by the root of the sum of its squares so far."""

    type = "adagrad"
    _moment_acc_str = "moment"
    _epsilon: float
    _initial_accumulator_value: float

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            epsilon=epsilon,
            initial_accumulator_value=initial_accumulator_value,
        )

    @property
    def initial_accumulator_value(self) -> float:
        return self._initial_accumulator_value

    def _add_moments_pows(self, p: Tensor) -> None:
        self._add(self._moment_acc_str, p, self._initial_accumulator_value)

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        moment = self._get_accumulator_master(self._moment_acc_str, parameter)
        ops.adagrad.into([weights, moment], weights, grad, moment, rate, epsilon=self._epsilon)
