"""Putting the maxima of a pooling back where they were."""

from collections.abc import Sequence
from typing import Any

from proa._C import Tensor, ops
from proa.nn.functional._windows import FORMATS, Sizes, each_axis, extents
from proa.tensor._arguments import Size, check_rank, dim, pinned, stated_dim

__all__ = ["max_unpool1d", "max_unpool2d", "max_unpool3d"]


def _unpool(
    axes: int,
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    data_format: str,
    output_size: Sequence[Size] | None,
) -> Tensor:
    user = f"max_unpool{axes}d"
    if data_format != FORMATS[axes][0]:
        raise ValueError(f"{user}: data_format must be {FORMATS[axes][0]}, not {data_format!r}")
    check_rank(user, x, axes + 2)
    check_rank(user, indices, axes + 2)
    kernel = each_axis(kernel_size, axes, "kernel_size")
    strides = kernel if stride is None else each_axis(stride, axes, "stride")
    paddings = each_axis(padding, axes, "padding")
    if axes == 3:  # That op has the size as an attribute.
        x = pinned(x, [2, 3, 4])
    own = dim if output_size is None and axes < 3 else stated_dim
    sizes: list[Any] = [
        (own(x, 2 + i) - 1) * strides[i] + (kernel[i] - 2 * paddings[i]) for i in range(axes)
    ]
    if output_size is not None:
        given = output_size[2:] if len(output_size) == axes + 2 else output_size
        least, sizes = sizes, extents(list(given), axes, "output_size")
        for usual, size, step in zip(least, sizes, strides, strict=True):
            if isinstance(usual, int) and isinstance(size, int) and abs(size - usual) >= step:
                raise ValueError(f"{user}: output_size {sizes} must be within a stride of {least}")
    if axes == 3 and not any(isinstance(size, Tensor) for size in sizes):
        return ops.unpool3d(
            x, indices, ksize=kernel, strides=strides, paddings=paddings, output_size=sizes
        )
    if axes == 2:
        return ops.unpool(x, indices, sizes, ksize=kernel, strides=strides, padding=paddings)
    # An index counts through a whole channel, so that any channel can be taken for an image.
    image, places = (
        ops.unsqueeze(each, [2]) if axes == 1 else ops.flatten(each, start_axis=2, stop_axis=3)
        for each in (x, indices)
    )
    plane = [1 if axes == 1 else sizes[0] * sizes[1], sizes[-1]]
    y = ops.unpool(
        image,
        places,
        plane,
        ksize=[1, kernel[-1]],
        strides=[1, strides[-1]],
        padding=[0, paddings[-1]],
    )
    return ops.squeeze(y, [2]) if axes == 1 else ops.reshape(y, [0, 0, *sizes])


def max_unpool1d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    data_format: str = "NCL",
    output_size: Sequence[Size] | None = None,
    name: str | None = None,
) -> Tensor:
    """As max_unpool2d, for a signal."""
    return _unpool(1, x, indices, kernel_size, stride, padding, data_format, output_size)


def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    data_format: str = "NCHW",
    output_size: Sequence[Size] | None = None,
    name: str | None = None,
) -> Tensor:
    """Zeros, with each of x at the index that max_pool2d gave for it. The result is the least that
    has those windows, unless `output_size` says otherwise."""
    return _unpool(2, x, indices, kernel_size, stride, padding, data_format, output_size)


def max_unpool3d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    data_format: str = "NCDHW",
    output_size: Sequence[Size] | None = None,
    name: str | None = None,
) -> Tensor:
    """As max_unpool2d, for a volume."""
    return _unpool(3, x, indices, kernel_size, stride, padding, data_format, output_size)
