"""Changes to pictures, for augmenting training data."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from proa import _missing

__all__ = ["ColorJitter", "Compose"]

_Pixels: TypeAlias = NDArray[Any]  # Floats of [height, width, 1 or 3], red first.
_Spread: TypeAlias = float | Sequence[float] | None


class Compose:
    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data


def _gray(x: _Pixels) -> _Pixels:
    return x if x.shape[-1] == 1 else x @ np.array([[0.299], [0.587], [0.114]])


def _brighten(x: _Pixels, factor: float) -> _Pixels:
    return x * factor


def _contrast(x: _Pixels, factor: float) -> _Pixels:
    return x * factor + float(_gray(x).mean()) * (1 - factor)


def _saturate(x: _Pixels, factor: float) -> _Pixels:
    return x * factor + _gray(x) * (1 - factor)


def _turn_hue(x: _Pixels, turns: float) -> _Pixels:
    if x.shape[-1] == 1:
        return x
    value, top = x.max(-1, keepdims=True), x.argmax(-1, keepdims=True)
    chroma = value - x.min(-1, keepdims=True)
    lean = np.take_along_axis(x, (top + 1) % 3, -1) - np.take_along_axis(x, (top + 2) % 3, -1)
    sixths = 2 * top + lean / np.where(chroma == 0, 1, chroma) + 6 * turns
    # A channel is full within a sixth of a turn of its own hue, and fades over the next sixth.
    distance = np.abs((sixths - np.array([0, 2, 4]) + 3) % 6 - 3)
    turned: _Pixels = value - chroma * np.clip(distance - 1, 0, 1)
    return turned


def _range(name: str, spread: _Spread, centre: float, least: float, most: float) -> Sequence[float]:
    if not isinstance(spread, Sequence):
        reach = spread or 0
        spread = max(centre - reach, least), centre + reach
    if len(spread) != 2 or not least <= spread[0] <= spread[1] <= most:
        raise ValueError(f"ColorJitter: {name} must give a range within [{least}, {most}]")
    return spread


class ColorJitter:
    """Changes brightness, contrast, saturation and hue by random amounts, in a random order.

    Each is a range, or how far the range reaches from no change. A picture is Pillow's, or a uint8
    array of [height, width] or [height, width, 1 or 3] with blue first, as OpenCV reads it. Of a
    tuple, `keys` says which parts are an "image"; by default the first is.
    """

    def __init__(
        self,
        brightness: _Spread = 0,
        contrast: _Spread = 0,
        saturation: _Spread = 0,
        hue: _Spread = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        self.keys = ("image",) if keys is None else keys
        if not set(self.keys) <= {"image", "mask", "boxes", "coords"}:
            raise ValueError(f"ColorJitter: keys must list image, mask, boxes or coords: {keys!r}")
        self._ranges: dict[Callable[[_Pixels, float], _Pixels], Sequence[float]] = {
            _brighten: _range("brightness", brightness, 1, 0, math.inf),
            _contrast: _range("contrast", contrast, 1, 0, math.inf),
            _saturate: _range("saturation", saturation, 1, 0, math.inf),
            _turn_hue: _range("hue", hue, 0, -0.5, 0.5),
        }

    def __call__(self, inputs: Any) -> Any:
        parts = list(inputs) if isinstance(inputs, tuple) else [inputs]
        for i, key in enumerate(self.keys[: len(parts)]):
            if key == "image":
                parts[i] = self._picture(parts[i])
        return parts[0] if len(parts) == 1 else tuple(parts)

    def _picture(self, picture: Any) -> Any:
        if getattr(picture, "mode", None) in ("L", "RGB"):
            changed = picture.copy()
            changed.frombytes(self._pixels(np.atleast_3d(np.asarray(picture))).tobytes())
            return changed
        is_bytes = isinstance(picture, np.ndarray) and picture.dtype == np.uint8
        if not is_bytes or picture.ndim < 2 or picture.shape[2:] not in ((), (1,), (3,)):
            raise NotImplementedError(
                "ColorJitter takes a gray or RGB picture of Pillow's, or a uint8 array of one"
            )
        return (
            self._pixels(np.atleast_3d(picture)[..., ::-1])[..., ::-1].reshape(picture.shape).copy()
        )

    def _pixels(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        x = pixels.astype(np.float64)
        for change in random.sample(list(self._ranges), len(self._ranges)):
            x = np.clip(change(x, random.uniform(*self._ranges[change])), 0, 255)
        return x.round().astype(np.uint8)


_missing.explain_missing_names(__name__)
