"""Changes to one picture, each of which gives the kind of picture that it is given.

A picture is Pillow's, an array of [height, width] or [height, width, channels], or a Tensor of
[channels, height, width] or a batch of those.
"""

import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from proa._C import Tensor
from proa.tensor import creation
from proa.vision.transforms import _arrays, _maps, _pillow, _tensors

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_hue",
    "adjust_saturation",
    "affine",
    "center_crop",
    "crop",
    "erase",
    "hflip",
    "normalize",
    "pad",
    "perspective",
    "resize",
    "rotate",
    "to_grayscale",
    "to_tensor",
    "vflip",
]

_PADDING_MODES = ("constant", "edge", "reflect", "symmetric")


def _is_pil_image(img: Any) -> bool:
    image = sys.modules.get("PIL.Image")  # There can be no such picture before that is imported.
    return image is not None and isinstance(img, image.Image)


def _is_tensor_image(img: Any) -> bool:
    return isinstance(img, Tensor)


def _is_numpy_image(img: Any) -> bool:
    return isinstance(img, np.ndarray) and img.ndim in (2, 3)


def _backend(img: Any) -> Any:
    """The module with the transforms of this kind of picture."""
    if _is_tensor_image(img):
        if img.ndim not in (3, 4):
            raise RuntimeError(f"a picture's Tensor must have rank 3 or 4, but is {img.shape}")
        return _tensors
    if _is_numpy_image(img):
        return _arrays
    if _is_pil_image(img):
        return _pillow
    found = f"an array of rank {img.ndim}" if isinstance(img, np.ndarray) else type(img).__name__
    raise TypeError(f"a picture must be Pillow's, a Tensor or an array of rank 2 or 3, not {found}")


def _get_image_size(img: Any) -> tuple[int, int]:
    """The width and the height."""
    width, height = _backend(img).size(img)
    return width, height


def _known_size(img: Any) -> tuple[int, int]:
    size = _get_image_size(img)
    if any(isinstance(side, int) and side < 0 for side in size):
        raise NotImplementedError(f"this transform needs a known height and width: {img.shape}")
    return size


def _is_channels_first(data_format: str) -> bool:
    if str(data_format).upper() not in ("CHW", "HWC"):
        raise ValueError(f"data_format must be CHW or HWC, but is {data_format!r}")
    return data_format.upper() == "CHW"


def _pair(size: Any) -> Sequence[Any]:
    pair = (int(size),) * 2 if isinstance(size, numbers.Real) else size  # type: ignore[call-overload]
    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise TypeError(f"a size must be a number or (height, width), but is {size!r}")
    return tuple(pair)


