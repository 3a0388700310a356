"""Plain gradient descent."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip, Decay, Rate


class SGD(Rule):
    """Subtracts the rate times the gradient."""

    type = "sgd"

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, multi_precision)

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        ops.sgd.into([weights], weights, rate, grad)
