"""Pooling."""

import math
from collections.abc import Sequence
from typing import Any

from proa._C import Tensor, ops
from proa.nn.functional._windows import (
    Padding,
    Sizes,
    channels_last,
    each_axis,
    extents,
    on_images,
    widened,
    window,
)
from proa.tensor._arguments import check_rank, dim, pinned, stated_dim

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d",
    "adaptive_max_pool2d", "adaptive_max_pool3d", "avg_pool1d", "avg_pool2d", "avg_pool3d",
    "fractional_max_pool2d", "fractional_max_pool3d", "lp_pool1d", "lp_pool2d", "max_pool1d",
    "max_pool2d", "max_pool3d",
]  # fmt: skip


def _same_paddings(sizes: list[int], kernel: list[int], strides: list[int]) -> list[int]:
    if min(sizes) < 0:
        raise NotImplementedError("return_mask with SAME padding needs known spatial sizes")
    totals = [
        max(width - ((size - 1) % stride + 1), 0)
        for size, width, stride in zip(sizes, kernel, strides, strict=True)
    ]
    return [side for total in totals for side in (total // 2, total - total // 2)]


def _pool(
    axes: int,
    x: Tensor,
    size: Any,
    stride: Sizes | None,
    padding: Padding,
    data_format: str,
    return_mask: bool = False,
    **options: Any,
) -> Any:
    options |= window(x, axes, size if stride is None else stride, padding, data_format)
    if options.get("ceil_mode") and options["padding_algorithm"] == "VALID":
        raise ValueError("ceil_mode cannot go with VALID padding, which keeps only whole windows")
    # An adaptive size has been checked, and may hold tensors.
    kernel = (
        [1] * (axes == 1) + size if "adaptive" in options else widened(size, axes, "kernel_size")
    )
    if return_mask:
        if data_format.endswith("C"):
            raise ValueError("return_mask needs the channels first")
        image = ops.unsqueeze(x, [2]) if axes == 1 else x
        if options["padding_algorithm"] == "SAME":
            options["paddings"] = _same_paddings(image.shape[2:], kernel, options["strides"])
            image = pinned(image, [2 + i for i, step in enumerate(options["strides"]) if step > 1])
        kept = {
            key: options[key]
            for key in ("strides", "paddings", "adaptive", "ceil_mode")
            if key in options
        }
        op = ops.max_pool3d_with_index if axes == 3 else ops.max_pool2d_with_index
        both = op.all(image, kernel_size=kernel, **kept)
        return tuple(ops.squeeze(each, [2]) if axes == 1 else each for each in both)
    if axes == 3:
        return ops.pool3d(x, kernel_size=kernel, **options)
    return on_images(lambda image: ops.pool2d(image, kernel, **options), x, axes, data_format)


def _average(
    axes: int,
    x: Tensor,
    size: Sizes,
    stride: Sizes | None,
    padding: Padding,
    ceil_mode: bool,
    exclusive: bool,
    divisor: float | None,
    data_format: str,
) -> Tensor:
    y: Tensor = _pool(
        axes,
        x,
        size,
        stride,
        padding,
        data_format,
        pooling_type="avg",
        ceil_mode=ceil_mode,
        exclusive=exclusive,
    )
    return y if divisor is None else y * (math.prod(each_axis(size, axes, "kernel_size")) / divisor)


def _adaptive(
    axes: int,
    x: Tensor,
    output_size: int | Sequence[int | None],
    kind: str,
    data_format: str,
    return_mask: bool = False,
) -> Any:
    size: Any = output_size
    if isinstance(size, (list, tuple)):
        first = 1 if channels_last(data_format, axes) else 2
        own = dim
        if kind == "max" or axes == 3:  # In a saved model, those ops have the size as an attribute.
            own = stated_dim
            x = pinned(x, [first + i for i, wanted in enumerate(size[:axes]) if wanted is None])
        size = [own(x, first + i) if wanted is None else wanted for i, wanted in enumerate(size)]
    size = [size] * axes if isinstance(size, int) else extents(size, axes, "output_size")
    if (return_mask or axes == 3) and any(isinstance(each, Tensor) for each in size):
        raise NotImplementedError("with return_mask, or for volumes, output_size must be known")
    return _pool(axes, x, size, 1, 0, data_format, return_mask, pooling_type=kind, adaptive=True)


def max_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Any:
    """As max_pool2d, for a signal of [batch, channels, length]."""
    return _pool(
        1,
        x,
        kernel_size,
        stride,
        padding,
        "NCL",
        return_mask,
        pooling_type="max",
        ceil_mode=ceil_mode,
    )


def avg_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor:
    """As avg_pool2d, for a signal of [batch, channels, length]."""
    return _average(1, x, kernel_size, stride, padding, ceil_mode, exclusive, None, "NCL")


def adaptive_avg_pool1d(
    x: Tensor, output_size: int | Sequence[int | None], name: str | None = None
) -> Any:
    """As adaptive_avg_pool2d, for a signal of [batch, channels, length]."""
    return _adaptive(1, x, output_size, "avg", "NCL")


def adaptive_max_pool1d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """As adaptive_max_pool2d, for a signal of [batch, channels, length]."""
    return _adaptive(1, x, output_size, "max", "NCL", return_mask)


def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Any:
    """The greatest pixel of each window. `stride` is by default the window's size, `padding` is as
    for conv2d, and `ceil_mode` keeps a last window that does not fit.

    With `return_mask` it also gives where each maximum lies in its flattened channel, as int32.
    """
    return _pool(
        2,
        x,
        kernel_size,
        stride,
        padding,
        data_format,
        return_mask,
        pooling_type="max",
        ceil_mode=ceil_mode,
    )


def avg_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The mean of each window, with the windows of max_pool2d.

    `exclusive` leaves padding out of the count. `divisor_override` multiplies the mean by the
    window's size over that number.
    """
    return _average(
        2, x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format
    )


def adaptive_avg_pool2d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    data_format: str = "NCHW",
    name: str | None = None,
) -> Any:
    """The means of as many evenly spread windows as give `output_size`. A size of None keeps that
    of x."""
    return _adaptive(2, x, output_size, "avg", data_format)


def adaptive_max_pool2d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """The maxima of the windows of adaptive_avg_pool2d, and with `return_mask` their places, as in
    max_pool2d."""
    return _adaptive(2, x, output_size, "max", "NCHW", return_mask)


def max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Any:
    """As max_pool2d, for a volume."""
    return _pool(
        3,
        x,
        kernel_size,
        stride,
        padding,
        data_format,
        return_mask,
        pooling_type="max",
        ceil_mode=ceil_mode,
    )


def avg_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """As avg_pool2d, for a volume."""
    return _average(
        3, x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format
    )


def adaptive_avg_pool3d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Any:
    """As adaptive_avg_pool2d, for a volume."""
    return _adaptive(3, x, output_size, "avg", data_format)


def adaptive_max_pool3d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """As adaptive_max_pool2d, for a volume."""
    return _adaptive(3, x, output_size, "max", "NCDHW", return_mask)


def _power_pool(
    axes: int,
    x: Tensor,
    norm_type: float,
    size: Sizes,
    stride: Sizes | None,
    padding: Padding,
    ceil_mode: bool,
    data_format: str,
) -> Tensor:
    options = window(x, axes, size if stride is None else stride, padding, data_format)
    options |= {"norm_type": float(norm_type), "ceil_mode": ceil_mode}
    options["kernel_size"] = widened(size, axes, "kernel_size")
    return on_images(lambda image: ops.lp_pool2d(image, **options), x, axes, data_format)


def lp_pool1d(
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """As lp_pool2d, for a signal."""
    return _power_pool(1, x, norm_type, kernel_size, stride, padding, ceil_mode, data_format)


def lp_pool2d(
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """sum(x ** norm_type) ** (1 / norm_type) over each window of max_pool2d."""
    return _power_pool(2, x, norm_type, kernel_size, stride, padding, ceil_mode, data_format)


def _fractional(
    axes: int, x: Tensor, size: Any, kernel: Sizes | None, random_u: float | None, return_mask: bool
) -> Any:
    check_rank(f"fractional_max_pool{axes}d", x, axes + 2)
    if random_u is not None and not 0 < random_u < 1:
        raise ValueError(f"random_u must lie between 0 and 1, but is {random_u}")
    if isinstance(size, list | tuple):
        x = pinned(x, [2 + i for i, wanted in enumerate(size[:axes]) if wanted is None])
        size = [x.shape[2 + i] if wanted is None else wanted for i, wanted in enumerate(size)]
    out, mask = (ops.fractional_max_pool3d if axes == 3 else ops.fractional_max_pool2d).all(
        x,
        output_size=each_axis(size, axes, "output_size"),
        kernel_size=each_axis(0 if kernel is None else kernel, axes, "kernel_size"),
        random_u=random_u or 0.0,
        return_mask=return_mask,
    )
    return (out, mask) if return_mask else out


def fractional_max_pool2d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """max_pool2d, with windows whose steps vary so that they give `output_size`. Without a
    `kernel_size`, each reaches to the next. `random_u` places them, and is by default drawn."""
    return _fractional(2, x, output_size, kernel_size, random_u, return_mask)


def fractional_max_pool3d(
    x: Tensor,
    output_size: int | Sequence[int | None],
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """As fractional_max_pool2d, for a volume."""
    return _fractional(3, x, output_size, kernel_size, random_u, return_mask)
