"""Saves a Layer or a function as a model, and loads a model as a Layer."""

import functools
import glob
import inspect
import json
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced
from proa._C.graph import Function, Model, identity
from proa._parameter import Parameter
from proa.framework.mode import exporting
from proa.jit._static_function import StaticFunction, Trace
from proa.nn.layer.layers import Layer
from proa.static._input_spec import InputSpec
from proa.static._io import Prefix, model_files, new_model_files, output_names, read_model
from proa.static._structure import leaves, map_leaves


class _Method:
    """One saved program, which reads the parameters of the same names in `owner`."""

    def __init__(self, owner: Layer, model: Model) -> None:
        self._owner, self._model = owner, model
        self._names = {identity(tensor): name for name, tensor in model.parameters.items()}
        self._functions: dict[bool, Function] = {}

    def __call__(self, *inputs: Tensor) -> Tensor | list[Tensor]:
        training, parameters = self._owner.training, self._owner._parameters
        if training not in self._functions:
            graph = self._model.graph.clone(training)
            self._functions[training] = graph.compile(graph.inputs, self._model.outputs)
        function = self._functions[training]
        captures = [parameters.get(self._names.get(identity(x), ""), x) for x in function.captures]
        outputs = function(_tensors(inputs), training, captures)
        return outputs[0] if len(outputs) == 1 else outputs


def _tensors(inputs: Sequence[Any]) -> list[Tensor]:
    return [x if isinstance(x, Tensor) else Tensor(np.asarray(x)) for x in inputs]


class TranslatedLayer(Layer):
    """A saved model. It starts in eval mode, and trains like any other Layer."""

    def __init__(self, model: Model, parameters: dict[str, Parameter]) -> None:
        super().__init__()
        self._model = model
        self._functions: dict[bool, Function] = {}
        self._parameters.update(parameters)
        self.eval()

    def _function(self, training: bool) -> Function:
        graph = self._model.graph.clone(training)
        return graph.compile(graph.inputs, self._model.outputs)

    def forward(self, *inputs: Tensor) -> Tensor | list[Tensor]:
        if self.training not in self._functions:
            self._functions[self.training] = self._function(self.training)
        outputs = self._functions[self.training](_tensors(inputs), self.training)
        return outputs[0] if len(outputs) == 1 else outputs


def _arguments(function: Any, input_spec: Sequence[Any] | None) -> Any:
    owner = getattr(function, "__self__", None)
    if input_spec is None and isinstance(owner, TranslatedLayer):
        input_spec = owner._model.graph.inputs
    if input_spec is None and isinstance(function, StaticFunction):
        if function._input_spec is None and function._last is not None:
            return function._last.arguments
        input_spec = function._input_spec
    if input_spec is None:
        raise ValueError(
            "jit.save needs an input_spec, unless a to_static function has been called"
        )

    def as_spec(x: Any) -> Any:
        # Each is an input of its own, even if the list has one spec twice.
        return InputSpec(x.shape, x.dtype, x.name) if isinstance(x, (Tensor, InputSpec)) else x

    return map_leaves(as_spec, tuple(input_spec)), {}


def _named(specs: Any) -> list[str | None]:
    return [spec.name for spec in leaves(specs) if isinstance(spec, (InputSpec, Tensor))]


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


def _static_methods(layer: Layer) -> list[str]:
    """Those beside forward whose arguments are known."""
    return [
        name
        for name, member in inspect.getmembers(type(layer))
        if isinstance(member, StaticFunction)
        and name != "forward"
        and (member._input_spec is not None or getattr(layer, name)._last is not None)
    ]


