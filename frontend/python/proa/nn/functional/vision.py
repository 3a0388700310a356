"""Resizing, padding and rearranging images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, dtype, ops
from proa.nn.functional._windows import FORMATS, Sizes, channels_last, each_axis
from proa.nn.functional.pooling import _adaptive
from proa.tensor._arguments import Shape, converted, plain

__all__ = [
    "affine_grid", "channel_shuffle", "fold", "grid_sample", "interpolate", "pad", "pixel_shuffle",
    "pixel_unshuffle", "unfold", "upsample",
]  # fmt: skip

_MODES = {"nearest": 2, "linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}


def interpolate(
    x: Tensor,
    size: Shape | int | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    name: str | None = None,
) -> Tensor:
    axes, mode = x.ndim - 2, mode.lower()
    if mode != "area" and mode not in _MODES:
        raise ValueError(f"interpolate: mode must be area or one of {list(_MODES)}, not {mode!r}")
    if mode == "nearest" and axes == 3:
        raise NotImplementedError("interpolate: nearest does not take volumes")
    if axes not in FORMATS or axes != _MODES.get(mode, axes):
        raise ValueError(f"interpolate: {mode} cannot resize a tensor of shape {x.shape}")
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes either size or scale_factor")
    if align_corners and mode in ("nearest", "area"):
        raise ValueError(f"interpolate: align_corners has no meaning for {mode}")
    if isinstance(scale_factor, Tensor):
        raise NotImplementedError("interpolate: scale_factor must be numbers; give a size instead")
    layout = (data_format or FORMATS[axes][0]).upper().replace("NCW", "NCL").replace("NWC", "NLC")
    last = channels_last(layout, axes)
    scales: Any = plain(scale_factor)
    scales = [scales] * axes if isinstance(scales, (int, float)) else scales
    sizes: Any = plain(size)
    sizes = (
        [sizes] * axes
        if isinstance(sizes, int) or (isinstance(sizes, Tensor) and not sizes.ndim)
        else sizes
    )
    if scales is not None and (recompute_scale_factor or mode == "area"):
        own = x.shape[1:-1] if last else x.shape[2:]
        sizes, scales = [int(a * b) for a, b in zip(own, scales, strict=True)], None
    if mode == "area":
        pooled: Tensor = _adaptive(axes, x, sizes, "avg", layout)
        return pooled
    options: dict[str, Any] = {
        "interp_method": mode,
        "align_corners": align_corners,
        "align_mode": align_mode,
    }
    options.update(data_format=FORMATS[max(axes, 2)][last])
    op = getattr(ops, f"{mode}_interp")
    resized: Tensor
    if scales is not None:
        # 90 * 0.7 is 63 in float32, as a saved model has it, but just under that in float64.
        is_short = all(float(str(np.float32(scale))) == scale for scale in scales)
        resized = op(x, scale=scales, float32_scale=is_short, **options)
    elif isinstance(sizes, Tensor):
        resized = op(x, converted(sizes, dtype.int32), **options)
    elif any(isinstance(each, Tensor) for each in sizes):
        parts = [
            converted(s.reshape([1]), dtype.int32)
            if isinstance(s, Tensor)
            else ops.full(shape=[1], value=s, dtype=dtype.int32)
            for s in sizes
        ]
        resized = op(x, None, parts, **options)
    else:
        names = ("out_d", "out_h", "out_w")[-axes:]
        resized = op(
            x,
            **dict(zip(names, each_axis([int(s) for s in sizes], axes, "size"), strict=True)),
            **options,
        )
    return resized


upsample = interpolate


def pad(
    x: Tensor,
    pad: Shape,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """`pad` has the widths before and after each axis, or each spatial one from the last."""
    widths: list[Any] = list(plain(pad))
    if len(widths) == 2 * x.ndim and mode == "constant" and not isinstance(pad, Tensor):
        pairs = [widths[i : i + 2] for i in range(0, len(widths), 2)]
        ordered = [
            width for pair in (pairs if pad_from_left_axis else pairs[::-1]) for width in pair
        ]
        return ops.pad(x, value, paddings=ordered)
    axes = x.ndim - 2
    if len(widths) % 2 or len(widths) > 2 * x.ndim:
        raise ValueError(f"pad: {len(widths)} widths do not suit a tensor of shape {x.shape}")
    if mode == "constant" and len(widths) != 2 * axes:
        inner = [width for i in range(len(widths), 0, -2) for width in widths[i - 2 : i]]
        return ops.pad(x, value, paddings=[0] * (2 * x.ndim - len(widths)) + inner)
    if axes not in FORMATS or len(widths) > 2 * axes:
        raise ValueError(f"pad: {mode} takes 1 to 3 spatial axes, but the shape is {x.shape}")
    last = channels_last((data_format or FORMATS[axes][0]).upper(), axes)
    added = [2 - last + i for i in range(3 - axes)]
    volume = ops.unsqueeze(x, added) if added else x
    padded = ops.pad3d(
        volume,
        widths + [0] * (6 - len(widths)),
        mode=mode,
        pad_value=value,
        data_format=FORMATS[3][last],
    )
    return ops.squeeze(padded, added) if added else padded


def _patches(
    kernel_sizes: Sizes, strides: Sizes, paddings: Sizes, dilations: Sizes
) -> dict[str, list[int]]:
    four = isinstance(paddings, Sequence) and len(paddings) == 4
    return {
        "kernel_sizes": each_axis(kernel_sizes, 2, "kernel_sizes"),
        "strides": each_axis(strides, 2, "strides"),
        "paddings": each_axis(paddings, 4, "paddings")
        if four
        else each_axis(paddings, 2, "paddings") * 2,
        "dilations": each_axis(dilations, 2, "dilations"),
    }


def unfold(
    x: Tensor,
    kernel_sizes: Sizes,
    strides: Sizes = 1,
    paddings: Sizes = 0,
    dilations: Sizes = 1,
    name: str | None = None,
) -> Tensor:
    return ops.unfold(x, **_patches(kernel_sizes, strides, paddings, dilations))


def fold(
    x: Tensor,
    output_sizes: Sizes,
    kernel_sizes: Sizes,
    strides: Sizes = 1,
    paddings: Sizes = 0,
    dilations: Sizes = 1,
    name: str | None = None,
) -> Tensor:
    sizes = each_axis(output_sizes, 2, "output_sizes")
    return ops.fold(x, output_sizes=sizes, **_patches(kernel_sizes, strides, paddings, dilations))


def pixel_shuffle(
    x: Tensor, upscale_factor: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    return ops.pixel_shuffle(x, upscale_factor=upscale_factor, data_format=data_format)


def pixel_unshuffle(
    x: Tensor, downscale_factor: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    return ops.pixel_unshuffle(x, downscale_factor=downscale_factor, data_format=data_format)


def channel_shuffle(
    x: Tensor, groups: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    return ops.channel_shuffle(x, groups=groups, data_format=data_format)


def affine_grid(
    theta: Tensor, out_shape: Shape, align_corners: bool = True, name: str | None = None
) -> Tensor:
    return ops.affine_grid(theta, out_shape, align_corners=align_corners)


def grid_sample(
    x: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
    name: str | None = None,
) -> Tensor:
    return ops.grid_sample(
        x, grid, mode=mode, padding_mode=padding_mode, align_corners=align_corners
    )
