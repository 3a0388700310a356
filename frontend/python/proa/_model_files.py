"""Finds, reads and names the two files of a saved model: its program and its parameters."""

import codecs
import os
from typing import TypeAlias

from proa._C import Untraced
from proa._C.graph import Model
from proa._parameter import Parameter

Prefix: TypeAlias = str | os.PathLike[str]

_OLDER_PARAMETERS = {"__model__": "__params__", "model": "params"}


def new_model_files(prefix: Prefix) -> tuple[str, str]:
    """Where to write the program and the parameters. Makes their folder."""
    folder, stem = os.path.split(os.fspath(prefix))
    if not stem:
        raise ValueError(f"a path must end in a file's prefix, as in dir/model, but is {prefix!r}")
    os.makedirs(folder or ".", exist_ok=True)
    return f"{os.fspath(prefix)}.json", f"{os.fspath(prefix)}.pdiparams"


def output_names(count: int) -> list[str]:
    return [f"fetch_name_{i}" for i in range(count)]


def _is_other_json(path: str) -> bool:
    """Models come with other JSON files, such as a tokenizer's."""
    if not path.endswith(".json"):
        return False
    with open(path, "rb") as file:
        return b'"base_code"' not in file.read(4096)


def _is_text_ir(path: str) -> bool:
    """For a program, which is that, JSON or a .pdmodel, whatever its name."""
    with open(path, "rb") as file:
        start = file.read(4096).removeprefix(codecs.BOM_UTF8)
    return b"\0" not in start and not start.lstrip().startswith(b"{")


def _program_at(*candidates: str) -> str | None:
    # If the only file is not a program, reading it will tell what it is.
    return min(filter(os.path.isfile, candidates), key=_is_other_json, default=None)


def _program_in(folder: str) -> str:
    programs = {}
    # Archives made on macOS hold a "._" twin of each file.
    for name in sorted(name for name in os.listdir(folder) if not name.startswith(".")):
        stem = os.path.join(folder, os.path.splitext(name)[0])
        program = _program_at(f"{stem}.json", f"{stem}.pdmodel")
        if program and (not _is_other_json(program) or os.path.isfile(f"{stem}.pdiparams")):
            programs[os.path.basename(stem)] = program
    if len(programs) > 1:
        raise ValueError(f"{folder} holds several models; name one of {', '.join(programs)}")
    program = _program_at(
        *programs.values(), *(os.path.join(folder, name) for name in _OLDER_PARAMETERS)
    )
    if program is None:
        raise ValueError(f"there is no saved model in the folder {folder}")
    return program


def model_files(
    prefix: Prefix, model_filename: str | None, params_filename: str | None
) -> tuple[str, str]:
    """`prefix` may also be the program's own file, or a folder with one model in it. With file
    names, it is their folder."""
    stem = os.fspath(prefix) if model_filename is None else os.path.join(prefix, model_filename)
    suffixed = f"{stem}.json", f"{stem}.pdmodel"
    program = (
        _program_at(*suffixed, stem) if model_filename is None else _program_at(stem, *suffixed)
    )
    if os.path.isdir(stem) and (program is None or _is_other_json(program)):
        program = _program_in(stem)
    if program is None:
        if os.path.isfile(f"{stem}.pdparams"):
            raise ValueError(f"{stem}.pdparams is a checkpoint, and not a model from jit.save")
        raise ValueError(f"there is no saved model at {' or '.join(suffixed)}")
    folder, name = os.path.split(program)
    if params_filename is None:
        usual = f"{os.path.splitext(name)[0]}.pdiparams"
        older = _OLDER_PARAMETERS.get(name, usual)
        params_filename = usual if os.path.isfile(os.path.join(folder, usual)) else older
    return program, os.path.join(folder, params_filename)


def read_model(program: str, weights: str | None) -> tuple[Model, dict[str, Parameter]]:
    parameters = {}
    with Untraced():
        try:
            model = Model(program, weights)
        except NotImplementedError:
            if not _is_text_ir(program):
                raise
            raise NotImplementedError(
                f"{program} is text IR, which only proa.inference and the command line run; "
                "load the model that it was made from"
            ) from None
        for name, tensor in model.parameters.items():
            parameter = parameters[name] = Parameter(tensor, trainable=False, name=name)
            parameter._rebind(tensor)
            parameter.name = name
    return model, parameters
