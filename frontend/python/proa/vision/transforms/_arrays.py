"""The functional transforms of arrays of [height, width] or [height, width, channels].

Resampling is OpenCV's if that is installed, as in Paddle. Otherwise NumPy follows its rules.
"""

import functools
import importlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from proa.vision.transforms import _maps

Pixels: TypeAlias = NDArray[Any]

_OPENCV_FILTERS = {
    "nearest": "INTER_NEAREST",
    "bilinear": "INTER_LINEAR",
    "bicubic": "INTER_CUBIC",
    "area": "INTER_AREA",
    "lanczos": "INTER_LANCZOS4",
}
_LUMA = np.array([0.299, 0.587, 0.114])  # Of red, green and blue.
_CONTRAST_PIVOT = 74  # The level that Paddle leaves as it is.


@functools.cache
def _opencv() -> Any:
    try:
        return importlib.import_module("cv2")
    except ImportError:
        return None


def _check_filter(name: str) -> None:
    if name not in _OPENCV_FILTERS:
        known = tuple(_OPENCV_FILTERS)
        raise ValueError(f"an array's interpolation must be one of {known}, but is {name!r}")
    if name in ("area", "lanczos") and not _opencv():
        raise ImportError(f"{name} interpolation of an array needs OpenCV; install opencv-python")


def _taps(at: Pixels, interpolation: str) -> list[tuple[Pixels, Any]]:
    """The indices that make up the samples at fractional positions, with their weights."""
    if interpolation == "nearest":
        return [(np.floor(at + 0.5).astype(np.intp), np.ones_like(at))]
    low = np.floor(at).astype(np.intp)
    if interpolation == "bilinear":
        return [(low, 1 - (at - low)), (low + 1, at - low)]
    taps = []
    for step in (-1, 0, 1, 2):
        t = np.abs(at - low - step)  # Keys' cubic, with a = -0.75.
        near, far = (1.25 * t - 2.25) * t * t + 1, -0.75 * (t - 1) * (t - 2) ** 2
        taps.append((low + step, near if step in (0, 1) else far))
    return taps


def _stored(values: Any, dtype: np.dtype[Any], rounds: bool = True) -> Pixels:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = np.clip(np.rint(values) if rounds else values, limits.min, limits.max)
    return np.asarray(values).astype(dtype)


def _colour(img: Pixels, fill: Any) -> Pixels:
    """A level for each channel."""
    channels = np.atleast_3d(img).shape[2]
    levels = np.ravel(np.asarray(0 if fill is None else fill, float))
    return np.pad(levels, (0, channels))[:channels] if levels.size > 1 else levels.repeat(channels)


def size(img: Pixels) -> tuple[int, int]:
    return img.shape[1], img.shape[0]


def pixels(img: Pixels) -> Pixels:
    return img


