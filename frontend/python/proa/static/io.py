"""Saving and loading Programs and their state."""

import os
import pathlib
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from proa import _C, _checkpoint, _missing, _writing
from proa._C import Tensor, Untraced
from proa._C.graph import Editor, Model, identity
from proa._model_files import Prefix, model_files, new_model_files, output_names, read_model
from proa._parameter import Parameter
from proa.framework.program import Program
from proa.framework.scope import declare, global_scope
from proa.static._executor import Compiled, Executor, as_program
from proa.static._lenient import with_pinned_inputs
from proa.static._structure import leaves


def _ends(feed_vars: Any, fetch_vars: Any) -> tuple[list[Tensor], list[Tensor]]:
    inputs, outputs = list(leaves(feed_vars)), list(leaves(fetch_vars))
    if not outputs or not all(isinstance(value, Tensor) for value in inputs + outputs):
        raise ValueError("feed_vars and fetch_vars must be values, with at least one fetch")
    return inputs, outputs


def save_inference_model(
    path_prefix: Prefix,
    feed_vars: Tensor | Sequence[Tensor],
    fetch_vars: Tensor | Sequence[Tensor],
    executor: Executor | None,
    *,
    program: Program | None = None,
    clip_extra: bool = True,
    legacy_format: bool = False,
    skip_prune_program: bool = False,
) -> None:
    """Writes what computes the fetches from the feeds in inference, with the global Scope's
    parameters, as `<path_prefix>.json` and `.pdiparams`."""
    inputs, outputs = _ends(feed_vars, fetch_vars)
    with Untraced():
        program = as_program(program).clone(for_test=True)
        compiled = Compiled(program, inputs, outputs, False)
        function, captures = compiled.function, compiled.captures_in(global_scope())
        if program._has_folded_sizes:
            function, places = with_pinned_inputs(function, inputs)
            captures = [captures[i] for i in places]
        function.save(
            *new_model_files(path_prefix),
            {identity(each): each.name for each in compiled.handles if each is not None},
            [value.name for value in inputs],
            output_names(len(outputs)),
            captures,
        )


def load_inference_model(
    path_prefix: Prefix,
    executor: Executor | None,
    *,
    model_filename: str | None = None,
    params_filename: str | None = None,
) -> list[Program | list[str] | list[Tensor]]:
    """The program, its feeds' names and its fetches. The parameters go into the global Scope."""
    model, parameters = read_model(*model_files(path_prefix, model_filename, params_filename))
    program = _program_of(model, parameters)
    program.set_state_dict(parameters)
    return [program, [value.name for value in model.graph.inputs], model.outputs]


def _program_of(model: Model, parameters: Mapping[str, Parameter]) -> Program:
    program = Program._around(model.graph)
    program._add_outputs(dict(zip(model.output_names, model.outputs, strict=True)))
    program._saved_revision = model.graph.revision
    program._variables.update(parameters)
    for parameter in parameters.values():
        declare(parameter)
    return program


def normalize_program(
    program: Program, feed_vars: Any, fetch_vars: Any, *, skip_prune_program: bool = False
) -> Program:
    """A copy for inference that has the fetches as its outputs, and only the ops that they need."""
    if not isinstance(program, Program):
        raise TypeError(f"a Program is needed here, not a {type(program).__name__}")
    if not all(isinstance(value, Tensor) for value in leaves([feed_vars, fetch_vars])):
        raise TypeError("feed_vars and fetch_vars must be values, or lists of them")
    inputs, outputs = _ends(feed_vars, fetch_vars)
    twin = program.clone(for_test=True)
    twin._graph.compile(inputs, outputs, False)  # It raises if the feeds are not enough.
    block = twin.global_block()
    for op in block.ops:
        if op.name() == "pd_op.fetch":
            op.erase()
    twin._add_outputs(dict(zip(output_names(len(outputs)), outputs, strict=True)))
    if not skip_prune_program:
        Editor(twin._graph).run_passes(["dce"], [])
        fed = {value.name for value in inputs}
        for op in block.ops:
            is_unfed = op.name() == "pd_op.data" and op.attrs()["name"] not in fed
            if is_unfed and not Editor(twin._graph).uses(op.result(0)):
                op.erase()
        twin._variables = {}
    return twin


