"""Paddle's .pdparams and .pdopt: pickles of NumPy arrays in plain containers."""

import codecs
import collections
import contextlib
import os
import pickle
import uuid
from typing import IO, Any

import numpy as np

from proa._C import Tensor, Untraced, to_tensor

Source = str | os.PathLike[str] | IO[bytes]

_NAMES = "StructuredToParameterName@@"
_SLICES = "UnpackBigParamInfor@@"


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return tuple, ((value.name, value.numpy()),)
        return NotImplemented


def _is_state_dict(value: Any) -> bool:
    def is_plain(part: Any) -> bool:
        return isinstance(part, dict) and not any(
            isinstance(x, (Tensor, dict, list, tuple)) for x in part.values()
        )

    return isinstance(value, dict) and all(
        isinstance(x, Tensor) or is_plain(x) for x in value.values()
    )


def save(obj: Any, path: Source, protocol: int = 4) -> None:
    """Writes a state dict, or tensors in any containers. An old file stays whole until then."""
    if protocol not in (2, 3, 4):
        raise ValueError(f"protocol must be 2, 3 or 4, not {protocol!r}")
    with Untraced():
        if _is_state_dict(obj):
            tensors = {key: x for key, x in obj.items() if isinstance(x, Tensor)}
            obj = {**obj, **{key: x.numpy() for key, x in tensors.items()}}
            obj[_NAMES] = {key: x.name for key, x in tensors.items()}
        if not isinstance(path, (str, os.PathLike)):
            return _Pickler(path, protocol).dump(obj)
        if not os.path.basename(path):
            raise ValueError(f"a path must end in a file's name, but is {path!r}")
        target = os.path.realpath(path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        draft = os.path.join(os.path.dirname(target), f".proa-{uuid.uuid4().hex}")
        try:
            with open(draft, "xb") as file:
                _Pickler(file, protocol).dump(obj)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)
    return None


def _static_tensor(expression: Any, names: Any) -> Any:
    """Paddle stores a static-graph tensor as `eval("data", {"data": array})`."""
    if expression != "data":
        raise pickle.UnpicklingError("it asks to evaluate an expression")
    return names["data"]


def _latin1(text: str, encoding: str) -> bytes:
    """How protocol 2 stores bytes."""
    if encoding != "latin1":
        raise pickle.UnpicklingError(f"it asks for the codec {encoding}")
    return codecs.latin_1_encode(text)[0]


class _Array(np.ndarray[Any, Any]):
    """NumPy's own unpickling trusts the file about object arrays, and can be made to crash."""

    def __setstate__(self, state: Any) -> None:
        *_, shape, kind, is_fortran, data = state
        data = data.encode("latin1") if isinstance(data, str) else data
        checked = np.frombuffer(data, kind.dtype).reshape(shape, order="F" if is_fortran else "C")
        super().__setstate__(checked.__reduce__()[2])  # type: ignore[arg-type]


class _DType:
    def __init__(self, code: str, align: bool = False, copy: bool = True) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufcSU":
            raise pickle.UnpicklingError(f"it holds an array of {self.dtype}")

    def __setstate__(self, state: Any) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


_ALLOWED: dict[tuple[str, str], Any] = {
    ("_codecs", "encode"): _latin1,
    ("builtins", "eval"): _static_tensor,
    ("collections", "OrderedDict"): collections.OrderedDict,
    ("numpy", "dtype"): _DType,
    ("numpy", "ndarray"): None,
    ("numpy.core.multiarray", "_reconstruct"): lambda *_: _Array(0),
    ("numpy.core.multiarray", "scalar"): lambda kind, data: np.frombuffer(data, kind.dtype)[0],
    ("builtins", "bytes"): lambda: b"",
    **{("builtins", kind.__name__): kind for kind in (complex, dict, frozenset, list, set, tuple)},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = module.replace("__builtin__", "builtins").replace("._core", ".core"), name
        if key not in _ALLOWED:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, and loading runs no code")
        return _ALLOWED[key]


def _joined(state: dict[Any, Any]) -> None:
    for key, parts in state.pop(_SLICES, {}).items():
        pieces = [state.pop(name) for name in parts["slices"]]
        state[key] = np.concatenate(pieces).reshape(parts["OriginShape"])


def _restored(value: Any, as_numpy: bool, name: str | None = None) -> Any:
    if (
        isinstance(value, tuple)
        and len(value) == 2
        and isinstance(value[0], str)
        and isinstance(value[1], np.ndarray)
    ):
        name, value = value
    if isinstance(value, np.ndarray):
        if as_numpy or value.dtype.kind in "SU":
            return np.asarray(value)
        tensor = to_tensor(np.asarray(value))
        if name:
            tensor.name = name
        return tensor
    if isinstance(value, dict):
        _joined(value)
        names = value.pop(_NAMES, {})
        return type(value)(
            (key, _restored(x, as_numpy, names.get(key))) for key, x in value.items()
        )
    if isinstance(value, (list, tuple)):
        return type(value)(_restored(x, as_numpy) for x in value)
    return value


def load(path: Source, *, return_numpy: bool = False) -> Any:
    """Reads what `save` or Paddle's wrote. It never runs code from the file."""
    source = path if isinstance(path, (str, os.PathLike)) else "the stream"
    with contextlib.ExitStack() as stack:
        if isinstance(path, (str, os.PathLike)) and not os.path.isfile(path):
            raise ValueError(f"there is no file at {os.fspath(path)}")
        file = (
            stack.enter_context(open(path, "rb")) if isinstance(path, (str, os.PathLike)) else path
        )
        try:
            return _restored(_Unpickler(file, encoding="latin1").load(), return_numpy)
        except OSError:
            raise
        except Exception as error:
            raise ValueError(f"{source} is not a checkpoint that proa can load: {error}") from error
