"""Layers that resample an image, or rearrange its pixels."""

from typing import Any

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn.functional._checks import check_shuffle
from proa.nn.layer._description import described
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


def _target(layer: FunctionLayer) -> str:
    return "size" if layer.scale_factor is None else "scale_factor"


class _Shuffle(FunctionLayer):
    def _check(self) -> None:
        check_shuffle(self._shown, getattr(self, self._shown), self.data_format)


class _Enlargement(FunctionLayer):
    def _check(self) -> None:
        if isinstance(self.size, int):
            self.size: Any = [self.size] * 2

    def extra_repr(self) -> str:
        return described(self, f"{_target(self)} data_format")


class ChannelShuffle(_Shuffle, of=F.channel_shuffle, private=True, shown="groups"): ...


class Fold(FunctionLayer, of=_fold):
    """Sums columns of patches into an image; see `functional.fold`."""


class PixelShuffle(_Shuffle, of=F.pixel_shuffle, private=True, shown="upscale_factor"): ...


class PixelUnshuffle(_Shuffle, of=F.pixel_unshuffle, private=True, shown="downscale_factor"): ...


class Unfold(FunctionLayer, of=_unfold):
    """Lays out the patches of an image as columns; see `functional.unfold`."""


class Upsample(FunctionLayer, of=F.interpolate):
    def extra_repr(self) -> str:
        return described(self, f"{_target(self)} mode align_corners align_mode data_format")


class UpsamplingBilinear2D(_Enlargement, of=_bilinear):
    """`Upsample` of images, bilinear and with aligned corners."""


class UpsamplingNearest2D(_Enlargement, of=_nearest):
    """`Upsample` of images, to the nearest pixel."""
