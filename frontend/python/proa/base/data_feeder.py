"""Checks of arguments. As in Paddle, they check nothing in eager mode, where the op itself does."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa._C import Tensor
from proa.framework.dtypes import DTypeLike, to_numpy_dtype
from proa.framework.mode import in_dynamic_mode

__all__ = [
    "check_dtype", "check_shape", "check_type", "check_variable_and_dtype", "convert_dtype",
    "convert_float_to_uint16", "convert_uint16_to_float",
]  # fmt: skip

_Types = type | tuple[type, ...]


def convert_dtype(dtype: DTypeLike) -> str:
    """NumPy's name for it, which is "uint16" for bfloat16."""
    return to_numpy_dtype(dtype).name


def convert_float_to_uint16(data: NDArray[Any], data_format: str = "NCHW") -> NDArray[np.uint16]:
    """The bits of each element as a bfloat16, rounded toward zero. The layout makes no odds."""
    return np.asarray(np.asarray(data, np.float32).view(np.uint32) >> 16, np.uint16)


def convert_uint16_to_float(data: NDArray[Any]) -> NDArray[np.float32]:
    """The values of the bfloat16s that have these bits."""
    return np.asarray(np.asarray(data, np.uint32) << 16, np.uint32).view(np.float32)


def check_type(
    input: object, input_name: str, expected_type: _Types, op_name: str, extra_message: str = ""
) -> None:
    if not in_dynamic_mode() and not isinstance(input, expected_type):
        found = type(input).__name__
        raise TypeError(
            f"{op_name}: {input_name} must be {expected_type}, but is a {found}. {extra_message}"
        )


def check_dtype(
    input_dtype: DTypeLike,
    input_name: str,
    expected_dtype: Container[str],
    op_name: str,
    extra_message: str = "",
) -> None:
    if not in_dynamic_mode() and (found := convert_dtype(input_dtype)) not in expected_dtype:
        raise TypeError(
            f"{op_name}: {input_name} must be in {expected_dtype}, but is {found}. {extra_message}"
        )


def check_variable_and_dtype(
    input: Tensor,
    input_name: str,
    expected_dtype: Container[str],
    op_name: str,
    extra_message: str = "",
) -> None:
    check_type(input, input_name, Tensor, op_name, extra_message)
    check_dtype(input.dtype, input_name, expected_dtype, op_name, extra_message)


def check_shape(
    shape: Any,
    op_name: str,
    expected_shape_type: _Types = (list, tuple, Tensor),
    expected_element_type: _Types | None = (int, Tensor),
    expected_tensor_dtype: Container[str] | None = ("int32", "int64"),
) -> None:
    """In static mode, raises TypeError unless it is a tensor of integers, or a list of sizes."""
    if in_dynamic_mode():
        return
    check_type(shape, "shape", expected_shape_type, op_name)
    for part in [shape] if isinstance(shape, Tensor) else shape:
        if expected_element_type is not None and part is not shape:
            check_type(part, "each size", expected_element_type, op_name)
        if expected_tensor_dtype is not None and isinstance(part, Tensor):
            check_dtype(part.dtype, "shape", expected_tensor_dtype, op_name)
