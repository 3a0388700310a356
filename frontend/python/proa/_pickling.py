"""Writes a checkpoint's pickle, in a form that Paddle reads, of only what `load` can give back.

A pickler would hold a copy of every array until it ends. So it is given a short token for each
array's elements, and those take the token's place on the way to the file.
"""

import copy
import dataclasses
import datetime
import enum
import io
import pickle
import re
import struct
import types
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa import _C, _unpickling
from proa._C import Tensor, dtype
from proa._unpickling import NAMES, everything_in, usual_name
from proa._writing import chunks
from proa.framework.dtypes import to_numpy_dtype

_EMPTY_ARRAY: Any = np.empty(0).__reduce__()[0]
_INSTANCES = {
    *_unpickling.VALUES,
    "builtins.range",
    *(f"numpy.random.{name}" for name in ("Generator", "RandomState", "SeedSequence")),
    *(f"numpy.random.{name}" for name in _unpickling.BIT_GENERATORS),
}


class _Elements:
    """A tensor that is to be pickled as an array."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor


def _refusal(what: str, advice: str = "") -> TypeError:
    return TypeError(
        f"save cannot store {what}, since load runs no code and could not give it back. "
        + (advice or "Save its contents as tensors, arrays, numbers, text and plain containers")
    )


def _checked(kind: np.dtype[Any]) -> np.dtype[Any]:
    if kind.kind not in _unpickling.ARRAY_KINDS or kind.metadata:
        raise _refusal(f"NumPy's dtype {kind}")
    return kind


def _sized(opcode: bytes, size: int) -> bytes:
    if size >> 32:
        raise ValueError("an array is too large for pickle protocols 2 and 3: use protocol 4")
    return opcode + struct.pack("<I", size)


def _text(text: str) -> bytes:
    return _sized(pickle.BINUNICODE, len(text)) + text.encode("ascii")


def _as_bytes(array: NDArray[Any], protocol: int) -> Iterator[bytes]:
    """The opcodes that make a bytes object of the elements."""
    if protocol > 2:
        size = array.nbytes
        is_long = size >> 32 and protocol > 3
        yield (
            pickle.BINBYTES8 + struct.pack("<Q", size) if is_long else _sized(pickle.BINBYTES, size)
        )
        yield from chunks(array)
        return

    # Protocol 2 has no bytes, so they are text with a character for each.
    def encoded() -> Iterator[bytes]:
        return (chunk.decode("latin1").encode() for chunk in chunks(array))

    size = sum(map(len, encoded()))
    yield pickle.GLOBAL + b"_codecs\nencode\n" + _sized(pickle.BINUNICODE, size)
    written = 0
    for chunk in encoded():
        written += len(chunk)
        yield chunk
    if written != size:
        raise RuntimeError("another thread changed a tensor while it was being saved")
    yield _text("latin1") + pickle.TUPLE2 + pickle.REDUCE


def _paddles(kind: dtype) -> bytes:
    """The opcodes that make Paddle's own object for it."""
    made = pickle.GLOBAL + b"paddle\ndtype\n" + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    return made + pickle.BININT1 + bytes([_unpickling.DTYPE_NUMBERS[kind]]) + pickle.BUILD


