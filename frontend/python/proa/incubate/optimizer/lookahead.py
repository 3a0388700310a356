"""Slow weights that follow an optimizer's fast ones."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from proa._C import Tensor, call_on, ops, to_tensor
from proa._refusal import require
from proa.framework import unique_name
from proa.framework.program import Program, default_startup_program
from proa.framework.scope import declared
from proa.optimizer.optimizer import Optimizer, Pairs


class LookAhead(Optimizer):
    """Steps with `inner_optimizer`. Every `k` steps the slow weights move `alpha` of the way to the
    parameters, which then start again from there. As in Paddle, the slow weights start from the
    result of the first step, and the state dict has them alone."""

    type = "lookahead"
    _slow_str = "slow"

    def __init__(
        self, inner_optimizer: Optimizer, alpha: float = 0.5, k: int = 5, name: str | None = None
    ) -> None:
        require(inner_optimizer is not None, "LookAhead needs an optimizer")
        require(0 <= alpha <= 1, f"alpha must be from 0 to 1, but is {alpha}")
        require(isinstance(k, int) and k > 0, f"k must be a positive integer, not {k!r}")
        super().__init__(alpha, inner_optimizer._parameters(), name=name)
        self.inner_optimizer, self.alpha, self.k = inner_optimizer, alpha, k
        self._steps = call_on(None, to_tensor, np.array(0, "int64"))

    def _set_auxiliary_var(self, key: str, val: Any) -> None:
        super()._set_auxiliary_var(key, val)
        self.inner_optimizer._set_auxiliary_var(key, val)

    def _use_master_weights(self, originals: Any) -> None:
        self.inner_optimizer._use_master_weights(originals)

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        for parameter in parameters:
            self._add_accumulator(self._slow_str, parameter)

    def append_regularization_ops(
        self, parameters_and_grads: Pairs, regularization: Any = None
    ) -> Pairs:
        return parameters_and_grads  # The gradients are not read.

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> None:
        fast = param_and_grad[0]
        slow = self._get_accumulator(self._slow_str, fast)
        steps = self._steps._beside(fast)
        is_due = (steps + 1) % self.k == 0
        start = ops.where(steps == 0, fast, slow)
        ops.where.into([slow], is_due, start + (fast - start) * self.alpha, start)
        ops.where.into([fast], is_due, slow, fast)

    def _finish_update(self, block: Any, parameters_and_grads: Any) -> None:
        ops.scale.into([self._steps], self._steps, 1, bias=1)

    def _declare_state(self, program: Program) -> None:
        super()._declare_state(program)
        if declared([self._steps])[0] is None:
            self._steps.name = unique_name.generate("lookahead_step")
            program._add_variable(self._steps, default_startup_program())

    def step(self) -> None:
        self.inner_optimizer.step()
        super().step()

    def minimize(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameters: Iterable[Any] | None = None,
        no_grad_set: Iterable[Any] | None = None,
    ) -> tuple[list[Any], Pairs]:
        added, pairs = self.inner_optimizer.minimize(loss, startup_program, parameters, no_grad_set)
        self._apply_optimize(loss, startup_program, pairs)
        return added, pairs
