"""A search along a line for a step that meets the strong Wolfe conditions.

It is algorithms 3.5 and 3.6 of Nocedal and Wright's Numerical Optimization, with cubic
interpolation. The safeguards have Paddle's constants, so that both try the same steps.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from proa._C import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9
_MAX_TRIALS = 25


class Point(NamedTuple):
    step: float
    loss: float
    slope: float  # Along the line.
    grad: Tensor


def _cubic_minimum(a: Point, b: Point, least: float, most: float) -> float:
    """Of the cubic with the losses and slopes of both. The middle of the range if it has none."""
    a, b = (a, b) if a.step <= b.step else (b, a)
    try:
        bend = a.slope + b.slope - 3 * (b.loss - a.loss) / (b.step - a.step)
        root = math.sqrt(bend * bend - a.slope * b.slope)
        step = b.step - (b.step - a.step) * (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        step = math.nan
    return (least + most) / 2 if math.isnan(step) else min(max(step, least), most)


def strong_wolfe(
    evaluate: Callable[[float], Point], start: Point, step: float, resolution: float
) -> Point:
    """`start` is at step 0, and `step` is tried first. Steps within `resolution` count as one. If
    the trials run out, it gives the lowest point that it still holds."""

    def is_too_high(point: Point) -> bool:
        return not point.loss <= start.loss + _DECREASE * point.step * start.slope

    def is_flat(point: Point) -> bool:
        return abs(point.slope) <= -_CURVATURE * start.slope

    # Go further and further, until a minimum lies between two points.
    before, point = start, evaluate(step)
    for trials in range(_MAX_TRIALS):
        if is_too_high(point) or (trials > 1 and point.loss >= before.loss):
            break
        if is_flat(point):
            return point
        if point.slope >= 0:
            break
        nearest = point.step + 0.01 * (point.step - before.step)
        before, point = point, evaluate(_cubic_minimum(before, point, nearest, point.step * 10))
    else:
        return point if point.loss < start.loss else start

    # Close in on it. The slope at `low` leads down toward `high`.
    low, high = (point, before) if point.loss < before.loss else (before, point)
    was_near_end = False
    for _ in range(trials, _MAX_TRIALS):
        left, right = sorted((low.step, high.step))
        if right - left < resolution:
            break
        step, margin = _cubic_minimum(low, high, left, right), (right - left) / 10
        is_near_end = min(step - left, right - step) < margin
        if is_near_end and (
            was_near_end or step in (left, right)
        ):  # The range would barely shrink.
            step, is_near_end = min(max(step, left + margin), right - margin), False
        was_near_end = is_near_end
        point = evaluate(step)
        if is_too_high(point) or point.loss >= low.loss:
            low, high = (point, low) if point.loss < low.loss else (low, point)
        elif is_flat(point):
            return point
        else:
            low, high = point, low if point.slope * (high.step - low.step) >= 0 else high
    return low
