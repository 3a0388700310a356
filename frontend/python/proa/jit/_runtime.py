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
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from proa._C import Tensor, TracedValueError, dtype, is_grad_enabled
from proa.framework.mode import conversion
from proa.jit import _source
from proa.jit._buffers import updating_buffers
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
from proa.jit._guards import Guards, active
from proa.jit._rewrite import rewrite
from proa.nn.layer.layers import Layer
from proa.static._regions import MISSING
from proa.tensor._arguments import converted, stated_dim, stated_dims

__all__ = ["and_", "chained", "choose", "for_", "if_", "not_", "or_", "truth", "while_"]

_STANDARD = sysconfig.get_path("stdlib")
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)
# The converted code, or None if there is no source, and the names that it reads.
_converted: weakref.WeakKeyDictionary[CodeType, dict[str, tuple[CodeType | None, set[str]]]]
_converted = weakref.WeakKeyDictionary()


class _Trace(threading.local):
    has_unknown_dims = False


_trace = _Trace()


@contextlib.contextmanager
def converting(guards: Guards, has_unknown_dims: bool) -> Iterator[None]:
    previous = active.guards, _trace.has_unknown_dims, conversion.apply, conversion.forward_of
    active.guards, _trace.has_unknown_dims = guards, has_unknown_dims
    conversion.apply, conversion.forward_of = callee, _forward_of
    try:
        with updating_buffers(guards):
            yield
    finally:
        active.guards, _trace.has_unknown_dims, conversion.apply, conversion.forward_of = previous


def _forward_of(layer: Layer) -> Callable[..., Any]:
    if active.guards:
        active.guards.layer(layer)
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
    for name in reads if active.guards else ():
        assert active.guards
        if name in cells:
            active.guards.cell(cells[name], function)
        elif name in function.__globals__:
            active.guards.entry(function.__globals__, name)
    if active.guards:
        active.guards.inside(function.__defaults__, function)
        active.guards.inside(function.__kwdefaults__, function)
    if code is None:
        if _trace.has_unknown_dims and "shape" in original.co_names:
            raise TracedValueError(
                f"{function.__qualname__} has no source, so it would take an unknown dim for -1"
            )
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
            return converted(args[0].detach().reshape([]), kind)
        return plain(*args, **kwargs)

    return cast


def _range(*bounds: Any) -> Range | range:
    return Range(*bounds) if any(map(is_undecided, bounds)) else range(*bounds)


def _getattr(owner: Any, name: str, *default: Any) -> Any:
    try:
        return attribute(owner, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def _next(*args: Any) -> Any:
    if in_region():
        raise TracedValueError("an iterator is advanced on a path that depends on a tensor")
    return next(*args)


def _is_grad_enabled() -> bool:
    return (not active.guards or active.guards.grad_mode()) and is_grad_enabled()


_BUILTINS: dict[int, Callable[..., Any]] = {
    id(builtins.bool): _cast_or(bool, dtype.bool),
    id(builtins.float): _cast_or(float, dtype.float32),
    id(builtins.int): _cast_or(int, dtype.int64),
    id(builtins.len): lambda x: stated_dim(x, 0) if isinstance(x, Tensor) and x.ndim else len(x),
    id(builtins.range): _range,
    id(builtins.getattr): _getattr,
    id(builtins.hasattr): lambda owner, name: _getattr(owner, name, MISSING) is not MISSING,
    id(builtins.map): lambda function, *rest, **options: map(callee(function), *rest, **options),
    id(builtins.filter): lambda function, items: filter(function and callee(function), items),
    id(builtins.next): _next,
    id(is_grad_enabled): _is_grad_enabled,
}


def callee(function: Any) -> Callable[..., Any]:
    owner = function.__self__ if isinstance(function, (MethodType, BuiltinMethodType)) else None
    if active.guards and (
        isinstance(owner, _GENERATORS) or getattr(owner, "__name__", "") == "time"
    ):
        raise TracedValueError(f"{function.__name__}() would give the same result on every call")
    if isinstance(function, FunctionType):
        return _convert(function)
    if isinstance(function, MethodType) and isinstance(function.__func__, FunctionType):
        return MethodType(_convert(function.__func__), owner)
    if isinstance(function, functools.partial):
        return functools.partial(callee(function.func), *function.args, **function.keywords)
    if isinstance(call := _class_member(function, "__call__"), FunctionType):
        return MethodType(_convert(call), function)
    plain: Callable[..., Any] = _BUILTINS.get(id(function), function)
    return plain


def _class_member(value: Any, name: str) -> Any:
    return next((vars(kind)[name] for kind in type(value).__mro__ if name in vars(kind)), None)


def _watch_attribute(guards: Guards, owner: Any, name: str) -> None:
    """In each place that Python looks, up to the one that has it."""
    for holder in owner.__mro__ if isinstance(owner, type) else (owner, *type(owner).__mro__):
        table = getattr(holder, "__dict__", None)
        if table is None:
            continue
        if isinstance(holder, type):
            is_watched = holder.__module__ != "builtins" and not _is_library(holder.__module__)
        else:
            # A layer's watch sees a new attribute already.
            is_watched = name in table or not isinstance(holder, Layer)
        if is_watched:
            guards.entry(table, name, holder)
        if name in table:
            if isinstance(table[name], MemberDescriptorType) and not isinstance(owner, type):
                guards.slot(owner, name)
            return


def _get(owner: Any, name: str) -> Any:
    """`getattr`, with properties and `__getattr__` converted."""
    if isinstance(owner, type):
        return getattr(owner, name)
    fallback = _class_member(owner, "__getattr__")
    try:
        if isinstance(member := _class_member(owner, name), property):
            return callee(member.fget)(owner)
        return _class_member(owner, "__getattribute__")(owner, name)
    except AttributeError:
        if fallback is None:
            raise
    return (
        callee(fallback)(owner, name)
        if isinstance(fallback, FunctionType)
        else getattr(owner, name)
    )


def attribute(owner: Any, name: str) -> Any:
    guards = active.guards
    if isinstance(owner, Tensor):
        if guards and name == "grad":
            raise TracedValueError("a tensor's grad is another tensor on every call")
        return stated_dims(owner) if name == "shape" and owner._is_traced else getattr(owner, name)
    if not guards or (isinstance(owner, ModuleType) and _is_library(owner.__name__)):
        return getattr(owner, name)
    if isinstance(owner, Layer):
        guards.layer(owner)
    _watch_attribute(guards, owner, name)
    if isinstance(member := _get(owner, name), Layer):
        guards.layer(member)
    return member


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
