"""Views that address a tensor's memory directly. They exist in eager mode alone."""

import itertools
import math
import operator
import os
from collections.abc import Sequence

import numpy as np

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype, to_numpy_dtype
from proa.tensor._arguments import is_in_program, listed, one_write

__all__ = ["MmapStorage", "as_strided", "resize_", "set_"]


def _check_eager(user: str, x: Tensor) -> None:
    if not isinstance(x, Tensor):
        raise ValueError(f"{user} needs a Tensor, but got {type(x).__name__}")
    if is_in_program(x):
        raise _C.TracedValueError(f"{user} addresses memory, which a program's values do not have")


def _dense_strides(shape: Sequence[int]) -> list[int]:
    return list(itertools.accumulate(reversed(shape), operator.mul, initial=1))[-2::-1]


def as_strided(
    x: Tensor, shape: Sequence[int], stride: Sequence[int], offset: int = 0, name: str | None = None
) -> Tensor:
    """A view with these strides, in elements. `offset` is in bytes, and counts from the start of
    the memory that x shares with its views."""
    _check_eager("as_strided", x)
    return x._strided(listed(shape), listed(stride), offset, x.dtype)


def reinterpreted(x: Tensor, dtype: DTypeLike) -> Tensor:
    """x's bytes as another dtype. The last axis takes up any difference in their sizes."""
    _check_eager("view", x)
    kind, shape, strides = to_dtype(dtype), x.shape, x.strides
    strides = _dense_strides(shape) if 0 in shape else strides
    old, new = x.element_size(), to_numpy_dtype(kind).itemsize
    if old != new:
        steps = [shape[-1], *strides[:-1]] if shape else []
        if not shape or (strides[-1] != 1 and shape[-1] > 1) or any(n * old % new for n in steps):
            raise ValueError(
                f"cannot view {x.dtype.name}{shape} with strides {strides} as {kind.name}: "
                "the last axis must be dense, and hold a whole number of the new elements"
            )
        shape[-1], *strides = (*(n * old // new for n in steps), 1)
    if kind == kind.bool != x.dtype:
        # Kernels count on a bool being 0 or 1.
        as_bytes = x._strided(shape, strides, x.offset, kind.uint8)
        if (as_bytes > 1).any():
            raise ValueError("cannot view bytes other than 0 and 1 as bool")
    return x._strided(shape, strides, x.offset, kind)


def set_(
    x: Tensor,
    source: Tensor | None = None,
    shape: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
    offset: int = 0,
    name: str | None = None,
) -> Tensor:
    """Makes x `as_strided` of the source, or empty if there is none. Returns x.

    A view that reaches past the source's memory is of a copy, with zeros after it.
    """
    _check_eager("set_", x)
    if x.is_leaf and not x.stop_gradient:
        raise ValueError("a leaf that requires a gradient cannot be written in place")
    if source is None:
        source = ops.full(shape=[0], value=0, dtype=x.dtype)._beside(x)
    _check_eager("set_", source)
    if source.dtype is not x.dtype:
        raise ValueError(f"set_: x is {x.dtype.name}, but the source is {source.dtype.name}")
    if shape is None and stride is None and offset == 0:
        view = source.detach()
    else:
        sizes = source.shape if shape is None else listed(shape)
        steps = _dense_strides(sizes) if stride is None else listed(stride)
        steps = source.strides if shape is None and stride is None else steps
        reach = sum((size - 1) * step for size, step in zip(sizes, steps, strict=True))
        needed = offset // x.element_size() + reach + 1 if math.prod(sizes) else 0
        memory = source.detach()
        if needed * x.element_size() > memory._holder_size():
            memory = _padded(memory, needed)
        view = memory._strided(sizes, steps, offset, x.dtype)
    with one_write(x):
        x._share(view) if x.is_leaf else x._rebind(view)
    return x


def _padded(x: Tensor, count: int) -> Tensor:
    """x's elements as a vector, and zeros after them, up to `count` if it has fewer."""
    zeros = ops.full(shape=[max(count - x._numel(), 0)], value=0, dtype=x.dtype)._beside(x)
    return ops.concat([ops.flatten(x, start_axis=0, stop_axis=-1), zeros], 0)


def resize_(
    x: Tensor, shape: Sequence[int], fill_zero: bool = False, name: str | None = None
) -> Tensor:
    """Gives x any shape, with as many of its elements as fit, and zeros after them. Returns x."""
    _check_eager("resize_", x)
    if not isinstance(shape, list | tuple):
        raise ValueError(f"resize_ needs a list or tuple as shape, but got {type(shape).__name__}")
    source, count = x.detach(), math.prod(shape)
    if count > x._numel() or not x.is_contiguous():
        source = _padded(source, count)
    return set_(x, source, shape, offset=source.offset)


class MmapStorage:
    """The first `nbytes` of a file, which are read only as they are used."""

    def __init__(self, filename: str | os.PathLike[str], nbytes: int) -> None:
        # Writes to a slice stay in this process.
        self._bytes = np.memmap(filename, np.uint8, mode="c", shape=(nbytes,))

    def get_slice(
        self, dtype: DTypeLike = "uint8", start: int = 0, stop: int = -1, step: int = 1
    ) -> Tensor:
        """Every step-th of `stop - start` elements from byte `start` on. -1 stops at the end."""
        size, rest = to_numpy_dtype(dtype).itemsize, np.asarray(self._bytes[start:])
        count = len(rest) // size if stop == -1 else min(max(stop - start, 0), len(rest) // size)
        part = rest[: count * size].copy() if start % size else rest[: count * size]
        return reinterpreted(_C.from_dlpack(part, True, False), dtype)[::step]
