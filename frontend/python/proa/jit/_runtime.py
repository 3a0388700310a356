"""What converted code calls. It converts the functions that are called in turn, and tells the
trace's `State` what they read and write."""

import builtins
import copy
import functools
import importlib
import operator
import os
import sys
import threading
import weakref
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any, cast

import numpy as np

from proa._C import Tensor, TracedValueError, Untraced, dtype, ops
from proa._C.graph import constant
from proa.framework.dtypes import FLOATING
from proa.framework.mode import conversion, export
from proa.jit._conversion import Names, converted, is_left_as_written
from proa.jit._flow import (
    Range,
    and_,
    chained,
    choose,
    enumerate_,
    equal,
    extreme,
    for_,
    if_,
    is_undecided,
    listed,
    not_,
    or_,
    quantified,
    reversed_,
    truth,
    unequal,
    while_,
    zip_,
)
from proa.jit._folded_sizes import note_read
from proa.jit._packed_lists import (
    guarded,
    indexed,
    iterated,
    joining,
    length,
    packs_lists,
    splitting,
)
from proa.jit._places import class_member
from proa.jit._purity import is_library, is_pure_builtin, is_standard, varies
from proa.jit._reports import REPORTS, examined, put_off
from proa.jit._stand_ins import elements_of, squeezing
from proa.jit._state import FROM_ARRAY, Mode, State, active
from proa.jit._writes import FLAGS, add, assigned, stored_in
from proa.nn.layer.layers import Layer
from proa.static._numbers import Number, kind_of
from proa.static._regions import MISSING, UNDECIDED, as_condition, graph
from proa.static._structure import leaves
from proa.tensor import _arguments
from proa.tensor._packed import check, is_packed

__all__ = [
    "and_",
    "chained",
    "choose",
    "equal",
    "examined",
    "for_",
    "if_",
    "indexed",
    "iterated",
    "listed",
    "not_",
    "or_",
    "stored_in",
    "truth",
    "unequal",
    "while_",
]

_RUNTIME = sys.modules[__name__]
# Functions of libraries that read state and change none, by module and name.
_QUERIES = {
    ("proa.optimizer", "get_lr"),
    ("proa.optimizer.lr", "__call__"),
    ("proa.framework.place", "get_device"),
    ("proa.device", "get_device"),
    ("logging", "getLogger"),
    ("os", "getenv"),
}
_JOINS = ("add_n", "cat", "concat", "concatenate", "stack")
_SHOWING = (id(str), id(repr))  # They read attributes of their arguments, as `format` does.


# Calls.


def callee(function: Any) -> Callable[..., Any]:
    """What to call in its place."""
    if replacement := _BUILTINS.get(id(function)):
        return replacement
    state = active.state
    if state and (special := _special(state, function)):
        return special
    if isinstance(function, FunctionType):
        if function.__name__ in _JOINS and is_library(function.__module__):
            return joining(function)
        if state and state.mode is not Mode.DEFAULT and is_library(function.__module__):
            if function.__module__.startswith("proa.utils"):  # These look into any list.
                return guarded(function)
            if function.__name__ == "split":
                return splitting(function)
            if function.__name__ == "squeeze" and state.mode is Mode.EXPORT:
                return squeezing(function)
        return _converted(function)
    if isinstance(function, MethodType):
        return MethodType(callee(function.__func__), function.__self__)
    if isinstance(function, functools.partial):
        if state and id(function) not in state.fresh:
            state.inside((function.args, function.keywords))
        return functools.partial(callee(function.func), *function.args, **function.keywords)
    if isinstance(call := class_member(function, "__call__"), FunctionType):
        if state and not isinstance(function, type):
            state.attribute(function, "__call__")
        return callee(MethodType(call, function))
    if state and callable(function) and not is_pure_builtin(function):
        state.refuse(f"it calls {getattr(function, '__qualname__', type(function).__name__)}")
    if isinstance(function, type) and function.__module__ != "builtins":
        return functools.partial(_construct, function)
    if getattr(function, "__name__", "") in _BY_NAME and not isinstance(function, type):
        return functools.partial(_reflected, function)
    return guarded(function) if packs_lists() else cast("Callable[..., Any]", function)


def forward_of(layer: Layer) -> Callable[..., Any]:
    return callee(attribute(layer, "forward"))


