"""What all optimizers share: parameter groups, rates, decay, clipping and state."""

from __future__ import annotations

import importlib
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, is_tracing, ops, to_tensor
from proa.framework.grad_mode import no_grad
from proa.optimizer.lr import LRScheduler
from proa.regularizer import L2Decay, WeightDecayRegularizer
from proa.tensor._arguments import converted

Pairs = list[tuple[Tensor, Tensor]]
Clip = Callable[[Pairs], Pairs] | None
Decay = float | WeightDecayRegularizer | None


class Optimizer:
    """`parameters` is a list of tensors, or of dicts that each have "params" and settings of their
    own. A group's "learning_rate" multiplies the optimizer's."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay | Tensor = None,
        grad_clip: Clip = None,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(learning_rate, (int, float, LRScheduler)):
            raise TypeError(
                f"learning_rate must be a float or an LRScheduler, not {learning_rate!r}"
            )
        if isinstance(parameters, (Tensor, dict)):
            raise TypeError("parameters must be a list of Tensors, or a list of dicts")
        if parameters is None and not is_tracing():
            raise ValueError("an optimizer needs its parameters, except in static mode")
        self._learning_rate = learning_rate
        self._defaults = {"weight_decay": weight_decay, "grad_clip": grad_clip, **settings}
        self._param_groups: list[dict[str, Any]] = []
        self._parameter_list: list[Tensor] = []
        self._accumulators: dict[int, tuple[Tensor, dict[str, Tensor]]] = {}
        self._loaded: dict[str, Any] = {}
        self._rate: Tensor | None = None
        self._rate_value = 0.0
        listed = list(parameters or ())
        for group in listed if listed and isinstance(listed[0], dict) else [{"params": listed}]:
            self._add_param_group(group)

    def _add_param_group(self, group: dict[str, Any]) -> None:
        if unknown := group.keys() - {"params", "learning_rate", "name", *self._defaults}:
            # Training code keeps its own settings in a group, such as "lr_scale".
            message = f"{type(self).__name__} keeps, but does not use, a group's {sorted(unknown)}"
            warnings.warn(message, stacklevel=2)
        given = [group["params"]] if isinstance(group["params"], Tensor) else group["params"]
        members = list({id(each): each for each in given}.values())
        if not all(isinstance(each, Tensor) for each in members):
            raise TypeError("an optimizer's parameters must be Tensors")
        if {*map(id, members)} & {*map(id, self._parameter_list)}:
            raise ValueError("a parameter is in more than one group")
        self._param_groups.append(self._defaults | group | {"params": members})
        self._parameter_list += members

    def get_lr(self) -> float:
        rate = self._learning_rate
        return float(rate() if isinstance(rate, LRScheduler) else rate)

    def set_lr(self, value: float) -> None:
        if isinstance(self._learning_rate, LRScheduler):
            raise RuntimeError("the rate cannot be set, since a scheduler decides it")
        self._learning_rate = float(value)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        self._learning_rate = scheduler

    def _lr_tensor(self) -> Tensor:
        """The rate, in one tensor that a Program reads on each run."""
        rate = self.get_lr()
        if self._rate is None:
            self._rate = to_tensor(np.array(rate))
        elif rate != self._rate_value:
            with Untraced():
                self._rate.set_value(np.array(rate))
        self._rate_value = rate
        return self._rate

    def _initial_state(self, parameter: Tensor, group: dict[str, Any]) -> dict[str, Tensor]:
        return {}

    def _state(self, parameter: Tensor, group: dict[str, Any] | None = None) -> dict[str, Tensor]:
        if id(parameter) not in self._accumulators:
            with Untraced():
                state = self._initial_state(parameter, group or self._defaults)
            self._accumulators[id(parameter)] = parameter, state
            self._restore(parameter, state)
        return self._accumulators[id(parameter)][1]

    def _update(self, parameter: Tensor, grad: Tensor, rate: Tensor, group: dict[str, Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _update")

    def _regularizer(
        self, parameter: Tensor, group: dict[str, Any]
    ) -> WeightDecayRegularizer | None:
        decay: Decay = getattr(parameter, "regularizer", None) or group["weight_decay"]
        return (L2Decay(decay) if decay else None) if isinstance(decay, (int, float)) else decay

    def _apply_group(self, pairs: Pairs, rate: Tensor, group: dict[str, Any]) -> None:
        for parameter, grad in group["grad_clip"](pairs) if group["grad_clip"] else pairs:
            if regularizer := self._regularizer(parameter, group):
                grad = grad + regularizer(parameter, grad)
            own = getattr(parameter, "optimize_attr", None)
            factor = group.get("learning_rate", own["learning_rate"] if own else 1.0)
            self._update(parameter, grad, rate if factor == 1 else rate * factor, group)

    def _apply(self, pairs: Pairs) -> None:
        groups = {id(p): group for group in self._param_groups for p in group["params"]}
        first = self._param_groups[0]
        with no_grad():
            for group in self._param_groups:
                own = [pair for pair in pairs if groups.get(id(pair[0]), first) is group]
                self._apply_group(own, self._lr_tensor(), group)

    def step(self) -> None:
        """Updates each trainable parameter that has a gradient."""
        rate = self._lr_tensor()
        with no_grad():
            for group in self._param_groups:
                pairs = [
                    (p, grad)
                    for p in group["params"]
                    if not p.stop_gradient and (grad := p.grad) is not None
                ]
                self._apply_group(pairs, rate, group)

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Iterable[Any] | None = None,
        no_grad_set: Iterable[Any] | None = None,
    ) -> tuple[list[Any], Pairs]:
        """In a Program, adds the gradients and the update. In eager mode it is a step, and
        `loss.backward()` comes first."""
        if loss._is_traced:
            static = importlib.import_module("proa.static._training")
            added: tuple[list[Any], Pairs] = static.minimize(
                self, loss, startup_program, parameters, no_grad_set
            )
            return added
        pairs = self.backward(loss, startup_program, parameters, no_grad_set)
        self._apply(pairs)
        return [], pairs

    def backward(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameters: Iterable[Any] | None = None,
        no_grad_set: Iterable[Any] | None = None,
        callbacks: None = None,
    ) -> Pairs:
        """The first half of `minimize`: each trainable parameter that has a gradient, with it."""
        if callbacks is not None:
            raise NotImplementedError("backward: callbacks are not supported")
        if loss._is_traced:
            static = importlib.import_module("proa.static._training")
            pairs: Pairs = static.append_backward(
                loss, parameters or self._parameter_list or None, no_grad_set
            )
            return pairs
        skipped = {*map(id, no_grad_set or ())}
        chosen = (p for p in parameters or self._parameter_list if id(p) not in skipped)
        return [(p, p.grad) for p in chosen if not p.stop_gradient and p.grad is not None]

    def apply_gradients(self, params_grads: Pairs) -> list[Any]:
        """The second half of `minimize`, in eager mode: clips, decays and updates."""
        if is_tracing():
            raise NotImplementedError("apply_gradients is for eager mode; in a Program, minimize")
        self._apply([pair for pair in params_grads if pair[1] is not None])
        return []

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for parameter in self._parameter_list:
            parameter.clear_grad(set_to_zero)

    clear_gradients = clear_grad

    def state_dict(self) -> dict[str, Any]:
        """Keyed as in Paddle, by the parameters' names."""
        state: dict[str, Any] = dict(self._loaded)
        for parameter, tensors in self._accumulators.values():
            for kind, tensor in tensors.items():
                state[f"{parameter.name}_{kind}_0"] = tensor
        if isinstance(self._learning_rate, LRScheduler):
            state["LR_Scheduler"] = self._learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        loaded = {
            key: value
            for key, value in state_dict.items()
            if key not in ("LR_Scheduler", "master_weights")
        }
        names = tuple(f"{parameter.name}_" for parameter in self._parameter_list)
        if loaded and names and not any(key.startswith(names) for key in loaded):
            raise ValueError(
                f"the state is for other parameters, such as {next(iter(loaded))}: build the "
                "network under utils.unique_name.guard() to get the names that it had"
            )
        # Paddle numbers each name, and goes on counting for a second optimizer of one parameter.
        self._loaded = {
            f"{key.rpartition('_')[0]}_0": to_tensor(np.asarray(value))
            for key, value in loaded.items()
        }
        if isinstance(self._learning_rate, LRScheduler) and "LR_Scheduler" in state_dict:
            self._learning_rate.set_state_dict(state_dict["LR_Scheduler"])
        for parameter, state in self._accumulators.values():
            self._restore(parameter, state)

    def _restore(self, parameter: Tensor, state: dict[str, Tensor]) -> None:
        for kind, tensor in state.items():
            if (value := self._loaded.pop(f"{parameter.name}_{kind}_0", None)) is not None:
                with Untraced():
                    tensor.set_value(converted(value, tensor.dtype))


def filled(parameter: Tensor, value: float = 0, shape: list[int] | None = None) -> Tensor:
    return ops.full(shape=shape or parameter.shape, value=value, dtype=parameter.dtype)
