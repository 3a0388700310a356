"""A Python function that runs as a program."""

from __future__ import annotations

import copy
import functools
import inspect
import os
import traceback
import warnings
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

import numpy as np

from proa._C import Tensor, TracedValueError, dtype, is_tracing, to_tensor
from proa._C.graph import Graph, identity, layout_of, set_graph
from proa.framework.grad_mode import enable_grad
from proa.jit._guards import Guards
from proa.jit._runtime import callee, converting
from proa.nn.layer.layers import Layer
from proa.static._input_spec import InputSpec, fits
from proa.static._structure import CONSTANTS, leaves, map_leaves, parts_of, with_parts

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MAX_TRACES = 64
# A function whose Python state changes this many calls in a row gains nothing from tracing.
_MAX_MISSES = 8

enabled = True


class Trace:
    """A function, for arguments of certain types. `arguments` is (args, kwargs), with an InputSpec
    in place of each tensor; one spec that comes twice stands for one tensor. For a program that
    is only to be saved, `prune` picks the inputs and the outputs to keep."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Any,
        likes: Sequence[Tensor] = (),
        prune: Callable[[list[Tensor], list[Tensor]], tuple[list[Tensor], list[Tensor]]]
        | None = None,
    ) -> None:
        self.arguments = arguments
        self.guards = Guards()
        graph = Graph(like_eager=True)
        values: dict[int, Tensor] = {}

        def declare(spec: Any) -> Any:
            if not isinstance(spec, InputSpec):
                self.guards.inside(spec)
                return spec
            if id(spec) not in values:
                like = likes[len(values)] if likes else None
                name = spec.name or f"x{len(values)}"
                values[id(spec)] = graph.input(
                    name, spec.shape, spec.dtype, spec.stop_gradient, like
                )
            return values[id(spec)]

        args, kwargs = map_leaves(declare, arguments)
        inputs = graph.inputs
        names = {id(value): value.name for value in inputs}
        given = list(leaves((args, kwargs)))
        has_unknown_dims = any(-1 in value.shape for value in inputs)
        previous = set_graph(graph)
        try:
            with enable_grad(), converting(self.guards, has_unknown_dims):
                if isinstance(layer := getattr(function, "__self__", None), Layer):
                    self.guards.layer(layer)
                result = callee(function)(*args, **kwargs)
        finally:
            set_graph(previous)
        outputs = [leaf for leaf in leaves(result) if isinstance(leaf, Tensor)]
        for leaf in leaves(result):
            if not isinstance(leaf, (Tensor, dtype, np.generic, np.ndarray, *CONSTANTS)):
                raise TracedValueError(f"a program cannot return a {type(leaf).__name__}")
        if prune is not None:
            inputs, outputs = prune(inputs, outputs)
        self.input_names = [names[id(value)] for value in inputs]
        self.function = graph.compile(inputs, outputs)
        self.output_count = len(outputs)
        self._result = map_leaves(lambda x: Tensor if isinstance(x, Tensor) else x, result)
        self.guards.finish()
        self.changes_arguments = list(map(id, leaves((args, kwargs)))) != list(map(id, given))

    def __call__(self, tensors: Sequence[Tensor], need_grad: bool) -> Any:
        outputs = self.function(tensors, need_grad)
        if self._result is Tensor:
            return outputs[0]
        remaining = iter(outputs)
        return map_leaves(lambda x: next(remaining) if x is Tensor else x, self._result)


def _describe(
    value: Any, spec: Any, tensors: list[Tensor], specs: dict[int, InputSpec]
) -> tuple[Any, Any]:
    """A key for the traces that suit an argument, and the argument with specs for its tensors."""
    if isinstance(value, np.ndarray):
        value = to_tensor(value)
    if isinstance(value, Tensor):
        if identity(value) in specs:
            return list(specs).index(identity(value)), specs[identity(value)]
        shape, name = tuple(value.shape), None
        if isinstance(spec, InputSpec):
            if spec.dtype != value.dtype or not fits(shape, spec.shape):
                raise ValueError(
                    f"an input is {value.dtype.name}{value.shape}, which does not fit {spec}"
                )
            shape, name = spec.shape, spec.name
        tensors.append(value)
        made = specs[identity(value)] = InputSpec(shape, value.dtype, name, value.stop_gradient)
        return (shape, value.dtype.value, value.stop_gradient, layout_of(value)), made
    parts = parts_of(value)
    if parts is None:
        is_plain = isinstance(value, (*CONSTANTS, np.generic, dtype))
        return (type(value), repr(value) if is_plain else id(value)), value
    inner = parts_of(spec) or {}
    found = {key: _describe(part, inner.get(key), tensors, specs) for key, part in parts.items()}
    made = with_parts(value, {key: pair[1] for key, pair in found.items()})
    return (type(value), *((key, pair[0]) for key, pair in found.items())), made


def _place(error: BaseException, function: Any) -> str:
    """The last line of the user's on the way to an error, or else the function's first."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith(_PACKAGE) and "contextlib" not in frame.filename
    ]
    if own:
        return f"{own[-1].filename}:{own[-1].lineno}: "
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}: " if code else ""


