"""A Python function that runs as a program."""

from __future__ import annotations

import copy
import functools
import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import MethodType
from typing import Any

import numpy as np

from proa._C import Tensor, TracedValueError, dtype, is_grad_enabled, is_tracing, to_tensor
from proa._C.graph import identity, layout_of
from proa.framework import autocast
from proa.framework.program import Program
from proa.jit import _logging
from proa.jit._concrete import ConcreteProgram, concrete_program
from proa.jit._conversion import converted_source
from proa.jit._guards import Guards, Swaps
from proa.jit._input_names import with_names
from proa.jit._interrupts import is_from_a_handler
from proa.jit._purity import is_library, is_standard
from proa.jit._runtime import callee
from proa.jit._state import FROM_ARRAY, Mode, State
from proa.jit._trace import Trace, lock
from proa.nn.layer.layers import Layer
from proa.static._input_spec import InputSpec, fits
from proa.static._structure import CONSTANTS, leaves, map_leaves, parts_of, with_parts

_MAX_KEYS = 64
_MAX_TRACES_OF_A_KEY = 4
# Tracing gains nothing once the state, or the kind of arguments, has been new this often in a row.
_MAX_MISSES = 8

enabled = True


@dataclass(frozen=True)
class _Eager:
    """In place of a trace: the function runs eagerly while the state that it had read by the time
    it failed stays the same. A layer that builds itself on its first call is traced on the next."""

    guards: Guards | None  # None for whatever the state.
    arguments: Any  # It keeps alive the objects whose ids are in the key.
    changes_what_it_reads = False

    def match(self) -> Swaps | None:
        return self.guards.match() if self.guards else {}


def _traits(x: Tensor) -> tuple[Any, ...]:
    return layout_of(x), x._gpu, x.is_leaf, type(x), *x.__dict__


