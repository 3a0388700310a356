"""Loads a saved model as a Layer."""

import glob
import json
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from proa._C import Tensor
from proa._C.graph import Model, identity
from proa._model_files import Prefix, model_files, read_model
from proa._parameter import Parameter
from proa.framework.program import Program
from proa.nn.layer.layers import Layer
from proa.static._lenient import LenientFunction


def _compiled(model: Model, training: bool) -> LenientFunction:
    graph = model.graph.clone(training)
    return LenientFunction(graph.compile(graph.inputs, model.outputs), graph.inputs)


class _Method:
    """One saved program, which reads the parameters of the same names in `owner`."""

    def __init__(self, owner: Layer, model: Model) -> None:
        self._owner, self._model = owner, model
        self._names = {identity(tensor): name for name, tensor in model.parameters.items()}
        self._functions: dict[bool, LenientFunction] = {}

    def __call__(self, *inputs: Tensor) -> Tensor | list[Tensor]:
        training, parameters = self._owner.training, self._owner._parameters
        if training not in self._functions:
            self._functions[training] = _compiled(self._model, training)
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
        self._functions: dict[bool, LenientFunction] = {}
        self._parameters.update(parameters)
        self.eval()

    def program(self, method_name: str = "forward") -> Program:
        """A copy of a method's program, which shares the parameters."""
        method = self if method_name == "forward" else vars(self).get(method_name)
        if not isinstance(method, (TranslatedLayer, _Method)):
            raise ValueError(f"the model has no method named {method_name!r}")
        model = method._model
        program = Program._around(model.graph.clone())
        program._shared = {identity(x): x for x in self._parameters.values()}
        program._add_outputs(dict(zip(model.output_names, model.outputs, strict=True)))
        program._saved_revision = program._graph.revision
        return program

    def forward(self, *inputs: Tensor) -> Tensor | list[Tensor]:
        if self.training not in self._functions:
            self._functions[self.training] = _compiled(self._model, self.training)
        outputs = self._functions[self.training](_tensors(inputs), self.training)
        return outputs[0] if len(outputs) == 1 else outputs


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