def _special(state: State, function: Any) -> Callable[..., Any] | None:
    if varies(function):
        raise TracedValueError(f"{function.__name__}() would give the same result on every call")
    unbound = function.__func__ if isinstance(function, MethodType) else function
    if id(unbound) in REPORTS and state.mode is not Mode.EXPORT:
        return functools.partial(put_off, state, function)
    if isinstance(unbound, FunctionType):
        module, name = str(unbound.__globals__.get("__name__")), unbound.__name__
        asks_environment = name == "get" and getattr(function, "__self__", None) is os.environ
        if asks_environment or {(module, name), (module.rpartition(".")[0], name)} & _QUERIES:
            return functools.partial(_query, state, function)
    elif isinstance(unbound, (functools._lru_cache_wrapper, weakref.ref)):
        return functools.partial(_query, state, function)
    elif id(function) in _SHOWING or (
        isinstance(function, BuiltinMethodType) and function.__name__ in ("format", "format_map")
    ):
        return lambda *args, **kwargs: function(*examined(args), **examined(kwargs))
    return None


def _query(state: State, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls it as eager code would, so that a cache is filled with real tensors."""
    if any(isinstance(leaf, Tensor) and leaf._is_traced for leaf in leaves((args, kwargs))):
        state.refuse("it gives a computed tensor to a function that may keep it")
        unbound = getattr(function, "__func__", function)
        owner = [function.__self__] if isinstance(function, MethodType) else []
        return callee(getattr(unbound, "__wrapped__", unbound))(*owner, *args, **kwargs)
    saved = active.state, conversion.apply, conversion.forward_of
    active.state = conversion.apply = conversion.forward_of = None
    try:
        with Untraced():
            return state.query(functools.partial(function, *args, **kwargs))
    finally:
        active.state, conversion.apply, conversion.forward_of = saved


def _converted(function: FunctionType) -> Callable[..., Any]:
    state, module = active.state, function.__globals__.get("__name__")
    # What a decorator such as no_grad wraps is reached by converting the wrapper.
    wrapped = getattr(function, "__wrapped__", function)
    is_ours = is_library(module) and is_library(getattr(wrapped, "__module__", None))
    if is_ours or is_standard(module):
        return function
    # Where eager mode is the alternative, converting it changes nothing but the speed.
    if is_left_as_written(function) and not (state and state.mode is Mode.DEFAULT):
        return functools.partial(_while_compiling, state, function) if state else function
    if state is None:
        return converted(function, None, _RUNTIME) or function
    with state.paused():
        twin = converted(function, state, _RUNTIME)
        if twin is None and state.has_unknown_dims and Names.of(function.__code__).reads_shape:
            raise TracedValueError(
                f"{function.__qualname__} has no source, so it would take an unknown dim for -1"
            )
    return twin or function


def _while_compiling(state: State, function: FunctionType, /, *args: Any, **kwargs: Any) -> Any:
    with state.while_compiling():
        return function(*args, **kwargs)


def _construct(kind: Any, /, *args: Any, **kwargs: Any) -> Any:
    state = active.state
    if kind is Tensor and args and not isinstance(args[0], Tensor):
        return constant(kind(*args, **kwargs))
    if isinstance(kind.__new__, FunctionType):  # It may hand out an old object.
        return kind(*args, **kwargs)
    if state is None or not isinstance(kind.__init__, FunctionType):
        made = kind(*args, **kwargs)
        if state:
            state.add_fresh(made)
        return made
    made = kind.__new__(kind, *args, **kwargs)
    state.add_fresh(made)
    callee(kind.__init__)(made, *args, **kwargs)
    return made


def _reflected(method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """One of the builtin methods behind attributes, as in `object.__setattr__(self, name, x)`."""
    owner, name, *_ = (method.__self__, *args) if hasattr(method, "__self__") else args
    if active.state:
        active.state.may_assign(owner, name)
    return method(*args, **kwargs)


# Builtins that would otherwise ask a value for its elements, or get at state unseen.


def _number(size: Any) -> Any:
    return Number(size) if is_undecided(size) and active.state else size


def _cast_or(plain: Callable[..., Any], kind: dtype) -> Callable[..., Any]:
    def convert(*args: Any, **kwargs: Any) -> Any:
        if plain is bool and args and is_packed(args[0]):
            return truth(args[0])
        if len(args) == 1 and isinstance(x := args[0], Tensor) and x._is_traced:
            value = x.exact if isinstance(x, Number) else x.detach().reshape([])
            if kind == dtype.int64 and value.dtype in FLOATING and active.state:
                graph().check(ops.isfinite(value))  # Python refuses the others.
            is_exact = kind in FLOATING and active.state
            return _number(_arguments.converted(value, dtype.float64 if is_exact else kind))
        return plain(*args, **kwargs)

    return convert


def _len(value: Any) -> Any:
    if isinstance(value, Tensor) and value.ndim:
        if value._is_traced:
            note_read(value, [0])
        elif active.state:
            active.state.shaped[id(value)] = value
        return _number(_arguments.stated_dim(value, 0))
    return length(value) if is_packed(value) else len(value)


def _range(*bounds: Any) -> Range | range:
    return Range(*bounds) if any(map(is_undecided, bounds)) else range(*bounds)


def _typical(value: Any) -> Any:
    """Something of the type that eager mode would have in its place."""
    # As in Paddle, an export's unknown dim is a tensor to code that asks, and has a path for that.
    if isinstance(value, Number) and not export.is_active:
        return (False, 0, 0.0)[kind_of(value)]
    if (state := active.state) and (like := state.like(value)) is not None:
        if FROM_ARRAY in vars(like) and state.mode is Mode.DEFAULT:
            state.refuse("it asks the type of an argument that is a NumPy array")
        return like
    return value


def _type(*args: Any, **kwargs: Any) -> Any:
    return type(_typical(args[0])) if len(args) == 1 else type(*args, **kwargs)


def is_(a: Any, b: Any) -> Any:
    state = active.state
    for one, other in ((a, b), (b, a)) if state and a is not b else ():
        if isinstance(one, Number) and isinstance(other, bool) and kind_of(one) == 0:
            return one == other
        if state and isinstance(other, Tensor) and not other._is_traced:
            state.pinned.add(id(other))
            if state.like(one) is not None:
                state.refuse("it asks whether an argument is a certain tensor")
    return a is b


def _id(value: Any) -> int:
    if isinstance(value, Tensor) and (state := active.state):
        state.pinned.add(id(value))
        if value._is_traced:
            state.refuse("a computed tensor is another object on every call, with another id")
    return id(value)


def _getattr(owner: Any, name: str, *default: Any) -> Any:
    try:
        return attribute(owner, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def _copy(original: Any) -> Any:
    twin = copy.copy(original)
    if (state := active.state) and twin is not original:
        if id(original) not in state.fresh:
            state.inside(getattr(original, "__dict__", None))
        state.add_fresh(twin)
    return twin


def _with_key(ranking: Callable[..., Any]) -> Callable[..., Any]:
    def rank(*args: Any, key: Any = None, **kwargs: Any) -> Any:
        values = args[0] if len(args) == 1 else args
        is_listed = type(values) in (list, tuple) and key is None and ranking is not sorted
        if is_listed and packs_lists() and any(map(is_undecided, iterated(values))):
            return extreme(operator.lt if ranking is min else operator.gt, values)
        return guarded(ranking)(*args, key=key and callee(key), **kwargs)

    return rank


def _vars(*owner: Any) -> Any:
    return attribute(owner[0], "__dict__") if owner else sys._getframe(1).f_locals


_BY_NAME = ("__getattribute__", "__setattr__", "__delattr__")
_BUILTINS: dict[int, Callable[..., Any]] = {
    id(builtins.bool): _cast_or(bool, dtype.bool),
    id(builtins.float): _cast_or(float, dtype.float32),
    id(builtins.int): _cast_or(int, dtype.int64),
    id(builtins.len): _len,
    id(builtins.range): _range,
    id(builtins.all): lambda values: quantified(all, values),
    id(builtins.any): lambda values: quantified(any, values),
    id(builtins.enumerate): enumerate_,
    id(builtins.reversed): reversed_,
    id(builtins.zip): zip_,
    id(builtins.isinstance): lambda value, kinds: isinstance(_typical(value), kinds),
    id(builtins.type): _type,
    id(builtins.id): _id,
    id(builtins.getattr): _getattr,
    id(builtins.hasattr): lambda owner, name: _getattr(owner, name, MISSING) is not MISSING,
    id(builtins.setattr): lambda owner, name, value: setattr(assigned(owner, name), name, value),
    id(builtins.delattr): lambda owner, name: delattr(updated(owner, name), name),
    id(builtins.vars): _vars,
    id(copy.copy): _copy,
    id(np.shape): lambda a: tuple(attribute(a, "shape")) if isinstance(a, Tensor) else np.shape(a),
    **{id(ranking): _with_key(ranking) for ranking in (max, min, sorted)},
    id(builtins.map): lambda function, *rest, **options: map(callee(function), *rest, **options),
    id(builtins.filter): lambda function, items: filter(function and callee(function), items),
}


# Attributes and items.


def _get(owner: Any, name: str) -> Any:
    """`getattr`, with properties and `__getattr__` converted."""
    if isinstance(owner, (type, super, ModuleType)):
        return getattr(owner, name)
    fallback = class_member(owner, "__getattr__")
    try:
        if isinstance(member := class_member(owner, name), property):
            return callee(member.fget)(owner)
        return class_member(owner, "__getattribute__")(owner, name)
    except AttributeError:
        if fallback is None:
            raise
    return (
        callee(fallback)(owner, name)
        if isinstance(fallback, FunctionType)
        else getattr(owner, name)
    )


def _shape(x: Tensor) -> list[Any]:
    return list(map(_number, _arguments.stated_dims(x)))


class _IndexedShape:
    def __init__(self, x: Tensor) -> None:
        self._x = x

    def __getitem__(self, key: Any) -> Any:
        found, axes = _shape(self._x)[key], range(self._x.ndim)[key]
        note_read(self._x, axes if isinstance(axes, range) else [axes])
        return found


def shape(owner: Any, used: tuple[int, ...] | None) -> Any:
    """`owner.shape`, of which the code uses only these places, or else indexes at once."""
    if not (isinstance(owner, Tensor) and owner._is_traced):
        return attribute(owner, "shape")
    if used is None:
        return _IndexedShape(owner)
    note_read(owner, [axis for axis in used if axis < owner.ndim])
    return _shape(owner)


def _tensor_attribute(state: State | None, x: Tensor, name: str) -> Any:
    if x._is_traced:
        if name in ("shape", "size"):
            note_read(x, range(x.ndim))
        if name == "shape":
            return _shape(x)
        if name in ("item", "numpy", "tolist") and packs_lists():
            return lambda *index: elements_of(x, name, *index)
        if state and (like := state.like(x)) is not None:
            is_its_own = name in vars(like) or hasattr(type(like), name) != hasattr(Tensor, name)
            if is_its_own or name == "name":
                state.refuse(f"it reads {name} of an argument")
        return _number(x.size) if name == "size" else getattr(x, name)
    if state and id(x) not in state.fresh:
        if name in FLAGS:
            state.slot(x, "stop_gradient")
        elif name in ("shape", "dtype", "ndim", "size"):
            state.shaped[id(x)] = x
        elif name == "name" or name in vars(x) or not hasattr(type(x), name):
            state.pinned.add(id(x))
            state.attribute(x, name)
    return getattr(x, name)


def attribute(owner: Any, name: str, deep: bool = True) -> Any:
    state = active.state
    if isinstance(owner, Tensor):
        return _tensor_attribute(state, owner, name)
    if state is None:
        return getattr(owner, name)
    if isinstance(owner, ModuleType):
        value = getattr(owner, name, MISSING)  # First, since that may import it.
        state.module_attribute(owner, name, deep)
        return getattr(owner, name) if value is MISSING else value
    if isinstance(owner, threading.local):
        value = state.query(functools.partial(getattr, owner, name, MISSING))
        if value is MISSING:
            raise AttributeError(name)
        return value
    state.attribute(owner, name, deep)
    if (value := _get(owner, name)) is UNDECIDED:
        raise TracedValueError(f"attribute {name} is read after a tensor's path has changed it")
    return value


def imported(module: str, package: str | None, *names: str) -> None:
    for name in names if active.state else ():
        attribute(importlib.import_module(module, package), name)


def updated(owner: Any, name: str) -> Any:
    attribute(owner, name)
    return assigned(owner, name)


def added_to(owner: Any, name: str) -> Any:
    return attribute(owner, name, deep=False)


def adder(container: Any, method: str) -> Callable[..., Any]:
    """The `append` or `extend` of a container whose items have perhaps not been read."""
    state = active.state
    if state and id(container) in state.known:
        if type(container) is list and not active.regions:
            return functools.partial(add, state, container, method)
        state.inside(container)
    return callee(attribute(container, method))


# Statements.


def asserted(test: Any) -> Any:
    if not is_undecided(test):
        return test
    graph().check(as_condition(test))
    return True


def assumed(test: Any, outcome: bool) -> Any:
    """The test of an `if` whose other outcome only raises. As with an assert, a run that would come
    to that fails, and eager mode then raises the error itself."""
    if not is_undecided(test):
        return test
    check(as_condition(test if outcome else not_(test)))
    return outcome


def handling() -> None:
    """The user's handler must not take a failure to trace for an error of the program's."""
    if isinstance(error := sys.exc_info()[1], TracedValueError):
        raise error
