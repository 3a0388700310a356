"""Saves a Layer or a function as a model."""

import contextlib
import inspect
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, TracedValueError, Untraced, dtype
from proa._C.graph import Function, identity
from proa._model_files import Prefix, new_model_files, output_names
from proa.framework.grad_mode import enable_grad
from proa.framework.mode import export, exporting
from proa.jit._effects import Call, Plan, Planner
from proa.jit._folded_sizes import axes_to_pin
from proa.jit._input_names import in_key_order, names_in, with_names
from proa.jit._loading import TranslatedLayer
from proa.jit._places import Table
from proa.jit._state import Mode, State
from proa.jit._static_function import StaticFunction
from proa.jit._trace import Run, traced
from proa.nn.layer.layers import Layer
from proa.static._input_spec import InputSpec
from proa.static._lenient import with_pinned_inputs
from proa.static._structure import CONSTANTS, leaves, map_leaves
from proa.tensor._packed import is_packed


def _arguments(function: Any, input_spec: Sequence[Any] | None) -> Any:
    owner = getattr(function, "__self__", None)
    if input_spec is None and isinstance(owner, TranslatedLayer):
        input_spec = owner._model.graph.inputs
    if input_spec is None and isinstance(function, StaticFunction):
        if function._input_spec is None and function._last_arguments is not None:
            return function._last_arguments
        input_spec = function._input_spec
    if input_spec is None:
        raise ValueError(
            "jit.save needs an input_spec, unless a to_static function has been called"
        )

    def as_spec(x: Any) -> Any:
        # Each is an input of its own, even if the list has one spec twice.
        return InputSpec(x.shape, x.dtype, x.name) if isinstance(x, (Tensor, InputSpec)) else x

    return map_leaves(as_spec, tuple(input_spec)), {}


def _saved_parts(value: Any) -> Any:
    if is_packed(value):
        raise TracedValueError(
            "a saved model cannot return a list whose length only a run knows; stack it first"
        )
    return in_key_order(value)


def _tensors(results: list[Any]) -> list[Tensor]:
    for result in results:
        if not isinstance(result, (Tensor, dtype, np.generic, np.ndarray, *CONSTANTS)):
            raise TracedValueError(f"a saved model cannot return a {type(result).__name__}")
    return [result for result in results if isinstance(result, Tensor)]


def _pruned(
    inputs: list[Tensor],
    outputs: list[Tensor],
    names: Sequence[str | None] | None,
    places: Sequence[int] | None,
) -> tuple[list[Tensor], list[Tensor]]:
    if names is not None:
        if unknown := set(names) - {value.name for value in inputs}:
            raise ValueError(f"jit.save: there is no input named {unknown.pop()!r}")
        inputs = [value for value in inputs if value.name in names]
    if places is not None:
        if not all(isinstance(place, int) for place in places):
            if len(places) == len(outputs):  # Examples of all the outputs leave none out.
                return inputs, outputs
            raise NotImplementedError("jit.save: output_spec must have the outputs' positions")
        if not all(-len(outputs) <= place < len(outputs) for place in places):
            raise ValueError(f"jit.save: output_spec is {places}, for {len(outputs)} outputs")
        outputs = [outputs[place] for place in places]
    return inputs, outputs


def _needed(run: Run, inputs: list[Tensor], outputs: list[Tensor]) -> list[Tensor]:
    for value in inputs:
        others = [other for other in inputs if other is not value]
        with contextlib.suppress(ValueError):
            run.graph.compile(others, outputs, write_back=False)
            inputs = others
    return inputs


def _places(function: Any, output_spec: Sequence[Any] | None) -> Sequence[Any] | None:
    """With the position of each value that is among a to_static function's `outputs`."""
    if output_spec is None or getattr(function, "_concrete", None) is None:
        return output_spec
    outputs = leaves(function.concrete_program.outputs, in_key_order)
    places = {identity(x): i for i, x in enumerate(x for x in outputs if isinstance(x, Tensor))}
    return [places.get(identity(x), x) if isinstance(x, Tensor) else x for x in output_spec]


def _static_methods(layer: Layer) -> list[str]:
    """Those beside forward whose arguments are known."""
    return [
        name
        for name, member in inspect.getmembers(type(layer))
        if isinstance(member, StaticFunction)
        and name != "forward"
        and (member._input_spec is not None or getattr(layer, name)._last_arguments is not None)
    ]


