"""Adadelta."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip, Decay, Rate


class Adadelta(Rule):
    """Scales each gradient by the recent size of its updates over its own. `rho` is the part of
    both running averages that a step keeps."""

    type = "adadelta"
    _avg_squared_grad_acc_str = "_avg_squared_grad"
    _avg_squared_update_acc_str = "_avg_squared_update"
    _kinds = (_avg_squared_grad_acc_str, _avg_squared_update_acc_str)
    _epsilon: float
    _rho: float

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate, parameters, weight_decay, grad_clip, name, epsilon=epsilon, rho=rho
        )

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        state = self._get(parameter, *self._kinds)
        ops.adadelta.into(
            [weights, *state], weights, grad, *state, rate, rho=self._rho, epsilon=self._epsilon
        )
