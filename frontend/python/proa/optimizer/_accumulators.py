"""What an optimizer keeps from step to step: accumulators, master weights, and their state dict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, call_on, dtype, ops, to_tensor
from proa.framework.dtypes import HALVES, DTypeLike, to_dtype
from proa.framework.program import default_main_program
from proa.optimizer._saved_state import MASTER, RENAMED, SavedState, State, key_numbers
from proa.optimizer.lr import LambdaDecay, LRScheduler
from proa.tensor._arguments import converted

Group = dict[str, Any]


def state_dtype(parameter: Tensor) -> dtype:
    return dtype.float32 if parameter.dtype in HALVES else parameter.dtype


class _Kept(dict[str, Tensor]):
    """One parameter's accumulators by kind, with the dtype and device that they were made for."""

    made_for: tuple[dtype, int | None]

    def follow(self, parameter: Tensor) -> None:
        """A layer may be cast or moved between steps."""
        before, now = self.made_for, (state_dtype(parameter), parameter._gpu)
        if now != before:
            with Untraced():
                for kind, x in self.items():
                    self[kind] = converted(x, now[0] if x.dtype is before[0] else x.dtype)
                    self[kind] = self[kind]._beside(parameter)
            self.made_for = now


class _OfKind(dict[str, Tensor]):
    """The accumulators of one kind by name, as Paddle files them. One can be replaced."""

    def __init__(self, kind: str, states: dict[str, _Kept]) -> None:
        super().__init__({name: state[kind] for name, state in states.items() if kind in state})
        self._kind, self._states = kind, states

    def __setitem__(self, name: str, value: Tensor) -> None:
        self._states[name][self._kind] = value
        super().__setitem__(name, value)


