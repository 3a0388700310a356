"""The safetensors format: the length of a JSON header, the header, and then all the elements."""

import json
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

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


def write(arrays: Mapping[str, NDArray[Any]], file: IO[bytes]) -> None:
    # The widest elements go first, so that every array is aligned.
    order = sorted(arrays, key=lambda name: -arrays[name].itemsize)
    entries, end = {}, 0
    for name in order:
        array = arrays[name]
        if array.dtype.name not in _CODES:
            raise ValueError(f"safetensors cannot hold {name}, which is {array.dtype.name}")
        entries[name] = {
            "dtype": _CODES[array.dtype.name],
            "shape": array.shape,
            "data_offsets": [end, end + array.nbytes],
        }
        end += array.nbytes
    header = json.dumps({name: entries[name] for name in arrays}).encode()
    header += b" " * (-len(header) % _LENGTH_BYTES)
    file.write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
    for name in order:
        file.write(arrays[name].tobytes())


def read(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Nothing is allocated on the header's word: each array is a copy of part of the file."""
    content = memoryview(file.read())
    start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
    if start > len(content):
        raise ValueError("its header runs past its end")
    entries, elements = json.loads(bytes(content[_LENGTH_BYTES:start])), content[start:]
    entries.pop("__metadata__", None)
    arrays, reached = dict.fromkeys(entries, np.empty(0)), 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = entry["data_offsets"]
        if not reached == begin <= end <= len(elements) or min(entry["shape"], default=0) < 0:
            raise ValueError(f"the shape or the place of {name} is wrong")
        if entry["dtype"] not in _DTYPES:
            raise ValueError(f"{name} has the dtype {entry['dtype']}")
        flat = np.frombuffer(elements[begin:end], _DTYPES[entry["dtype"]])
        arrays[name] = (flat.view(np.uint8) != 0 if flat.dtype == bool else flat.copy()).reshape(
            entry["shape"]
        )
        reached = end
    return arrays
