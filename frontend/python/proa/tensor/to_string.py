"""How a tensor prints."""

import dataclasses
import math
from typing import Any

import numpy as np

from proa import _C
from proa._C import Tensor, ops

__all__ = ["set_printoptions"]


@dataclasses.dataclass
class _Options:
    precision: int = 8
    threshold: int = 1000
    edgeitems: int = 3
    sci_mode: bool = False
    linewidth: int = 80


_options = _Options()


def set_printoptions(
    precision: int | None = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sci_mode: bool | None = None,
    linewidth: int | None = None,
) -> None:
    """A tensor of more than `threshold` elements shows only `edgeitems` at each end of an axis."""
    for key, value in dict(locals()).items():
        if value is not None:
            if not isinstance(value, int):
                raise TypeError(f"set_printoptions: {key} must be an integer, but is {value!r}")
            setattr(_options, key, value)


def _number(value: Any) -> str:
    if not isinstance(value, float) or not math.isfinite(value):
        return str(value)
    if _options.sci_mode or abs(value) >= 1e16:
        return f"{value:.{_options.precision}e}"
    return f"{value:.0f}." if value.is_integer() else f"{value:.{_options.precision}f}"


def _elements(x: Tensor, indent: int) -> str:
    with _C.Untraced():
        array = (ops.cast(x, dtype="float32") if x.dtype is _C.dtype.bfloat16 else x).numpy()
    shown, edge = array, _options.edgeitems
    if array.size > _options.threshold:
        shown = array[
            np.ix_(*(np.r_[: min(edge, n), max(edge, n - edge) : n] for n in array.shape))
        ]
    texts = [_number(value) for value in shown.ravel().tolist()]
    signed = any(text.startswith("-") for text in texts)
    width = max((len(text.lstrip("-")) + signed for text in texts), default=0)

    def aligned(value: Any) -> str:
        text = _number(value.item())
        return (f" {text}" if signed and not text.startswith("-") else text).ljust(width)

    if array.ndim == 0:
        return texts[0]
    return np.array2string(
        array,
        max_line_width=_options.linewidth,
        separator=", ",
        prefix=" " * indent,
        formatter={"all": aligned},
        threshold=_options.threshold,
        edgeitems=edge,
    )


def describe(x: Tensor) -> str:
    facts = f"shape={x.shape}, dtype={x.dtype.name}"
    if x._is_traced:
        return f"Value({facts}, stop_gradient={x.stop_gradient})"
    if x.shape == [0] and vars(x).get("_is_cleared"):
        return "Tensor(Not initialized)"
    head = f"Tensor({facts}, place={x.place}, stop_gradient={x.stop_gradient},"
    return f"{head}\n       {_elements(x, 7)})"
