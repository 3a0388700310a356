"""The safetensors format: the length of a JSON header, the header, and then all the elements."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from proa import _C
from proa._C import Tensor
from proa._writing import chunks
from proa.framework.dtypes import to_numpy_dtype

# As everywhere in Paddle, uint16 stands for bfloat16.
_DTYPES = {
    "BOOL": "bool",
    "U8": "uint8",
    "I8": "int8",
    "I16": "int16",
    "I32": "int32",
    "I64": "int64",
    "F16": "float16",
    "BF16": "uint16",
    "F32": "float32",
    "F64": "float64",
    "C64": "complex64",
}
_CODES = {name: code for code, name in _DTYPES.items()}
_LENGTH_BYTES = 8
_METADATA = "__metadata__"


def pieces(tensors: Mapping[str, Tensor]) -> Iterator[bytes]:
    """The file's bytes. Whatever it cannot hold is refused at once, before the first."""
    if _METADATA in tensors:
        raise ValueError(f"safetensors keeps the name {_METADATA} for itself")
    kinds = {name: np.dtype(to_numpy_dtype(x.dtype)) for name, x in tensors.items()}
    # The widest elements go first, so that every array is aligned.
    order = sorted(tensors, key=lambda name: -kinds[name].itemsize)
    entries, end = {}, 0
    for name in order:
        kind, shape = kinds[name], tensors[name].shape
        if kind.name not in _CODES:
            raise ValueError(f"safetensors cannot hold {name}, which is {kind.name}")
        begin, end = end, end + math.prod(shape) * kind.itemsize
        entries[name] = {"dtype": _CODES[kind.name], "shape": shape, "data_offsets": [begin, end]}
    header = json.dumps({name: entries[name] for name in tensors}).encode()
    header += b" " * (-len(header) % _LENGTH_BYTES)
    body = (chunk for name in order for chunk in chunks(_C.files.elements(tensors[name])))
    return itertools.chain([len(header).to_bytes(_LENGTH_BYTES, "little") + header], body)


def read(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Nothing is allocated on the header's word: each array is a copy of part of the file."""
    content = memoryview(file.read())
    start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
    if start > len(content):
        raise ValueError("its header runs past its end")
    entries, body = json.loads(bytes(content[_LENGTH_BYTES:start])), content[start:]
    entries.pop(_METADATA, None)
    arrays, reached = dict.fromkeys(entries, np.empty(0)), 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = entry["data_offsets"]
        if not reached == begin <= end <= len(body) or min(entry["shape"], default=0) < 0:
            raise ValueError(f"the shape or the place of {name} is wrong")
        if entry["dtype"] not in _DTYPES:
            raise ValueError(f"{name} has the dtype {entry['dtype']}")
        flat = np.frombuffer(body[begin:end], _DTYPES[entry["dtype"]])
        arrays[name] = (flat.view(np.uint8) != 0 if flat.dtype == bool else flat.copy()).reshape(
            entry["shape"]
        )
        reached = end
    return arrays