def save(
    layer: Layer | Callable[..., Any],
    path: Prefix,
    input_spec: Sequence[Any] | None = None,
    *,
    output_spec: Sequence[int] | None = None,
    input_names_after_prune: Sequence[str] | None = None,
    skip_forward: bool = False,
    with_hook: bool = False,
    combine_params: bool = False,
    clip_extra: bool = True,
    skip_prune_program: bool = False,
    separate_parameters: bool = False,
) -> None:
    """Writes `<path>.json` and `<path>.pdiparams`: the forward pass, in eval mode.

    A Layer's other to_static methods go to `<path>.<method>.json` and `.pdiparams`. `output_spec`
    has the positions of the outputs to keep. The inputs to keep are `input_names_after_prune`, or
    those that `input_spec` names, if it has only some of the specs that to_static was given.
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
        raise ValueError("jit.save: skip_forward leaves nothing to save")
    if not skip_forward:
        kept: Sequence[str | None] | None = input_names_after_prune
        if isinstance(function, StaticFunction) and input_spec is not None:
            given = _named(input_spec)
            if given and None not in given and set(given) < set(_named(function._input_spec)):
                input_spec, kept = None, given if kept is None else kept
        prune = functools.partial(_pruned, names=kept, places=output_spec)
        _write(layer, path, _arguments(function, input_spec), prune)
    for name in methods:
        method = getattr(layer, name)
        _write(method, f"{os.fspath(path)}.{name}", _arguments(method, None), None)


def _write(layer: Layer | Callable[..., Any], path: Prefix, arguments: Any, prune: Any) -> None:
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
    try:
        for each, _ in modes:
            each.training = False
        with Untraced(), exporting():
            trace = Trace(layer, arguments, prune=prune)
    finally:
        for each, training in modes:
            each.training = training
    if not trace.output_count:
        raise ValueError("jit.save: the function returns no tensor")
    state = owner.to_static_state_dict().values() if isinstance(owner, Layer) else ()
    names = {identity(tensor): tensor.name for tensor in state}
    trace.function.save(
        *new_model_files(path), names, trace.input_names, output_names(trace.output_count)
    )


def _frozen(program: str) -> set[str]:
    """The parameters that a PIR file marks as not trainable. Paddle's own files mark them all."""
    try:
        with open(program, encoding="utf-8-sig") as file:
            ops = json.load(file)["program"]["regions"][0]["blocks"][0]["ops"]
        trainable = {op["A"][3]: op["OA"][2] for op in ops if op["#"] == "p" and "OA" in op}
    except (ValueError, LookupError, TypeError):  # It has loaded, but it has no such marks.
        return set()
    return (
        {name for name, flag in trainable.items() if not flag} if any(trainable.values()) else set()
    )


def _read(program: str, weights: str) -> tuple[Model, dict[str, Parameter]]:
    model, parameters = read_model(program, weights)
    for name in _frozen(program) & parameters.keys():
        parameters[name].trainable = False
    return model, parameters


def _add_method(layer: TranslatedLayer, name: str, program: str, weights: str) -> None:
    model, parameters = _read(program, weights)
    for key in parameters.keys() & layer._parameters.keys():
        if not np.array_equal(parameters[key], layer._parameters[key], equal_nan=True):
            return  # It is another model, which happens to have such a file name.
    for key, parameter in parameters.items():
        layer._parameters.setdefault(key, parameter)
    setattr(layer, name, _Method(layer, model))


def load(
    path: Prefix, *, model_filename: str | None = None, params_filename: str | None = None
) -> TranslatedLayer:
    """Reads a model in any of Paddle's formats, given its prefix, its program's file, or a folder
    that holds only it. With file names, `path` is their folder.

    The other methods that were saved beside it become methods again.
    """
    files = model_files(path, model_filename, params_filename)
    layer = TranslatedLayer(*_read(*files))
    stem, extension = os.path.splitext(files[0])
    for program in sorted(glob.glob(f"{glob.escape(stem)}.*{glob.escape(extension)}")):
        name = program.removeprefix(f"{stem}.").removesuffix(extension)
        weights = f"{stem}.{name}.pdiparams"
        if name.isidentifier() and not hasattr(layer, name) and os.path.isfile(weights):
            try:
                _add_method(layer, name, program, weights)
            except (ValueError, RuntimeError) as error:
                warnings.warn(f"jit.load left out the method {name}: {error}", stacklevel=2)
    return layer
