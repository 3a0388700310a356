"""The base of the optimizers that run an op of phi/ops/optimizer for each parameter."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

from proa._C import Tensor, Untraced, ops
from proa.optimizer._accumulators import Group, state_dtype
from proa.optimizer.optimizer import Clip, Decay, Optimizer, Rate
from proa.tensor._arguments import converted


class Rule(Optimizer):
    """Each of `settings` is one that a group may override. As in Paddle, the setting `beta1` is the
    attribute `_beta1`, which has the value of the group that is being updated."""

    # Of the accumulators that have the parameter's shape and start at 0.
    _kinds: tuple[str, ...] = ()

    def __init__(
        self,
        learning_rate: Rate,
        parameters: Iterable[Any] | None,
        decay: Decay,
        grad_clip: Clip,
        name: str | None,
        multi_precision: bool = False,
        **settings: Any,
    ) -> None:
        for key, value in {"learning_rate": learning_rate, **settings}.items():
            if value is None and not key.endswith("_fn"):
                raise ValueError(f"{key} must not be None")
        self._multi_precision = bool(multi_precision)
        self._settings = {key: f"_{key}" for key in settings}
        self._answers: dict[Tensor, Any] = {}
        super().__init__(learning_rate, parameters, decay, grad_clip, name)
        self._default_dict |= settings
        for group in self._groups():
            group |= settings | {key: x for key, x in group.items() if x is not None}
        for group in [*self._groups(), {}]:
            self._adopt(group)
            self._check_settings()

    def _check_settings(self) -> None:
        """Raises if one is out of its range."""

    def _adopt(self, group: Group) -> None:
        for key, attribute in self._settings.items():
            setattr(self, attribute, group.get(key, self._default_dict[key]))

    def _update_param_group(self, parameters: Group) -> Any:
        self._adopt(parameters)
        return parameters["params"]

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        if isinstance(parameters, dict):
            parameters = self._update_param_group(parameters)
        for p in parameters:
            holder = self._create_master_weight(p) if self._has_master(p) else p
            if p not in self._states:
                self._add_moments_pows(holder)
                self._already_create_accumulator.add(p.name)

    def _add_moments_pows(self, p: Tensor) -> None:
        """Adds all the accumulators of one parameter."""
        for kind in self._kinds:
            self._add(kind, p)

    def _add(
        self, kind: str, p: Tensor, value: float = 0, shape: Sequence[int] | None = None
    ) -> None:
        self._add_accumulator(kind, p, state_dtype(p), value, shape)

    def _get(self, parameter: Tensor, *kinds: str) -> list[Tensor]:
        return [self._get_accumulator_master(kind, parameter) for kind in kinds]

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> None:
        if isinstance(param_and_grad, dict):
            param_and_grad = self._update_param_group(param_and_grad)
        parameter, grad = param_and_grad
        weights = self._weights(parameter)
        rate = self._create_param_lr(param_and_grad)
        if weights is parameter:
            self._update(parameter, weights, grad, rate)
        else:
            self._update(parameter, weights, converted(grad, weights.dtype), rate)
            ops.cast.into([parameter], weights, dtype=parameter.dtype)

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        """Writes `weights`, which is the parameter itself unless that is float16 or bfloat16."""
        raise NotImplementedError

    def _ask(self, parameter: Tensor) -> Any:
        """What the user's callbacks say of a parameter, such as whether it decays."""
        return None

    def _answer(self, parameter: Tensor) -> Any:
        pinned = self._answers.get(parameter)
        return self._ask(parameter) if pinned is None else pinned

    def __getstate__(self) -> dict[str, Any]:
        # Callbacks know a parameter by its name or identity, and its deep copy has neither. They
        # need not know one that has never been trained.
        answers = {}
        for parameter, group in self._members().items():
            if group is not None:
                self._adopt(group)
            with contextlib.suppress(LookupError):
                answers[parameter] = self._answer(parameter)
        return super().__getstate__() | {"_answers": answers}


class Moments(Rule):
    """Keeps running averages of each gradient and its square, as Adam does."""

    _moment1_acc_str = "moment1"
    _moment2_acc_str = "moment2"
    _beta1_pow_acc_str = "beta1_pow_acc"
    _beta2_pow_acc_str = "beta2_pow_acc"
    _beta1: Any
    _beta2: Any
    _epsilon: Any

    def _check_settings(self) -> None:
        for key, limit in {"beta1": 1, "beta2": 1, "epsilon": float("inf")}.items():
            value = getattr(self, f"_{key}")
            if isinstance(value, Tensor) and value._is_traced:
                raise NotImplementedError(f"{key} must not be computed in the Program")
            if not 0 <= number(value) < limit:
                raise ValueError(f"{key} must be from 0 to below {limit}, but is {number(value)}")

    def _add_moments_pows(self, p: Tensor) -> None:
        self._add(self._moment1_acc_str, p)
        self._add(self._moment2_acc_str, p)
        self._add(self._beta1_pow_acc_str, p, number(self._beta1), [1])
        self._add(self._beta2_pow_acc_str, p, number(self._beta2), [1])

    def _moments(self, parameter: Tensor) -> list[Tensor]:
        """The two moments, and the two powers."""
        get = self._get_accumulator_master
        return [
            get(self._moment1_acc_str, parameter),
            get(self._moment2_acc_str, parameter),
            get(self._beta1_pow_acc_str, parameter),
            get(self._beta2_pow_acc_str, parameter),
        ]


def number(setting: float | Tensor) -> float:
    """Its present value, even while a Program is being built."""
    with Untraced():
        return float(setting)
