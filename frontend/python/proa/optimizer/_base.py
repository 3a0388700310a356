"""What all optimizers share: parameter groups, rates, decay, clipping and state."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, call_on, dtype, is_tracing, ops, to_tensor
from proa._C.graph import set_graph
from proa.framework.backward import append_backward, program_of_loss
from proa.framework.dtypes import HALVES
from proa.framework.grad_mode import no_grad
from proa.framework.program import Operation, Program, default_startup_program
from proa.framework.scope import declared
from proa.optimizer._saved_state import RENAMED, SavedState, State, key_numbers
from proa.optimizer.lr import LambdaDecay, LRScheduler
from proa.regularizer import L2Decay, WeightDecayRegularizer
from proa.tensor._arguments import converted

Pairs = list[tuple[Tensor, Tensor]]
Clip = Callable[[Pairs], Pairs] | None
Decay = float | WeightDecayRegularizer | None


class Optimizer:
    """`parameters` is a list of tensors, or of dicts that each have "params" and settings of their
    own. A group's "learning_rate" multiplies the optimizer's. Its other keys are only kept.

    A float16 or bfloat16 parameter is updated in float32, and its state is float32. With
    `multi_precision` that float32 copy is kept, so that steps too small for the parameter add up.

    A deep copy or a pickle of an optimizer, together with its layers, goes on as the original does.
    """

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay | Tensor = None,
        grad_clip: Clip = None,
        name: str | None = None,
        *,
        multi_precision: bool = False,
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
        self._name = name
        # Tensors hash by identity, so these follow their parameters into a copy, as ids would not.
        self._accumulators: dict[Tensor, State] = {}
        self._multi_precision = bool(multi_precision)
        self._masters: dict[Tensor, Tensor] = {}
        self._answers: dict[Tensor, Any] = {}
        # What set_state_dict left: the state that no step has used yet, the trainable parameters
        # that it had none for, and the entries that were for none of the parameters.
        self._loaded: dict[Tensor, State] = {}
        self._lacking: set[Tensor] = set()
        self._unclaimed = SavedState({}, name)
        self._rate: Tensor | None = None
        self._rate_value = 0.0
        listed = list(parameters or ())
        for group in listed if listed and isinstance(listed[0], dict) else [{"params": listed}]:
            self._add_param_group(group)

    def _add_param_group(self, group: dict[str, Any]) -> None:
        given = [group["params"]] if isinstance(group["params"], Tensor) else group["params"]
        members = list({id(each): each for each in given}.values())
        if not all(isinstance(each, Tensor) for each in members):
            raise TypeError("an optimizer's parameters must be Tensors")
        if {*map(id, members)} & {*map(id, self._parameter_list)}:
            raise ValueError("a parameter is in more than one group")
        for each in members:
            # A plain tensor is numbered when its name is first read. Its state is keyed by that
            # name, which must not depend on what the program has saved before.
            _ = each.name
        own = self._defaults | group | {"params": members}
        if own["weight_decay"] is None and self._decays_by_default():
            own["weight_decay"] = self._defaults["weight_decay"]
        self._param_groups.append(own)
        self._parameter_list += members

    def _decays_by_default(self) -> bool:
        """Whether a group's "weight_decay" of None stands for the optimizer's, and not for 0."""
        return True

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
            # From the CPU it can serve parameters on any device.
            self._rate = call_on(None, to_tensor, np.array(rate))
        elif rate != self._rate_value:
            with Untraced():
                self._rate.set_value(np.array(rate))
        self._rate_value = rate
        return self._rate

    def _initial_state(self, parameter: Tensor, group: dict[str, Any]) -> State:
        return {}

    def _state(self, parameter: Tensor, group: dict[str, Any] | None = None) -> State:
        state = self._accumulators.get(parameter)
        if state is None:
            with Untraced():
                blank = self._initial_state(parameter, group or self._defaults)
                # The parameter may have joined the optimizer after its state was loaded.
                loaded = self._loaded.pop(parameter, None) or self._unclaimed.take(
                    parameter, 0, blank
                )
            state = self._accumulators[parameter] = blank | loaded
            self._fit(state, parameter)
        elif state:
            first = next(iter(state.values()))
            if first.dtype is not state_dtype(parameter) or first._gpu != parameter._gpu:
                self._fit(state, parameter)
        return state

    @staticmethod
    def _fit(state: State, parameter: Tensor) -> None:
        """A layer may be cast or moved between steps, or between saving and resuming."""
        with Untraced():
            for kind, x in state.items():
                state[kind] = converted(x, state_dtype(parameter))._beside(parameter)

    def _master(self, parameter: Tensor) -> Tensor:
        """The float32 copy of a half parameter, which the update writes."""
        weights = converted(parameter, dtype.float32)
        if not self._multi_precision:
            return weights
        master = self._masters.get(parameter)
        if master is None or master._gpu != parameter._gpu:
            with Untraced():
                master = filled(parameter) if master is None else master._beside(parameter)
            self._masters[parameter] = master
        # Where something else has written the parameter, that counts.
        is_current = converted(master, parameter.dtype) == parameter
        ops.where.into([master], is_current, master, weights)
        return master

    def _update(
        self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor, group: dict[str, Any]
    ) -> None:
        """Writes `weights`, which is the parameter itself unless that is float16 or bfloat16."""
        raise NotImplementedError(f"{type(self).__name__} must define _update")

    def _regularizer(
        self, parameter: Tensor, group: dict[str, Any]
    ) -> WeightDecayRegularizer | None:
        decay: Decay = getattr(parameter, "regularizer", None) or group["weight_decay"]
        return (L2Decay(decay) if decay else None) if isinstance(decay, (int, float)) else decay

    def _apply_group(self, pairs: Pairs, rate: Tensor, group: dict[str, Any]) -> None:
        for parameter, grad in group["grad_clip"](pairs) if group["grad_clip"] else pairs:
            weights = parameter
            if parameter.dtype in HALVES:
                weights, grad = self._master(parameter), converted(grad, dtype.float32)
            if regularizer := self._regularizer(parameter, group):
                grad = grad + regularizer(weights, grad)
            own = getattr(parameter, "optimize_attr", None)
            factor = group.get("learning_rate", own["learning_rate"] if own else 1.0)
            self._update(parameter, weights, grad, rate if factor == 1 else rate * factor, group)
            if weights is not parameter:
                ops.cast.into([parameter], weights, dtype=parameter.dtype)

    def _apply(self, pairs: Pairs) -> None:
        groups = {id(p): group for group in self._param_groups for p in group["params"]}
        first = self._param_groups[0]
        if self._lacking and self._loaded:
            self._check_resumed(parameter for parameter, _ in pairs)
        with no_grad():
            for group in self._param_groups:
                own = [pair for pair in pairs if groups.get(id(pair[0]), first) is group]
                self._apply_group(own, self._lr_tensor(), group)

    def step(self) -> None:
        """Updates each trainable parameter that has a gradient."""
        if self._lacking and self._loaded:
            self._check_resumed(
                p for p in self._members() if not p.stop_gradient and p.grad is not None
            )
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
        startup_program: Program | None = None,
        parameters: Iterable[Any] | None = None,
        no_grad_set: Iterable[Any] | None = None,
    ) -> tuple[list[Any], Pairs]:
        """In a Program, adds the gradients and the update. In eager mode it is a step, and
        `loss.backward()` comes first."""
        if loss._is_traced:
            return self._append_step(loss, startup_program, parameters, no_grad_set)
        pairs = self.backward(loss, startup_program, parameters, no_grad_set)
        self._apply(pairs)
        return [], pairs

    def _append_step(
        self,
        loss: Tensor,
        startup_program: Program | None,
        parameters: Iterable[Any] | None,
        no_grad_set: Iterable[Any] | None,
    ) -> tuple[list[Any], Pairs]:
        """Makes each run of the loss's Program take one step."""
        program = program_of_loss(loss)
        pairs = append_backward(loss, parameters or self._parameter_list or None, no_grad_set)
        before = len(_computing_ops(program))
        previous = set_graph(program._graph)
        try:
            self._apply(pairs)
        finally:
            set_graph(previous)
        for parameter, _ in pairs:
            master = {"fp32_master": self._masters[parameter]} if parameter in self._masters else {}
            for kind, tensor in (self._state(parameter) | master).items():
                if declared([tensor])[0] is None:
                    tensor.name = f"{parameter.name}_{kind}_0"
                    program._add_variable(tensor, startup_program or default_startup_program())
        program._before_run.append(self._lr_tensor)
        return _computing_ops(program)[before:], pairs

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
        if loss._is_traced:
            return append_backward(loss, parameters or self._parameter_list or None, no_grad_set)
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

    def _members(self) -> dict[Tensor, dict[str, Any]]:
        """Each parameter, with its group. `minimize` may have been given some that are in none."""
        members = {p: group for group in self._param_groups for p in group["params"]}
        return members | {p: self._param_groups[0] for p in self._accumulators if p not in members}

    def state_dict(self) -> dict[str, Any]:
        """Keyed as in Paddle, by the parameters' names."""
        numbers = key_numbers(self._members())
        state = dict(self._unclaimed.entries)
        for parameter, tensors in (self._accumulators | self._loaded).items():
            for kind, tensor in tensors.items():
                state[self._unclaimed.key(parameter, kind, numbers.get(parameter, 0))] = tensor
        if self._masters:
            state["master_weights"] = {p.name: master for p, master in self._masters.items()}
        if isinstance(self._learning_rate, LRScheduler):
            state["LR_Scheduler"] = self._learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Changes nothing if the state is of another kind of optimizer, or of other parameters.

        As in Paddle, it may be of more parameters than this optimizer has, and need not have those
        that never had a gradient.
        """
        entries = dict(state_dict)
        schedule = entries.pop("LR_Scheduler", None)
        masters = entries.pop("master_weights", {})
        # Scripts note the epoch beside the state. Notes alone are some other object's state.
        tensors = {key: x for key, x in entries.items() if not isinstance(x, (int, str))}
        if tensors or schedule is not None:
            entries = tensors
        saved = SavedState(entries, self._name)
        with Untraced():
            loaded, lacking = self._matched(saved)
            masters = self._matched_masters(masters)
            scheduler = self._learning_rate
            if isinstance(scheduler, LRScheduler) and schedule is not None:
                scheduler.set_state_dict(schedule)
            elif isinstance(scheduler, LRScheduler) and not isinstance(scheduler, LambdaDecay):
                raise ValueError("the state lacks LR_Scheduler: its optimizer had a fixed rate")
            # In place, since a Program may have captured these.
            for parameter, state in self._accumulators.items():
                for kind, value in loaded.pop(parameter, {}).items():
                    state[kind].set_value(converted(value, state[kind].dtype))
            for parameter, master in masters.items():
                if self._masters.setdefault(parameter, master) is not master:
                    self._masters[parameter].set_value(master)
        self._loaded, self._lacking, self._unclaimed = loaded, lacking, saved

    def _matched_masters(self, saved: Mapping[str, Any]) -> dict[Tensor, Tensor]:
        """A copy of each master that this optimizer would keep."""
        masters = {}
        for parameter in self._members() if self._multi_precision else ():
            if parameter.dtype not in HALVES or parameter.name not in saved:
                continue
            master = to_tensor(np.array(saved[parameter.name], "float32"))
            if master.shape != parameter.shape:
                raise ValueError(
                    f"the state's master of {parameter.name} has the shape {master.shape}, "
                    f"and not {parameter.shape}: {RENAMED}"
                )
            masters[parameter] = master._beside(parameter)
        return masters

    def _matched(self, saved: SavedState) -> tuple[dict[Tensor, State], set[Tensor]]:
        """Takes each parameter's state from `saved`. Also gives the trainable ones with none."""
        members = self._members()
        numbers = key_numbers(members)
        loaded: dict[Tensor, State] = {}
        lacking, kinds = [], set[str]()
        for parameter, group in members.items():
            blank = self._accumulators.get(parameter) or self._initial_state(parameter, group)
            kinds.update(blank)
            if state := saved.take(parameter, numbers[parameter], blank):
                loaded[parameter] = state
            elif blank and (parameter in self._accumulators or not parameter.stop_gradient):
                lacking.append(parameter)
        stranger = saved.first_of(kinds)
        if saved.entries and members and not loaded and stranger is None:
            raise ValueError(
                f"the state is another kind of optimizer's: {type(self).__name__} has nothing "
                f"like {next(iter(saved.entries))}"
            )
        if saved.entries and not members:
            raise ValueError("the optimizer has no parameters yet: call minimize first")
        if stranger is not None and (lacking or not loaded):
            raise ValueError(f"the state is for other parameters, such as {stranger}: {RENAMED}")
        for parameter in lacking:
            if parameter in self._accumulators:
                raise ValueError(f"the state lacks {parameter.name}, which has been trained")
        return loaded, set(lacking)

    def _check_resumed(self, parameters: Iterable[Tensor]) -> None:
        """Runs before a step while some loaded state is unused, which is when Paddle checks too.

        Only a step tells a parameter whose state is lost from one that never gets a gradient.
        """
        unused = set(self._loaded)
        for parameter in parameters:
            unused.discard(parameter)
            if unused and parameter in self._lacking:
                raise ValueError(
                    f"the state that was loaded lacks {parameter.name}. If that is new, "
                    f"let it be frozen during set_state_dict. Otherwise, {RENAMED}"
                )

    def __getstate__(self) -> dict[str, Any]:
        # A tensor's copy has no gradient, but the next step depends on them, even on zeros.
        grads = {p: p.grad.detach() for p in self._members() if p.grad is not None}
        return vars(self) | {"_grads": grads, "_answers": self._pinned_answers()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for parameter, grad in vars(self).pop("_grads").items():
            if parameter.grad is None:
                parameter.grad = grad

    def _ask(self, parameter: Tensor, group: dict[str, Any]) -> Any:
        """What the user's callbacks say of a parameter, such as whether it decays."""
        return None

    def _answer(self, parameter: Tensor, group: dict[str, Any]) -> Any:
        pinned = self._answers.get(parameter)
        return self._ask(parameter, group) if pinned is None else pinned

    def _pinned_answers(self) -> dict[Tensor, Any]:
        """For a copy of the optimizer. Callbacks know a parameter by its name or identity, and its
        deep copy has neither. They need not know one that has never been trained."""
        answers = {}
        for parameter, group in self._members().items():
            with contextlib.suppress(LookupError):
                answers[parameter] = self._answer(parameter, group)
        return answers


def _computing_ops(program: Program) -> list[Operation]:
    """New ones come last. Those that read variables do not: they are put at the top."""
    return [op for op in program.global_block().ops if op.name() != "builtin.parameter"]


def state_dtype(parameter: Tensor) -> dtype:
    return dtype.float32 if parameter.dtype in HALVES else parameter.dtype


def filled(parameter: Tensor, value: float = 0, shape: list[int] | None = None) -> Tensor:
    return call_on(
        parameter._gpu,
        ops.full,
        shape=shape or parameter.shape,
        value=value,
        dtype=state_dtype(parameter),
    )
