"""Paddle's .pdparams and .pdopt: pickles of NumPy arrays in plain containers."""

import codecs
import collections
import contextlib
import io
import os
import pickle
import re
from typing import IO, Any

import numpy as np

from proa import _safetensors
from proa._C import Tensor, Untraced, to_tensor
from proa._writing import writing

Source = str | os.PathLike[str] | IO[bytes]

_NAMES = "StructuredToParameterName@@"
_SLICES = "UnpackBigParamInfor@@"

_SAFETENSORS = "in the safetensors format; pass safetensors=True"
_SAVED_MODEL = "part of a saved model; give its path without the extension"
# What is mistaken for a checkpoint, by its first bytes.
_OTHER_FILES = {
    rb"\Z": "empty",
    rb"version https://git-lfs": "a Git LFS pointer; fetch its contents with `git lfs pull`",
    rb"PK\x03\x04": "a zip archive, or a checkpoint of PyTorch's",
    rb"\x1f\x8b": "a gzip archive; unpack it first",
    rb".{257}ustar": "a tar archive; unpack it first",
    rb"\x93NUMPY": "a .npy array",
    rb'.{4}\0{4}\{"': _SAFETENSORS,
    rb"(\xef\xbb\xbf)?\s*<[!?a-zA-Z]": "an HTML page, as a failed download leaves",
    rb'\0{4}|\n[\x80-\xff]*.\x08\0|[^"]*"base_code"': _SAVED_MODEL,
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": "an ONNX model, which proa does not read",
}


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


def _pickle(obj: Any, file: IO[bytes], protocol: int) -> None:
    if _is_state_dict(obj):
        tensors = {key: x for key, x in obj.items() if isinstance(x, Tensor)}
        obj = {**obj, **{key: x.numpy() for key, x in tensors.items()}}
        obj[_NAMES] = {key: x.name for key, x in tensors.items()}
    _Pickler(file, protocol).dump(obj)


def save(
    obj: Any,
    path: Source,
    protocol: int = 4,
    *,
    use_binary_format: bool = False,
    pickle_protocol: int | None = None,
    safetensors: bool = False,
) -> None:
    """Writes a state dict, or tensors in any containers. An old file stays whole until then.

    `pickle_protocol` is an older name of `protocol`. With `safetensors`, a dict of tensors is
    written in that format.
    """
    if use_binary_format:
        raise NotImplementedError("save: use_binary_format is not supported")
    protocol = protocol if pickle_protocol is None else pickle_protocol
    if protocol not in (2, 3, 4):
        raise ValueError(f"protocol must be 2, 3 or 4, not {protocol!r}")
    if safetensors and not (
        isinstance(obj, dict)
        and all(isinstance(key, str) and isinstance(x, Tensor) for key, x in obj.items())
    ):
        raise ValueError("safetensors holds a dict from names to tensors, and nothing else")
    with Untraced(), writing(path) as file:
        if safetensors:
            _safetensors.write({key: x.numpy() for key, x in obj.items()}, file)
        else:
            _pickle(obj, file, protocol)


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


def _parameters_of_model(
    prefix: str | os.PathLike[str], model_filename: str | None, params_filename: str | None
) -> dict[str, tuple[str, Any]]:
    from proa.static._io import model_files, read_model  # That module imports this one.

    try:
        files = model_files(prefix, model_filename, params_filename)
    except ValueError as error:
        raise ValueError(f"there is no file at {os.fspath(prefix)}, and {error}") from None
    with Untraced():
        return {name: (name, x.numpy()) for name, x in read_model(*files)[1].items()}


def _kind_of(file: IO[bytes], start: int) -> str | None:
    """What the file is, if that can be told. A pickle's own errors name only an opcode."""
    file.seek(start)
    head = file.read(512)
    kinds = (kind for pattern, kind in _OTHER_FILES.items() if re.match(pattern, head, re.DOTALL))
    return next(kinds, None)


def load(
    path: Source,
    *,
    return_numpy: bool = False,
    keep_name_table: bool = False,
    model_filename: str | None = None,
    params_filename: str | None = None,
    safetensors: bool = False,
) -> Any:
    """Reads what `save` or Paddle's wrote. It never runs code from the file.

    Given what `jit.load` takes, it reads that model's parameters, by their names.
    `keep_name_table` keeps a state dict's entry that has the name of each tensor.
    """
    source = path if isinstance(path, (str, os.PathLike)) else "the stream"
    if isinstance(path, (str, os.PathLike)) and not os.path.isfile(path):
        return _restored(_parameters_of_model(path, model_filename, params_filename), return_numpy)
    with contextlib.ExitStack() as stack:
        file = (
            stack.enter_context(open(path, "rb")) if isinstance(path, (str, os.PathLike)) else path
        )
        start = file.tell() if isinstance(file, io.IOBase) and file.seekable() else None
        try:
            if safetensors:
                return _restored(_safetensors.read(file), return_numpy)
            stored = _Unpickler(file, encoding="latin1").load()
            names = stored.get(_NAMES) if keep_name_table and isinstance(stored, dict) else None
            result = _restored(stored, return_numpy)
            if names is not None:
                result[_NAMES] = names
            return result
        except OSError:
            raise
        except Exception as error:
            kind = None if start is None else _kind_of(file, start)
            reason = (
                error if kind is None or (safetensors and kind == _SAFETENSORS) else f"it is {kind}"
            )
            raise ValueError(
                f"{source} is not a checkpoint that proa can load: {reason}"
            ) from error
