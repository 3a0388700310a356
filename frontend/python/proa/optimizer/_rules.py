"""The update rules. Most are one op, which writes the parameter and its state."""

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


def _check_shape(parameter: Tensor, state: Tensor) -> None:
    """An update that is one op does this itself. A composed one would broadcast."""
    if parameter.shape != state.shape:
        raise ValueError(
            f"{parameter.name} now has the shape {parameter.shape}, but the optimizer's state for "
            f"it has {state.shape}: make a new optimizer"
        )


class SGD(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group) -> None:
        ops.sgd.into([parameter], parameter, rate, grad)


class Momentum(Optimizer):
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

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group) -> None:
        velocity = self._state(parameter, group)["velocity"]
        ops.momentum.into(
            [parameter, velocity],
            parameter,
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

    def _run(
        self, op: Any, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group, **options: Any
    ) -> None:
        state = self._state(parameter, group).values()
        op.into(
            [parameter, *state],
            parameter,
            grad,
            rate,
            *state,
            beta1=group["beta1"],
            beta2=group["beta2"],
            epsilon=group["epsilon"],
            **options,
        )


class _Adam(_Moments):
    """The ops have no AMSGrad, and take their settings as numbers. With `amsgrad`, or a setting in
    a tensor, which is read at each step, the update is composed of simpler ops."""

    _amsgrad: bool
    _is_composed: bool  # For the group that is being updated.

    def _initial_state(self, parameter: Tensor, group: Group) -> dict[str, Tensor]:
        if group["lazy_mode"] and getattr(parameter, "_is_sparse_table", False):
            raise NotImplementedError(
                f"lazy_mode needs a sparse gradient for {parameter.name}, and proa's are dense"
            )
        state = super()._initial_state(parameter, group)
        return state | {"moment2_max": filled(parameter)} if self._amsgrad else state

    def _apply_group(self, pairs: Pairs, rate: Tensor, group: Group) -> None:
        self._is_composed = self._amsgrad or any(isinstance(v, Tensor) for v in group.values())
        super()._apply_group(pairs, rate, group)

    def _compose(
        self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group, decay: Setting = 0.0
    ) -> None:
        mean, square, power1, power2, *peak = self._state(parameter, group).values()
        _check_shape(parameter, mean)
        rate = converted(rate, grad.dtype)
        beta1, beta2, epsilon, decay = (
            ops.reshape(converted(each, grad.dtype), []) if isinstance(each, Tensor) else each
            for each in (group["beta1"], group["beta2"], group["epsilon"], decay)
        )
        mean._assign(mean * beta1 + grad * (1 - beta1))
        square._assign(square * beta2 + grad * grad * (1 - beta2))
        if peak:
            peak[0]._assign(ops.maximum(peak[0], square))
        spread = ops.sqrt((peak[0] if peak else square) / (1 - power2[0])) + epsilon
        step = mean / spread * (rate / (1 - power1[0]))
        parameter._assign(parameter * (1 - rate * decay) - step)
        power1._assign(power1 * beta1)
        power2._assign(power2 * beta2)


class Adam(_Adam):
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
        self._amsgrad = amsgrad
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lazy_mode=lazy_mode,
        )

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group) -> None:
        if self._is_composed:
            self._compose(parameter, grad, rate, group)
        else:
            self._run(ops.adam, parameter, grad, rate, group)


class AdamW(_Adam):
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
        self._amsgrad = amsgrad
        if not isinstance(weight_decay, (int, float, Tensor)):
            raise TypeError(f"AdamW's weight_decay must be a number, not {weight_decay!r}")
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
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

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group) -> None:
        decays, ratio = self._answer(parameter, group)
        coeff = group["weight_decay"]
        if self._is_composed:
            self._compose(parameter, grad, rate * ratio, group, coeff if decays else 0.0)
        else:
            self._run(
                ops.adamw,
                parameter,
                grad,
                rate,
                group,
                coeff=coeff,
                with_decay=decays,
                lr_ratio=ratio,
            )


class Lamb(_Moments):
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

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group) -> None:
        decay = 0.0 if self._answer(parameter, group) else group["lamb_weight_decay"]
        self._run(
            ops.lamb,
            parameter,
            grad,
            rate,
            group,
            weight_decay=decay,
            always_adapt=self._always_adapt,
        )


class RMSProp(Optimizer):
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

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: Group) -> None:
        step, square, mean = self._state(parameter, group).values()
        _check_shape(parameter, mean)
        rho = group["rho"]
        square._assign(square * rho + grad * grad * (1 - rho))
        if group["centered"]:
            mean._assign(mean * rho + grad * (1 - rho))
        spread = ops.sqrt(
            (square - mean * mean if group["centered"] else square) + group["epsilon"]
        )
        step._assign(step * group["momentum"] + grad / spread * converted(rate, grad.dtype))
        parameter._assign(parameter - step)