def _sides(padding: Any, fill: Any, padding_mode: str) -> Sequence[int]:
    """Checks the arguments of `pad`, and gives the widths at the left, top, right and bottom."""
    if not isinstance(padding, numbers.Number | list | tuple):
        raise TypeError(f"padding must be a number, a list or a tuple, but is {padding!r}")
    if not isinstance(fill, numbers.Number | str | list | tuple):
        raise TypeError(f"fill must be a number, a colour's name or a sequence, but is {fill!r}")
    if not isinstance(padding_mode, str):
        raise TypeError(f"padding_mode must be a string, but is {padding_mode!r}")
    if padding_mode not in _PADDING_MODES:
        raise AssertionError(f"padding_mode must be one of {_PADDING_MODES}: {padding_mode!r}")
    widths: list[Any] = list(padding) if isinstance(padding, list | tuple) else [padding] * 2
    if len(widths) not in (2, 4):
        raise ValueError(f"padding must have 2 or 4 widths, but has {len(widths)}")
    return widths * (4 // len(widths))


def _check_factor(name: str, factor: float) -> None:
    if not factor >= 0:
        raise ValueError(f"{name}_factor must not be negative, but is {factor}")


def to_tensor(pic: Any, data_format: str = "CHW") -> Tensor:
    """A Tensor with an axis of channels. Bytes become float32 from 0 to 1."""
    is_first = _is_channels_first(data_format)
    if isinstance(pic, Tensor):
        return pic if is_first else pic.moveaxis(-3, -1)
    pixels = np.atleast_3d(_backend(pic).pixels(pic))
    pixels = pixels.transpose(2, 0, 1) if is_first else pixels
    if pixels.dtype == np.uint8:
        pixels = pixels.astype(np.float32) / np.float32(255)
    return creation.to_tensor(pixels)


def normalize(img: Any, mean: Any, std: Any, data_format: str = "CHW", to_rgb: bool = False) -> Any:
    """(img - mean) / std, with a mean and a std for each channel. Pillow's picture gives an array.
    `to_rgb` first reverses the channels, unless `img` is a Tensor."""
    is_first = _is_channels_first(data_format)
    shape = (-1, 1, 1) if is_first else (1, 1, -1)
    if _backend(img) is _tensors:
        x = _tensors.floating(img)
        shift, spread = (
            _tensors.constant(np.reshape(np.asarray(each, float), shape), x) for each in (mean, std)
        )
        return (x - shift) / spread
    pixels = img if isinstance(img, np.ndarray) else np.asarray(img, np.float32)
    if pixels.ndim == 2:
        pixels = pixels[None] if is_first else pixels[..., None]
    pixels = np.flip(pixels, 0 if is_first else -1) if to_rgb else pixels
    means, stds = (np.reshape(np.asarray(each, np.float32), shape) for each in (mean, std))
    return (pixels - means) / stds


def resize(img: Any, size: int | Sequence[int], interpolation: str = "bilinear") -> Any:
    """To (height, width); or, keeping the proportions, so that the shorter side is `size`."""
    backend = _backend(img)
    if isinstance(size, int | np.integer):
        width, height = _known_size(img)
        shorter = min(width, height)
        if shorter == size:
            return img
        if shorter == 0:
            raise ValueError("resize: the picture is empty")
        width, height = int(size * width / shorter), int(size * height / shorter)
    elif isinstance(size, numbers.Number):
        raise TypeError(f"resize: size must be an integer or (height, width), but is {size!r}")
    else:
        height, width = _pair(size)
    if any(not isinstance(side, Tensor) and side <= 0 for side in (width, height)):
        raise ValueError(f"resize: size must be positive, but is {size}")
    return backend.resize(img, width, height, interpolation)


def pad(
    img: Any, padding: int | Sequence[int], fill: Any = 0, padding_mode: str = "constant"
) -> Any:
    """`padding` is one width, (left and right, top and bottom), or (left, top, right, bottom)."""
    if padding_mode != "constant":
        _known_size(img)
    return _backend(img).pad(img, _sides(padding, fill, padding_mode), fill, padding_mode)


def crop(img: Any, top: Any, left: Any, height: Any, width: Any) -> Any:
    """A window of the picture."""
    return _backend(img).crop(img, top, left, height, width)


def center_crop(img: Any, output_size: int | Sequence[int]) -> Any:
    """The middle (height, width) of the picture, which is padded with zeros if it is smaller."""
    (height, width), (old_width, old_height) = _pair(output_size), _known_size(img)
    top, left = round((old_height - height) / 2), round((old_width - width) / 2)
    if height > old_height or width > old_width:
        sides = -left, -top, left + width - old_width, top + height - old_height
        img, top, left = pad(img, [max(side, 0) for side in sides]), max(top, 0), max(left, 0)
    return crop(img, top, left, height, width)


def hflip(img: Any) -> Any:
    """Swaps left and right."""
    return _backend(img).flip(img, horizontally=True)


def vflip(img: Any) -> Any:
    """Swaps top and bottom."""
    return _backend(img).flip(img, horizontally=False)


def erase(img: Any, i: Any, j: Any, h: Any, w: Any, v: Any, inplace: bool = False) -> Any:
    """Writes `v` in the h by w window whose corner is in row i and column j."""
    return _backend(img).erase(img, slice(i, i + h), slice(j, j + w), v, inplace)


def rotate(
    img: Any,
    angle: Any,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Any = 0,
) -> Any:
    """Counterclockwise, in degrees, about the middle or the point (x, y). With `expand` the result
    is as large as the turned picture."""
    _known_size(img)
    return _backend(img).rotate(img, angle, interpolation, expand, center, fill)


def affine(
    img: Any,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: float | Sequence[float],
    interpolation: str = "nearest",
    fill: Any = 0,
    center: Sequence[float] | None = None,
) -> Any:
    """Shears along x and y, turns clockwise (both in degrees) and scales about the middle or the
    point (x, y), and then moves by `translate`."""
    backend, size = _backend(img), _known_size(img)
    for name, value, kind in (
        ("angle", angle, numbers.Real),
        ("translate", translate, list | tuple),
        ("shear", shear, numbers.Real | list | tuple),
        ("interpolation", interpolation, str),
        ("center", center, list | tuple | None),
    ):
        if not isinstance(value, kind):
            raise TypeError(f"affine: {name} cannot be {value!r}")
    shears = list(shear) if isinstance(shear, Sequence) else [shear, 0.0]
    if len(translate) != 2 or len(shears) not in (1, 2) or not scale > 0:
        raise ValueError(
            "affine needs two translations, one or two shears and a positive scale, but has"
            f" {translate}, {shear} and {scale}"
        )
    pivot = [side / 2 for side in size] if center is None else center
    plane_map = _maps.affine(angle, translate, scale, (shears[0], shears[-1]), pivot)
    plane_map = _maps.between_centres(plane_map) if backend is _arrays else plane_map
    return backend.warp(img, plane_map, size, interpolation, fill)


def perspective(
    img: Any,
    startpoints: Sequence[Sequence[float]],
    endpoints: Sequence[Sequence[float]],
    interpolation: str = "nearest",
    fill: Any = 0,
) -> Any:
    """Moves four points (x, y) to four others, and keeps lines straight."""
    backend, plane_map = _backend(img), _maps.perspective(startpoints, endpoints)
    return backend.warp(img, plane_map, _known_size(img), interpolation, fill)


def to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    """The brightness of an RGB picture, in one channel or in three equal ones."""
    backend = _backend(img)
    if num_output_channels not in (1, 3):
        raise ValueError(f"num_output_channels must be 1 or 3, but is {num_output_channels}")
    return backend.gray(img, num_output_channels)


def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    """0 gives black, and 1 the same picture."""
    _check_factor("brightness", brightness_factor)
    return _backend(img).brighten(img, brightness_factor)


def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    """0 gives the mean gray (or, as in Paddle, level 74 in an array), and 1 the same picture."""
    _check_factor("contrast", contrast_factor)
    return _backend(img).contrast(img, contrast_factor)


def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    """0 gives grays, and 1 the same picture. An array has blue first."""
    _check_factor("saturation", saturation_factor)
    return _backend(img).saturate(img, saturation_factor)


def adjust_hue(img: Any, hue_factor: float) -> Any:
    """Turns the hue by at most half a turn either way. An array has blue first."""
    if not -0.5 <= hue_factor <= 0.5:
        raise ValueError(f"hue_factor must be within [-0.5, 0.5], but is {hue_factor}")
    return _backend(img).turn_hue(img, hue_factor)
