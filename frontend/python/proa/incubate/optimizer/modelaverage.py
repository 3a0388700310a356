"""The average of each parameter over recent steps, for evaluation."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from proa._C import Tensor, Untraced, dtype, is_tracing, ops
from proa.framework.program import default_main_program
from proa.optimizer._accumulators import state_dtype
from proa.optimizer.optimizer import Optimizer, Pairs
from proa.tensor._arguments import converted

_SUMS = ("sum_1", "sum_2", "sum_3")
_COUNTS = ("num_accumulates", "old_num_accumulates", "num_updates")


class ModelAverage(Optimizer):
    """Call `step` after each step of the optimizer. In static mode, make it after `minimize`: each
    run of the Program is then a step.

    The average is over the open window and the one before. A window closes once it has
    `min_average_window` steps, and either `max_average_window` or `average_window_rate` of all.
    """

    type = "average_accumulates"
    _is_applied = False

    def __init__(
        self,
        average_window_rate: float,
        parameters: Iterable[Tensor] | None = None,
        min_average_window: int = 10000,
        max_average_window: int = 10000,
        name: str | None = None,
    ) -> None:
        if parameters is None and is_tracing():
            parameters = default_main_program().all_parameters()
        super().__init__(0.0, parameters, name=name)
        self.average_window = average_window_rate
        self.min_average_window, self.max_average_window = min_average_window, max_average_window
        if is_tracing():
            self._apply_optimize(None, None, [(p, p) for p in self._parameters()])

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        for parameter in parameters["params"] if isinstance(parameters, dict) else parameters:
            for kind in _SUMS:
                self._add_accumulator(kind, parameter, state_dtype(parameter))
            self._add_accumulator("restore", parameter)
            for kind in _COUNTS:
                self._add_accumulator(kind, parameter, dtype.int64, shape=[1])

    def append_regularization_ops(
        self, parameters_and_grads: Pairs, regularization: Any = None
    ) -> Pairs:
        return parameters_and_grads  # The gradients are not read.

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> None:
        parameter, _ = (
            param_and_grad["params"] if isinstance(param_and_grad, dict) else param_and_grad
        )
        state = [self._get_accumulator(kind, parameter) for kind in _SUMS + _COUNTS]
        ops.average_accumulates.into(
            state,
            converted(parameter, state_dtype(parameter)),
            *state,
            average_window=self.average_window,
            max_average_window=self.max_average_window,
            min_average_window=self.min_average_window,
        )

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Any = None,
        no_grad_set: Any = None,
    ) -> tuple[list[Any], Pairs]:
        if not is_tracing():
            self.step()
        return [], []

    @contextlib.contextmanager
    def apply(self, executor: Any = None, need_restore: bool = True) -> Iterator[None]:
        """Inside it, each parameter that has taken a step has its average. Those of a Program are
        changed in the global Scope, so no `executor` is needed."""
        with Untraced():
            for parameter in list(self._loaded):
                self._create_accumulators(None, [parameter])
            for parameter, state in self._states.items():
                state["restore"].set_value(parameter)
                if steps := int(state["num_accumulates"] + state["old_num_accumulates"]):
                    total = ops.add_n([state[kind] for kind in _SUMS])
                    parameter.set_value(converted(total / steps, parameter.dtype))
        self._is_applied = True
        try:
            yield
        finally:
            if need_restore:
                self.restore()

    def restore(self, executor: Any = None) -> None:
        """Gives the parameters the values that they had before `apply`."""
        with Untraced():
            for parameter, state in self._states.items() if self._is_applied else ():
                parameter.set_value(state["restore"])
        self._is_applied = False
