"""The edges of a histogram's bins, and histograms over several dimensions."""

import math
from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C import Tensor, ops
from proa.tensor._arguments import ArgumentError, Operand, Size, converted, dim, like, product
from proa.tensor.creation import linspace, to_tensor
from proa.tensor.stat import bincount

__all__ = ["histogram_bin_edges", "histogramdd"]


def _edges(low: Operand, high: Operand, bins: int, dtype: _C.dtype | None) -> Tensor:
    """A range of no width is given a width of 1."""
    if not isinstance(bins, int) or bins < 1:
        raise ValueError(f"the number of bins must be a positive integer, but is {bins!r}")
    if not isinstance(low, Tensor) and not -math.inf < low <= high < math.inf:
        raise ValueError(f"the bins must span a finite range upward, but span {low} to {high}")
    margin = (low == high) * 0.5
    return linspace(low - margin, high + margin, bins + 1, dtype)


def histogram_bin_edges(
    input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0, name: str | None = None
) -> Tensor:
    """The edges of equal bins from min to max. If both are 0, the bins span the input."""
    if not isinstance(input, Tensor):
        raise TypeError(f"histogram_bin_edges needs a Tensor, but got {type(input).__name__}")
    if min == max == 0 and 0 not in input.shape:
        x = converted(input.detach(), _C.dtype.float64)
        return _edges(ops.min(x), ops.max(x), bins, None)
    return _edges(min, max, bins, None)._beside(input)


def _all_edges(points: Tensor, bins: Any, ranges: Sequence[float] | None) -> list[Tensor]:
    count = points.shape[1]
    bins = [bins] * count if isinstance(bins, int) else bins
    if not isinstance(bins, list | tuple) or len(bins) != count:
        raise ArgumentError(
            f"histogramdd needs bins for each of {count} dimensions, but got {bins}"
        )
    if ranges is not None and len(ranges) != 2 * count:
        raise ArgumentError(f"histogramdd needs two ends for each of {count} dimensions")
    edges = []
    for i, each in enumerate(bins):
        if not isinstance(each, int):
            edges.append(to_tensor(each, points.dtype))
        elif ranges is None:
            edges.append(_edges(ops.min(points[:, i]), ops.max(points[:, i]), each, points.dtype))
        else:
            edges.append(_edges(ranges[2 * i], ranges[2 * i + 1], each, points.dtype))
    return [each._beside(points) for each in edges]


def histogramdd(
    x: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor] = 10,
    ranges: Sequence[float] | None = None,
    density: bool = False,
    weights: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """The histogram of the points that are x's last axis, and the edges in each dimension.

    `bins` has counts, or the edges themselves. `ranges` has the two ends of each dimension in turn.
    """
    if not x.is_floating_point() or not isinstance(density, bool):
        raise TypeError(f"histogramdd needs floats and a bool, but got {x.dtype} and {density!r}")
    if x.ndim < 2 or (weights is not None and weights.shape != x.shape[:-1]):
        raise ArgumentError(
            f"histogramdd needs rows of points, and a weight for each, in {x.shape}"
        )
    points = ops.flatten(x.detach(), start_axis=0, stop_axis=-2)
    edges = _all_edges(points, bins, ranges)
    # Each dimension has a bin more at either end, for the points outside.
    sizes: list[Size] = [dim(each, 0) + 1 for each in edges]
    cell: Any = 0
    for i, each in enumerate(edges):
        column = points[:, i]
        place = ops.searchsorted(each, column, right=True)
        cell = cell * sizes[i] + place - like(column == each[-1], place)
    flat = None if weights is None else ops.reshape(like(weights, x), [-1])
    counts = ops.reshape(like(bincount(cell, flat, product(sizes)), x), sizes)
    counts = counts[(slice(1, -1),) * len(edges)]
    if density:
        counts = counts / ops.sum(counts)
        for i, each in enumerate(edges):
            counts = counts / (each[1:] - each[:-1])[(..., *[None] * (len(edges) - 1 - i))]
    return counts, edges