class _Pickler(pickle.Pickler):
    def __init__(self, protocol: int) -> None:
        self._outline, self._protocol = io.BytesIO(), protocol
        # Later protocols have all of 3's opcodes. Their frames are optional, and would have to
        # know the length of what is put in.
        super().__init__(self._outline, min(protocol, 3))
        self._secret = uuid.uuid4().hex
        self._insertions: list[Callable[[], Iterable[bytes]]] = []
        self.dropped_classes: set[str] = set()

    def _token(self, opcodes: Callable[[], Iterable[bytes]]) -> str:
        self._insertions.append(opcodes)
        return f"{self._secret}{len(self._insertions) - 1:08x}"

    def pieces(self) -> Iterator[bytes]:
        """The pickle of what has been dumped."""
        token = re.escape(_text(f"{self._secret}{0:08x}")[:-8]) + b"(.{8})"
        first, *rest = re.split(token, self._outline.getvalue())
        yield pickle.PROTO + bytes([self._protocol]) + first[2:]
        for number, between in zip(rest[::2], rest[1::2], strict=True):
            yield from self._insertions[int(number, 16)]()
            yield between

    def _array(
        self, code: bytes, description: tuple[Any, ...], read: Callable[[], NDArray[Any]]
    ) -> tuple[Any, ...]:
        """`description` is the shape, the dtype, and whether `read` gives it transposed."""
        protocol = self._protocol
        data = self._token(lambda: _as_bytes(read(), protocol))
        return _EMPTY_ARRAY, (np.ndarray, (0,), code), (1, *description, data)

    def reducer_override(self, value: Any) -> Any:
        """Is asked about all but numbers, text and the built-in containers."""
        if isinstance(value, Tensor):
            return tuple, ((value.name, _Elements(value)),)
        if isinstance(value, _Elements):
            tensor = value.tensor
            if tensor.is_contiguous():
                _C.files.elements(tensor)  # For its error, if the tensor has none.
            description = tuple(tensor.shape), np.dtype(to_numpy_dtype(tensor.dtype)), False
            return self._array(b"b", description, lambda: _C.files.elements(tensor))
        if type(value) is np.ndarray:
            is_fortran = np.isfortran(value)
            return self._array(
                _unpickling.NOT_A_TENSOR,
                (value.shape, value.dtype, is_fortran),
                lambda: value.T if is_fortran else value,
            )
        if isinstance(value, dtype):
            return copy.copy, (self._token(lambda: [_paddles(value)]),)
        if isinstance(value, np.dtype):
            return _checked(value).__reduce__()
        if isinstance(value, np.generic) and type(value) is value.dtype.type:
            _checked(value.dtype)
            return NotImplemented
        return self._other(value)

    def _other(self, value: Any) -> Any:
        is_global = callable(value) and hasattr(value, "__qualname__")
        named = value if is_global else type(value)
        name = usual_name(str(getattr(named, "__module__", None)), named.__qualname__)
        if is_global and (name in _unpickling.VALUES or name in _unpickling.SUBSTITUTES):
            return NotImplemented
        if is_global:
            raise _refusal(name)
        if name == "zoneinfo.ZoneInfo" and value.key is not None:
            return named, (value.key,)
        # Trainers save their settings. To give back the classes, load would have to import them.
        if dataclasses.is_dataclass(value):
            self.dropped_classes.add(named.__name__)
            fields = (each.name for each in dataclasses.fields(value) if hasattr(value, each.name))
            members = {key: getattr(value, key) for key in fields} | getattr(value, "__dict__", {})
            return types.SimpleNamespace, (), members
        if isinstance(value, enum.Enum):
            self.dropped_classes.add(named.__name__)
            return copy.copy, (value.value,)
        if name not in _INSTANCES:
            advice = "Save its state_dict()" if hasattr(named, "state_dict") else ""
            raise _refusal(f"a {name}", advice)
        # Earlier protocols lose which of two equal times it is, on the night that clocks go back.
        is_time = isinstance(value, (datetime.datetime, datetime.time))
        return value.__reduce_ex__(4) if is_time else NotImplemented


def _is_state_dict(value: Any) -> bool:
    """As Paddle tells: beside its tensors it has only dicts of settings."""

    def is_settings(part: Any) -> bool:
        return isinstance(part, dict) and not any(
            isinstance(x, Tensor) for x in everything_in(part)
        )

    return isinstance(value, dict) and all(
        isinstance(x, Tensor) or is_settings(x) for x in value.values()
    )


def pickled(obj: Any, protocol: int) -> Iterator[bytes]:
    """The pickle, in pieces. Whatever cannot be saved is refused at once, before the first."""
    if protocol not in (2, 3, 4, 5):
        raise ValueError(f"protocol must be 2, 3, 4 or 5, not {protocol!r}")
    if _is_state_dict(obj):
        tensors = {key: x for key, x in obj.items() if isinstance(x, Tensor)}
        is_known = usual_name(type(obj).__module__, type(obj).__qualname__) in _INSTANCES
        obj = copy.copy(obj) if is_known else dict(obj)
        for key, tensor in tensors.items():
            obj[key] = _Elements(tensor)
        obj[NAMES] = {key: x.name for key, x in tensors.items()}
    pickler = _Pickler(int(protocol))
    pickler.dump(obj)
    if pickler.dropped_classes:
        warnings.warn(
            f"save keeps the contents of {', '.join(sorted(pickler.dropped_classes))} but not the "
            "class: a dataclass will load as a namespace, and an enum's member as its value",
            stacklevel=3,
        )
    return pickler.pieces()
