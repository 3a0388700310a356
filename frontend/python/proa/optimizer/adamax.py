"""Adam with the infinity norm."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Moments, number
from proa.optimizer.optimizer import Clip, Decay, Rate


class Adamax(Moments):
    """Adam with a decaying maximum of each gradient's size in place of the second moment."""

    type = "adamax"
    _moment_acc_str = "moment"
    _inf_norm_acc_str = "inf_norm"

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
        )

    def _add_moments_pows(self, p: Tensor) -> None:
        self._add(self._moment_acc_str, p)
        self._add(self._inf_norm_acc_str, p)
        self._add(self._beta1_pow_acc_str, p, number(self._beta1), [1])

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        moment, norm, power = self._get(
            parameter, self._moment_acc_str, self._inf_norm_acc_str, self._beta1_pow_acc_str
        )
        ops.adamax.into(
            [weights, moment, norm],
            weights,
            grad,
            rate,
            moment,
            norm,
            power,
            beta1=self._beta1,
            beta2=self._beta2,
            epsilon=self._epsilon,
        )
        ops.scale.into([power], power, number(self._beta1))
