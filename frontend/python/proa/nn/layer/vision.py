"""Layers that resample an image, or rearrange its pixels."""

from typing import Any

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn.layer._function import FunctionLayer

__all__ = [
    "ChannelShuffle", "Fold", "PixelShuffle", "PixelUnshuffle", "Unfold", "Upsample",
    "UpsamplingBilinear2D", "UpsamplingNearest2D",
]  # fmt: skip


# In Paddle these two layers take their arguments in another order than the functions do.
def _unfold(
    x: Tensor,
    kernel_sizes: Any,
    dilations: Any = 1,
    paddings: Any = 0,
    strides: Any = 1,
    name: str | None = None,
) -> Tensor:
    return F.unfold(x, kernel_sizes, strides, paddings, dilations)


def _fold(
    x: Tensor,
    output_sizes: Any,
    kernel_sizes: Any,
    dilations: Any = 1,
    paddings: Any = 0,
    strides: Any = 1,
    name: str | None = None,
) -> Tensor:
    return F.fold(x, output_sizes, kernel_sizes, strides, paddings, dilations)


def _nearest(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    return F.interpolate(x, size, scale_factor, "nearest", data_format=data_format)


def _bilinear(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    return F.interpolate(
        x, size, scale_factor, "bilinear", align_corners=True, data_format=data_format
    )


class ChannelShuffle(FunctionLayer, of=F.channel_shuffle, private=True): ...


class Fold(FunctionLayer, of=_fold):
    """Sums columns of patches into an image; see `functional.fold`."""


class PixelShuffle(FunctionLayer, of=F.pixel_shuffle, private=True): ...


class PixelUnshuffle(FunctionLayer, of=F.pixel_unshuffle, private=True): ...


class Unfold(FunctionLayer, of=_unfold):
    """Lays out the patches of an image as columns; see `functional.unfold`."""


class Upsample(FunctionLayer, of=F.interpolate): ...


class UpsamplingBilinear2D(FunctionLayer, of=_bilinear):
    """`Upsample` of images, bilinear and with aligned corners."""


class UpsamplingNearest2D(FunctionLayer, of=_nearest):
    """`Upsample` of images, to the nearest pixel."""
