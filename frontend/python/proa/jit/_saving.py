"""Saves a Layer or a function as a model, and loads a model as a Layer."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from proa._C import Tensor, Untraced
from proa._C.graph import Function, Model, identity
from proa._parameter import Parameter
from proa.jit._static_function import StaticFunction, Trace
from proa.nn.layer.layers import Layer
from proa.static._input_spec import InputSpec
from proa.static._io import Prefix, model_files, new_model_files, output_names, read_model
from proa.static._structure import map_leaves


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
        tensors = [x if isinstance(x, Tensor) else Tensor(x) for x in inputs]
        outputs = self._functions[self.training](tensors, self.training)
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


def save(
    layer: Layer | Callable[..., Any], path: Prefix, input_spec: Sequence[Any] | None = None
) -> None:
    """Writes `<path>.json` and `<path>.pdiparams`: the forward pass, in eval mode."""
    function = layer.forward if isinstance(layer, Layer) else layer
    arguments = _arguments(function, input_spec)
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
        with Untraced():
            trace = Trace(layer, arguments)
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
    if not program.endswith(".json"):
        return set()
    with open(program, encoding="utf-8-sig") as file:
        ops = json.load(file)["program"]["regions"][0]["blocks"][0]["ops"]
    trainable = {op["A"][3]: op["OA"][2] for op in ops if op["#"] == "p" and "OA" in op}
    return (
        {name for name, flag in trainable.items() if not flag} if any(trainable.values()) else set()
    )


def load(
    path: Prefix, *, model_filename: str | None = None, params_filename: str | None = None
) -> TranslatedLayer:
    """Reads a model in any of Paddle's formats. With file names, `path` is their folder."""
    files = model_files(path, model_filename, params_filename)
    model, parameters = read_model(*files)
    for name in _frozen(files[0]) & parameters.keys():
        parameters[name].trainable = False
    return TranslatedLayer(model, parameters)
