"""The transforms that resize, pad, crop or erase.

They draw Python's and NumPy's random numbers in Paddle's order, so that a seed gives its windows.
"""

import math
import numbers
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from proa import tensor
from proa._C import Tensor
from proa.vision.transforms import _tensors, functional
from proa.vision.transforms._base import BaseTransform, checked_probability, is_traced

_ATTEMPTS = 10  # To draw a window that fits.


def _checked_range(name: str, span: Sequence[float], most: float = math.inf) -> Sequence[float]:
    if np.shape(span) != (2,) or not 0 <= span[0] <= span[1] <= most:
        raise AssertionError(f"{name} must be (least, most) within [0, {most}], but is {span!r}")
    return span


def _random_sides(area: int, scale: Sequence[float], ratio: Sequence[float]) -> tuple[int, int]:
    """Of a rectangle with a share of the area in `scale`, and a ratio of them in `ratio`."""
    covered = np.random.uniform(scale[0], scale[1]) * area
    aspect = math.exp(np.random.uniform(*np.log(ratio)))
    return round(math.sqrt(covered * aspect)), round(math.sqrt(covered / aspect))


def _traced_sides(
    area: int,
    scale: Sequence[float],
    ratio: Sequence[float],
    limits: Sequence[int],
    otherwise: Sequence[int],
) -> list[Tensor]:
    """As `_random_sides`, in a Program: the first attempt that is within the limits."""
    shares, aspects = tensor.rand([2, _ATTEMPTS]).unbind()
    covered = (shares * (scale[1] - scale[0]) + scale[0]) * area
    aspect = (aspects * math.log(ratio[1] / ratio[0])).exp() * ratio[0]
    drawn = tensor.stack([covered * aspect, covered / aspect], 1).sqrt().round()
    fits = ((drawn > 0) & (drawn <= _tensors.constant(list(limits), drawn))).all(1).astype("int32")
    choices = tensor.concat([drawn, _tensors.constant([list(otherwise)], drawn)])
    first = tensor.concat([fits, _tensors.constant([1], fits)]).argmax()
    return list(choices[first].astype("int64").unbind())


def _traced_offset(most: Any) -> Any:
    """A whole number from 0 to `most`, which may be a tensor."""
    return tensor.randint(0, 2**31 - 1, []) % (most + 1)


class Resize(BaseTransform):
    """To (height, width); or, keeping the proportions, so that the shorter side is `size`."""

    def __init__(
        self,
        size: int | Sequence[int],
        interpolation: str = "bilinear",
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        if not isinstance(size, numbers.Integral) and np.shape(size) != (2,):
            raise AssertionError(f"size must be an integer or (height, width), but is {size!r}")
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: Any) -> Any:
        return functional.resize(img, self.size, self.interpolation)


class Pad(BaseTransform):
    """`padding` is one width, (left and right, top and bottom), or (left, top, right, bottom)."""

    def __init__(
        self,
        padding: int | Sequence[int],
        fill: Any = 0,
        padding_mode: str = "constant",
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        functional._sides(padding, fill, padding_mode)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: Any) -> Any:
        return functional.pad(img, self.padding, self.fill, self.padding_mode)


