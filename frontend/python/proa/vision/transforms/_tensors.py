"""The functional transforms of Tensors of [channels, height, width], or of batches of them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from proa import nn, tensor
from proa._C import Tensor, call_on, dtype
from proa.vision.transforms import _maps

F = nn.functional


def constant(values: Any, like: Tensor) -> Tensor:
    """On the device of `like`, and of its dtype."""
    made: Tensor = call_on(like._gpu, tensor.to_tensor, values)
    return made.astype(like.dtype)


def channel_constant(values: Any, like: Tensor) -> Tensor:
    return constant(np.reshape(np.asarray(values, float), (-1, 1, 1)), like)


def floating(img: Tensor) -> Tensor:
    return img if img.is_floating_point() else img.astype(dtype.float32)


def _stored(x: Tensor, like: Tensor) -> Tensor:
    if like.is_floating_point():
        return x
    return (x.clip(0, 255) if like.dtype == dtype.uint8 else x).round().astype(like.dtype)


def _on_batch(img: Tensor, change: Callable[[Tensor], Tensor]) -> Tensor:
    """Applies what takes only a batch of floats."""
    x = floating(img)
    return _stored(change(x) if x.ndim == 4 else change(x.unsqueeze(0)).squeeze(0), img)


def size(img: Tensor) -> tuple[int, int]:
    return img.shape[-1], img.shape[-2]


def resize(img: Tensor, width: int, height: int, interpolation: str) -> Tensor:
    return _on_batch(img, lambda x: F.interpolate(x, [height, width], mode=interpolation.lower()))


def pad(img: Tensor, sides: Sequence[int], fill: Any, mode: str) -> Tensor:
    left, top, right, bottom = sides
    if mode != "constant":
        for axis, widths in ((-2, (top, bottom)), (-1, (left, right))):
            order = np.pad(np.arange(img.shape[axis]), widths, mode)  # type: ignore[call-overload]
            img = img.index_select(call_on(img._gpu, tensor.to_tensor, order), img.ndim + axis)
        return img

    def padded(x: Tensor) -> Any:
        if np.ndim(fill) == 0:
            return F.pad(x, [left, right, top, bottom], value=float(fill))
        is_inside = F.pad(tensor.ones_like(x), [left, right, top, bottom]) > 0
        inside = F.pad(x, [left, right, top, bottom])
        return tensor.where(is_inside, inside, channel_constant(fill, x))

    return _on_batch(img, padded)


def crop(img: Tensor, top: Any, left: Any, height: Any, width: Any) -> Tensor:
    return img[..., top : top + height, left : left + width]


def flip(img: Tensor, horizontally: bool) -> Tensor:
    return img.flip([-1 if horizontally else -2])


def erase(img: Tensor, rows: slice, columns: slice, value: Any, inplace: bool) -> Tensor:
    erased = img if inplace else img.clone()
    erased[..., rows, columns] = value
    return erased


def warp(
    img: Tensor, plane_map: _maps.Map, size: Sequence[Any], interpolation: str, fill: Any
) -> Tensor:
    """Whole coordinates are the corners of pixels."""
    if interpolation not in ("nearest", "bilinear"):
        raise ValueError(f"a Tensor is warped by nearest or bilinear, not by {interpolation!r}")

    def centres(count: Any) -> Tensor:
        steps: Tensor = call_on(img._gpu, tensor.arange, 0, count, 1, dtype.float64)
        return steps + 0.5

    across, down = _maps.sources(plane_map, centres(size[0]), centres(size[1]).unsqueeze(1))
    grid = tensor.stack([across * 2 / img.shape[-1] - 1, down * 2 / img.shape[-2] - 1], -1)

    def sampled(x: Tensor) -> Tensor:
        # Every picture of a batch has the same grid, so they go as the channels of one.
        points = grid.astype(x.dtype).unsqueeze(0)
        planes = x.flatten(0, 1).unsqueeze(0)
        y = F.grid_sample(planes, points, interpolation, align_corners=False)
        y = y.squeeze(0).unflatten(0, [-1, x.shape[1]])
        if fill is None or (interpolation == "nearest" and not np.any(fill)):
            return y
        ones = tensor.ones_like(planes[:, :1])
        covered = F.grid_sample(ones, points, interpolation, align_corners=False)
        return y * covered + (1 - covered) * channel_constant(fill, x)

    return _on_batch(img, sampled)


def rotate(
    img: Tensor, angle: Any, interpolation: str, expand: bool, center: Any, fill: Any
) -> Tensor:
    angle = angle.reshape([]).astype(dtype.float64) if isinstance(angle, Tensor) else angle
    middle = [side / 2 for side in size(img)]
    return warp(img, *_maps.rotation(angle, size(img), center, expand, middle), interpolation, fill)


def _is_gray(img: Tensor) -> bool:
    if img.shape[-3] not in (1, 3):
        raise ValueError(f"a picture must have 1 or 3 channels, but has the shape {img.shape}")
    return bool(img.shape[-3] == 1)


def _luma(img: Tensor) -> Tensor:
    x = floating(img)
    if _is_gray(x):
        return x
    return (x * channel_constant([0.2989, 0.587, 0.114], x)).sum(-3, keepdim=True)


def gray(img: Tensor, channels: int) -> Tensor:
    return tensor.concat([_stored(_luma(img), img)] * channels, -3)


def _scaled_from(origin: Tensor, img: Tensor, factor: float) -> Tensor:
    white = 1 if img.is_floating_point() else 255
    return _stored(tensor.lerp(origin, floating(img), float(factor)).clip(0, white), img)


def brighten(img: Tensor, factor: float) -> Tensor:
    return _scaled_from(tensor.zeros_like(floating(img)), img, factor)


def contrast(img: Tensor, factor: float) -> Tensor:
    return _scaled_from(_luma(img).mean([-3, -2, -1], keepdim=True), img, factor)


def saturate(img: Tensor, factor: float) -> Tensor:
    return img if _is_gray(img) else _scaled_from(_luma(img), img, factor)


def turn_hue(img: Tensor, turns: float) -> Tensor:
    if _is_gray(img):
        return img
    x = floating(img)
    red, green, blue = x.split(3, -3)
    value = x.max(-3, keepdim=True)
    chroma = value - x.min(-3, keepdim=True)
    divisor = tensor.where(chroma == 0, tensor.ones_like(chroma), chroma)
    others = tensor.where(green == value, 2 + (blue - red) / divisor, 4 + (red - green) / divisor)
    sixths = tensor.where(red == value, (green - blue) / divisor, others) + 6 * turns
    # A channel is full within a sixth of a turn of its own hue, and fades over the next sixth.
    distance = ((sixths - channel_constant([0, 2, 4], x) + 3) % 6 - 3).abs()
    return _stored(value - chroma * (distance - 1).clip(0, 1), img)
