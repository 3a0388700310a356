"""Saving and loading Programs and their state."""

import os
from collections.abc import Sequence

from proa import _C, _checkpoint
from proa._C import Tensor, Untraced
from proa._C.graph import identity
from proa._model_files import Prefix, model_files, new_model_files, output_names, read_model
from proa.framework.program import Program
from proa.framework.scope import declare, global_scope
from proa.static._executor import Compiled, Executor, as_program
from proa.static._lenient import with_pinned_inputs
from proa.static._structure import leaves


def save_inference_model(
    path_prefix: Prefix,
    feed_vars: Tensor | Sequence[Tensor],
    fetch_vars: Tensor | Sequence[Tensor],
    executor: Executor | None,
    *,
    program: Program | None = None,
    clip_extra: bool = True,
) -> None:
    """Writes what computes the fetches from the feeds in inference, with the global Scope's
    parameters, as `<path_prefix>.json` and `.pdiparams`."""
    inputs, outputs = list(leaves(feed_vars)), list(leaves(fetch_vars))
    if not outputs or not all(isinstance(value, Tensor) for value in inputs + outputs):
        raise ValueError("feed_vars and fetch_vars must be values, with at least one fetch")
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
    program = Program._around(model.graph)
    program._saved_revision = model.graph.revision
    program._variables.update(parameters)
    for parameter in parameters.values():
        declare(parameter)
    program.set_state_dict(parameters)
    return [program, [value.name for value in model.graph.inputs], model.outputs]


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


def load(
    program: Program,
    model_path: Prefix,
    executor: Executor | None = None,
    var_list: Sequence[Tensor] | None = None,
) -> None:
    """Reads what `save` wrote into the global Scope."""
    program, saved = as_program(program), {}
    stem = os.fspath(model_path).removesuffix(".pdparams").removesuffix(".pdopt")
    with Untraced():
        saved.update(_checkpoint.load(f"{stem}.pdparams", return_numpy=True))
        if os.path.isfile(f"{stem}.pdopt"):
            saved.update(_checkpoint.load(f"{stem}.pdopt", return_numpy=True))
    names = list(program._state()) if var_list is None else [each.name for each in var_list]
    if missing := [name for name in names if name not in saved]:
        raise ValueError(f"{stem}.pdparams and .pdopt lack {', '.join(missing)}")
    program.set_state_dict({name: saved[name] for name in names})
