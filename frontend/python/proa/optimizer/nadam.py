"""Adam with Nesterov's momentum."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Moments
from proa.optimizer.optimizer import Clip, Decay, Rate


class NAdam(Moments):
    """Adam that steps by the first moment as it will be one step on. The momentum climbs from half
    of `beta1` toward all of it, at a pace that `momentum_decay` sets."""

    type = "nadam"
    _momentum_decay_pow_acc_str = "momentum_decay_pow"
    _beta2_pow_acc_str = "beta2_pow"
    _mu_product_acc_str = "mu_product"
    _products = (_momentum_decay_pow_acc_str, _beta2_pow_acc_str, _mu_product_acc_str)
    _kinds = (Moments._moment1_acc_str, Moments._moment2_acc_str)
    _momentum_decay: float

    def __init__(
        self,
        learning_rate: Rate = 0.002,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        momentum_decay: float = 0.004,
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
            momentum_decay=momentum_decay,
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.get_lr() < 0 or self._momentum_decay < 0:
            raise ValueError("learning_rate and momentum_decay must not be negative")

    def _add_moments_pows(self, p: Tensor) -> None:
        for kind in self._products + self._kinds:
            self._add(kind, p, 1 if kind in self._products else 0)

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        state = self._get(parameter, *self._products, *self._kinds)
        ops.nadam.into(
            [weights, *state],
            weights,
            grad,
            rate,
            *state,
            beta1=self._beta1,
            beta2=self._beta2,
            epsilon=self._epsilon,
            momentum_decay=self._momentum_decay,
        )
