"""Descent along the average of recent gradients."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, dtype, ops
from proa.optimizer._rule import Rule
from proa.optimizer.optimizer import Clip, Decay, Rate


class ASGD(Rule):
    """Steps by the mean of the last `batch_num` gradients, all of which it keeps."""

    type = "asgd"
    _d_acc_str = "d"  # Their sum.
    _y_acc_str = "y"  # The gradients, in a ring.
    _m_acc_str = "m"  # The number of steps.

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        batch_num: int = 1,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        if batch_num is None or batch_num < 1:
            raise ValueError(f"batch_num must be positive, but is {batch_num}")
        self._n = batch_num
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, multi_precision)

    def _add_moments_pows(self, p: Tensor) -> None:
        self._add(self._d_acc_str, p)
        self._add(self._y_acc_str, p, shape=[self._n, *p.shape])
        self._add_accumulator(self._m_acc_str, p, dtype.int64, shape=[1])

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        total, ring, steps = self._get(parameter, self._d_acc_str, self._y_acc_str, self._m_acc_str)
        slot = steps % self._n
        ops.scale.into([steps], steps, 1, bias=1)
        oldest = ops.reshape(ops.gather(ring, slot, 0), weights.shape)
        ops.asgd.into(
            [weights, total, oldest],
            weights,
            grad,
            rate,
            total,
            oldest,
            ops.clip(steps, 1, self._n),
        )
        ops.scatter.into([ring], ring, slot, ops.unsqueeze(oldest, [0]))