class StaticFunction:
    """Traces on the first call with each kind of arguments, and again if Python state that it read
    has changed. With `full_graph`, what cannot be traced is an error; otherwise it runs eagerly."""

    def __init__(
        self,
        function: Callable[..., Any],
        input_spec: Sequence[Any] | None = None,
        full_graph: bool = False,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self.dygraph_function = function
        self._input_spec = (
            None
            if input_spec is None
            else [
                map_leaves(lambda x: InputSpec.from_tensor(x) if isinstance(x, Tensor) else x, each)
                for each in input_spec
            ]
        )
        self._full_graph = full_graph
        owner = getattr(function, "__self__", None)
        self._layer = owner if isinstance(owner, Layer) else None
        # Several for one key, such as for training and for evaluation.
        self._traces: dict[Any, list[Trace]] = {}
        self._eager: set[Any] = set()  # The keys that cannot be traced.
        self._misses = 0
        self._last: Trace | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = f"_static_{owner.__name__}_{name}"

    def __get__(self, instance: Any, owner: type | None = None) -> StaticFunction:
        if instance is None or not hasattr(self, "_attribute"):
            return self
        if self._attribute not in vars(instance):
            bound = MethodType(self.dygraph_function, instance)
            vars(instance)[self._attribute] = StaticFunction(
                bound, self._input_spec, self._full_graph
            )
        found: StaticFunction = vars(instance)[self._attribute]
        return found

    def __deepcopy__(self, memo: dict[int, Any]) -> StaticFunction:
        return StaticFunction(
            copy.deepcopy(self.dygraph_function, memo), self._input_spec, self._full_graph
        )

    def rollback(self) -> Callable[..., Any]:
        """The original function, which becomes the Layer's forward again."""
        if self._layer is not None and self._layer.forward is self:
            vars(self._layer)["forward"] = self.dygraph_function
        return self.dygraph_function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if is_tracing():
            return callee(self.dygraph_function)(*args, **kwargs)
        if not enabled:
            return self.dygraph_function(*args, **kwargs)
        if kwargs and self._input_spec:
            bound = inspect.signature(self.dygraph_function).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        tensors: list[Tensor] = []
        key, arguments = self._quick_key(args, kwargs), None
        if key is None:
            key, arguments = _describe((args, kwargs), (self._input_spec, None), tensors, {})
        else:
            tensors = list(args)
        for trace in self._traces.get(key, ()):
            if trace.guards.hold() and not trace.function.is_stale():
                self._misses = 0
                break
        else:
            if key in self._eager:
                return self.dygraph_function(*args, **kwargs)
            arguments = arguments or _describe((args, kwargs), (None, None), [], {})[1]
            made = self._trace(key, arguments, tensors)
            if made is None:
                return self.dygraph_function(*args, **kwargs)
            trace = made
        return trace(tensors, self._layer is None or self._layer.training)

    def _quick_key(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """For the commonest call, that on one tensor."""
        if kwargs or self._input_spec or len(args) != 1 or not isinstance(x := args[0], Tensor):
            return None
        return *x.shape, id(x.dtype), x.stop_gradient, layout_of(x)

    def _trace(self, key: Any, arguments: Any, tensors: list[Tensor]) -> Trace | None:
        self._misses += key in self._traces
        traces = self._traces.pop(key, [])
        try:
            if self._misses > _MAX_MISSES and not self._full_graph:
                raise TracedValueError("Python state that it reads changes on every call")
            self._last = Trace(self.dygraph_function, arguments, tensors)
            if self._last.changes_arguments:
                raise TracedValueError("it changes a list or a dict among its arguments")
            if not self._full_graph and self._last.guards.see_traced():
                raise TracedValueError("it stores a computed tensor outside itself")
        except TracedValueError as error:
            name = getattr(self.dygraph_function, "__qualname__", "a function")
            problem = (
                f"{_place(error, self.dygraph_function)}to_static cannot convert {name}: {error}"
            )
            if self._full_graph:
                raise TracedValueError(problem) from error
            warnings.warn(f"{problem}; it runs eagerly instead", stacklevel=3)
            self._eager.add(key)
            self._misses = 0
            return None
        # A trace that changed what it read would not change it again.
        self._traces[key] = [self._last, *traces[:3]] if self._last.guards.hold() else traces
        for old in list(self._traces)[:-_MAX_TRACES]:
            del self._traces[old]
        return self._last