class Accumulators:
    """The part of Optimizer that has state. Its methods have Paddle's names, for subclasses."""

    _learning_rate: float | LRScheduler
    _multi_precision = False

    def __init__(self, name: str | None) -> None:
        self._name = name
        # Tensors hash by identity, so these follow their parameters into a copy, as names would
        # not.
        self._states: dict[Tensor, _Kept] = {}
        self._masters: dict[Tensor, Tensor] = {}
        self._owners: dict[Tensor, Tensor] = {}  # Of the masters.
        # These two are by name, as subclasses expect.
        self._master_weights: dict[str, Tensor] = {}
        self._already_create_accumulator: set[str] = set()
        # What set_state_dict left: the state that no step has used yet, the trainable parameters
        # that it had none for, and the entries and masters that were for none of the parameters.
        self._loaded: dict[Tensor, State] = {}
        self._lacking: set[Tensor] = set()
        self._unclaimed = SavedState({}, name)
        self._unclaimed_masters: dict[Tensor, Tensor] = {}

    def _members(self) -> dict[Tensor, Group | None]:
        """Each parameter, with its group if the optimizer has groups."""
        raise NotImplementedError

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        """Calls `_add_accumulator` for a list of parameters, or for a group with such a list. It
        runs before every step, and in `set_state_dict` to learn what the state must hold."""

    def _add_accumulator(
        self,
        name: str,
        param: Tensor,
        dtype: DTypeLike | None = None,
        fill_value: float = 0.0,
        shape: Sequence[int] | None = None,
        type: object = None,
        device: object = None,
    ) -> Tensor:
        """The state of kind `name` for a parameter or its master, which is made if need be. It is a
        dense tensor beside the parameter, whatever `type` and `device` say."""
        parameter = self._owners.get(param, param)
        state = self._states.get(parameter)
        if state is None:
            state = self._states[parameter] = _Kept()
            state.made_for = state_dtype(parameter), parameter._gpu
        if name not in state:
            with Untraced():
                blank = call_on(
                    parameter._gpu,
                    ops.full,
                    shape=param.shape if shape is None else list(shape),
                    value=fill_value,
                    dtype=param.dtype if dtype is None else to_dtype(dtype),
                )
                state[name] = self._resumed(parameter, name, blank)
        return state[name]

    def _resumed(self, parameter: Tensor, kind: str, blank: Tensor) -> Tensor:
        loaded = self._loaded.get(parameter, {})
        if kind not in loaded:
            # The parameter may have joined the optimizer after its state was loaded.
            return self._unclaimed.take(parameter, 0, {kind: blank}).get(kind, blank)
        found = loaded.pop(kind)
        if not loaded:
            del self._loaded[parameter]
        return converted(found, blank.dtype)._beside(parameter)

    def _get_accumulator(self, name: str, param: Tensor) -> Tensor:
        try:
            return self._states[self._owners.get(param, param)][name]
        except KeyError:
            raise RuntimeError(f"{param.name} has no accumulator named {name}") from None

    # A parameter and its master have the same accumulators.
    def _get_accumulator_master(self, name: str, param: Tensor) -> Tensor:
        return self._get_accumulator(name, param)

    @property
    def _accumulators(self) -> dict[str, dict[str, Tensor]]:
        states = {self._filed_as(p): state for p, state in self._states.items()}
        prefix = f"{self._name}_" if self._name else ""
        kinds = dict.fromkeys(kind for state in states.values() for kind in state)
        return {prefix + kind: _OfKind(kind, states) for kind in kinds}

    @property
    def _accumulators_holder(self) -> dict[str, Any]:
        """The state that has been loaded, and that no step has used yet."""
        return self._unclaimed.entries | self._entries(self._loaded)

    def get_opti_var_name_list(self) -> list[str]:
        """The names of the accumulators."""
        return list(self._entries(self._states))

    def _is_dtype_fp16_or_bf16(self, dtype: DTypeLike) -> bool:
        return to_dtype(dtype) in HALVES

    def _has_master(self, parameter: Tensor) -> bool:
        return self._multi_precision and parameter.dtype in HALVES

    def _set_master(self, parameter: Tensor, master: Tensor) -> Tensor:
        master.name = parameter.name + MASTER
        self._owners.pop(self._masters.get(parameter, master), None)
        self._masters[parameter] = self._master_weights[parameter.name] = master
        self._owners[master] = parameter
        return master

    def _create_master_weight(self, param: Tensor) -> Tensor:
        """The float32 copy of a half parameter, which is made if need be."""
        master = self._masters.get(param)
        if master is not None and master._gpu == param._gpu:
            return master
        with Untraced():
            if master is None:
                master = ops.cast(param.detach(), dtype=dtype.float32)
            return self._set_master(param, master._beside(param))

    def _use_master_weights(self, originals: Mapping[int, Tensor]) -> None:
        """Turns `multi_precision` on. `originals` has, by the id of each parameter that has just
        been cast to a half, its values from before. Those become its master."""
        self._multi_precision = True
        for parameter in self._members():
            if parameter.dtype not in HALVES or id(parameter) not in originals:
                continue
            with Untraced():
                values = np.array(originals[id(parameter)], "float32")
                master = to_tensor(values)._beside(parameter)
                # A checkpoint that was loaded before the cast may know the digits that it lost.
                if (saved := self._unclaimed_masters.pop(parameter, None)) is not None:
                    saved = saved._beside(parameter)
                    master = ops.where(
                        converted(saved, parameter.dtype) == parameter, saved, master
                    )
            self._set_master(parameter, master)

    def _weights(self, parameter: Tensor) -> Tensor:
        """What an update reads and writes: the parameter, or for a half one a float32 copy."""
        if parameter.dtype not in HALVES:
            return parameter
        weights = converted(parameter, dtype.float32)
        if not self._multi_precision:
            return weights
        master = self._create_master_weight(parameter)
        # Where something else has written the parameter, that counts.
        is_current = converted(master, parameter.dtype) == parameter
        ops.where.into([master], is_current, master, weights)
        return master

    def _filed_as(self, parameter: Tensor) -> str:
        return parameter.name + MASTER if self._has_master(parameter) else parameter.name

    def _entries(self, states: Mapping[Tensor, Mapping[str, Tensor]]) -> dict[str, Tensor]:
        numbers = key_numbers(self._members())
        return {
            self._unclaimed.key(self._filed_as(parameter), kind, numbers.get(parameter, 0)): tensor
            for parameter, state in states.items()
            for kind, tensor in state.items()
        }

    def state_dict(self) -> dict[str, Any]:
        """Keyed as in Paddle, by the parameters' names."""
        state = self._accumulators_holder | self._entries(self._states)
        if masters := self._unclaimed_masters | self._masters:
            state["master_weights"] = {p.name: master for p, master in masters.items()}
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
            for parameter, state in self._states.items():
                for kind, value in loaded.pop(parameter, {}).items():
                    state[kind].set_value(value)
            self._unclaimed_masters = {}
            for parameter, master in masters.items():
                if parameter in self._masters:
                    self._masters[parameter].set_value(master)
                elif self._has_master(parameter):
                    self._set_master(parameter, master)
                else:
                    self._unclaimed_masters[parameter] = master
        self._loaded, self._lacking, self._unclaimed = loaded, lacking, saved

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self.set_state_dict(state_dict)

    def _matched_masters(self, saved: Mapping[str, Any]) -> dict[Tensor, Tensor]:
        """A copy of each parameter's master."""
        masters = {}
        for parameter in self._members():
            if parameter.name not in saved:
                continue
            master = to_tensor(np.array(saved[parameter.name], "float32"))
            if master.shape != parameter.shape:
                raise ValueError(
                    f"the state's master of {parameter.name} has the shape {master.shape}, "
                    f"and not {parameter.shape}: {RENAMED}"
                )
            master.name = parameter.name + MASTER
            masters[parameter] = master._beside(parameter)
        return masters

    def _blank_state(self, parameter: Tensor, group: Group | None) -> State:
        """The accumulators that a first step would make. None of them is kept."""
        scratch = vars(Accumulators(self._name))
        own = {key: vars(self)[key] for key in scratch}
        vars(self).update(scratch)
        try:
            self._create_accumulators(
                default_main_program().global_block(),
                [parameter] if group is None else group | {"params": [parameter]},
            )
            return self._states.get(parameter, {})
        finally:
            vars(self).update(own)

    def _matched(self, saved: SavedState) -> tuple[dict[Tensor, State], set[Tensor]]:
        """Takes each parameter's state from `saved`. Also gives the trainable ones with none."""
        members = self._members()
        numbers = key_numbers(members)
        loaded: dict[Tensor, State] = {}
        lacking, kinds = [], set[str]()
        for parameter, group in members.items():
            blank = self._states.get(parameter) or self._blank_state(parameter, group)
            kinds.update(blank)
            if state := saved.take(parameter, numbers[parameter], blank):
                loaded[parameter] = state
            elif blank and (parameter in self._states or not parameter.stop_gradient):
                lacking.append(parameter)
        stranger = saved.first_of(kinds)
        # A subclass may add its accumulators as it goes, and they then take their entries.
        is_declared = type(self)._create_accumulators is not Accumulators._create_accumulators
        if saved.entries and members and not loaded and stranger is None and is_declared:
            raise ValueError(
                f"the state is another kind of optimizer's: {type(self).__name__} has nothing "
                f"like {next(iter(saved.entries))}"
            )
        if saved.entries and not members:
            raise ValueError("the optimizer has no parameters yet: call minimize first")
        if stranger is not None and (lacking or not loaded):
            raise ValueError(f"the state is for other parameters, such as {stranger}: {RENAMED}")
        for parameter in lacking:
            if parameter in self._states:
                raise ValueError(f"the state lacks {parameter.name}, which has been trained")
        return loaded, set(lacking)

    def _check_resumed(self, parameters: Iterable[Tensor]) -> None:
        """Runs before a step while some loaded state is unused, which is when Paddle checks too.

        Only a step tells a parameter whose state is lost from one that never gets a gradient.
        """
        if not (self._lacking and self._loaded):
            return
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
        return vars(self) | {"_grads": grads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for parameter, grad in vars(self).pop("_grads").items():
            if parameter.grad is None:
                parameter.grad = grad
        # The copies of the parameters may have other names.
        self._already_create_accumulator = {p.name for p in self._states}
        self._master_weights = {}
        for parameter, master in list(self._masters.items()):
            self._set_master(parameter, master)
