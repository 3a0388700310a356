"""The default programs and their parameters, by the names that Paddle's IR gives them."""

from collections.abc import Iterable
from typing import Any

from proa._C import dtype as DataType
from proa._parameter import Parameter
from proa.framework.dtypes import DTypeLike
from proa.framework.dtypes import to_dtype as convert_np_dtype_to_dtype_
from proa.framework.program import (
    Program,
    default_main_program,
    default_startup_program,
    program_guard,
)
from proa.nn._param_attr import ParamAttr, make_parameter

__all__ = [
    "DataType",
    "Program",
    "convert_np_dtype_to_dtype_",
    "create_parameter",
    "default_main_program",
    "default_startup_program",
    "program_guard",
]


def create_parameter(
    dtype: DTypeLike, shape: Iterable[int], name: str | None = None, **options: Any
) -> Parameter:
    """The options are `initializer`, `regularizer`, `trainable` and the others of ParamAttr."""
    if "initializer" not in options:
        raise ValueError("create_parameter needs an initializer")
    return make_parameter("parameter", shape, dtype, ParamAttr(name, **options), False, None)
