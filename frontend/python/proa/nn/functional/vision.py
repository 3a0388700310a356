"""Resizing, padding and rearranging images."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, dtype, is_tracing, ops
from proa._refusal import require
from proa.nn.functional._windows import FORMATS, Sizes, channels_last, each_axis, extents, layout_of
from proa.nn.functional.pooling import _adaptive
from proa.tensor._arguments import (
    Shape,
    Size,
    aliased,
    converted,
    dim,
    may_be_resized,
    pinned,
    plain,
    stated_dim,
)
from proa.tensor.creation import arange

__all__ = ["fold", "interpolate", "pad", "unfold", "upsample", "zeropad2d"]

_MODES = {"nearest": 2, "linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}
_MAX_NUMERATOR = 64  # Of a scale that is applied by counting, in a tensor that many times as long.


def _scales(scale_factor: Any, axes: int) -> list[float]:
    if isinstance(scale_factor, Tensor):
        scale_factor = scale_factor.item() if scale_factor.size == 1 else scale_factor.tolist()
    given = plain(scale_factor)
    scales = [given] * axes if isinstance(given, (int, float)) else [float(each) for each in given]
    if len(scales) != axes or min(scales) <= 0:
        raise ValueError(f"scale_factor must be one positive number or {axes}, but is {given}")
    return scales


def _computed_sizes(x: Tensor, first_axis: int, scale: Any, must_be_whole: bool) -> list[Size]:
    """The sizes for scales that a Program computes. An op that is given sizes takes its step from
    them, which is the scale's only if nothing was rounded away; `must_be_whole` has a run check."""
    sizes: list[Size] = []
    for axis, factor in enumerate(scale, first_axis):
        wide = (
            converted(factor.reshape([]), dtype.float64) if isinstance(factor, Tensor) else factor
        )
        exact = converted(ops.shape64(x)[axis], dtype.float64) * wide
        size = ops.floor(exact)
        if must_be_whole:
            ops.check_true(size == exact)
        sizes.append(converted(size, dtype.int64))
    return sizes


def _computed_scales(scale_factor: Any, axes: int) -> list[Any] | None:
    """One for each axis, if a Program is to read some from a tensor: even a concrete one may change
    between runs."""
    is_list = isinstance(scale_factor, list | tuple)
    given = scale_factor if is_list else [scale_factor]
    if not is_tracing() or not any(isinstance(each, Tensor) for each in given):
        return None
    is_one = not is_list and scale_factor.shape in ([], [1])
    scales = [scale_factor] * axes if is_one else list(scale_factor)
    if len(scales) != axes:
        raise ValueError(f"scale_factor must be one positive number or {axes}, not {len(scales)}")
    return scales


def _scaled(size: Size, scale: float) -> Size:
    if isinstance(size, int):
        return int(size * scale)
    return converted(converted(size, dtype.float64) * scale, dtype.int64)


def _scaled_sizes(
    x: Tensor, first_axis: int, scales: list[float], as_numbers: bool
) -> tuple[Tensor, list[Size]]:
    """The sizes that `scales` give, and what to resize in place of x."""
    sizes: list[Size] = []
    for axis, scale in enumerate(scales, first_axis):
        over, under = float(scale).as_integer_ratio()
        if may_be_resized(x) and x.shape[axis] >= 0 and over <= _MAX_NUMERATOR and not as_numbers:
            # Shape rules can follow the length of a slice, so the result's dims stay known.
            sizes.append(dim(ops.tile(arange(dim(x, axis)), [over])[under - 1 :: under], 0))
        else:
            x = pinned(x, [axis])
            sizes.append(_scaled(stated_dim(x, axis), scale))
    return x, sizes


@functools.lru_cache(maxsize=64)
def _is_short(scale: float) -> bool:
    """90 * 0.7 is 63 in float32, as a saved model has it, but just under that in float64."""
    return float(str(np.float32(scale))) == scale


