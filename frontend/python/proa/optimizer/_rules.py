"""The optimizers. Each runs one op of phi/ops/optimizer, which writes the parameter and state."""

from collections.abc import Callable, Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._base import Clip, Decay, Optimizer, Pairs, filled
from proa.optimizer.lr import LRScheduler
from proa.regularizer import L2Decay, WeightDecayRegularizer
from proa.tensor._arguments import converted

Rate = float | LRScheduler
Setting = float | Tensor
Group = dict[str, Any]


class SGD(Optimizer):
    """Subtracts the rate times the gradient."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            multi_precision=multi_precision,
        )

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        ops.sgd.into([weights], weights, rate, grad)


class Momentum(Optimizer):
    """Steps along a velocity, which keeps `momentum` of itself and gains the gradient."""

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
            multi_precision=multi_precision,
            momentum=momentum,
            use_nesterov=use_nesterov,
            rescale_grad=rescale_grad,
        )

    def _decays_by_default(self) -> bool:
        # In Paddle, L2 decay is part of this update, and each group sets its own.
        return not isinstance(self._defaults["weight_decay"], (int, float, L2Decay))

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        return {"velocity": filled(parameter)}

    def _regularizer(self, parameter: Tensor, group: Group) -> WeightDecayRegularizer | None:
        decay = super()._regularizer(parameter, group)
        # The update rescales the gradient, to which the decay has been added by then.
        if isinstance(decay, L2Decay) and group["rescale_grad"] not in (0, 1):
            return L2Decay(decay.coeff / group["rescale_grad"])
        return decay

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        velocity = self._state(parameter, group)["velocity"]
        ops.momentum.into(
            [weights, velocity],
            weights,
            grad,
            velocity,
            rate,
            mu=group["momentum"],
            use_nesterov=group["use_nesterov"],
            rescale_grad=group["rescale_grad"],
        )


class _Moments(Optimizer):
    def _add_param_group(self, group: Group) -> None:
        super()._add_param_group(group)
        own = self._param_groups[-1]
        for key, value in own.items():
            if isinstance(value, Tensor) and value._is_traced:
                raise NotImplementedError(f"{key} must not be computed in the Program")
        beta1, beta2, epsilon = (float(own[key]) for key in ("beta1", "beta2", "epsilon"))
        if not (0 <= beta1 < 1 and 0 <= beta2 < 1 and epsilon >= 0):
            raise ValueError("beta1 and beta2 must be in [0, 1), and epsilon must not be negative")

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        powers = {
            f"{beta}_pow_acc": filled(parameter, float(group[beta]), [1])
            for beta in ("beta1", "beta2")
        }
        return {"moment1": filled(parameter), "moment2": filled(parameter), **powers}


class _Adam(_Moments):
    _amsgrad: bool
    # For the group that is being updated.
    _attributes: dict[str, Any]
    _last_inputs: list[Any]

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        if group["lazy_mode"] and getattr(parameter, "_is_sparse_table", False):
            raise NotImplementedError(
                f"lazy_mode needs a sparse gradient for {parameter.name}, and proa's are dense"
            )
        state = super()._initial_state(parameter, group)
        return state | {"moment2_max": filled(parameter)} if self._amsgrad else state

    def _apply_group(self, pairs: Pairs, rate: Tensor, group: Group) -> None:
        # A number is quicker as an attribute. A tensor is an input, which a Program reads anew.
        given = {key: group[key] for key in ("beta1", "beta2", "epsilon")}
        self._attributes = {key: x for key, x in given.items() if not isinstance(x, Tensor)}
        self._last_inputs = []
        if len(self._attributes) < len(given):
            self._last_inputs = [None, None, *given.values()]  # After master_param, skip_update.
        if self._amsgrad:
            self._attributes["amsgrad"] = True
        super()._apply_group(pairs, rate, group)

    def _operands(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> list[Any]:
        """The targets of adam or adamw, and then its inputs."""
        state = self._state(parameter, group)
        mean, square, peak = state["moment1"], state["moment2"], state.get("moment2_max")
        power1, power2 = state["beta1_pow_acc"], state["beta2_pow_acc"]
        targets = weights, mean, square, peak, power1, power2
        return [
            targets,
            weights,
            grad,
            rate,
            mean,
            square,
            peak,
            power1,
            power2,
            *self._last_inputs,
        ]


class Adam(_Adam):
    """Steps by the running mean of each gradient over the root of its running mean square, or with
    `amsgrad`, of the largest of those so far. A setting that is a tensor is read at each step."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Setting = 0.9,
        beta2: Setting = 0.999,
        epsilon: Setting = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._amsgrad = bool(amsgrad)
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            multi_precision=multi_precision,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lazy_mode=lazy_mode,
        )

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        ops.adam.into(*self._operands(parameter, weights, grad, rate, group), **self._attributes)


