"""The transforms that change colours."""

import math
import numbers
import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from proa.vision.transforms import _arrays, functional
from proa.vision.transforms._arrays import Pixels
from proa.vision.transforms._base import BaseTransform

_Spread: TypeAlias = float | Sequence[float]


class _RandomAdjustment(BaseTransform):
    """`value` is the range of the factor, or how far that reaches from no change."""

    _name: ClassVar[str]
    _neutral, _least, _most = 1.0, 0.0, math.inf

    def __init__(self, value: _Spread, keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        span: Any = value
        if isinstance(value, numbers.Real):
            span = [max(self._neutral - span, self._least), self._neutral + span]
        elif not isinstance(value, list | tuple) or len(value) != 2:
            raise TypeError(f"{self._name} must be a number or a range, but is {value!r}")
        if not self._least <= span[0] <= span[1] <= self._most:
            raise ValueError(f"{self._name} must give a range within [{self._least}, {self._most}]")
        self.value = None if span[0] == span[1] == self._neutral else span

    def _apply_image(self, img: Any) -> Any:
        if self.value is None:
            return img
        return getattr(functional, f"adjust_{self._name}")(img, random.uniform(*self.value))


class BrightnessTransform(_RandomAdjustment):
    """Scales the brightness by a random factor within `value` of 1, or in that range."""

    _name = "brightness"


class ContrastTransform(_RandomAdjustment):
    """Scales the contrast by a random factor within `value` of 1, or in that range."""

    _name = "contrast"


class SaturationTransform(_RandomAdjustment):
    """Scales the saturation by a random factor within `value` of 1, or in that range."""

    _name = "saturation"


class HueTransform(_RandomAdjustment):
    """Turns the hue by a random part of a turn within `value` of 0, or in that range."""

    _name = "hue"
    _neutral, _least, _most = 0.0, -0.5, 0.5


_OF_FLOATS: dict[str, Callable[[Pixels, float], Pixels]] = {
    "brightness": lambda x, by: x * by,
    "contrast": lambda x, by: x * by + _arrays.luma_of_bgr(x).mean() * (1 - by),
    "saturation": lambda x, by: x * by + _arrays.luma_of_bgr(x) * (1 - by),
    "hue": _arrays.turned_bgr,
}


def _jitter_array(img: Pixels, steps: Sequence[_RandomAdjustment]) -> Pixels:
    """Rounds only once, and takes the contrast about the mean gray, as for other pictures."""
    if img.dtype != np.uint8 or img.ndim < 2 or img.shape[2:] not in ((), (1,), (3,)):
        raise NotImplementedError("ColorJitter takes a uint8 array only, of 1 or 3 channels")
    x = np.atleast_3d(img).astype(np.float64)
    for step in steps:
        if step.value is not None:
            x = _OF_FLOATS[step._name](x, random.uniform(*step.value)).clip(0, 255)
    return x.round().astype(np.uint8).reshape(img.shape)


class ColorJitter(BaseTransform):
    """Changes brightness, contrast, saturation and hue by random amounts, in a random order.

    Each is a range, or how far the range reaches from no change. An array is of uint8, with blue
    first, as OpenCV reads it. Masks, boxes and coords stay as they are.
    """

    def __init__(
        self,
        brightness: _Spread | None = 0,
        contrast: _Spread | None = 0,
        saturation: _Spread | None = 0,
        hue: _Spread | None = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        if isinstance(keys, str):
            raise ValueError(f"ColorJitter: keys must list kinds of input, but is {keys!r}")
        super().__init__(keys)
        self.brightness, self.contrast = brightness, contrast
        self.saturation, self.hue = saturation, hue
        self._steps()  # So that a bad range is reported here, and not in a loader's worker.

    def _steps(self) -> list[_RandomAdjustment]:
        kinds = BrightnessTransform, ContrastTransform, SaturationTransform, HueTransform
        spreads = ((kind, getattr(self, kind._name)) for kind in kinds)
        return [kind(spread) for kind, spread in spreads if spread is not None]

    def _apply_image(self, img: Any) -> Any:
        steps = self._steps()
        random.shuffle(steps)
        if isinstance(img, np.ndarray):
            return _jitter_array(img, steps)
        for step in steps:
            img = step(img)
        return img

    def _apply_mask(self, img: Any) -> Any:
        return img

    _apply_boxes = _apply_coords = _apply_mask


class Grayscale(BaseTransform):
    """Gives the brightness, in one channel or in three equal ones."""

    def __init__(self, num_output_channels: int = 1, keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.num_output_channels = num_output_channels

    def _apply_image(self, img: Any) -> Any:
        return functional.to_grayscale(img, self.num_output_channels)
