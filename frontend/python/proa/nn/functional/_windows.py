"""The arguments of convolutions and pooling. One spatial axis is run as a row of an image."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from proa._C import Tensor, ops

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = int | str | Sequence[int] | Sequence[Sequence[int]]

FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def each_axis(value: Any, axes: int, name: str) -> list[int]:
    is_list = isinstance(value, (list, tuple)) or list(getattr(value, "shape", ())) == [axes]
    values = list(value) if is_list else [value] * axes
    if len(values) != axes:
        raise ValueError(f"{name} must be one number or {axes}, but is {value}")
    return [operator.index(number) for number in values]


def extents(value: Any, axes: int, name: str) -> list[Any]:
    """As each_axis, but a size that is computed in a Program stays a 0-D tensor."""
    values = value
    if not isinstance(value, (list, tuple)):
        values = list(value) if getattr(value, "ndim", 0) else [value] * axes
    if len(values) != axes:
        raise ValueError(f"{name} must be one number or {axes}, but is {value}")
    if all(type(each) is int for each in values):
        return list(values)
    return [
        ops.reshape(each, []) if isinstance(each, Tensor) and each._is_traced else int(each)
        for each in values
    ]


def channels_last(data_format: str, axes: int) -> bool:
    if data_format not in FORMATS[axes]:
        raise ValueError(f"data_format must be {' or '.join(FORMATS[axes])}, not {data_format!r}")
    return data_format.endswith("C")


def layout_of(data_format: str) -> str:
    """For an op of any rank, which asks only where the channels are."""
    if data_format not in ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC"):
        raise ValueError(f"there is no data_format {data_format!r}")
    return "NCHW" if data_format[1] == "C" else "NHWC"


def widened(value: Any, axes: int, name: str, first: int = 1) -> list[int]:
    """As each_axis, for the axes that the op has."""
    return [first] * (axes == 1) + each_axis(value, axes, name)


def window(
    x: Tensor, axes: int, stride: Sizes, padding: Padding, data_format: str
) -> dict[str, Any]:
    """The attributes that all such ops have."""
    last = channels_last(data_format, axes)
    if x.ndim != axes + 2:
        raise ValueError(f"the input must have {axes + 2} dims, but its shape is {x.shape}")
    algorithm, widths = "EXPLICIT", [0] * axes
    if isinstance(padding, np.ndarray):
        padding = padding.tolist()
    if isinstance(padding, str):
        algorithm = padding.upper()
        if algorithm not in ("SAME", "VALID"):
            raise ValueError(f"padding must be numbers, 'SAME' or 'VALID', not {padding!r}")
    elif isinstance(padding, Sequence) and padding and isinstance(padding[0], Sequence):
        pairs: list[Any] = list(padding)
        if len(pairs) != axes + 2 or any(pairs[0]) or any(pairs[-1 if last else 1]):
            raise ValueError(f"padding must leave the batch and the channels, but is {padding}")
        widths = [width for pair in (pairs[1:-1] if last else pairs[2:]) for width in pair]
    else:
        both_ends = isinstance(padding, Sequence) and len(padding) == 2 * axes
        widths = each_axis(padding, axes * (1 + both_ends), "padding")
    return {
        "strides": widened(stride, axes, "stride"),
        "paddings": [0] * len(widths) + widths if axes == 1 else widths,
        "padding_algorithm": algorithm,
        "data_format": FORMATS[max(axes, 2)][last],
    }


def on_images(run: Callable[[Tensor], Tensor], x: Tensor, axes: int, data_format: str) -> Tensor:
    if axes > 1:
        return run(x)
    axis = 1 if channels_last(data_format, 1) else 2
    return ops.squeeze(run(ops.unsqueeze(x, [axis])), [axis])
