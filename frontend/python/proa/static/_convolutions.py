"""Convolutions as functions that make their own filters and biases."""

import math
from typing import Any

from proa import _lazy
from proa._C import Tensor
from proa.framework import unique_name
from proa.nn import functional
from proa.nn._param_attr import ParamAttrLike
from proa.nn.functional._windows import channels_last, each_axis, window
from proa.nn.initializer import Normal
from proa.static._weights import activated, bias, weight

_deform_conv2d = _lazy.function("proa.vision.ops", "deform_conv2d")


def _channels(x: Tensor, axes: int, data_format: str, groups: int, filters: int) -> int:
    if not isinstance(x, Tensor):
        raise TypeError(f"the input must be a tensor, not a {type(x).__name__}")
    if x.ndim != axes + 2:
        raise ValueError(f"the input must have {axes + 2} dims, but its shape is {x.shape}")
    channels = x.shape[-1 if channels_last(data_format, axes) else 1]
    if channels <= 0 or filters <= 0 or groups <= 0 or channels % groups or filters % groups:
        raise ValueError(
            f"the input's channels and the filters must be known, and multiples of {groups} "
            f"groups, but they are {channels} and {filters}"
        )
    return channels


def _filters(owner: str, x: Tensor, shape: list[int], groups: int, attr: ParamAttrLike) -> Tensor:
    if min(shape) <= 0:
        raise ValueError(f"the filters would have the shape {shape}")
    spread = math.sqrt(2 / (groups * math.prod(shape[1:])))
    return weight(owner, shape, x.dtype, attr, Normal(0, spread))


def _convolution(axes: int, default_format: str) -> Any:
    def convolve(
        input: Tensor,
        num_filters: int,
        filter_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int | None = None,
        param_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = default_format,
    ) -> Tensor:
        """Convolves with `num_filters` new filters, adds a new bias, and applies `act`."""
        if not isinstance(use_cudnn, bool):
            raise ValueError(f"use_cudnn must be a bool, not {use_cudnn!r}")
        groups, owner = 1 if groups is None else groups, name or unique_name.generate(kind)
        channels = _channels(input, axes, data_format, groups, num_filters)
        shape = [num_filters, channels // groups, *each_axis(filter_size, axes, "filter_size")]
        filters = _filters(owner, input, shape, groups, param_attr)
        shift = bias(owner, [num_filters], input.dtype, bias_attr)
        options = stride, padding, dilation, groups, data_format
        return activated(getattr(functional, kind)(input, filters, shift, *options), act)

    kind = convolve.__name__ = convolve.__qualname__ = f"conv{axes}d"
    return convolve


def _fitting_size(x: Tensor, output_size: Any, dilation: Any, *options: Any) -> list[int]:
    """The filter that gives that output. `options` are the stride, the padding and the format."""
    axes = x.ndim - 2
    if output_size is None or isinstance(output_size, Tensor):
        raise ValueError("without filter_size, output_size must be given, as numbers")
    found = window(x, axes, *options)
    pads = found["paddings"]
    padded = [2 * p for p in pads] if len(pads) == axes else map(sum, zip(pads[::2], pads[1::2]))  # noqa: B905
    sizes = x.shape[1:-1] if options[2].endswith("C") else x.shape[2:]
    if -1 in sizes:
        raise ValueError(f"without filter_size, the input's sizes must be known, but are {sizes}")
    wanted, gaps = (
        each_axis(output_size, axes, "output_size"),
        each_axis(dilation, axes, "dilation"),
    )
    rows = zip(wanted, sizes, found["strides"], padded, gaps, strict=True)
    return [(out - (size - 1) * step + pad - 1) // gap + 1 for out, size, step, pad, gap in rows]


def _transposed(axes: int, default_format: str) -> Any:
    def convolve(
        input: Tensor,
        num_filters: int,
        output_size: Any = None,
        filter_size: Any = None,
        padding: Any = 0,
        stride: Any = 1,
        dilation: Any = 1,
        groups: int | None = None,
        param_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = default_format,
    ) -> Tensor:
        """The transposed convolution with new filters, whose size may follow from `output_size`."""
        if not isinstance(use_cudnn, bool):
            raise ValueError(f"use_cudnn must be a bool, not {use_cudnn!r}")
        groups, owner = 1 if groups is None else groups, name or unique_name.generate(kind)
        channels = _channels(input, axes, data_format, groups, num_filters)
        if filter_size is None:
            filter_size = _fitting_size(input, output_size, dilation, stride, padding, data_format)
        shape = [channels, num_filters // groups, *each_axis(filter_size, axes, "filter_size")]
        y = getattr(functional, kind)(
            input,
            weight(owner, shape, input.dtype, param_attr),
            bias(owner, [num_filters], input.dtype, bias_attr),
            stride,
            padding,
            groups=groups,
            dilation=dilation,
            output_size=output_size,
            data_format=data_format,
        )
        return activated(y, act)

    kind = convolve.__name__ = convolve.__qualname__ = f"conv{axes}d_transpose"
    return convolve


conv2d, conv3d = _convolution(2, "NCHW"), _convolution(3, "NCDHW")
conv2d_transpose, conv3d_transpose = _transposed(2, "NCHW"), _transposed(3, "NCDHW")


def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    mask: Tensor | None,
    num_filters: int,
    filter_size: Any,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int | None = 1,
    deformable_groups: int = 1,
    im2col_step: int = 1,
    weight_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    name: str | None = None,
) -> Tensor:
    """`vision.ops.deform_conv2d` with new filters. `im2col_step` changes no result."""
    groups, owner = 1 if groups is None else groups, name or unique_name.generate("deformable_conv")
    channels = _channels(x, 2, "NCHW", groups, num_filters)
    shape = [num_filters, channels // groups, *each_axis(filter_size, 2, "filter_size")]
    filters = _filters(owner, x, shape, groups, weight_attr)
    shift = bias(owner, [num_filters], x.dtype, bias_attr)
    options = stride, padding, dilation, deformable_groups, groups, mask
    y: Tensor = _deform_conv2d(x, offset, filters, shift, *options)
    return y
