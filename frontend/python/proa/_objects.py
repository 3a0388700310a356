"""`paddle.save` and `paddle.load`, which take checkpoints and Programs."""

import os
import re
from typing import Any

from proa import _checkpoint, _lazy
from proa._checkpoint import Source
from proa.framework.program import Program


def save(obj: Any, path: Source, protocol: int = 4, **configs: Any) -> None:
    """Writes a state dict, or tensors in containers. An old file stays whole until then.

    Beside tensors there may be numbers, text, NumPy's arrays and scalars, dtypes, random states,
    paths, dates and times, namespaces, and the containers of `builtins` and `collections`. A
    dataclass is saved as a namespace, and an enum's member as its value, with a warning. Anything
    else is a TypeError, since `load` could not give it back without running code.

    A Program is written as PIR JSON, without the values of its parameters.

    `pickle_protocol` is an older name of `protocol`. With `safetensors`, a dict of tensors is
    written in that format.
    """
    if not isinstance(obj, Program):
        _checkpoint.save(obj, path, protocol, **configs)
    elif isinstance(path, (str, os.PathLike)):
        _lazy.load("proa.pir").serialize_pir_program(obj, path)
    else:
        raise ValueError("save: a Program needs a path, and not a stream")


def _is_program(path: Source) -> bool:
    if not (isinstance(path, (str, os.PathLike)) and os.path.isfile(path)):
        return False
    with open(path, "rb") as file:
        return re.match(rb'\s*\{\s*"base_code"', file.read(512)) is not None


def load(path: Source, **configs: Any) -> Any:
    """Reads what `save` or Paddle's wrote. It never runs code from the file.

    As in Paddle, arrays come back as arrays from a file that has tensors too, and as tensors from
    one that has none, if a tensor can hold them. With `return_numpy`, tensors
    come back as arrays.

    Given what `jit.load` takes, it reads that model's parameters, by their names; its files
    may be named by `model_filename` and `params_filename`. Given a JSON file, it reads the Program.
    `keep_name_table` keeps a state dict's entry that has the name of each tensor.
    """
    if not _is_program(path):
        return _checkpoint.load(path, **configs)
    program = Program()
    _lazy.load("proa.pir").deserialize_pir_program(path, program)
    return program