def _resize(x: Tensor, sizes: Any, scales: Any, options: dict[str, Any], antialias: bool) -> Tensor:
    name = "interp_antialias" if antialias else f"{options['interp_method']}_interp"
    op: Callable[..., Tensor] = getattr(ops, name)
    if scales is not None:
        return op(x, scale=scales, float32_scale=all(map(_is_short, scales)), **options)
    if isinstance(sizes, Tensor):
        return op(x, converted(sizes, dtype.int32), **options)
    if any(isinstance(each, Tensor) for each in sizes):
        parts = [
            converted(s.reshape([1]), dtype.int32)
            if isinstance(s, Tensor)
            else ops.full(shape=[1], value=s, dtype=dtype.int32)
            for s in sizes
        ]
        return op(x, None, parts, **options)
    names = ("out_d", "out_h", "out_w")[-len(sizes) :]
    return op(x, **dict(zip(names, sizes, strict=True)), **options)


def interpolate(
    x: Tensor,
    size: Shape | int | None = None,
    scale_factor: float | Sequence[float] | Tensor | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    name: str | None = None,
    *,
    antialias: bool = False,
) -> Tensor:
    """Resizes the spatial axes of x to `size`, or by `scale_factor` and rounding down.

    `mode` is "linear" for signals, "bilinear" or "bicubic" for images, "trilinear" for volumes,
    "nearest" for images and volumes, or "area", which averages any of them. `align_corners` puts
    the first and last samples on the first and last pixels. Without it, the linear modes sample the
    centres of pixels if `align_mode` is 0, and their corners if it is 1. `recompute_scale_factor`
    takes the step between samples from the rounded size, and not from the factor. `antialias`
    widens the bilinear or bicubic filter as an image shrinks, as Pillow does. A `scale_factor` that
    a Program computes must give whole sizes, unless the step comes from the sizes anyway.
    """
    axes, mode = x.ndim - 2, mode.lower()
    if mode != "area" and mode not in _MODES:
        raise ValueError(f"interpolate: mode must be area or one of {list(_MODES)}, not {mode!r}")
    if axes not in FORMATS or (axes != _MODES.get(mode, axes) and (mode, axes) != ("nearest", 3)):
        raise ValueError(f"interpolate: {mode} cannot resize a tensor of shape {x.shape}")
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes either size or scale_factor")
    if not isinstance(align_corners, bool | np.bool_) and align_corners not in (0, 1):
        raise TypeError(f"interpolate: align_corners must be a bool, not {align_corners!r}")
    if align_corners and mode == "nearest":
        raise ValueError(f"interpolate: align_corners has no meaning for {mode}")
    if antialias and mode not in ("bilinear", "bicubic"):
        raise ValueError(f"interpolate: antialias needs bilinear or bicubic, not {mode}")
    if align_mode not in (0, 1):
        raise ValueError(f"interpolate: align_mode must be 0 or 1, not {align_mode!r}")
    layout = (data_format or FORMATS[axes][0]).upper().replace("NCW", "NCL").replace("NWC", "NLC")
    last = channels_last(layout, axes)
    sizes: Any = size
    scales = None
    if (computed := _computed_scales(scale_factor, axes)) is not None:
        by_size = recompute_scale_factor or align_corners or mode == "area"
        sizes = _computed_sizes(x, 2 - last, computed, must_be_whole=not by_size)
    elif scale_factor is not None:
        scales = _scales(scale_factor, axes)
        if recompute_scale_factor or mode == "area":
            x, sizes = _scaled_sizes(x, 2 - last, scales, as_numbers=(mode, axes) == ("area", 3))
            scales = None
    elif recompute_scale_factor:
        raise ValueError("interpolate: recompute_scale_factor needs a scale_factor")
    elif not (isinstance(size, Tensor) and size._is_traced and size.ndim):
        sizes = extents(size, axes, "size")
    if mode == "area":
        pooled: Tensor = _adaptive(axes, x, sizes, "avg", layout)
        return pooled
    options = {
        "interp_method": mode,
        "align_corners": align_corners,
        "align_mode": align_mode,
        "data_format": layout_of(layout),
    }
    return _resize(x, sizes, scales, options, antialias)


