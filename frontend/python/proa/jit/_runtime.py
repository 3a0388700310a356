"""What converted code calls. It converts the functions that are called in turn, and notes the
Python state that they read."""

import builtins
import contextlib
import functools
import random
import sys
import sysconfig
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from proa._C import Tensor, TracedValueError, dtype
from proa.framework.mode import conversion
from proa.jit import _source
from proa.jit._flow import (
    Range,
    and_,
    chained,
    choose,
    for_,
    if_,
    in_region,
    is_undecided,
    not_,
    or_,
    truth,
    while_,
)
from proa.jit._guards import Guards
from proa.jit._rewrite import rewrite
from proa.nn.layer.layers import Layer
from proa.tensor._arguments import converted, dim, dims

__all__ = ["and_", "chained", "choose", "for_", "if_", "not_", "or_", "truth", "while_"]

_STANDARD = sysconfig.get_path("stdlib")
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)
# The converted code, or None if there is no source, and the names that it reads.
_converted: weakref.WeakKeyDictionary[CodeType, dict[str, tuple[CodeType | None, set[str]]]]
_converted = weakref.WeakKeyDictionary()


class _Trace(threading.local):
    guards: Guards | None = None


_trace = _Trace()


@contextlib.contextmanager
def converting(guards: Guards) -> Iterator[None]:
    previous = _trace.guards, conversion.apply, conversion.forward_of
    _trace.guards, conversion.apply, conversion.forward_of = guards, callee, _forward_of
    try:
        yield
    finally:
        _trace.guards, conversion.apply, conversion.forward_of = previous


def _forward_of(layer: Layer) -> Callable[..., Any]:
    if _trace.guards:
        _trace.guards.layer(layer)
    return callee(layer.forward)


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in ("proa", "numpy")


def _convert(function: FunctionType) -> FunctionType:
    original = function.__code__
    in_standard = (
        original.co_filename.startswith(_STANDARD) and "-packages" not in original.co_filename
    )
    if (
        in_standard
        or _is_library(function.__globals__.get("__name__"))
        or _source.RUNTIME in original.co_freevars
    ):
        return function
    if getattr(function, "_not_to_static", False):
        return function
    # Code objects of different files can be equal.
    known = _converted.setdefault(original, {})
    if original.co_filename not in known:
        definition = _source.find(function)
        reads = rewrite(definition) if definition else {*original.co_names, *original.co_freevars}
        known[original.co_filename] = (
            _source.build(definition, original) if definition else None,
            reads,
        )
    code, reads = known[original.co_filename]
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    for name in reads if _trace.guards else ():
        assert _trace.guards
        if name in cells:
            _trace.guards.cell(cells[name], function)
        elif name in function.__globals__:
            _trace.guards.entry(function.__globals__, name)
    if code is None:
        return function
    cells[_source.RUNTIME] = CellType(sys.modules[__name__])
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _cast_or(plain: Callable[..., Any], kind: dtype) -> Callable[..., Any]:
    def cast(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Tensor) and args[0]._is_traced:
            return converted(args[0].reshape([]), kind)
        return plain(*args, **kwargs)

    return cast


def _range(*bounds: Any) -> Range | range:
    return Range(*bounds) if any(map(is_undecided, bounds)) else range(*bounds)


_BUILTINS: dict[int, Callable[..., Any]] = {
    id(builtins.bool): _cast_or(bool, dtype.bool),
    id(builtins.float): _cast_or(float, dtype.float32),
    id(builtins.int): _cast_or(int, dtype.int64),
    id(builtins.len): lambda x: dim(x, 0) if isinstance(x, Tensor) and x.ndim else len(x),
    id(builtins.range): _range,
}


def callee(function: Any) -> Callable[..., Any]:
    owner = getattr(function, "__self__", None)
    if _trace.guards and (
        isinstance(owner, _GENERATORS) or getattr(owner, "__name__", "") == "time"
    ):
        raise TracedValueError(f"{function.__name__}() would give the same result on every call")
    if isinstance(function, FunctionType):
        return _convert(function)
    if isinstance(function, MethodType) and isinstance(function.__func__, FunctionType):
        return MethodType(_convert(function.__func__), owner)
    if isinstance(function, functools.partial):
        return functools.partial(callee(function.func), *function.args, **function.keywords)
    call = vars(type(function)).get("__call__")
    if isinstance(call, FunctionType):
        return MethodType(_convert(call), function)
    plain: Callable[..., Any] = _BUILTINS.get(id(function), function)
    return plain


def attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, Tensor):
        return dims(owner) if name == "shape" and owner._is_traced else getattr(owner, name)
    guards = _trace.guards
    if guards and not (isinstance(owner, ModuleType) and _is_library(owner.__name__)):
        if isinstance(owner, Layer):
            guards.layer(owner)
        holders = owner.__mro__ if isinstance(owner, type) else (owner, *type(owner).__mro__)
        holder = next((each for each in holders if name in getattr(each, "__dict__", ())), None)
        found = vars(holder)[name] if holder is not None else None
        if isinstance(found, property) and not isinstance(owner, type):
            return callee(found.fget)(owner)
        if isinstance(found, Layer):
            guards.layer(found)
        if holder is not None and not _is_library(
            getattr(holder, "__module__", None) if isinstance(holder, type) else None
        ):
            guards.entry(vars(holder), name, holder)
        if isinstance(member := getattr(owner, name), Layer):
            guards.layer(member)
        return member
    return getattr(owner, name)


def assigned(owner: Any, name: str) -> Any:
    is_buffer = isinstance(owner, Layer) and name in owner._buffers
    if in_region() and not is_buffer and not isinstance(owner, Tensor):
        raise TracedValueError(f"attribute {name} is changed on a path that depends on a tensor")
    return owner


def updated(owner: Any, name: str) -> Any:
    attribute(owner, name)
    return assigned(owner, name)


def added_to(owner: Any, name: str) -> Any:
    return getattr(assigned(owner, name), name)


def adder(container: Any, method: str) -> Callable[..., Any]:
    return callee(getattr(container, method))


def asserted(test: Any) -> Any:
    if not is_undecided(test):
        return test
    warnings.warn("a program does not check an assert on a tensor", stacklevel=2)
    return True


def handling() -> None:
    """The user's handler must not take a failure to trace for an error of the program's."""
    if isinstance(error := sys.exc_info()[1], TracedValueError):
        raise error
