"""The functional transforms of Pillow's pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proa.utils import try_import
from proa.vision.transforms import _arrays
from proa.vision.transforms._maps import Map

_FILTERS = ("nearest", "bilinear", "bicubic", "box", "lanczos", "hamming")


def _filter(name: str) -> Any:
    if name not in _FILTERS:
        raise ValueError(f"a picture's interpolation must be one of {_FILTERS}, but is {name!r}")
    return getattr(try_import("PIL.Image"), name.upper())


def _colour(img: Any, fill: Any) -> Any:
    """Pillow would take a number for packed channels. Here it is a gray."""
    if isinstance(fill, list | tuple):
        return fill[0] if img.mode in ("1", "L", "I", "F") else tuple(fill)
    if fill is None or isinstance(fill, str) or img.mode == "F":
        return fill
    colours = [band for band in img.getbands() if band != "A"]
    return (int(fill),) * len(colours) if len(img.getbands()) > 1 else int(fill)


def _like(img: Any, pixels: Any) -> Any:
    """A picture of these pixels, with the mode and palette of `img`."""
    if img.mode == "1":  # Its bytes hold eight pixels each.
        return try_import("PIL.Image").fromarray(pixels)
    made = img.crop((0, 0, pixels.shape[1], pixels.shape[0]))
    made.frombytes(pixels.tobytes())
    return made


def size(img: Any) -> tuple[int, int]:
    return img.width, img.height


def pixels(img: Any) -> Any:
    if img.mode == "1":
        return np.asarray(img.convert("L"))
    return np.asarray(img, np.int32 if img.mode.startswith("I") else None)


def resize(img: Any, width: int, height: int, interpolation: str) -> Any:
    return img.resize((width, height), _filter(interpolation))


def pad(img: Any, sides: Sequence[int], fill: Any, mode: str) -> Any:
    if mode != "constant":
        return _like(img, _arrays.pad(np.asarray(img), sides, fill, mode))
    return try_import("PIL.ImageOps").expand(img, tuple(sides), _colour(img, fill))


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    return img.crop((left, top, left + width, top + height))


def flip(img: Any, horizontally: bool) -> Any:
    image = try_import("PIL.Image")
    return img.transpose(image.FLIP_LEFT_RIGHT if horizontally else image.FLIP_TOP_BOTTOM)


def erase(img: Any, rows: slice, columns: slice, value: Any, inplace: bool) -> Any:
    return _like(img, _arrays.erase(np.asarray(img), rows, columns, value, False))


def warp(img: Any, plane_map: Map, size: Sequence[int], interpolation: str, fill: Any) -> Any:
    image = try_import("PIL.Image")
    kind, count = (image.PERSPECTIVE, 8) if any(plane_map[6:]) else (image.AFFINE, 6)
    return img.transform(
        tuple(size), kind, plane_map[:count], _filter(interpolation), fillcolor=_colour(img, fill)
    )


def rotate(img: Any, angle: float, interpolation: str, expand: bool, center: Any, fill: Any) -> Any:
    pivot = None if center is None else tuple(center)
    return img.rotate(angle, _filter(interpolation), expand, pivot, fillcolor=_colour(img, fill))


def gray(img: Any, channels: int) -> Any:
    return img.convert("L") if channels == 1 else img.convert("L").convert("RGB")


def brighten(img: Any, factor: float) -> Any:
    return try_import("PIL.ImageEnhance").Brightness(img).enhance(factor)


def contrast(img: Any, factor: float) -> Any:
    return try_import("PIL.ImageEnhance").Contrast(img).enhance(factor)


def saturate(img: Any, factor: float) -> Any:
    return try_import("PIL.ImageEnhance").Color(img).enhance(factor)


def turn_hue(img: Any, turns: float) -> Any:
    if img.mode in ("1", "L", "I", "F"):
        return img
    hue, *others = img.convert("HSV").split()
    turned = hue.point([(level + int(turns * 255)) % 256 for level in range(256)])
    return try_import("PIL.Image").merge("HSV", (turned, *others)).convert(img.mode)