class AdamW(_Adam):
    """Adam whose weight decay shrinks the parameter itself, and does not pass through the moments.

    `apply_decay_param_fun` is given a parameter's name, and says whether it decays. `lr_ratio` is
    given a parameter, and returns a factor for its rate.
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Setting = 0.9,
        beta2: Setting = 0.999,
        epsilon: Setting = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Setting = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._amsgrad = bool(amsgrad)
        if not isinstance(weight_decay, (int, float, Tensor)):
            raise TypeError(f"AdamW's weight_decay must be a number, not {weight_decay!r}")
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            multi_precision=multi_precision,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lazy_mode=lazy_mode,
        )
        self._lr_ratio, self._decays = lr_ratio, apply_decay_param_fun

    def _regularizer(self, parameter: Tensor, group: Group) -> WeightDecayRegularizer | None:
        return getattr(parameter, "regularizer", None)

    def _ask(self, parameter: Tensor, group: Group) -> tuple[bool, float]:
        decays = self._decays is None or bool(self._decays(parameter.name))
        return decays, self._lr_ratio(parameter) if self._lr_ratio else 1.0

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        decays, ratio = self._answer(parameter, group)
        coeff = group["weight_decay"] if decays else 0.0
        if isinstance(coeff, Tensor):  # The op takes a number, which a Program would keep.
            ops.scale.into([weights], weights, 1 - rate * ratio * converted(coeff, rate.dtype))
            coeff = 0.0
        operands = self._operands(parameter, weights, grad, rate, group)
        ops.adamw.into(*operands, **self._attributes, coeff=coeff, lr_ratio=ratio)


class Adamax(_Moments):
    """Adam with a decaying maximum of each gradient's size in place of the second moment."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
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
        )

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        power = filled(parameter, float(group["beta1"]), [1])
        return {"moment": filled(parameter), "inf_norm": filled(parameter), "beta1_pow_acc": power}

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        moment, norm, power = self._state(parameter, group).values()
        ops.adamax.into(
            [weights, moment, norm],
            weights,
            grad,
            rate,
            moment,
            norm,
            power,
            beta1=group["beta1"],
            beta2=group["beta2"],
            epsilon=group["epsilon"],
        )
        ops.scale.into([power], power, float(group["beta1"]))


class Lamb(_Moments):
    """Adam whose step, weight decay included, is scaled to the norm of each parameter. One that
    does not decay takes Adam's own step, unless `always_adapt`."""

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
            multi_precision=multi_precision,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lamb_weight_decay=lamb_weight_decay,
            exclude_from_weight_decay_fn=exclude_from_weight_decay_fn,
        )
        self._always_adapt = always_adapt

    def _ask(self, parameter: Tensor, group: Group) -> bool:
        is_exempt = group["exclude_from_weight_decay_fn"]
        return is_exempt is not None and bool(is_exempt(parameter))

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        decay = 0.0 if self._answer(parameter, group) else group["lamb_weight_decay"]
        state = self._state(parameter, group).values()
        ops.lamb.into(
            [weights, *state],
            weights,
            grad,
            rate,
            *state,
            beta1=group["beta1"],
            beta2=group["beta2"],
            epsilon=group["epsilon"],
            weight_decay=decay,
            always_adapt=self._always_adapt,
        )


class RMSProp(Optimizer):
    """Divides each gradient by the root of its running mean square, or if `centered`, of its
    running variance. `rho` is the part of those that a step keeps."""

    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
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
            rho=rho,
            epsilon=epsilon,
            momentum=momentum,
            centered=centered,
        )

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        return {kind: filled(parameter) for kind in ("momentum", "mean_square", "mean_grad")}

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        step, square, mean = self._state(parameter, group).values()
        centered_mean = mean if group["centered"] else None
        ops.rmsprop.into(
            [weights, step, square, centered_mean],
            weights,
            square,
            grad,
            step,
            rate,
            centered_mean,
            epsilon=group["epsilon"],
            decay=group["rho"],
            momentum=group["momentum"],
            centered=bool(group["centered"]),
        )


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of its squares so far."""

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            epsilon=epsilon,
            initial_accumulator_value=initial_accumulator_value,
        )

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        return {"moment": filled(parameter, group["initial_accumulator_value"])}

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        moment = self._state(parameter, group)["moment"]
        ops.adagrad.into([weights, moment], weights, grad, moment, rate, epsilon=group["epsilon"])


class Adadelta(Optimizer):
    """Scales each gradient by the recent size of its updates over its own. `rho` is the part of
    both running averages that a step keeps."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate, parameters, weight_decay, grad_clip, name, epsilon=epsilon, rho=rho
        )

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        return {kind: filled(parameter) for kind in ("_avg_squared_grad", "_avg_squared_update")}

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: Group
    ) -> None:
        grads, updates = self._state(parameter, group).values()
        ops.adadelta.into(
            [weights, grads, updates],
            weights,
            grad,
            grads,
            updates,
            rate,
            rho=group["rho"],
            epsilon=group["epsilon"],
        )