def _describe(
    value: Any, spec: Any, tensors: list[Tensor], specs: dict[int, InputSpec]
) -> tuple[Any, Any]:
    """A key for the traces that suit an argument, and the argument with specs for its tensors."""
    if isinstance(value, np.ndarray):
        value = to_tensor(value)
        setattr(value, FROM_ARRAY, True)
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
        return (shape, value.dtype.value, value.stop_gradient, *_traits(value)), made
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
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not (is_library(module := frame.f_globals.get("__name__")) or is_standard(module))
    ]
    if code := getattr(function, "__code__", None):
        places.insert(0, (code.co_filename, code.co_firstlineno))
    return f"{places[-1][0]}:{places[-1][1]}: " if places else ""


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
        owner = self._owner = getattr(function, "__self__", None)
        self._layer = owner if isinstance(owner, Layer) else None
        # Whether it is the forward of the layer's class, which may be replaced there.
        self._is_forward = self._layer is not None and (
            getattr(function, "__func__", None) is type(owner).forward  # type: ignore[union-attr]
        )
        # Several for one key, such as for training and for evaluation. The latest comes first.
        self._traces: dict[Any, list[Trace | _Eager]] = {}
        # Since a trace last served: calls whose state had changed, and calls with a new key.
        self._misses = self._novelties = 0
        self._last_arguments: Any = None
        self._training = True  # For a function of no Layer.
        self._concrete: ConcreteProgram | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = f"_static_{owner.__name__}_{name}"

    def __get__(self, instance: Any, owner: type | None = None) -> StaticFunction:
        if instance is None or not hasattr(self, "_attribute"):
            return self
        found: StaticFunction | None = vars(instance).get(self._attribute)
        if found is None or found._owner is not instance:  # A shallow copy has its original's.
            bound = MethodType(self.dygraph_function, instance)
            found = StaticFunction(bound, self._input_spec, self._full_graph)
            if not is_tracing():
                vars(instance)[self._attribute] = found
        return found

    def __deepcopy__(self, memo: dict[int, Any]) -> StaticFunction:
        return StaticFunction(
            copy.deepcopy(self.dygraph_function, memo), self._input_spec, self._full_graph
        )

    def __reduce__(self) -> tuple[Any, ...] | str:
        """Without the traces. A method goes by its class's function, which its object may hide."""
        function, owner = self.dygraph_function, self._owner
        name = getattr(function, "__name__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        if not isinstance(function, MethodType):
            return StaticFunction, (function, self._input_spec, self._full_graph)
        return _of_method, (owner, name, self._input_spec, self._full_graph)

    def rollback(self) -> Callable[..., Any]:
        """The original function, which becomes the Layer's forward again."""
        if self._layer is not None and self._layer.forward is self:
            vars(self._layer)["forward"] = self.dygraph_function
        return self.dygraph_function

    def train(self) -> None:
        """For a function of no Layer: calls keep what a backward pass needs, as at first."""
        self._set_training(True)

    def eval(self) -> None:
        """Calls keep nothing, so a backward pass runs the function again."""
        self._set_training(False)

    def _set_training(self, training: bool) -> None:
        if self._layer is not None and self._layer.training != training:
            raise RuntimeError(
                "a Layer's method is in the Layer's mode: call its train() or eval()"
            )
        self._training = training

    @property
    def class_instance(self) -> Any:
        return self._owner

    @property
    def code(self) -> str:
        """Its source after conversion."""
        return converted_source(getattr(self.dygraph_function, "__func__", self.dygraph_function))  # type: ignore[arg-type]

    def get_traced_count(self) -> int:
        """The programs that it holds."""
        return sum(isinstance(each, Trace) for some in self._traces.values() for each in some)

    def get_concrete_program(self, *args: Any, **kwargs: Any) -> tuple[ConcreteProgram, Any]:
        """Its program for these tensors or InputSpecs, and what to call to run it."""
        specs = _describe((args, kwargs), (self._input_spec, None), [], {})[1]
        self._last_arguments = specs
        self._concrete = concrete_program(self.dygraph_function, with_names(self, specs))
        return self._concrete, self

    def concrete_program_specify_input_spec(
        self, input_spec: Sequence[Any] | None = None, with_hook: bool = False
    ) -> ConcreteProgram:
        """For these specs; without any, as `concrete_program`."""
        if input_spec is not None:
            return self.get_concrete_program(*input_spec)[0]
        if self._concrete is None:
            if self._last_arguments is None and self._input_spec is None:
                raise ValueError("call the function first, or give to_static an input_spec")
            args, kwargs = self._last_arguments or (self._input_spec or (), {})
            return self.get_concrete_program(*args, **kwargs)[0]
        return self._concrete

    @property
    def concrete_program(self) -> ConcreteProgram:
        """For the arguments of its latest trace, or else for its `input_spec`."""
        return self.concrete_program_specify_input_spec()

    @property
    def main_program(self) -> Program:
        return self.concrete_program.main_program

    @property
    def inputs(self) -> list[Tensor]:
        return [x for x in leaves(self.concrete_program.inputs) if isinstance(x, Tensor)]

    @property
    def outputs(self) -> list[Tensor]:
        return [x for x in leaves(self.concrete_program.outputs) if isinstance(x, Tensor)]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._is_forward:
            self._follow_class()
        if is_tracing():
            return callee(self.dygraph_function)(*args, **kwargs)
        if not enabled:
            return self.dygraph_function(*args, **kwargs)
        if kwargs and self._input_spec:
            bound = inspect.signature(self.dygraph_function).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        tensors: list[Tensor] = []
        if kwargs or self._input_spec or len(args) != 1 or not isinstance(x := args[0], Tensor):
            kinds, arguments = _describe((args, kwargs), (self._input_spec, None), tensors, {})
            key: Any = kinds, is_grad_enabled(), autocast.current.casting
        else:  # The commonest call has a quicker key.
            tensors, arguments = [x], None
            key = *x.shape, id(x.dtype), x.stop_gradient, *_traits(x), is_grad_enabled()
            key += (autocast.current.casting,)

        given, need_grad = (
            (args, kwargs),
            self._training if self._layer is None else self._layer.training,
        )
        state = call = None
        try:
            trace, swaps = self._find(key)
            if trace is None or trace.changes_what_it_reads:
                with lock:  # Another thread may have been tracing just this, or running it.
                    trace, swaps = self._find(key)
                    if trace is None:
                        arguments = arguments or _describe(given, (None, None), [], {})[1]
                        state = State(Mode.FULL_GRAPH if self._full_graph else Mode.DEFAULT)
                        trace, state = self._trace(key, arguments, given, tensors, state), None
                    if isinstance(trace, Trace) and trace.changes_what_it_reads:
                        call = trace.run(given, tensors, swaps, need_grad)
                        return trace.finish(call)
            if isinstance(trace, Trace):
                call = trace.run(given, tensors, swaps, need_grad)
                return trace.finish(call)
        except Exception as error:
            if call is not None or is_from_a_handler(error):
                raise
            failure = error
        else:
            return self.dygraph_function(*args, **kwargs)
        eager = _Eager(Guards(state) if state else None, arguments)
        return self._after(failure, key, eager, args, kwargs)

    def _follow_class(self) -> None:
        forward = type(self._layer).forward  # type: ignore[union-attr]
        if forward is not getattr(self.dygraph_function, "__func__", None):
            self.dygraph_function, self._traces = MethodType(forward, self._layer), {}

    def _find(self, key: Any) -> tuple[Trace | _Eager | None, Swaps]:
        for trace in self._traces.get(key, ()):
            if (swaps := trace.match()) is not None:
                self._misses = self._novelties = 0
                return trace, swaps
        return None, {}

    def _trace(
        self, key: Any, arguments: Any, given: Any, tensors: list[Tensor], state: State
    ) -> Trace | None:
        if not self._full_graph and key not in self._traces:
            self._novelties += 1
            if self._novelties > _MAX_MISSES:  # It is worth a trace only if it comes again.
                self._remember(key)
                return None
        self._misses += bool(self._traces.get(key))
        if self._misses > _MAX_MISSES and not self._full_graph:
            # The state is still empty, so the function will run eagerly from now on.
            raise TracedValueError("Python state that it reads changes on every call")
        self._last_arguments, self._concrete = arguments, None
        if _logging.traces.is_on:
            _logging.traces.tell(f"to_static traces {self.dygraph_function} for {arguments}")
        trace = Trace(self.dygraph_function, arguments, given, tensors, state)
        if not state.makes_parameters:  # Otherwise each call must make its own.
            self._remember(key, trace)
        return trace

    def _remember(self, key: Any, *trace: Trace | _Eager) -> None:
        with lock:
            others = self._traces.pop(key, [])
            self._traces[key] = [*trace, *others][:_MAX_TRACES_OF_A_KEY]
            for old in list(self._traces)[:-_MAX_KEYS]:
                del self._traces[old]

    def _after(self, failure: Exception, key: Any, eager: _Eager, args: Any, kwargs: Any) -> Any:
        """Goes on from a trace or a run that has failed, and has changed nothing."""
        name = getattr(self.dygraph_function, "__qualname__", "a function")
        problem = f"{_place(failure, self.dygraph_function)}to_static cannot convert {name}: "
        if isinstance(failure, TracedValueError):
            if self._full_graph:
                raise TracedValueError(f"{problem}{failure}") from failure
            warnings.warn(f"{problem}{failure}; it runs eagerly instead", stacklevel=3)
            if eager.guards:  # A run fails for the sake of its own arguments alone.
                self._remember(key, eager)
            return self.dygraph_function(*args, **kwargs)
        # If the error is the function's own, this raises it, after the effects that come before it.
        result = self.dygraph_function(*args, **kwargs)
        if not self._full_graph:
            self._remember(key, eager)
        elif eager.guards or isinstance(failure, NotImplementedError):
            raise failure
        warnings.warn(f"{problem}{failure!r}; it runs eagerly instead", stacklevel=3)
        return result


def _of_method(owner: object, name: str, input_spec: Any, full_graph: bool) -> StaticFunction:
    function = getattr(type(owner), name)
    function = getattr(function, "dygraph_function", function)
    return StaticFunction(MethodType(function, owner), input_spec, full_graph)
