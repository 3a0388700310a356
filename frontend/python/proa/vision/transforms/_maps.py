"""Maps of the plane, which say where in a picture each point of a warped one comes from.

A map is eight numbers: (x, y) comes from (ax + by + c, dx + ey + f) / (gx + hy + 1). In a Program
they may be tensors.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from proa._C import Tensor

Map: TypeAlias = Sequence[Any]


def _about(linear: Sequence[Any], source: Sequence[Any], target: Sequence[Any]) -> Map:
    """The affine map with this 2x2 part in which the point `target` comes from `source`."""
    (a, b, d, e), (x, y) = linear, target
    return a, b, source[0] - a * x - b * y, d, e, source[1] - d * x - e * y, 0.0, 0.0


def affine(
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: Sequence[float],
    center: Sequence[float],
) -> Map:
    """Shears, turns clockwise and scales about the centre, and then moves."""
    turn, along_x, along_y = map(math.radians, (angle, *shear))
    turning = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
    shear_x = np.array([[1, -math.tan(along_x)], [0, 1]])
    shear_y = np.array([[1, 0], [-math.tan(along_y), 1]])
    inverse = np.linalg.inv(scale * turning @ shear_y @ shear_x)
    moved = [at + by for at, by in zip(center, translate, strict=True)]
    return _about(inverse.ravel().tolist(), center, moved)


def _span(middle: Any, half: Any) -> Any:
    """How many pixels an interval touches."""
    if isinstance(half, Tensor):
        return (middle + half).ceil() - (middle - half).floor()
    return math.ceil(round(middle + half, 9)) - math.floor(round(middle - half, 9))


def rotation(
    angle: Any,
    size: Sequence[int],
    center: Sequence[float] | None,
    expand: bool,
    grid: Sequence[float],
) -> tuple[Map, Sequence[Any]]:
    """A counterclockwise turn, and the width and height of the result. With `expand`, that covers
    the turned picture with whole pixels, one of which has a corner at `grid`."""
    turn = angle * (math.pi / 180)
    cos: Any
    sin: Any
    if isinstance(turn, Tensor):
        cos, sin = turn.cos(), turn.sin()
    else:
        cos, sin = round(math.cos(turn), 15), round(math.sin(turn), 15)
    linear, (x, y) = (cos, -sin, sin, cos), (size[0] / 2, size[1] / 2)
    pivot = (x, y) if center is None else center
    a, b, c, d, e, f, *_ = turned = _about(linear, pivot, pivot)
    if not expand:
        return turned, size
    width = _span(a * x + b * y + c - grid[0], abs(a) * x + abs(b) * y)
    height = _span(d * x + e * y + f - grid[1], abs(d) * x + abs(e) * y)
    moved = pivot[0] + width / 2 - x, pivot[1] + height / 2 - y
    return _about(linear, pivot, moved), (width, height)


def perspective(starts: Sequence[Sequence[float]], ends: Sequence[Sequence[float]]) -> Map:
    """The map in which each of four `ends` comes from its one of `starts`."""
    if np.shape(starts) != (4, 2) or np.shape(ends) != (4, 2):
        raise ValueError("perspective: startpoints and endpoints must each be four points (x, y)")
    rows = []
    for (u, v), (x, y) in zip(starts, ends, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    solution = np.linalg.lstsq(np.array(rows, float), np.ravel(starts), rcond=None)[0]
    return tuple(solution.tolist())


def between_centres(affine_map: Map) -> Map:
    """The same affine map, where whole coordinates are the centres of pixels, not their corners."""
    a, b, c, d, e, f, *_ = affine_map
    return _about((a, b, d, e), (c - 0.5, f - 0.5), (-0.5, -0.5))


def sources(plane_map: Map, x: Any, y: Any) -> tuple[Any, Any]:
    """Where the points of arrays or tensors come from."""
    a, b, c, d, e, f, g, h = plane_map
    depth = x * g + y * h + 1
    return (x * a + y * b + c) / depth, (x * d + y * e + f) / depth
