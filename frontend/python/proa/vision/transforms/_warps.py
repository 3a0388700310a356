"""The transforms that flip, turn or distort at random."""

import random
from collections.abc import Sequence
from typing import Any, ClassVar

from proa import tensor
from proa.vision.transforms import functional
from proa.vision.transforms._base import BaseTransform, checked_probability, is_traced


def _listed(name: str, values: Any, *lengths: int) -> list[float]:
    if not isinstance(values, Sequence):
        raise TypeError(f"{name} must be a sequence, but is {values!r}")
    if len(values) not in lengths:
        raise ValueError(f"{name} must have {' or '.join(map(str, lengths))} numbers: {values!r}")
    return [float(value) for value in values]


def _angles(name: str, reach: Any, *lengths: int) -> list[float]:
    """A single number reaches both ways from 0."""
    if hasattr(reach, "__len__"):
        return _listed(name, list(reach), *lengths)
    if reach < 0:
        raise ValueError(f"{name} must not be a negative number, but is {reach}")
    return [-float(reach), float(reach)]


def _checked_filter(interpolation: str) -> str:
    if interpolation not in ("nearest", "bilinear", "bicubic"):
        raise AssertionError(
            f"interpolation must be nearest, bilinear or bicubic: {interpolation!r}"
        )
    return interpolation


class _RandomFlip(BaseTransform):
    _horizontally: ClassVar[bool]

    def __init__(self, prob: float = 0.5, keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.prob = checked_probability(prob)

    def _apply_image(self, img: Any) -> Any:
        flip = functional.hflip if self._horizontally else functional.vflip
        if is_traced(img):
            return tensor.where(tensor.rand([]) < self.prob, flip(img), img)
        return flip(img) if random.random() < self.prob else img


class RandomHorizontalFlip(_RandomFlip):
    """Swaps left and right, with probability `prob`."""

    _horizontally = True


class RandomVerticalFlip(_RandomFlip):
    """Swaps top and bottom, with probability `prob`."""

    _horizontally = False


class RandomRotation(BaseTransform):
    """Turns counterclockwise by an angle within `degrees` of 0, or in that range."""

    def __init__(
        self,
        degrees: float | Sequence[float],
        interpolation: str = "nearest",
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Any = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.degrees, self.interpolation = _angles("degrees", degrees, 2), interpolation
        self.expand, self.center, self.fill = expand, center, fill

    def _apply_image(self, img: Any) -> Any:
        least, most = self.degrees
        angle = (tensor.rand([]) if is_traced(img) else random.random()) * (most - least) + least
        return functional.rotate(
            img, angle, self.interpolation, self.expand, self.center, self.fill
        )


class RandomAffine(BaseTransform):
    """`affine` with arguments drawn from ranges. `translate` has the largest moves along x and y,
    as shares of the picture. `shear` has a range along x, and may have one along y."""

    def __init__(
        self,
        degrees: float | Sequence[float],
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: float | Sequence[float] | None = None,
        interpolation: str = "nearest",
        fill: Any = 0,
        center: Sequence[float] | None = None,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.degrees = _angles("degrees", degrees, 2)
        self.translate = None if translate is None else _listed("translate", translate, 2)
        self.scale = None if scale is None else _listed("scale", scale, 2)
        self.shear = None if shear is None else _angles("shear", shear, 2, 4)
        self.center = None if center is None else _listed("center", center, 2)
        self.interpolation, self.fill = _checked_filter(interpolation), fill
        if not all(0 <= share <= 1 for share in self.translate or ()):
            raise ValueError(f"translate must be within [0, 1], but is {translate}")
        if not all(factor > 0 for factor in self.scale or ()):
            raise ValueError(f"scale must be positive, but is {scale}")

    def _apply_image(self, img: Any) -> Any:
        size, moves, shears = functional._known_size(img), [0, 0], [0.0, 0.0]
        angle = random.uniform(*self.degrees)
        for axis, share in enumerate(self.translate or ()):
            moves[axis] = int(random.uniform(-share * size[axis], share * size[axis]))
        scale = random.uniform(*self.scale) if self.scale else 1.0
        for axis in range(len(ranges := self.shear or []) // 2):
            shears[axis] = random.uniform(ranges[2 * axis], ranges[2 * axis + 1])
        return functional.affine(
            img, angle, moves, scale, shears, self.interpolation, self.fill, self.center
        )


class RandomPerspective(BaseTransform):
    """With probability `prob`, moves each corner up to `distortion_scale` of the way inward."""

    def __init__(
        self,
        prob: float = 0.5,
        distortion_scale: float = 0.5,
        interpolation: str = "nearest",
        fill: Any = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        if not 0 <= distortion_scale <= 1:
            raise AssertionError(f"distortion_scale must be within [0, 1]: {distortion_scale}")
        self.prob, self.distortion_scale = checked_probability(prob), distortion_scale
        self.interpolation, self.fill = _checked_filter(interpolation), fill

    def get_params(
        self, width: int, height: int, distortion_scale: float
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The corners, clockwise from the top left, and where they go."""

        def moved(side: int, is_far: bool) -> int:
            reach = int(distortion_scale * (side // 2)) + 1
            return int(random.uniform(side - reach, side) if is_far else random.uniform(0, reach))

        corners = (False, False), (True, False), (True, True), (False, True)
        starts = [[x * (width - 1), y * (height - 1)] for x, y in corners]
        return starts, [[moved(width, x), moved(height, y)] for x, y in corners]

    def _apply_image(self, img: Any) -> Any:
        size = functional._known_size(img)
        if random.random() >= self.prob:
            return img
        corners = self.get_params(*size, self.distortion_scale)
        return functional.perspective(img, *corners, self.interpolation, self.fill)
