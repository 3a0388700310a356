"""Sees every Python function that starts during a trace, so that none runs unnoticed.

Converted code reports what it does, and proa's own is listed in `_purity`. But Python also calls
functions that no call in the source shows, such as operators and callbacks, and some functions have
no source. Before one of those runs, all that its bytecode can name is watched.
"""

import builtins
import contextlib
import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

from proa._C import Tensor, TracedValueError
from proa._C.graph import identity
from proa.jit._conversion import Names, is_converted, watch_variables
from proa.jit._folded_sizes import note_read
from proa.jit._places import SEQUENCES, contents, plain_type
from proa.jit._purity import (
    WITH_SETTINGS,
    has_settings,
    is_library,
    is_pure,
    is_pure_builtin,
    is_standard,
    looks_into_arguments,
)
from proa.jit._source import nested_code
from proa.jit._state import Mode, State
from proa.nn.layer.layers import Layer
from proa.static._regions import MISSING, graph
from proa.static._structure import CONSTANTS, leaves

_Follower: TypeAlias = Callable[[FrameType, str, Any], Any]

# With one of these, code can get at an attribute that it does not name.
_REFLECTION = {"getattr", "hasattr", "setattr", "delattr", "vars", "__dict__", "__reduce_ex__"}
_REFLECTION |= {"__getattribute__", "__setattr__", "__delattr__"}
_RUNTIME = ("proa.jit._flow", "proa.jit._packed_lists", "proa.jit._reports", "proa.jit._runtime")
# Python runs these when an object dies.
_FINALIZERS = {("weakref", "remove"), ("weakref", "__call__"), ("_weakrefset", "_remove")}


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _first_argument(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None


class _Monitor:
    def __init__(self, state: State) -> None:
        self._state = state
        self._functions: list[FunctionType] = []  # Those whose variables are watched.
        self._inner: dict[int, CodeType] = {}  # By id, the code inside them.
        self._names: dict[CodeType, Names] = {}

    def __call__(self, frame: FrameType, event: str, argument: Any) -> _Follower | None:
        if self._state.is_paused:
            return None
        module, name = _module_of(frame), frame.f_code.co_name
        frame.f_trace_lines = False
        if is_converted(frame.f_code):
            return self._note_errors
        if is_library(module):
            return self._library(frame, module, name)
        if module.startswith(("importlib", "_frozen_importlib")):
            return self._pause()
        if name == "__del__" or (module, name) in _FINALIZERS:
            return self._pause()
        if module.startswith("namedtuple_"):  # Its constructor, which only makes a tuple.
            return None
        if is_standard(module):
            return self._standard(frame, module, name)
        self._unconverted(frame)
        return self._note_errors

    def _pause(self) -> _Follower:
        """Until the frame returns."""

        def follow(frame: FrameType, event: str, argument: Any) -> _Follower:
            self._state.is_paused = event != "return"
            return follow

        self._state.is_paused = True
        return follow

    def _note_errors(self, frame: FrameType, event: str, argument: Any) -> _Follower:
        state = self._state
        if event == "exception" and argument[0] is TracedValueError and state.mode != Mode.EXPORT:
            state.refusal = state.refusal or argument[1]
        return self._note_errors

    def _library(self, frame: FrameType, module: str, name: str) -> _Follower | None:
        state = self._state
        if (module, name) == ("proa.nn._param_attr", "make_parameter") or (
            module == "proa._parameter" and isinstance(_first_argument(frame), Tensor)
        ):
            if name in ("make_parameter", "__init__"):
                if state.mode is Mode.DEFAULT:
                    state.refuse("it creates a parameter")
                state.makes_parameters = True
                return self._pause()
        elif not is_pure(module, name):
            shows = module.endswith("to_string")
            state.refuse("it turns a tensor into text" if shows else f"it calls {module}.{name}")
        elif (module, name) == ("proa.autograd.backward_mode", "grad"):
            self._check_gradient(frame.f_locals["inputs"])
        elif module.startswith(WITH_SETTINGS):
            for argument in filter(has_settings, self._arguments(frame)):
                state.inside(argument, has_settings)
        elif module.startswith("proa.nn") and isinstance(layer := _first_argument(frame), Layer):
            if name == "__init__" and not vars(layer):
                state.add_fresh(layer)
            state.layer(layer)
            if name != "__getattr__" and isinstance(member := frame.f_locals.get("name"), str):
                state.suspect(layer, member)  # As in `__setattr__` and `register_buffer`.
        return None

    def _check_gradient(self, variables: Any) -> None:
        """A program cannot see whether one tensor from outside was computed from another."""
        state = self._state
        outside = {identity(x): x for x in graph().captures} | state.likes
        with_history = {key for key, x in outside.items() if not x.is_leaf}
        for x in leaves(variables):
            is_outside = isinstance(x, Tensor) and (not x._is_traced or identity(x) in outside)
            if is_outside and with_history - {identity(x)}:
                state.refuse("it takes a gradient that may go through ops from before the call")

    def _standard(self, frame: FrameType, module: str, name: str) -> _Follower | None:
        caller = frame.f_back
        is_entry = caller is None or not is_standard(_module_of(caller))
        while caller is not None and is_standard(_module_of(caller)):
            caller = caller.f_back
        # What a library calls is its own affair. The runtime, though, calls on the user's behalf.
        called_by = _module_of(caller) if caller else ""
        is_for_user = called_by in _RUNTIME and module != "contextlib"
        if is_library(called_by) and not is_for_user:
            return None
        if is_entry and not is_pure(module, name):
            self._state.refuse(f"it calls {module}.{name}")
        if looks_into_arguments(module):
            self._reach(self._arguments(frame), self._names_of(frame.f_code).attributes)
        return None

    def _unconverted(self, frame: FrameType) -> None:
        state, code = self._state, frame.f_code
        names = self._names_of(code)
        if id(code) not in self._inner and (function := self._function_of(frame)):
            watch_variables(state, function, names)
            self._inner.update((id(part), part) for part in list(nested_code(code))[1:])
        elif id(code) not in self._inner:  # Such as the code that `eval` runs.
            for name in names.globals:
                state.entry(frame.f_globals, name)
        tables = vars(builtins) | frame.f_globals
        outer = [tables.get(name) for name in names.globals]
        found = self._reach([*self._arguments(frame), *outer], names.attributes)
        for x in found if names.reads_shape else ():
            if isinstance(x, Tensor) and x._is_traced:
                note_read(x, range(x.ndim))
        if names.reads_shape and any(isinstance(x, Tensor) and -1 in x.shape for x in found):
            state.refuse(f"{code.co_name} is not converted, so it would take an unknown dim for -1")

    def _arguments(self, frame: FrameType) -> list[Any]:
        if frame.f_code.co_name == "__init__":
            made = _first_argument(frame)
            if not type(made).__dictoffset__ or not object.__getattribute__(made, "__dict__"):
                self._state.add_fresh(made)
        return list(frame.f_locals.values())

    def _names_of(self, code: CodeType) -> Names:
        return self._names.get(code) or self._names.setdefault(code, Names.of(code))

    def _function_of(self, frame: FrameType) -> FunctionType | None:
        """A frame does not show its function, whose closure and defaults are needed."""
        code, values = frame.f_code, frame.f_locals

        def fits(function: Any) -> bool:
            if not isinstance(function, FunctionType) or function.__code__ is not code:
                return False
            cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
            return all(contents(cell) is values.get(name, MISSING) for name, cell in cells)

        if not any(map(fits, self._functions)):
            self._functions += filter(fits, gc.get_referrers(code))
        return next(filter(fits, self._functions), None)

    def _reach(self, roots: Iterable[Any], names: frozenset[str]) -> Iterable[Any]:
        """Watches the attributes of these names, on whatever the roots lead to by those names.
        Gives all of that."""
        state, pending, seen = self._state, list(roots), {}
        while pending:
            value = pending.pop()
            if isinstance(value, CONSTANTS) or value is MISSING or id(value) in seen:
                continue
            seen[id(value)] = value
            if isinstance(value, Tensor):
                state.pinned.add(id(value))
                continue
            if isinstance(value, dict):
                pending += dict.values(value)
            elif isinstance(value, (tuple, *SEQUENCES)):
                pending += plain_type(value).__iter__(value)
            if isinstance(value, (staticmethod, classmethod, MethodType)):
                pending.append(value.__func__)
            elif isinstance(value, ModuleType):
                pending += self._in_module(value, names)
            elif callable(value) and not self._is_callable_safely(value):
                state.refuse(f"code that is not converted may call {value!r}")
            elif not (isinstance(value, type) and is_library(value.__module__)):
                if not names.isdisjoint(_REFLECTION) and not isinstance(
                    value, (type, FunctionType)
                ):
                    pending.append(self._all_attributes(value))
                pending += [state.may_assign(value, name) for name in names - {"__dict__"}]
        return seen.values()

    def _in_module(self, module: ModuleType, names: frozenset[str]) -> list[Any]:
        if module.__name__ == "numpy" and "random" in names:  # NumPy imports it on first use.
            self._state.refuse("code that is not converted may draw from numpy.random")
        present = names & vars(module).keys() if is_library(module.__name__) else names
        for name in present:
            self._state.module_attribute(module, name)
            self._state.suspect(module, name)
        return [vars(module).get(name) for name in present]

    def _all_attributes(self, value: Any) -> Any:
        if not type(value).__dictoffset__:
            return None
        own = object.__getattribute__(value, "__dict__")
        if id(value) not in self._state.fresh:
            self._state.inside(own)
        return own

    @staticmethod
    def _is_callable_safely(value: Any) -> bool:
        """Python code is looked at when it starts."""
        is_python = isinstance(value, FunctionType) or (
            not isinstance(value, type) and isinstance(type(value).__call__, FunctionType)
        )
        return is_python or is_pure_builtin(value)


@contextlib.contextmanager
def monitoring(state: State) -> Iterator[None]:
    """A debugger or a coverage tool sees nothing of this thread meanwhile."""
    previous, was_collecting = sys.gettrace(), gc.isenabled()
    gc.disable()  # Its callbacks could start anywhere, and would pass for the user's calls.
    sys.settrace(_Monitor(state))
    try:
        yield
    finally:
        sys.settrace(previous)
        if was_collecting:
            gc.enable()
