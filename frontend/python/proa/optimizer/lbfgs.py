"""Limited-memory BFGS."""

import copy
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import numpy as np

from proa._C import Tensor, ops, to_tensor
from proa.framework.grad_mode import enable_grad, no_grad
from proa.optimizer._accumulators import state_dtype
from proa.optimizer._line_search import Point, strong_wolfe
from proa.optimizer.optimizer import Clip, Decay, Optimizer
from proa.tensor._arguments import converted

Closure = Callable[[], Tensor]


def _dot(x: Tensor, y: Tensor) -> Tensor:
    return (x * y).sum()


def _largest(x: Tensor) -> float:
    return float(x.abs().max())


def _restored(value: Any, like: Tensor) -> Any:
    if isinstance(value, list):
        return [_restored(each, like) for each in value]
    if isinstance(value, (Tensor, np.ndarray)):
        return converted(to_tensor(np.array(value)), state_dtype(like))._beside(like)
    return value


class LBFGS(Optimizer):
    """A quasi-Newton method, which takes all of its parameters as one vector.

    One `step` makes up to `max_iter` moves, and calls the loss about `max_eval` times at most. It
    ends early if no gradient exceeds `tolerance_grad`, or if the parameters or the loss change by
    less than `tolerance_change`. It remembers `history_size` moves. `line_search_fn` is None or
    "strong_wolfe". As in Paddle, `weight_decay` and `grad_clip` have no effect: the method needs
    the true gradient of the loss, so a penalty belongs in the closure.
    """

    def __init__(
        self,
        learning_rate: float = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
        if history_size < 1:
            raise ValueError(f"history_size must be positive, but is {history_size}")
        if weight_decay or grad_clip is not None:
            warnings.warn("LBFGS does not apply weight_decay or grad_clip", stacklevel=2)
        self.max_iter = max_iter
        self.max_eval = max_iter * 5 // 4 if max_eval is None else max_eval
        self.tolerance_grad, self.tolerance_change = tolerance_grad, tolerance_change
        self.history_size, self.line_search_fn = history_size, line_search_fn
        # Under Paddle's keys. The last move was `alpha` times `d`. Of the moves before, `old_sk`
        # has the changes of the parameters, `old_yk` those of the gradient, and `ro` 1 / their
        # products.
        self.state: dict[str, Any] = {}

    @property
    def learning_rate(self) -> float:
        return self.get_lr()

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self.set_lr(value)

    def state_dict(self) -> dict[str, Any]:
        return {
            "state": {k: copy.copy(x) if isinstance(x, list) else x for k, x in self.state.items()}
        }

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if "state" not in state_dict:
            raise ValueError("the state is another kind of optimizer's: LBFGS has it under 'state'")
        parameters = self._parameters()
        state = {key: _restored(x, parameters[0]) for key, x in state_dict["state"].items()}
        size = sum(math.prod(p.shape) for p in parameters)
        if state.get("d") is not None and state["d"].shape != [size]:
            raise ValueError(f"the state is for {state['d'].shape[0]} elements, and not {size}")
        self.state = state

    def _flat(self, tensors: Iterable[Tensor]) -> Tensor:
        kind = state_dtype(self._parameters()[0])
        return ops.concat(
            [converted(ops.flatten(x, start_axis=0, stop_axis=-1), kind) for x in tensors], 0
        )

    def _gradient(self) -> Tensor:
        return self._flat(
            ops.full_like(p, 0) if p.grad is None or p.stop_gradient else p.grad
            for p in self._parameters()
        )

    def _move_to(self, position: Tensor) -> None:
        parameters = self._parameters()
        parts = ops.split(position, [math.prod(p.shape) for p in parameters], 0)
        for parameter, part in zip(parameters, parts, strict=True):
            if not parameter.stop_gradient:
                parameter.set_value(converted(ops.reshape(part, parameter.shape), parameter.dtype))

    def _evaluate(self, closure: Closure) -> Tensor:
        self.state["func_evals"] += 1
        with enable_grad():
            return closure()

    def _remember(self, grad: Tensor) -> None:
        """Adds the last move to the history, if the loss curved upward along it."""
        state = self.state
        move, change = state["d"] * float(state["alpha"]), grad - state["prev_flat_grad"]
        curvature = _dot(move, change)
        if float(curvature) > 1e-10:
            for key, value in {"old_sk": move, "old_yk": change, "ro": 1 / curvature}.items():
                state[key] = [*state[key], value][-self.history_size :]
            state["H_diag"] = curvature / _dot(change, change)

    def _direction(self, grad: Tensor) -> Tensor:
        """Minus the inverse Hessian that the history implies, times `grad`: the two-loop
        recursion."""
        state = self.state
        history = list(zip(state["old_sk"], state["old_yk"], state["ro"], strict=True))
        direction: Tensor = -grad
        shares = []
        for move, change, weight in reversed(history):
            shares.append(_dot(move, direction) * weight)
            direction = direction - change * shares[-1]
        direction *= state["H_diag"]
        for move, change, weight in history:
            direction = direction + move * (shares.pop() - _dot(change, direction) * weight)
        return direction

    def _search(self, closure: Closure, start: Point, direction: Tensor, step: float) -> Point:
        origin = self._flat(self._parameters())

        def evaluate(step: float) -> Point:
            self._move_to(origin + direction * step)
            loss, grad = float(self._evaluate(closure)), self._gradient()
            return Point(step, loss, float(_dot(grad, direction)), grad)

        found = start  # If the closure raises, the parameters go back to where they were.
        try:
            found = strong_wolfe(evaluate, start, step, 1e-9 / _largest(direction))
        finally:
            self._move_to(origin + direction * found.step)
        return found

    @no_grad
    def step(self, closure: Closure) -> Tensor:  # type: ignore[override]
        """`closure` clears the gradients, computes the loss, runs its backward pass and returns it.
        This returns the first loss."""
        if self.line_search_fn not in (None, "strong_wolfe"):
            raise RuntimeError(
                f"line_search_fn must be None or 'strong_wolfe', not {self.line_search_fn!r}"
            )
        state = self.state
        state.setdefault("n_iter", 0)
        last_evaluation = state.setdefault("func_evals", 0) + self.max_eval
        first_loss = self._evaluate(closure)
        loss, grad = float(first_loss), self._gradient()
        for moves_left in reversed(range(self.max_iter)):
            if _largest(grad) <= self.tolerance_grad:
                break
            state["n_iter"] += 1
            step = self.learning_rate
            if state["n_iter"] == 1:
                state |= {"old_sk": [], "old_yk": [], "ro": [], "H_diag": ops.full_like(grad[0], 1)}
                step *= min(1, 1 / float(grad.abs().sum()))
            else:
                self._remember(grad)
            direction = self._direction(grad)
            state |= {"d": direction, "alpha": step, "prev_flat_grad": grad, "prev_loss": loss}
            slope = float(_dot(grad, direction))
            if slope > -self.tolerance_change:
                break
            if self.line_search_fn is not None:
                step, loss, _, grad = self._search(
                    closure, Point(0, loss, slope, grad), direction, step
                )
                state["alpha"] = step
            else:
                self._move_to(self._flat(self._parameters()) + direction * step)
                if moves_left:
                    loss, grad = float(self._evaluate(closure)), self._gradient()
            if (
                _largest(direction) * abs(step) <= self.tolerance_change
                or abs(loss - state["prev_loss"]) < self.tolerance_change
                or state["func_evals"] >= last_evaluation
            ):
                break
        return first_loss

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Any = None,
        no_grad_set: Any = None,
    ) -> NoReturn:
        raise NotImplementedError("LBFGS computes the loss many times: call step(closure)")
