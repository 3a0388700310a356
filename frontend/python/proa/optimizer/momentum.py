"""Gradient descent with momentum."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._accumulators import Group
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip, Decay, Rate, as_regularizer
from proa.regularizer import L2Decay, WeightDecayRegularizer
from proa.tensor._arguments import converted


class Momentum(Rule):
    """Steps along a velocity, which keeps `momentum` of itself and gains the gradient."""

    type = "momentum"
    _velocity_acc_str = "velocity"
    _kinds = (_velocity_acc_str,)
    _momentum: float
    _use_nesterov: bool
    _rescale_grad: float

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        momentum: float = 0.9,
        parameters: Iterable[Any] | None = None,
        use_nesterov: bool = False,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            multi_precision,
            momentum=momentum,
            use_nesterov=use_nesterov,
            rescale_grad=rescale_grad,
        )

    def _regularization_of(self, group: Group) -> WeightDecayRegularizer | None:
        self._adopt(group)  # For its rescale_grad.
        # In Paddle, L2 decay is part of this update, and a group's None turns it off.
        if isinstance(self.regularization, L2Decay):
            return as_regularizer(group.get("weight_decay"))
        return super()._regularization_of(group)

    def _create_regularization_of_grad(
        self, param: Tensor, grad: Tensor, regularization: WeightDecayRegularizer | None = None
    ) -> Tensor:
        decay = getattr(param, "regularizer", None) or regularization
        if grad is None or not isinstance(decay, L2Decay) or self._rescale_grad in (0, 1):
            return super()._create_regularization_of_grad(param, grad, regularization)
        # The update rescales the gradient, to which the decay has been added by then.
        weights = self._weights(param)
        return converted(grad, weights.dtype) + weights * (decay.coeff / self._rescale_grad)

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        velocity = self._get_accumulator_master(self._velocity_acc_str, parameter)
        ops.momentum.into(
            [weights, velocity],
            weights,
            grad,
            velocity,
            rate,
            mu=self._momentum,
            use_nesterov=bool(self._use_nesterov),
            rescale_grad=self._rescale_grad,
        )