class CenterCrop(BaseTransform):
    """The middle (height, width) of a picture."""

    def __init__(self, size: int | Sequence[int], keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.size = functional._pair(size)

    def _apply_image(self, img: Any) -> Any:
        return functional.center_crop(img, self.size)


class RandomCrop(BaseTransform):
    """A window of (height, width) at a random place, after any padding."""

    def __init__(
        self,
        size: int | Sequence[int],
        padding: int | Sequence[int] | None = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.size, self.padding, self.pad_if_needed = functional._pair(size), padding, pad_if_needed
        self.fill, self.padding_mode = fill, padding_mode

    def _get_param(self, img: Any, output_size: Sequence[int]) -> tuple[Any, Any, int, int]:
        (width, height), (rows, columns) = functional._known_size(img), output_size
        if rows > height or columns > width:
            raise ValueError(f"RandomCrop: {rows}x{columns} does not fit in {height}x{width}")
        if (rows, columns) == (height, width):
            return 0, 0, rows, columns
        draw = _traced_offset if is_traced(img) else lambda most: random.randint(0, most)
        return draw(height - rows), draw(width - columns), rows, columns

    def _apply_image(self, img: Any) -> Any:
        if self.padding is not None:
            img = functional.pad(img, self.padding, self.fill, self.padding_mode)
        width, height = functional._known_size(img)
        lacking = max(self.size[1] - width, 0), max(self.size[0] - height, 0)
        if self.pad_if_needed and any(lacking):
            img = functional.pad(img, lacking, self.fill, self.padding_mode)
        return functional.crop(img, *self._get_param(img, self.size))


class RandomResizedCrop(BaseTransform):
    """A random window, resized. Its share of the area is in `scale`, and its width over its height
    in `ratio`."""

    def __init__(
        self,
        size: int | Sequence[int],
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.size, self.interpolation = functional._pair(size), interpolation
        self.scale, self.ratio = _checked_range("scale", scale), _checked_range("ratio", ratio)

    def _window(self, img: Any) -> tuple[Any, Any, Any, Any]:
        width, height = size = functional._known_size(img)
        largest = (
            min(width, round(height * self.ratio[1])),
            min(height, round(width / self.ratio[0])),
        )
        if is_traced(img):
            across, down = _traced_sides(width * height, self.scale, self.ratio, size, largest)
            return _traced_offset(height - down), _traced_offset(width - across), down, across
        for _ in range(_ATTEMPTS):
            w, h = _random_sides(width * height, self.scale, self.ratio)
            if 0 < w <= width and 0 < h <= height:
                return random.randint(0, height - h), random.randint(0, width - w), h, w
        w, h = largest
        return (height - h) // 2, (width - w) // 2, h, w

    def _apply_image(self, img: Any) -> Any:
        window = functional.crop(img, *self._window(img))
        return functional.resize(window, self.size, self.interpolation)


class RandomErasing(BaseTransform):
    """With probability `prob`, fills a random window with `value`: a number, one for each channel,
    or "random". Its share of the area is in `scale`, and its height over its width in `ratio`."""

    def __init__(
        self,
        prob: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: float | Sequence[float] | str = 0,
        inplace: bool = False,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.prob, self.value, self.inplace = checked_probability(prob), value, inplace
        self.scale, self.ratio = _checked_range("scale", scale, 1), _checked_range("ratio", ratio)
        if value != "random" if isinstance(value, str) else np.size(value) not in (1, 3):
            raise ValueError(f'value must be one or three numbers or "random", but is {value!r}')

    def _filling(self, img: Any, height: int, width: int) -> Any:
        is_noise = isinstance(self.value, str)
        if not isinstance(img, Tensor):
            channels = np.atleast_3d(np.asarray(img)).shape[2]
            return (
                np.random.normal(size=[height, width, channels]) * 255 if is_noise else self.value
            )
        if is_noise:
            return tensor.randn([img.shape[-3], height, width]).astype(img.dtype)
        return _tensors.channel_constant(self.value, img)

    def _traced(self, img: Tensor, width: int, height: int) -> Any:
        limits = height - 1, width - 1
        sides = _traced_sides(width * height, self.scale, self.ratio, limits, (0, 0))
        spans = []
        for whole, side in zip((height, width), sides, strict=True):
            places = tensor.arange(whole) - _traced_offset(whole - side)
            spans.append((places >= 0) & (places < side))
        is_erased = spans[0].unsqueeze(1) & spans[1] & (tensor.rand([]) < self.prob)
        return tensor.where(is_erased, self._filling(img, height, width), img)

    def _window(self, img: Any, width: int, height: int) -> tuple[int, int, int, int, Any] | None:
        """Its top, left, height, width and filling; or None if nothing is to be erased."""
        for _ in range(_ATTEMPTS if random.random() < self.prob else 0):
            h, w = _random_sides(width * height, self.scale, self.ratio)
            if h < height and w < width:
                filling = self._filling(img, h, w)
                top, left = np.random.randint(height - h + 1), np.random.randint(width - w + 1)
                return top, left, h, w, filling
        return None

    def _apply_image(self, img: Any) -> Any:
        size = functional._known_size(img)
        if is_traced(img):
            return self._traced(img, *size)
        window = self._window(img, *size)
        return img if window is None else functional.erase(img, *window, self.inplace)