def upsample(
    x: Tensor,
    size: Shape | int | None = None,
    scale_factor: float | Sequence[float] | Tensor | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    name: str | None = None,
    *,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Another name for interpolate."""
    return interpolate(
        x, size, scale_factor, mode, align_corners, align_mode, data_format, recompute_scale_factor
    )


def _bordered(x: Tensor, widths: list[Any], value: float | Tensor) -> Tensor:
    """Pads with a constant, by the widths before and after each axis."""
    if not any(isinstance(width, Tensor) for width in widths):
        return ops.pad(x, value, paddings=widths)
    # The op's widths are attributes, which cannot be computed.
    given = x
    for place, width in enumerate(extents(widths, len(widths), "pad")):
        if isinstance(width, Tensor) or width:
            axis, is_after = divmod(place, 2)
            shape = [width if i == axis else dim(x, i) for i in range(x.ndim)]
            border = ops.full_with_tensor(value, shape, dtype=x.dtype)._beside(x)
            x = ops.concat([x, border] if is_after else [border, x], axis)
    return x._copy() if x is given else x


def _is_negative(width: Any) -> bool:
    return not isinstance(width, Tensor) and width < 0


@aliased
def pad(
    x: Tensor,
    pad: Shape,
    mode: str = "constant",
    value: float | Tensor = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """Extends x with `value`, or by the mode "reflect", "replicate" or "circular".

    `pad` has the widths before and after each axis, or each spatial one from the last. Of the
    spatial widths, a negative one cuts.
    """
    if mode not in ("constant", "reflect", "replicate", "circular"):
        raise ValueError(
            f"pad: mode must be constant, reflect, replicate or circular, not {mode!r}"
        )
    widths: list[Any] = list(plain(pad))
    if len(widths) == 2 * x.ndim and mode == "constant" and not isinstance(pad, Tensor):
        pairs = [widths[i : i + 2] for i in range(0, len(widths), 2)]
        ordered = [
            width for pair in (pairs if pad_from_left_axis else pairs[::-1]) for width in pair
        ]
        return _bordered(x, ordered, value)
    axes = x.ndim - 2
    if len(widths) % 2 or len(widths) > 2 * x.ndim:
        raise ValueError(f"pad: {len(widths)} widths do not suit a tensor of shape {x.shape}")
    inner = [width for i in range(len(widths), 0, -2) for width in widths[i - 2 : i]]
    if mode == "constant" and len(widths) != 2 * axes:
        return _bordered(x, [0] * (2 * x.ndim - len(widths)) + inner, value)
    fits = axes in FORMATS and len(widths) <= 2 * axes
    require(fits, f"pad: {mode} takes 1 to 3 spatial axes, but the shape is {x.shape}")
    layout = (data_format or FORMATS[axes][0]).upper()
    require(layout in FORMATS[axes], f"pad: data_format {layout!r} does not suit shape {x.shape}")
    last = channels_last(layout, axes)
    if mode == "constant" and isinstance(value, Tensor):
        # The op's value is an attribute, so the op is left only the cuts.
        inner = [0 if _is_negative(width) else width for width in inner]
        x = _bordered(x, [0, 0, *inner, 0, 0] if last else [0, 0, 0, 0, *inner], value)
        widths, value = [width if _is_negative(width) else 0 for width in widths], 0.0
        if not any(widths):
            return x
    added = [2 - last + i for i in range(3 - axes)]
    volume = ops.pad3d(
        ops.unsqueeze(x, added) if added else x,
        widths + [0] * (6 - len(widths)),
        mode=mode,
        pad_value=value,
        data_format=FORMATS[3][last],
    )
    return ops.squeeze(volume, added) if added else volume


def zeropad2d(
    x: Tensor, padding: Shape, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """Pads images with zeros, by the widths on the left, right, top and bottom."""
    return pad(x, padding, data_format=data_format)


def _patches(
    kernel_sizes: Sizes, strides: Sizes, paddings: Sizes, dilations: Sizes
) -> dict[str, list[int]]:
    for name, pair in (
        ("kernel_sizes", kernel_sizes),
        ("strides", strides),
        ("dilations", dilations),
    ):
        require(not isinstance(pair, Sequence) or len(pair) == 2, f"{name} must be one number or 2")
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
    """The sliding windows of NCHW images, as [batch, channels * taps, windows] (im2col). Four
    `paddings` are the top, left, bottom and right."""
    require(x.ndim == 4, f"unfold needs a tensor of rank 4, but got shape {x.shape}")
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
    """The transpose of unfold (col2im): adds each window into its place in images of
    `output_sizes`."""
    require(x.ndim == 3, f"fold needs a tensor of rank 3, but got shape {x.shape}")
    sizes = each_axis(output_sizes, 2, "output_sizes")
    return ops.fold(x, output_sizes=sizes, **_patches(kernel_sizes, strides, paddings, dilations))
