"""Reads a checkpoint's pickle without running code from it.

The pickle never gets hold of a real class, function, array or dtype, since it could change a class
and NumPy would trust it about memory. It builds stand-ins, which are replaced once it has ended.
"""

import codecs
import collections
import functools
import importlib
import math
import pickle
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from proa._C import Tensor, dtype, to_tensor

NAMES = "StructuredToParameterName@@"
_SLICES = "UnpackBigParamInfor@@"

# NumPy's pickle of an array starts with an empty one, whose type code then counts for nothing.
# NumPy gives "b". This one tells that the array was not a tensor when it was saved.
NOT_A_TENSOR = b"B"
ARRAY_KINDS = "biufcSUmM"
# How Paddle pickles its dtypes.
DTYPE_NUMBERS = {
    dtype.bool: 1,
    dtype.uint8: 2,
    dtype.int8: 3,
    dtype.int16: 5,
    dtype.int32: 7,
    dtype.int64: 9,
    dtype.float32: 10,
    dtype.float64: 11,
    dtype.complex64: 12,
    dtype.complex128: 13,
    dtype.float16: 15,
    dtype.bfloat16: 16,
}
_TENSOR_DTYPES = {kind.name for kind in DTYPE_NUMBERS}

_ATOMS = {type(None), bool, int, float, str, bytes}
# Those that Paddle looks for tensors in.
_PLAIN = (dict, collections.OrderedDict, list, tuple)


class _StandIn:
    __slots__ = ("value",)

    def __init__(self, value: Any = None) -> None:
        self.value = value

    def __setstate__(self, state: Any) -> None:
        raise pickle.UnpicklingError(f"it sets the state of {self.value!r}")


class _DType(_StandIn):
    def __init__(self, code: str, align: bool = False, copy: bool = True) -> None:
        super().__init__(np.dtype(str(code)))
        if self.value.kind not in ARRAY_KINDS:
            raise pickle.UnpicklingError(f"it holds an array of {self.value}")

    def __setstate__(self, state: Any) -> None:
        if self.value.kind in "mM":
            unit, count, *_ = state[8][1]
            unit = unit.decode() if isinstance(unit, bytes) else unit
            if unit != "generic":
                self.value = np.dtype(f"{self.value.kind}8[{count:d}{unit}]")
        self.value = np.dtype(self.value.newbyteorder(state[1]).str)


class _PaddleDType(_StandIn):
    def __setstate__(self, state: Any) -> None:
        self.value = next((kind for kind, number in DTYPE_NUMBERS.items() if number == state), None)
        if self.value is None:
            raise pickle.UnpicklingError(f"it holds Paddle's dtype number {state}")


def _view(data: Any, kind: Any, shape: Any, order: Any = "C") -> NDArray[Any]:
    data = data.encode("latin1") if isinstance(data, str) else data  # From Python 2.
    if not isinstance(kind, _DType) or not isinstance(data, (bytes, bytearray)):
        raise pickle.UnpicklingError("an array in it lacks a dtype or elements")
    if min(shape, default=0) < 0 or math.prod(shape) * kind.value.itemsize != len(data):
        raise pickle.UnpicklingError(f"it has {len(data)} bytes for a {kind.value} {list(shape)}")
    return np.ndarray(shape, kind.value, data, order=order)


class _Array(_StandIn):
    """Until `finish`, its value is a view of the pickle's bytes."""

    def __init__(self, value: NDArray[Any] | None = None, may_be_tensor: bool = True) -> None:
        super().__init__(np.empty(0) if value is None else value)
        self.may_be_tensor, self.is_tensor, self.is_finished = may_be_tensor, False, False

    def __setstate__(self, state: Any) -> None:
        *_, shape, kind, is_fortran, data = state
        self.value = _view(data, kind, shape, "F" if is_fortran else "C")

    def suits_a_tensor(self) -> bool:
        name = self.value.dtype.name
        return name in _TENSOR_DTYPES or (name == "uint16" and self.may_be_tensor)

    def finish(self, as_numpy: bool) -> Any:
        """Lets go of the bytes, so that the weights are in memory only once."""
        if not self.is_finished:
            if self.is_tensor and self.suits_a_tensor() and not as_numpy:
                native = self.value.dtype.newbyteorder("=")
                self.value = to_tensor(self.value.astype(native, copy=False))
            else:
                self.value = self.value.copy("K")
            self.is_finished = True
        return self.value


