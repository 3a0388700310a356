"""A whole Program in a file, without the values of its parameters."""

import os
import pathlib
import tempfile

from proa._C import Untraced
from proa._C.graph import identity
from proa._model_files import Prefix, new_model_files, output_names
from proa.framework.operations import Value
from proa.framework.program import Program
from proa.framework.scope import declared
from proa.static import deserialize_program, load_from_file, save_to_file

# A file needs outputs. Those that only keep an op in it have names that start so.
_UNUSED = "unused_"


def serialize_pir_program(
    program: Program,
    file_path: Prefix,
    pir_version: int = 3,
    overwrite: bool = True,
    readable: bool = False,
    trainable: bool = True,
) -> None:
    """As PIR JSON of version 3, whatever is asked for. Updates of parameters are left out."""
    if not overwrite and os.path.exists(file_path):
        raise ValueError(f"{file_path} exists, and overwrite is off")
    ops = program.global_block().ops
    fetches = [op for op in ops if op.name() == "pd_op.fetch"]
    ends = [
        op.result(0)
        for op in ops
        if op.num_results() and all(map(Value.use_empty, op.results()))
        if Value.is_dense_tensor_type(op.result(0))
    ]
    names = [op.attrs()["name"] for op in fetches] + [_UNUSED + x for x in output_names(len(ends))]
    inputs, outputs = program._graph.inputs, [op.operand_source(0) for op in fetches] + ends
    with tempfile.TemporaryDirectory() as folder, Untraced():
        function = program._graph.compile(inputs, outputs, False)
        parameters = {identity(x): x.name for x in declared(function.captures) if x is not None}
        files = new_model_files(os.path.join(folder, "program"))
        function.save(*files, parameters, [value.name for value in inputs], names)
        save_to_file(file_path, pathlib.Path(files[0]).read_bytes())


def deserialize_pir_program(file_path: Prefix, program: Program, pir_version: int = 3) -> bool:
    """Makes `program` the one in the file."""
    read = deserialize_program(load_from_file(file_path))
    for op in read.global_block().ops:
        if op.name() == "pd_op.fetch" and op.attrs()["name"].startswith(_UNUSED):
            op.erase()
    program._adopt(read._graph)
    vars(program).update(vars(read))
    return True
