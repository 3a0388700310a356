"""Resilient backpropagation."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, call_on, ops, to_tensor
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip


class Rprop(Rule):
    """Steps by the sign of each gradient alone, so it suits full batches. Each element has a rate
    of its own, which starts at `learning_rate`, is multiplied by `etas[0]` when that sign changes
    and by `etas[1]` when it stays, and keeps within `learning_rate_range`."""

    type = "rprop"
    _prevs_acc_str = "prevs"
    _learning_rates_acc_str = "learning_rates"

    def __init__(
        self,
        learning_rate: float = 0.001,
        learning_rate_range: Sequence[float] = (1e-5, 50),
        parameters: Iterable[Any] | None = None,
        etas: Sequence[float] = (0.5, 1.2),
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, None, grad_clip, name, multi_precision)
        (least, most), (shrink, grow) = learning_rate_range, etas
        if not 0 < least <= learning_rate <= most:
            raise ValueError(
                f"learning_rate_range must be positive and hold learning_rate, but they are "
                f"{learning_rate_range} and {learning_rate}"
            )
        if not 0 < shrink < 1 < grow:
            raise ValueError(f"etas must be positive, and on either side of 1, but are {etas}")
        self._initial_learning_rate = learning_rate
        self._learning_rate_range = call_on(None, to_tensor, np.array([least, most], "float64"))
        self._etas = call_on(None, to_tensor, np.array([shrink, grow], "float64"))

    def _add_moments_pows(self, p: Tensor) -> None:
        self._add(self._prevs_acc_str, p)
        self._add(self._learning_rates_acc_str, p, self._initial_learning_rate)

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        state = self._get(parameter, self._prevs_acc_str, self._learning_rates_acc_str)
        ops.rprop.into(
            [weights, *state], weights, grad, *state, None, self._learning_rate_range, self._etas
        )
