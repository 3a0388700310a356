"""The inputs of a Program, and the variables that it keeps between runs."""

from collections.abc import Iterable

import numpy as np

from proa._C import Tensor, to_tensor
from proa._C.graph import current_graph
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, to_dtype_or_default, to_numpy_dtype
from proa.framework.program import Program, default_startup_program, program_of
from proa.static._input_spec import declared_dims


def building(what: str) -> Program:
    program = program_of(current_graph())
    if program is None:
        raise RuntimeError(f"{what} needs static mode: call enable_static() first")
    return program


def data(
    name: str, shape: Iterable[int | None], dtype: DTypeLike | None = None, lod_level: int = 0
) -> Tensor:
    """An input, which Executor.run feeds by name. A dim of None or -1 may be of any size.
    Inputs of one name get one feed."""
    if lod_level:
        raise NotImplementedError("data: lod_level must be 0")
    if not isinstance(name, str):
        raise TypeError(f"data: the name must be a string, not {name!r}")
    graph = building("static.data")._graph
    return graph.input(name, declared_dims(shape), to_dtype_or_default(dtype))


def create_global_var(
    shape: Iterable[int],
    value: float,
    dtype: DTypeLike,
    persistable: bool = False,
    force_cpu: bool = False,
    name: str | None = None,
) -> Tensor:
    """A variable of the Scope that is not trained. What a run writes to it, the next one reads.
    In eager mode it is a plain tensor."""
    tensor = to_tensor(np.full(tuple(shape), value, to_numpy_dtype(dtype)))
    tensor.name = name or unique_name.generate("global_var")
    tensor.persistable = True
    if program := program_of(current_graph()):
        program._add_variable(tensor, default_startup_program())
    return tensor