def _array_of_protocol_5(data: Any, kind: Any, shape: Any, order: str, axes: Any = None) -> _Array:
    if order == "K":
        return _Array(_view(data, kind, shape).transpose(axes))
    return _Array(_view(data, kind, shape, order))


def _scalar(kind: Any, data: Any) -> Any:
    return _view(data, kind, ())[()] if data or kind.value.itemsize else kind.value.type()


def _static_tensor(expression: Any, names: Any) -> tuple[str, Any]:
    """Paddle stores a static-graph tensor as `eval("data", {"data": array})`."""
    if expression != "data":
        raise pickle.UnpicklingError("it asks to evaluate an expression")
    return "", names["data"]


def _bytes(text: str | bytes = b"", encoding: str = "latin1") -> bytes:
    """How protocol 2 stores bytes."""
    if encoding not in ("latin1", "latin-1"):
        raise pickle.UnpicklingError(f"it asks for the codec {encoding}")
    return text if isinstance(text, bytes) else codecs.latin_1_encode(text)[0]


def _numbers(state: Any) -> Any:
    """A random generator's state, with real arrays. NumPy would index by these unchecked."""
    if isinstance(state, dict):
        if not (0 <= state.get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
            raise pickle.UnpicklingError("a random generator in it is past its end")
        return {key: _numbers(value) for key, value in state.items()}
    return state.value if isinstance(state, _Array) else state


class _Seeds(_StandIn):
    def __setstate__(self, state: Any) -> None:
        entropy, spawned, pool, size, key = state
        if len(pool.value) != size:
            raise pickle.UnpicklingError("a seed sequence in it is damaged")
        self.value = np.random.SeedSequence(
            _numbers(entropy), spawn_key=key, pool_size=size, n_children_spawned=spawned
        )


BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class _Bits(_StandIn):
    """A bit generator. NumPy 1 gives its name, and NumPy 2 its class."""

    def __init__(self, kind: Any) -> None:
        name = kind if isinstance(kind, str) else kind.__name__
        if name not in BIT_GENERATORS:
            raise pickle.UnpicklingError(f"it holds the random generator {name}")
        super().__init__(getattr(np.random, name)())

    def __setstate__(self, state: Any) -> None:
        state, seeds = state if isinstance(state, tuple) else (state, None)
        if isinstance(seeds, _Seeds):
            self.value = type(self.value)(seeds.value)
        self.value.state = _numbers(dict(state))


class _Generator(_StandIn):
    def __init__(self, kind: str, bits: Any, *unused: Any) -> None:
        bits = bits if isinstance(bits, _Bits) else _Bits(bits)
        super().__init__(getattr(np.random, kind)(bits.value))

    def __setstate__(self, state: Any) -> None:
        self.value.__setstate__(_numbers(dict(state)))


def _zone(key: str) -> Any:
    return importlib.import_module("zoneinfo").ZoneInfo(key)


# These classes are called with the pickle's arguments, and `save` takes their instances.
VALUES = {
    "argparse.Namespace",
    "random.Random",
    "time.struct_time",
    "types.SimpleNamespace",
    *(f"builtins.{name}" for name in ("complex", "dict", "frozenset", "list", "set", "tuple")),
    *(f"collections.{name}" for name in ("Counter", "OrderedDict", "defaultdict", "deque")),
    *(f"datetime.{name}" for name in ("date", "datetime", "time", "timedelta", "timezone")),
    *(f"pathlib.{name}" for name in ("PosixPath", "PurePosixPath", "PureWindowsPath")),
}
# What is called in place of these. None is for a class that can only be mentioned.
SUBSTITUTES: dict[str, Callable[..., Any] | None] = {
    "_codecs.encode": _bytes,
    "builtins.bytearray": lambda *text: bytearray(_bytes(*text)),
    "builtins.bytes": _bytes,
    "builtins.range": lambda *bounds: _StandIn(range(*bounds)),
    "copy.copy": lambda value: value,
    "numpy.core.multiarray._reconstruct": lambda _, __, code: _Array(None, code != NOT_A_TENSOR),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _array_of_protocol_5,
    "numpy.dtype": _DType,
    "numpy.ndarray": None,
    "numpy.random.SeedSequence": None,
    "numpy.random.__bit_generator_ctor": _Bits,
    "numpy.random.__generator_ctor": functools.partial(_Generator, "Generator"),
    "numpy.random.__pyx_unpickle_SeedSequence": lambda *_: _Seeds(),
    "numpy.random.__randomstate_ctor": functools.partial(_Generator, "RandomState"),
    "zoneinfo.ZoneInfo": _zone,
    **dict.fromkeys(f"builtins.{name}" for name in ("bool", "float", "int", "str")),
    **dict.fromkeys(f"numpy.{kind.__name__}" for kind in np.sctypeDict.values()),
    **dict.fromkeys(f"numpy.random.{name}" for name in BIT_GENERATORS),
}
# Likewise, but these are not to be given back themselves.
_ONLY_CALLED: dict[str, Callable[..., Any]] = {
    "builtins.eval": _static_tensor,
    "paddle.dtype": _PaddleDType,
    "proa._C.eager.dtype": lambda number: _StandIn(dtype(number)),
}
_RENAMED = {
    "__builtin__.long": "builtins.int",
    "__builtin__.unicode": "builtins.str",
    "__builtin__.xrange": "builtins.range",
    "numpy.bool": f"numpy.{np.bool_.__name__}",
    "numpy.bool_": f"numpy.{np.bool_.__name__}",
    "pathlib.WindowsPath": "pathlib.PureWindowsPath",
}


def usual_name(module: str, name: str) -> str:
    """One name for what different versions of Python and NumPy keep in different modules."""
    if module.startswith("numpy.random."):
        module = "numpy.random"
    module = module.replace("numpy._core", "numpy.core").replace("pathlib._local", "pathlib")
    return _RENAMED.get(f"{module}.{name}") or f"{module.replace('__builtin__', 'builtins')}.{name}"


def _real(name: str) -> Any:
    module, _, member = name.rpartition(".")
    return getattr(importlib.import_module(module), member)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.classes: dict[str, type] = {}

    def find_class(self, module: str, name: str) -> type:
        key = usual_name(module, name)
        if key not in self.classes:
            if key not in VALUES and key not in SUBSTITUTES and key not in _ONLY_CALLED:
                raise pickle.UnpicklingError(f"it refers to {key}, and loading runs no code")
            make = _real(key) if key in VALUES else _ONLY_CALLED.get(key) or SUBSTITUTES[key]

            def new(_: type, *arguments: Any) -> Any:
                if make is None:
                    raise pickle.UnpicklingError(f"it asks to call {key}")
                return make(*arguments)

            # A class, since one of the opcodes takes nothing else.
            self.classes[key] = type(name, (), {"__new__": new})
        return self.classes[key]


def _attributes(value: Any) -> dict[str, Any]:
    # By name, since few programs need to import argparse.
    names = ("Namespace", "SimpleNamespace", "OrderedDict")
    return vars(value) if type(value).__name__ in names else {}


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return (*value, *value.values())
    return value if isinstance(value, (list, tuple, set, frozenset, collections.deque)) else ()


def everything_in(root: Any, only: Collection[type] | None = None) -> Iterator[Any]:
    """Each object once, other than numbers and text. It looks into containers of `only`, or all."""
    seen, waiting = set(), [root]
    while waiting:
        value = waiting.pop()
        if type(value) in _ATOMS or id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if only is None or type(value) in only:
            waiting += _parts(value)
        if only is None and (attributes := _attributes(value)):
            waiting.append(attributes)


def _is_named_array(value: Any) -> bool:
    return (
        type(value) is tuple
        and len(value) == 2
        and isinstance(value[0], str)
        and isinstance(value[1], _Array)
    )


class _Finisher:
    """Replaces the stand-ins. What the pickle shares stays shared, and it may have cycles."""

    def __init__(self, classes: dict[str, type], as_numpy: bool) -> None:
        self._names = {kind: name for name, kind in classes.items()}
        self._as_numpy = as_numpy
        self._rebuilt: dict[int, Any] = {}

    def final(self, value: Any) -> Any:
        if type(value) in _ATOMS:
            return value
        if isinstance(value, _StandIn):
            return value.finish(self._as_numpy) if isinstance(value, _Array) else value.value
        if isinstance(value, type):
            if (name := self._names[value]) in _ONLY_CALLED:
                raise pickle.UnpicklingError(f"it holds {name}")
            return _real(name)
        if type(value) not in (tuple, frozenset):
            return value
        if id(value) not in self._rebuilt:
            self._rebuilt[id(value)] = self._rebuild(value)
        return self._rebuilt[id(value)]

    def _rebuild(self, value: Any) -> Any:
        if not (_is_named_array(value) and value[1].may_be_tensor):
            return type(value)(map(self.final, value))
        name, array = value
        is_shared = array.is_finished
        tensor = self.final(array)
        if isinstance(tensor, Tensor):
            tensor = to_tensor(tensor.numpy()) if is_shared else tensor
            if name:
                tensor.name = name
        return tensor

    def refill(self, container: Any) -> None:
        if isinstance(container, collections.defaultdict):
            container.default_factory = self.final(container.default_factory)
        if isinstance(container, dict):
            items = [(self.final(key), self.final(value)) for key, value in container.items()]
            container.clear()
            for key, value in items:
                container[key] = value
        elif isinstance(container, (list, set, collections.deque)):
            parts = list(map(self.final, container))
            container.clear()
            (container.update if isinstance(container, set) else container.extend)(parts)


def _unfold_state_dict(state: dict[Any, Any], keep_name_table: bool) -> None:
    """Puts its tensors in the form that they have elsewhere."""
    for key, parts in state.pop(_SLICES, {}).items():
        pieces = [state.pop(name).value for name in parts["slices"]]
        state[key] = _Array(np.concatenate(pieces).reshape(parts["OriginShape"]))
    for key, name in (state.get(NAMES, {}) if keep_name_table else state.pop(NAMES, {})).items():
        if isinstance(array := state.get(key), _Array):
            array.may_be_tensor = True
            state[key] = name, array


def unpickled(file: IO[bytes], as_numpy: bool, keep_name_table: bool) -> Any:
    unpickler = _Unpickler(file)
    root, finisher = unpickler.load(), _Finisher(unpickler.classes, as_numpy)
    del unpickler  # It holds the bytes of every array.
    is_state_dict = isinstance(root, dict) and NAMES in root
    if isinstance(root, dict):
        _unfold_state_dict(root, keep_name_table)
    # This also keeps the old tuples alive, so that no new object gets the id of one.
    objects = list(everything_in(root))
    named = [x for x in objects if _is_named_array(x)]
    if not is_state_dict and not any(name for name, _ in named):
        # As in Paddle, a file with no named tensor is taken for weights that a script converted.
        for value in everything_in(root, _PLAIN):
            if isinstance(value, _Array):
                value.is_tensor = True
    for _, array in named:
        array.is_tensor = array.may_be_tensor
    for value in objects:
        finisher.refill(value)
    return finisher.final(root)
