"""What all optimizers share: parameter groups, rates, clipping, decay and the order of a step."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, call_on, dtype, is_tracing, to_tensor
from proa._C.graph import current_graph, set_graph
from proa.framework.backward import append_backward, program_of_loss
from proa.framework.grad_mode import no_grad
from proa.framework.program import (
    Program,
    default_main_program,
    default_startup_program,
    program_guard,
    program_of,
)
from proa.framework.scope import declared
from proa.optimizer._accumulators import Accumulators, Group
from proa.optimizer.lr import LRScheduler
from proa.regularizer import L2Decay, WeightDecayRegularizer
from proa.tensor._arguments import converted

Pair = tuple[Tensor, Tensor]
Pairs = list[Pair]
Rate = float | LRScheduler
Clip = Callable[[Pairs], Pairs] | None
Decay = float | WeightDecayRegularizer | None


class _NoParameters(AttributeError, ValueError):
    """A ValueError, of the class that Paddle raises too."""


def as_regularizer(decay: Decay) -> WeightDecayRegularizer | None:
    return (L2Decay(decay) if decay else None) if isinstance(decay, (int, float)) else decay


class Optimizer(Accumulators):
    """`parameters` is a list of tensors, or of dicts that each have "params" and settings of their
    own. A group's "learning_rate" multiplies the optimizer's. Its other keys are only kept.

    A float16 or bfloat16 parameter is updated in float32, and its state is float32. With
    `multi_precision` that float32 copy is kept, so that steps too small for the parameter add up.

    A deep copy or a pickle of an optimizer, together with its layers, goes on as the original does.

    As in Paddle, a subclass defines `_append_optimize_op` and, if it has state,
    `_create_accumulators`. Where there are groups, each method that takes parameters gets a copy of
    the group instead, with them under "params", and `_update_param_group` unpacks that.
    """

    def __init__(
        self,
        learning_rate: Rate,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        if not isinstance(learning_rate, (int, float, LRScheduler)):
            raise TypeError(
                f"learning_rate must be a float or an LRScheduler, not {learning_rate!r}"
            )
        if isinstance(parameters, (Tensor, dict)):
            raise TypeError("parameters must be a list of Tensors, or a list of dicts")
        if parameters is None and not is_tracing():
            raise _NoParameters("an optimizer needs its parameters, except in static mode")
        if grad_clip is not None and not callable(grad_clip):
            raise TypeError(f"grad_clip must be such as a ClipGradByGlobalNorm, not {grad_clip!r}")
        super().__init__(name)
        self._learning_rate = learning_rate
        self.regularization = as_regularizer(weight_decay)
        self._grad_clip = grad_clip
        self._default_dict: Group = {"weight_decay": weight_decay, "grad_clip": grad_clip}
        self._auxiliary_vars: dict[str, Any] = {}
        self._rate: Tensor | None = None
        self._rate_value = 0.0
        self._dtype = dtype.float32  # That of the rate, which is float64 once a parameter is.
        # As in Paddle, both hold the tensors, or the groups if there are any.
        self._param_groups: Any = None
        self._parameter_list: Any = None
        if parameters is None:
            return
        listed = list(parameters)
        self._param_groups = self._parameter_list = []
        if listed and isinstance(listed[0], dict):
            for group in listed:
                self._add_param_group(group)
        else:
            self._param_groups += _distinct(listed)

    def _groups(self) -> list[Group]:
        """Empty if the parameters are not in groups."""
        listed = self._param_groups
        return listed if listed and isinstance(listed[0], dict) else []

    def _parameters(self) -> list[Tensor]:
        """In or out of groups."""
        if groups := self._groups():
            return [p for group in groups for p in group["params"]]
        return self._parameter_list or []

    def _members(self) -> dict[Tensor, Group | None]:
        groups = self._groups()
        # `minimize` may have been given parameters that are in no group.
        members: dict[Tensor, Group | None]
        members = dict.fromkeys([*self._parameters(), *self._states], groups[0] if groups else None)
        members.update((p, group) for group in groups for p in group["params"])
        return members

    def _add_param_group(self, param_group: Group) -> None:
        given = param_group["params"]
        if isinstance(given, set):
            raise TypeError("a group's parameters must be in a list, since a set has no order")
        members = _distinct([given] if isinstance(given, Tensor) else given)
        if {*members} & {*self._parameters()}:
            raise ValueError("a parameter is in more than one group")
        if not self._groups():
            earlier = [self._default_dict | {"params": self._parameters()}]
            self._param_groups = self._parameter_list = earlier if self._parameters() else []
        if "learning_rate" in param_group:
            for each in members:
                own = getattr(each, "optimize_attr", None) or {}
                each.optimize_attr = own | {"learning_rate": param_group["learning_rate"]}
        self._param_groups.append(self._default_dict | param_group | {"params": members})

    def _update_param_group(self, parameters: Group) -> Any:
        """Adopts the settings of a group, and returns what it has under "params"."""
        return parameters["params"]

    def get_lr(self) -> float:
        rate = self._learning_rate
        return float(rate() if isinstance(rate, LRScheduler) else rate)

    def set_lr(self, value: float) -> None:
        if isinstance(value, (str, Tensor, LRScheduler)):
            raise TypeError(f"the rate must be a float, not a {type(value).__name__}")
        if isinstance(self._learning_rate, LRScheduler):
            raise RuntimeError("the rate cannot be set, since a scheduler decides it")
        self._learning_rate = float(value)
        self._create_global_learning_rate()

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        if not isinstance(scheduler, LRScheduler):
            raise TypeError(f"the scheduler must be an LRScheduler, not {scheduler!r}")
        self._learning_rate = scheduler

    def _create_global_learning_rate(self) -> Tensor:
        """Brings the rate up to date, in one tensor that a Program reads on each run."""
        rate = self.get_lr()
        kind = self._dtype
        if self._rate is None or self._rate.dtype is not kind:
            # From the CPU it can serve parameters on any device.
            self._rate = call_on(None, to_tensor, np.array(rate, kind.name))
        elif rate != self._rate_value:
            with Untraced():
                self._rate.set_value(np.array(rate, kind.name))
        self._rate_value = rate
        return self._rate

    def _global_learning_rate(self, program: Program | None = None) -> Tensor:
        """The rate of the latest step."""
        return self._create_global_learning_rate() if self._rate is None else self._rate

    def _create_param_lr(self, param_and_grad: Pair) -> Tensor:
        own = getattr(param_and_grad[0], "optimize_attr", None)
        factor = own.get("learning_rate", 1.0) if own else 1.0
        rate = self._global_learning_rate()
        return rate * factor if isinstance(factor, Tensor) or factor != 1 else rate

    def _set_auxiliary_var(self, key: str, val: Any) -> None:
        """While "found_inf" is true, a step changes nothing."""
        self._auxiliary_vars[key] = val

    def _get_auxiliary_var(self, key: str) -> Any:
        return self._auxiliary_vars.get(key)

    def _regularization_of(self, group: Group) -> WeightDecayRegularizer | None:
        decay = group.get("weight_decay")
        return self.regularization if decay is None else as_regularizer(decay)

    def _create_regularization_of_grad(
        self, param: Tensor, grad: Tensor, regularization: WeightDecayRegularizer | None = None
    ) -> Tensor:
        regularizer = getattr(param, "regularizer", None) or regularization
        if regularizer is None or grad is None:
            return grad
        weights = self._weights(param)
        grad = converted(grad, weights.dtype)
        return grad + regularizer(weights, grad, None)

    def append_regularization_ops(
        self, parameters_and_grads: Pairs, regularization: WeightDecayRegularizer | None = None
    ) -> Pairs:
        """Adds to each gradient the decay of its parameter's regularizer, or else of this one."""
        decayed = self._create_regularization_of_grad
        return [(p, decayed(p, grad, regularization)) for p, grad in parameters_and_grads]

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        """Writes one parameter and its accumulators."""
        raise NotImplementedError(f"{type(self).__name__} must define _append_optimize_op")

    def _finish_update(self, block: Any, parameters_and_grads: Any) -> None:
        """Runs once all the parameters of a group have been updated."""

    def _create_optimization_pass(
        self, parameters_and_grads: Pairs | Group, param_group_idx: int = 0
    ) -> None:
        group = parameters_and_grads if isinstance(parameters_and_grads, dict) else None
        given: Any = parameters_and_grads if group is None else group["params"]
        pairs = [pair for pair in given if pair[1] is not None and not pair[0].stop_gradient]
        parameters = [parameter for parameter, _ in pairs]
        block = default_main_program().global_block()
        if any(p.dtype is dtype.float64 for p in parameters):
            self._dtype = dtype.float64
        self._create_global_learning_rate()
        for parameter in parameters:
            if (state := self._states.get(parameter)) is not None:
                state.follow(parameter)
        self._create_accumulators(
            block, parameters if group is None else group | {"params": parameters}
        )
        if self._get_auxiliary_var("found_inf"):
            return
        for pair in pairs:
            self._append_optimize_op(block, pair if group is None else group | {"params": pair})
        self._finish_update(block, parameters_and_grads)

    def _apply_optimize(
        self,
        loss: Tensor | None,
        startup_program: Program | None,
        params_grads: Pairs | Group,
        param_group_idx: int = 0,
    ) -> list[Any]:
        """Clips, decays and updates. Returns the ops that this adds to a Program."""
        traced = loss is not None and loss._is_traced
        program = program_of_loss(loss) if loss is not None and traced else None
        program = program or program_of(current_graph())
        if program is None:
            self._update_all(params_grads)
            return []
        before = len(_computing_ops(program))
        with _building(program, startup_program):
            self._update_all(params_grads)
            self._declare_state(program)
        return _computing_ops(program)[before:]

    @no_grad
    def _update_all(self, params_grads: Pairs | Group) -> None:
        parts: Any = [params_grads]
        if not isinstance(params_grads, dict):
            self._check_resumed(parameter for parameter, _ in params_grads)
            if groups := self._groups():
                members = self._members()
                parts = [
                    group
                    | {"params": [x for x in params_grads if members.get(x[0], groups[0]) is group]}
                    for group in groups
                ]
        for part in parts:
            if isinstance(part, dict):
                clip, decay = part.get("grad_clip"), self._regularization_of(part)
                pairs = part.get("params", [])
            else:
                clip, decay, pairs = self._grad_clip, self.regularization, part
            pairs = self.append_regularization_ops(pairs if clip is None else clip(pairs), decay)
            self._create_optimization_pass(
                part | {"params": pairs} if isinstance(part, dict) else pairs
            )

    def _declare_state(self, program: Program) -> None:
        """Makes variables of the state, which the startup program fills."""
        masters = {master.name: master for master in self._masters.values()}
        for name, tensor in (self._entries(self._states) | masters).items():
            if declared([tensor])[0] is None:
                tensor.name = name
                program._add_variable(tensor, default_startup_program())
        if self._create_global_learning_rate not in program._before_run:
            program._before_run.append(self._create_global_learning_rate)

    def step(self) -> None:
        """Updates each trainable parameter that has a gradient."""
        groups = self._groups()
        if not groups:
            self._apply_optimize(None, None, _with_gradients(self._parameters()))
            return
        parts = [group | {"params": _with_gradients(group["params"])} for group in groups]
        self._check_resumed(parameter for part in parts for parameter, _ in part["params"])
        for index, part in enumerate(parts):
            self._apply_optimize(None, None, part, index)

    def minimize(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameters: Iterable[Any] | None = None,
        no_grad_set: Iterable[Any] | None = None,
    ) -> tuple[list[Any], Pairs]:
        """In a Program, adds the gradients and the update. In eager mode it is a step, and
        `loss.backward()` comes first."""
        pairs = self.backward(loss, startup_program, parameters, no_grad_set)
        return self._apply_optimize(loss, startup_program, pairs), pairs

    def backward(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameters: Iterable[Any] | None = None,
        no_grad_set: Iterable[Any] | None = None,
        callbacks: None = None,
    ) -> Pairs:
        """The first half of `minimize`: each trainable parameter that has a gradient, with it."""
        if callbacks is not None:
            raise NotImplementedError("backward: callbacks are not supported")
        if not isinstance(loss, Tensor):
            raise TypeError(f"the loss must be a Tensor, not a {type(loss).__name__}")
        if loss._is_traced:
            wanted = parameters or self._parameters() or program_of_loss(loss).all_parameters()
            pairs = append_backward(loss, wanted, no_grad_set)
            return [(each, grad) for each, grad in pairs if grad is not None]
        skipped = {*map(id, no_grad_set or ())}
        return _with_gradients(p for p in parameters or self._parameters() if id(p) not in skipped)

    def apply_gradients(self, params_grads: Pairs) -> list[Any]:
        """The second half of `minimize`: clips, decays and updates."""
        pairs = [pair for pair in params_grads if pair[1] is not None]
        # Any gradient tells which Program is meant, as the loss would.
        return self._apply_optimize(pairs[0][1] if pairs else None, None, pairs)

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for parameter in self._parameters():
            parameter.clear_grad(set_to_zero)

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        self.clear_grad(set_to_zero)


def _distinct(parameters: Iterable[Any]) -> list[Tensor]:
    members = list({id(each): each for each in parameters}.values())
    if not all(isinstance(each, Tensor) for each in members):
        raise TypeError("an optimizer's parameters must be Tensors")
    for each in members:
        # A plain tensor is numbered when its name is first read. Its state is keyed by that name,
        # which must not depend on what the program has saved before.
        _ = each.name
    return members


def _with_gradients(parameters: Iterable[Tensor]) -> Pairs:
    return [(p, grad) for p in parameters if not p.stop_gradient and (grad := p.grad) is not None]


@contextlib.contextmanager
def _building(program: Program, startup: Program | None) -> Iterator[None]:
    """Adds ops to `program`, even if the thread has left static mode."""
    previous = set_graph(program._graph)
    try:
        with program_guard(program, startup):
            yield
    finally:
        set_graph(previous)


def _computing_ops(program: Program) -> list[Any]:
    """New ones come last. Those that read variables do not: they are put at the top."""
    return [op for op in program.global_block().ops if op.name() != "builtin.parameter"]
