"""Adam with a trust ratio for each layer."""

from collections.abc import Callable, Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Moments
from proa.optimizer.optimizer import Clip, Rate


class Lamb(Moments):
    """Adam whose step, weight decay included, is scaled to the norm of each parameter. One that
    does not decay takes Adam's own step, unless `always_adapt`."""

    type = "lamb"
    _lamb_weight_decay: float
    _exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        parameters: Iterable[Any] | None = None,
        grad_clip: Clip = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        multi_precision: bool = False,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            None,
            grad_clip,
            name,
            multi_precision,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lamb_weight_decay=lamb_weight_decay,
            exclude_from_weight_decay_fn=exclude_from_weight_decay_fn,
        )
        self.always_adapt = always_adapt

    def _ask(self, parameter: Tensor) -> bool:
        is_exempt = self._exclude_from_weight_decay_fn
        return is_exempt is not None and bool(is_exempt(parameter))

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        decay = 0.0 if self._answer(parameter) else self._lamb_weight_decay
        state = self._moments(parameter)
        ops.lamb.into(
            [weights, *state],
            weights,
            grad,
            rate,
            *state,
            beta1=self._beta1,
            beta2=self._beta2,
            epsilon=self._epsilon,
            weight_decay=decay,
            always_adapt=self.always_adapt,
        )