def resize(img: Pixels, width: int, height: int, interpolation: str) -> Any:
    _check_filter(interpolation)
    if cv2 := _opencv():
        flag = getattr(cv2, _OPENCV_FILTERS[interpolation])
        x = cv2.resize(img, (width, height), interpolation=flag)
        return x.reshape(height, width, *img.shape[2:])
    x = img
    for count in (height, width):  # Each pass resamples axis 0, and then swaps it with axis 1.
        if interpolation == "nearest":
            x = x[np.arange(count) * len(x) // count]
        else:
            taps = _taps((np.arange(count) + 0.5) * len(x) / count - 0.5, interpolation)
            x = sum((x.take(index, 0, mode="clip").T * weight).T for index, weight in taps)
        x = x.swapaxes(0, 1)
    return np.ascontiguousarray(x if interpolation == "nearest" else _stored(x, img.dtype))


def pad(img: Pixels, sides: Sequence[int], fill: Any, mode: Any) -> Pixels:
    left, top, right, bottom = sides
    padded: Pixels = np.pad(img, [(top, bottom), (left, right), (0, 0)][: img.ndim], mode)
    if mode == "constant":
        padded[...] = _stored(_colour(img, fill), img.dtype)
        padded[top : top + img.shape[0], left : left + img.shape[1]] = img
    return padded


def crop(img: Pixels, top: int, left: int, height: int, width: int) -> Pixels:
    return img[top : top + height, left : left + width]


def flip(img: Pixels, horizontally: bool) -> Pixels:
    return np.flip(img, int(horizontally)).copy()


def erase(img: Pixels, rows: slice, columns: slice, value: Any, inplace: bool) -> Pixels:
    erased = img if inplace else img.copy()
    np.atleast_3d(erased)[rows, columns] = _stored(value, img.dtype, rounds=False)
    return erased


def warp(
    img: Pixels, plane_map: _maps.Map, size: Sequence[int], interpolation: str, fill: Any
) -> Any:
    """Whole coordinates are the centres of pixels."""
    _check_filter(interpolation)
    (width, height), colour = size, _colour(img, fill)
    if (cv2 := _opencv()) and colour.size <= 4:
        matrix = np.reshape([*plane_map, 1.0], (3, 3))
        run, rows = (cv2.warpPerspective, 3) if any(plane_map[6:]) else (cv2.warpAffine, 2)
        flags = getattr(cv2, _OPENCV_FILTERS[interpolation]) | cv2.WARP_INVERSE_MAP
        x = run(img, matrix[:rows], (width, height), flags=flags, borderValue=colour.tolist())
        return x.reshape(height, width, *img.shape[2:])
    # Whatever is outside the picture is read from a frame of the fill.
    framed = pad(np.atleast_3d(img), (1, 1, 1, 1), colour, "constant")
    with np.errstate(all="ignore"):
        across, down = _maps.sources(plane_map, np.arange(width), np.arange(height)[:, None])
    across, down = (np.nan_to_num(at, nan=-9).clip(-9, 2**30) for at in (across, down))
    x = sum(
        framed[(row + 1).clip(0, len(framed) - 1), (column + 1).clip(0, framed.shape[1] - 1)]
        * (row_weight * column_weight)[..., None]
        for row, row_weight in _taps(down, interpolation)
        for column, column_weight in _taps(across, interpolation)
    )
    return _stored(x, img.dtype).reshape(height, width, *img.shape[2:])


def rotate(
    img: Pixels, angle: float, interpolation: str, expand: bool, center: Any, fill: Any
) -> Any:
    return warp(img, *_maps.rotation(angle, size(img), center, expand, (0, 0)), interpolation, fill)


def _luma(rgb: Pixels) -> Pixels:
    if rgb.shape[2] not in (1, 3, 4):
        raise ValueError(f"a picture must have 1, 3 or 4 channels last, but is {list(rgb.shape)}")
    return rgb if rgb.shape[2] == 1 else rgb[..., :3] @ _LUMA[:, None]


def gray(img: Pixels, channels: int) -> Pixels:
    """Red is first here, though blue is below: so Paddle has it."""
    return _stored(_luma(np.atleast_3d(img)), img.dtype).repeat(channels, 2)


def luma_of_bgr(x: Pixels) -> Pixels:
    return _luma(x[..., 2::-1])


def turned_bgr(x: Pixels, turns: float) -> Pixels:
    """Floats of [height, width, 1 or 3], with their hue turned."""
    if x.shape[-1] == 1:
        return x
    rgb = x[..., 2::-1]
    value, top = rgb.max(-1, keepdims=True), rgb.argmax(-1, keepdims=True)
    chroma = value - rgb.min(-1, keepdims=True)
    lean = np.take_along_axis(rgb, (top + 1) % 3, -1) - np.take_along_axis(rgb, (top + 2) % 3, -1)
    sixths = 2 * top + lean / np.where(chroma == 0, 1, chroma) + 6 * turns
    # A channel is full within a sixth of a turn of its own hue, and fades over the next sixth.
    distance = np.abs((sixths - np.array([4, 2, 0]) + 3) % 6 - 3)
    turned: Pixels = value - chroma * np.clip(distance - 1, 0, 1)
    return turned


def _levels(values: Pixels, like: Pixels) -> Pixels:
    levels: Pixels = values.clip(0, 255).astype(like.dtype).reshape(like.shape)
    return levels


def brighten(img: Pixels, factor: float) -> Pixels:
    return _levels(img.astype(float) * factor, img)


def contrast(img: Pixels, factor: float) -> Pixels:
    return _levels((img.astype(float) - _CONTRAST_PIVOT) * factor + _CONTRAST_PIVOT, img)


def saturate(img: Pixels, factor: float) -> Pixels:
    x = np.atleast_3d(img).astype(float)
    return _stored((x * factor + luma_of_bgr(x) * (1 - factor)).clip(0, 255), img.dtype).reshape(
        img.shape
    )


def turn_hue(img: Pixels, turns: float) -> Pixels:
    x = np.atleast_3d(img).astype(float)
    x[..., :3] = turned_bgr(x, turns)
    return _stored(x, img.dtype).reshape(img.shape)