def _serialized(feed_vars: Any, fetch_vars: Any, suffix: str, **options: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save_inference_model(os.path.join(folder, "model"), feed_vars, fetch_vars, None, **options)
        file = pathlib.Path(folder, f"model.{suffix}")
        return file.read_bytes() if file.exists() else b""


def serialize_program(feed_vars: Any, fetch_vars: Any, **options: Any) -> bytes:
    """What `save_inference_model` would write as the program."""
    return _serialized(feed_vars, fetch_vars, "json", **options)


def serialize_persistables(
    feed_vars: Any, fetch_vars: Any, executor: Executor | None, **options: Any
) -> bytes:
    """What `save_inference_model` would write as the parameters."""
    return _serialized(feed_vars, fetch_vars, "pdiparams", **options)


def _deserialized(program: bytes, parameters: bytes | None) -> tuple[Model, dict[str, Parameter]]:
    with tempfile.TemporaryDirectory() as folder:
        files = pathlib.Path(folder, "program"), pathlib.Path(folder, "parameters")
        files[0].write_bytes(program)
        files[1].write_bytes(parameters or b"")
        return read_model(str(files[0]), None if parameters is None else str(files[1]))


def deserialize_program(data: bytes) -> Program:
    """From the bytes of a saved program. Its parameters have no values yet."""
    program = _program_of(*_deserialized(data, None))
    program._source = data
    return program


def deserialize_persistables(
    program: Program, data: bytes | None, executor: Executor | None
) -> Program:
    """Puts the parameters of a program from `deserialize_program` into the global Scope."""
    if not isinstance(program, Program):
        raise TypeError(f"a Program is needed here, not a {type(program).__name__}")
    source = program._source
    if source is None:
        # The file has no names. It has the variables in the order of theirs.
        state = list(program._state().values())
        with tempfile.TemporaryDirectory() as folder, Untraced():
            files = new_model_files(os.path.join(folder, "model"))
            names = {identity(each): each.name for each in state}
            listing = _C.graph.Graph().compile([], state, False)
            listing.save(*files, names, [], output_names(len(state)))
            source = pathlib.Path(files[0]).read_bytes()
    program.set_state_dict(_deserialized(source, data or b"")[1])
    return program


def save_to_file(path: Prefix, content: bytes) -> None:
    if not isinstance(content, bytes):
        raise ValueError(f"the content must be bytes, not a {type(content).__name__}")
    with _writing.writing(path) as file:
        file.write(content)


def load_from_file(path: Prefix) -> bytes:
    return pathlib.Path(path).read_bytes()


def is_persistable(var: Tensor) -> bool:
    """Whether a Scope keeps it from run to run."""
    return bool(var.persistable)


_STATE_FILES = {"param": "pdparams", "opt": "pdopt"}


def save(program: Program, model_path: Prefix, protocol: int = 4) -> None:
    """Writes the program's variables to `<model_path>.pdparams` and `.pdopt`."""
    with Untraced():
        states = {
            f"{os.fspath(model_path)}.{suffix}": {
                name: _C.files.elements(x)
                for name, x in as_program(program).state_dict(mode).items()
            }
            for mode, suffix in _STATE_FILES.items()
        }
        _checkpoint.save_all(states, protocol)


def _stem(path: Prefix) -> str:
    return os.fspath(path).removesuffix(".pdparams").removesuffix(".pdopt").removesuffix(".pdmodel")


def load_program_state(
    model_path: Prefix, var_list: Sequence[Tensor] | None = None
) -> dict[str, Any]:
    """What `save` wrote, as arrays by name; with `var_list`, only those."""
    stem = _stem(model_path)
    with Untraced():
        saved = dict(_checkpoint.load(f"{stem}.pdparams", return_numpy=True))
        if os.path.isfile(f"{stem}.pdopt"):
            saved.update(_checkpoint.load(f"{stem}.pdopt", return_numpy=True))
    wanted = saved.keys() if var_list is None else {each.name for each in var_list}
    return {name: array for name, array in saved.items() if name in wanted}


def set_program_state(program: Program, state_dict: Mapping[str, Any]) -> None:
    """Sets those of its variables that are in `state_dict`, and warns of the other entries."""
    state = as_program(program)._state()
    if unused := [name for name in state_dict if name not in state]:
        warnings.warn(f"the program has no variable named {', '.join(unused)}", stacklevel=2)
    as_program(program).set_state_dict({k: x for k, x in state_dict.items() if k in state})


def load(
    program: Program,
    model_path: Prefix,
    executor: Executor | None = None,
    var_list: Sequence[Tensor] | None = None,
) -> None:
    """Reads what `save` wrote into the global Scope."""
    program, saved = as_program(program), load_program_state(model_path)
    names = list(program._state()) if var_list is None else [each.name for each in var_list]
    if missing := [name for name in names if name not in saved]:
        raise ValueError(f"{_stem(model_path)}.pdparams and .pdopt lack {', '.join(missing)}")
    program.set_state_dict({name: saved[name] for name in names})


_missing.explain_missing_names(__name__)
