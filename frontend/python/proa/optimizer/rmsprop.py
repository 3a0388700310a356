"""RMSProp."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip, Decay, Rate


class RMSProp(Rule):
    """Divides each gradient by the root of its running mean square, or if `centered`, of its
    running variance. `rho` is the part of those that a step keeps."""

    type = "rmsprop"
    _momentum_acc_str = "momentum"
    _mean_square_acc_str = "mean_square"
    _mean_grad_acc_str = "mean_grad"
    _kinds = (_momentum_acc_str, _mean_square_acc_str, _mean_grad_acc_str)
    _rho: float
    _epsilon: float
    _momentum: float
    _centered: bool

    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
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
            rho=rho,
            epsilon=epsilon,
            momentum=momentum,
            centered=centered,
        )

    def _check_settings(self) -> None:
        if min(self._rho, self._epsilon, self._momentum) < 0:
            raise ValueError("rho, epsilon and momentum must not be negative")

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        step, square, mean = self._get(parameter, *self._kinds)
        centered_mean = mean if self._centered else None
        ops.rmsprop.into(
            [weights, step, square, centered_mean],
            weights,
            square,
            grad,
            step,
            rate,
            centered_mean,
            epsilon=self._epsilon,
            decay=self._rho,
            momentum=self._momentum,
            centered=bool(self._centered),
        )