def save(
    layer: Layer | Callable[..., Any],
    path: Prefix,
    input_spec: Sequence[Any] | None = None,
    *,
    output_spec: Sequence[int | Tensor] | None = None,
    input_names_after_prune: Sequence[str] | None = None,
    skip_forward: bool = False,
    with_hook: bool = False,
    combine_params: bool = False,
    clip_extra: bool = True,
    skip_prune_program: bool = False,
    separate_parameters: bool = False,
) -> None:
    """Writes `<path>.json` and `<path>.pdiparams`: the forward pass, in eval mode.

    Inputs and outputs in a dict are in the order of their keys. An input whose spec has no name is
    called after its parameter.

    A Layer's other to_static methods go to `<path>.<method>.json` and `.pdiparams`. `output_spec`
    has the outputs to keep, by position or from `forward.outputs`. The inputs to keep are
    `input_names_after_prune`, or those that `input_spec` names, if it has only some of the specs
    that to_static was given; if it has none of them, those that the outputs need.
    `skip_forward` leaves out a forward that is not to_static.

    `with_hook`, `clip_extra` and `skip_prune_program` change nothing that a model computes: a
    Layer's hooks are always part of it, and no op has extra attributes or goes unused.
    """
    if separate_parameters:
        raise NotImplementedError("jit.save: separate_parameters is not supported")
    methods = _static_methods(layer) if isinstance(layer, Layer) else []
    if combine_params and methods:
        raise NotImplementedError("jit.save: combine_params is not supported for several methods")
    function = layer.forward if isinstance(layer, Layer) else layer
    skip_forward = skip_forward and not isinstance(function, StaticFunction)
    if skip_forward and not methods:
        new_model_files(path)
        warnings.warn("jit.save: skip_forward leaves nothing to save", stacklevel=2)
    if not skip_forward:
        kept: Sequence[str | None] | None = input_names_after_prune
        if isinstance(function, StaticFunction) and input_spec is not None:
            given = names_in(input_spec)
            if None not in given and set(given) < set(names_in(function._input_spec)):
                input_spec, kept = None, given if kept is None else kept
        arguments = with_names(function, _arguments(function, input_spec))
        _write(layer, path, arguments, kept, _places(function, output_spec))
    for name in methods:
        method = getattr(layer, name)
        _write(method, f"{os.fspath(path)}.{name}", with_names(method, _arguments(method, None)))


def _check_stateless(run: Run, state: State, function: Function) -> None:
    """A saved model is a function of its inputs alone."""
    replaced = {
        identity(old): name
        for place in state.places.values()
        if isinstance(place, Table)
        for name, old in place.differences({}).items()
        if isinstance(old, Tensor)
    }
    names = {identity(x): x.name for x in state.known.values() if isinstance(x, Tensor)}
    for x in function.captures:
        if identity(x) in replaced or run.graph.is_written(x):
            name = replaced.get(identity(x)) or names.get(identity(x), "a tensor")
            raise TracedValueError(
                f"jit.save: each call changes {name}, on which its outputs depend, and a saved "
                "model keeps nothing from one run to the next; make it an input and an output"
            )


def _lasting_changes(state: State) -> list[Plan]:
    """A layer that has built itself stays built, since its new parameters are in the model."""
    plans = []
    for place in state.places.values() if state.makes_parameters else ():
        planner = Planner(state)
        if (plan := planner.change(place)) and not planner.outputs:
            plans.append(plan)
    return plans


def _write(
    layer: Layer | Callable[..., Any],
    path: Prefix,
    arguments: Any,
    kept_inputs: Sequence[str | None] | None = None,
    kept_outputs: Sequence[int] | None = None,
) -> None:
    owner = (
        layer
        if isinstance(layer, Layer)
        else getattr(getattr(layer, "dygraph_function", layer), "__self__", None)
    )
    modes = (
        [(each, each.training) for each in owner.sublayers(True)]
        if isinstance(owner, Layer)
        else []
    )
    args, kwargs = arguments
    order = names_in(list(leaves((args, list(kwargs.values())), in_key_order)))
    state = State(Mode.EXPORT)
    try:
        for each, _ in modes:
            each.training = False
        with Untraced(), enable_grad(), exporting(), traced(layer, arguments, state) as run:
            inputs = every = sorted(run.inputs, key=lambda value: order.index(value.name))
            outputs = list(leaves(run.result, _saved_parts))
            inputs, outputs = _pruned(inputs, _tensors(outputs), kept_inputs, kept_outputs)
            if not outputs:
                raise ValueError("jit.save: the function returns no tensor")
            if kept_inputs is not None and not kept_inputs:
                inputs = _needed(run, every, outputs)
            function = run.graph.compile(inputs, outputs, write_back=False)
            _check_stateless(run, state, function)
            if export.has_folded_sizes:
                function, _ = with_pinned_inputs(function, inputs)
            elif state.read_sizes and any(axes := axes_to_pin(run.graph, inputs, state.read_sizes)):
                function, _ = with_pinned_inputs(function, inputs, axes)
            members = owner.to_static_state_dict().values() if isinstance(owner, Layer) else ()
            names = {identity(tensor): tensor.name for tensor in members}
            changes = _lasting_changes(state)
        for change in changes:
            change(Call((), [], [], {}, {}))
    finally:
        for each, training in modes:
            each.training = training
    input_names = [value.name for value in inputs]
    function.save(*new_model_files(path), names, input_names, output_names(len(outputs)))
