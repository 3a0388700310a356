"""Convolutions."""

from proa._C import Tensor, ops
from proa.nn.functional._windows import Padding, Sizes, extents, on_images, widened, window

__all__ = ["conv1d", "conv1d_transpose", "conv2d", "conv2d_transpose", "conv3d", "conv3d_transpose"]


def _biased(y: Tensor, bias: Tensor | None, data_format: str) -> Tensor:
    if bias is None:
        return y
    return y + (
        bias if data_format.endswith("C") else ops.reshape(bias, [1, -1, *[1] * (y.ndim - 2)])
    )


def _conv(
    axes: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Padding,
    dilation: Sizes,
    groups: int,
    data_format: str,
) -> Tensor:
    options = window(x, axes, stride, padding, data_format)
    options.update(dilations=widened(dilation, axes, "dilation"), groups=groups)
    if axes == 1:
        kernel = ops.unsqueeze(weight, [2])
        y = on_images(lambda image: ops.conv2d(image, kernel, **options), x, axes, data_format)
    else:
        y = (ops.conv3d if axes == 3 else ops.conv2d)(x, weight, **options)
    return _biased(y, bias, data_format)


def _transposed(
    axes: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Padding,
    output_padding: Sizes,
    dilation: Sizes,
    groups: int,
    output_size: Sizes | Tensor | None,
    data_format: str,
) -> Tensor:
    options = window(x, axes, stride, padding, data_format)
    options.update(dilations=widened(dilation, axes, "dilation"), groups=groups)
    if any(extra := widened(output_padding, axes, "output_padding", 0)):
        if output_size is not None:
            raise ValueError("output_padding and output_size cannot both be given")
        options["output_padding"] = extra
    size = (
        [] if output_size is None else [1] * (axes == 1) + extents(output_size, axes, "output_size")
    )
    if axes == 3:
        return _biased(
            ops.conv3d_transpose(x, weight, output_size=size, **options), bias, data_format
        )
    kernel = ops.unsqueeze(weight, [2]) if axes == 1 else weight
    y = on_images(
        lambda image: ops.conv2d_transpose(image, kernel, size, **options), x, axes, data_format
    )
    return _biased(y, bias, data_format)


def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """As conv2d, for a signal. The weight is [out channels, in channels / groups, taps]."""
    return _conv(1, x, weight, bias, stride, padding, dilation, groups, data_format)


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Cross-correlates images with a weight of [out channels, in channels / groups, height, width],
    and adds one bias to each output channel.

    `padding` is "SAME", "VALID", one width for all sides, one for each axis, or two for each axis.
    `data_format` describes x and the result, and never the weight.
    """
    return _conv(2, x, weight, bias, stride, padding, dilation, groups, data_format)


def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """As conv2d, for a volume. The weight is [out channels, in channels / groups, depth, height,
    width]."""
    return _conv(3, x, weight, bias, stride, padding, dilation, groups, data_format)


def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    output_size: Sizes | Tensor | None = None,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """As conv2d_transpose, for a signal. The weight is [in channels, out channels / groups,
    taps]."""
    return _transposed(
        1,
        x,
        weight,
        bias,
        stride,
        padding,
        output_padding,
        dilation,
        groups,
        output_size,
        data_format,
    )


def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    output_size: Sizes | Tensor | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The transpose of conv2d, with a weight of [in channels, out channels / groups, height,
    width].

    A stride above 1 leaves the result's size open: give `output_size`, or `output_padding` to add
    to the least size.
    """
    return _transposed(
        2,
        x,
        weight,
        bias,
        stride,
        padding,
        output_padding,
        dilation,
        groups,
        output_size,
        data_format,
    )


def conv3d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    output_size: Sizes | Tensor | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """As conv2d_transpose, for a volume. The weight is [in channels, out channels / groups, depth,
    height, width]."""
    return _transposed(
        3,
        x,
        weight,
        bias,
        stride,
        padding,
        output_padding,
        dilation,
        groups,
        output_size,
        data_format,
    )
