"""Paddle's .pdparams and .pdopt: pickles of NumPy arrays in plain containers."""

import contextlib
import io
import os
import re
import threading
import warnings
from collections.abc import Mapping
from typing import IO, Any

from proa import _safetensors
from proa._C import Tensor, Untraced, is_tracing, to_tensor
from proa._model_files import model_files, read_model
from proa._pickling import pickled
from proa._unpickling import unpickled
from proa._writing import writing, writing_all

Source = str | os.PathLike[str] | IO[bytes]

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


def save(
    obj: Any,
    path: Source,
    protocol: int = 4,
    *,
    use_binary_format: bool = False,
    pickle_protocol: int | None = None,
    safetensors: bool = False,
) -> None:
    """`paddle.save`, of anything but a Program."""
    if use_binary_format:
        raise NotImplementedError("save: use_binary_format is not supported")
    protocol = protocol if pickle_protocol is None else pickle_protocol
    if safetensors and not (
        isinstance(obj, dict)
        and all(isinstance(key, str) and isinstance(x, Tensor) for key, x in obj.items())
    ):
        raise ValueError("safetensors holds a dict from names to tensors, and nothing else")
    with Untraced():
        pieces = _safetensors.pieces(obj) if safetensors else pickled(obj, protocol)
        with writing(path) as file:
            for piece in pieces:
                file.write(piece)


class _Writer(threading.Thread):
    """Writes a file once the writer before it has finished, so that the last save wins."""

    def __init__(self, data: bytes, path: Source, before: "_Writer | None") -> None:
        super().__init__(name="async_save")
        self._data, self._path, self._before = data, path, before
        self.failure: Exception | None = None

    def run(self) -> None:
        if self._before is not None:
            self._before.join()
        data, self._data, self._before = self._data, b"", None
        try:
            with writing(self._path) as file:
                file.write(data)
        except Exception as error:
            self.failure = error
            warnings.warn(f"async_save: {self._path} was not written: {error}", stacklevel=1)


_writers: list[_Writer] = []


def async_save(obj: Any, path: Source, protocol: int = 4, sync_other_task: bool = False) -> None:
    """As `save`, of a tensor or dict as it is now, but another thread writes the file.
    `sync_other_task` first waits for the earlier ones."""
    if is_tracing():
        raise ValueError("async_save needs eager mode")
    if not isinstance(obj, (dict, Tensor)):
        raise TypeError(f"async_save takes a dict or a Tensor, not a {type(obj).__name__}")
    if sync_other_task:
        clear_async_save_task_queue()
    where = os.path.abspath(path) if isinstance(path, (str, os.PathLike)) else path
    writer = _Writer(b"".join(pickled(obj, protocol)), where, _writers[-1] if _writers else None)
    writer.start()
    _writers.append(writer)


def clear_async_save_task_queue() -> None:
    """Waits for every `async_save`, and raises what the first that failed did."""
    writers, _writers[:] = list(_writers), []
    for writer in writers:
        writer.join()
    for writer in writers:
        if writer.failure is not None:
            raise writer.failure


def save_all(objects: Mapping[str, Any], protocol: int) -> None:
    """Saves each at its path. No old file is replaced until all are written."""
    pickles = [pickled(obj, protocol) for obj in objects.values()]
    with writing_all(list(objects)) as files:
        for file, pieces in zip(files, pickles, strict=True):
            file.writelines(pieces)


def _parameters_of_model(
    prefix: str | os.PathLike[str], model_filename: str | None, params_filename: str | None
) -> dict[str, Any]:
    try:
        files = model_files(prefix, model_filename, params_filename)
    except ValueError as error:
        raise ValueError(f"there is no file at {os.fspath(prefix)}, and {error}") from None
    with Untraced():
        return {name: x.numpy() for name, x in read_model(*files)[1].items()}


def _named(array: Any, name: str) -> Tensor:
    tensor = to_tensor(array)
    tensor.name = name
    return tensor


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
    """`paddle.load`, of anything but a Program."""
    source = path if isinstance(path, (str, os.PathLike)) else "the stream"
    if isinstance(path, (str, os.PathLike)) and (os.path.isdir(path) or not os.path.exists(path)):
        arrays = _parameters_of_model(path, model_filename, params_filename)
        return arrays if return_numpy else {name: _named(x, name) for name, x in arrays.items()}
    with contextlib.ExitStack() as stack:
        file = (
            stack.enter_context(open(path, "rb")) if isinstance(path, (str, os.PathLike)) else path
        )
        start = file.tell() if isinstance(file, io.IOBase) and file.seekable() else None
        try:
            if not safetensors:
                return unpickled(file, return_numpy, keep_name_table)
            arrays = _safetensors.read(file)
            return arrays if return_numpy else {key: to_tensor(x) for key, x in arrays.items()}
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
