"""Reductions, running totals and statistics. An axis of None means all of them."""

import math
from collections.abc import Sequence

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.tensor._arguments import (
    Axes,
    Size,
    aliased,
    check_rank,
    converted,
    dim,
    floating,
    like,
    listed,
    position,
    product,
)

__all__ = [
    "all", "amax", "amin", "any", "bincount", "count_nonzero", "cumprod", "cumsum", "histogram",
    "logsumexp", "max", "mean", "median", "min", "nanmean", "nansum", "prod", "quantile",
    "softmax", "std", "sum", "var",
]  # fmt: skip

_INT64 = _C.dtype.int64


def _over(axis: Axes | Tensor) -> int | Sequence[int] | Tensor:
    return () if axis is None else axis


def _as(x: Tensor, dtype: DTypeLike | None) -> Tensor:
    return x if dtype is None else converted(x, to_dtype(dtype))


def _reduced(x: Tensor, axis: Axes) -> list[int]:
    return [position(i, x.ndim) for i in listed(axis) if x.ndim] or list(range(x.ndim))


@aliased
def sum(
    x: Tensor,
    axis: Axes | Tensor = None,
    dtype: DTypeLike | None = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The sum over the axes, or over all of x. bool and int32 widen to int64, unless dtype says."""
    if isinstance(dtype, bool):  # As in x.sum(1, True), which Paddle takes too.
        dtype, keepdim = None if isinstance(keepdim, bool) else keepdim, dtype
    if dtype is None:
        return ops.sum(x, _over(axis), keepdim=keepdim)
    return ops.sum(x, _over(axis), dtype=to_dtype(dtype), keepdim=keepdim)


@aliased
def mean(
    x: Tensor,
    axis: Axes | Tensor = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """The mean over the axes, or over all of x. x is first cast to dtype if there is one."""
    return ops.mean(_as(x, dtype), _over(axis), keepdim=keepdim)


def max(
    x: Tensor, axis: Axes | Tensor = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The greatest element over the axes, or NaN if any is. Equal ones share the gradient."""
    return ops.max(x, _over(axis), keepdim=keepdim)


def min(
    x: Tensor, axis: Axes | Tensor = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """The least element over the axes, or NaN if any is. Equal ones share the gradient."""
    return ops.min(x, _over(axis), keepdim=keepdim)


def max_or(x: Tensor, floor: float, axis: Axes, keepdim: bool) -> Tensor:
    """The greatest of elements that are never under `floor`, which is the answer for none."""
    may_be_empty = {i for i in _reduced(x, axis) if x.shape[i] <= 0}
    if may_be_empty:
        widths = [width for i in range(x.ndim) for width in (0, int(i in may_be_empty))]
        x = ops.pad(x, floor, paddings=widths)
    return max(x, axis, keepdim)


amax = aliased(max)
amin = aliased(min)


@aliased
def prod(
    x: Tensor,
    axis: Axes | Tensor = None,
    keepdim: bool = False,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """The product over the axes, or over all of x. x is first cast to dtype if there is one."""
    return ops.prod(_as(x, dtype), _over(axis), keepdim=keepdim)


@aliased
def all(x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """Whether every element is nonzero, over the axes or over all of x."""
    return ops.all(x, axis=listed(axis), keepdim=keepdim)


@aliased
def any(x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """Whether some element is nonzero, over the axes or over all of x."""
    return ops.any(x, axis=listed(axis), keepdim=keepdim)


def count_nonzero(
    x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """How many elements are nonzero, over the axes or over all of x, as int64."""
    return sum(converted(x, _C.dtype.bool), axis, keepdim=keepdim)


def nansum(
    x: Tensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """`sum`, with NaN counted as 0."""
    return sum(ops.where(ops.isnan(x), like(0, x), x), axis, dtype, keepdim)


def nanmean(x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The mean of the elements that are not NaN, or NaN if there are none."""
    count = sum(ops.logical_not(ops.isnan(x)), axis, x.dtype, keepdim)
    return nansum(x, axis, keepdim=keepdim) / count


@aliased
def logsumexp(
    x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """log(sum(exp(x))) over the axes, or over all of x, without overflow."""
    x = floating(x)
    peak = max_or(x.detach(), -math.inf, axis, keepdim=True)
    peak = ops.where(ops.isfinite(peak), peak, like(0, x))
    result = ops.log(sum(ops.exp(x - peak), axis, keepdim=True)) + peak
    return result if keepdim else ops.squeeze(result, _reduced(x, axis))


@aliased
def softmax(input: Tensor, dim: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """exp(input), scaled to sum to 1 along dim.

    Unlike in `nn.functional.softmax`, dim defaults to 0 for ranks 0, 1 and 3, and else to 1.
    """
    axis = int(input.ndim not in (0, 1, 3)) if dim is None else dim
    return ops.softmax(_as(input, dtype), axis=axis)


@aliased
def var(
    x: Tensor,
    axis: Axes = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    correction: float = 1,
) -> Tensor:
    """The squared deviations, summed and divided by their number less `correction`."""
    if unbiased is not None:
        if correction != 1:
            raise ValueError("var takes either unbiased or correction, but got both")
        correction = int(unbiased)
    if not x.is_floating_point():
        raise TypeError(f"var needs floats, but got {x.dtype.name}")
    squares = sum(ops.square(x - mean(x, axis, keepdim=True)), axis, keepdim=keepdim)
    count = like(product([dim(x, i) for i in _reduced(x, axis)]), x)
    return squares / ops.maximum(count - correction, like(0, x))


@aliased
def std(
    x: Tensor,
    axis: Axes = None,
    unbiased: bool = True,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The standard deviation: the square root of `var`."""
    return ops.sqrt(var(x, axis, unbiased, keepdim))


@aliased
def cumsum(
    x: Tensor, axis: Size | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """Running sums along axis, or along the flattened x. Narrow integers widen to int64."""
    if dtype is None and x.dtype.value < _INT64.value:
        dtype = _INT64
    return ops.cumsum(_as(x, dtype), -1 if axis is None else axis, flatten=axis is None)


def cumprod(
    x: Tensor, dim: int | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """Running products along dim, or along the flattened x."""
    x = _as(x, dtype)
    if dim is None:
        x, dim = ops.reshape(x, [-1]), 0
    return ops.cumprod(x, dim=dim)


def _as_rows(x: Tensor, axes: list[int]) -> Tensor:
    """x with these axes joined into a last one."""
    kept = [i for i in range(x.ndim) if i not in axes]
    return ops.flatten(ops.transpose(x, perm=kept + axes), start_axis=len(kept), stop_axis=-1)


def _pick(rows: Tensor, index: Tensor) -> Tensor:
    index = ops.expand(converted(index, _INT64), [*(dim(rows, i) for i in range(rows.ndim - 1)), 1])
    return ops.take_along_axis(rows, index, axis=rows.ndim - 1)


def quantile(
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: Axes = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    """The value that a share q of the elements lie under. Several q make a new first axis."""
    shares = q.tolist() if isinstance(q, Tensor) else q
    if isinstance(shares, Sequence):
        results = [quantile(x, share, axis, keepdim, interpolation) for share in shares]
        return ops.stack(results)
    if not 0 <= shares <= 1:
        raise ValueError(f"quantile: q must be between 0 and 1, but is {shares}")
    axes = _reduced(x, axis)
    rows = ops.argsort(_as_rows(floating(x), axes))
    last = ops.shape64(rows)[-1] - 1
    place = converted(last, _C.dtype.float64) * shares
    below, above = ops.floor(place), ops.ceil(place)
    weights = {
        "linear": place - below,
        "lower": like(0, place),
        "higher": like(1, place),
        "midpoint": like(0.5, place),
        "nearest": ops.round(place) - below,
    }
    if interpolation not in weights:
        raise ValueError(f"quantile: interpolation must be one of {list(weights)}")
    low, high, weight = _pick(rows, below), _pick(rows, above), like(weights[interpolation], rows)
    mixed = low * (1 - weight) + high * weight
    result = ops.where(weight == 0, low, ops.where(weight == 1, high, mixed))
    result = ops.squeeze(
        ops.where(ops.isnan(_pick(rows, last)), like(math.nan, rows), result), [-1]
    )
    return ops.unsqueeze(result, sorted(axes)) if keepdim else result


def median(
    x: Tensor,
    axis: int | None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """The mean of the middle two, or for mode "min" the lower: with its index, if `axis`."""
    if mode == "avg":
        return quantile(x, 0.5, axis, keepdim)
    if mode != "min":
        raise ValueError(f"median: mode must be 'avg' or 'min', but is {mode!r}")
    axes = _reduced(x, axis)
    rows, order = ops.argsort.all(_as_rows(x, axes))
    last = ops.shape64(rows)[-1] - 1
    middle = ops.where(ops.isnan(_pick(rows, last)), last, last // 2)
    value, index = (ops.squeeze(_pick(part, middle), [-1]) for part in (rows, order))
    if keepdim:
        value, index = ops.unsqueeze(value, axes), ops.unsqueeze(index, axes)
    return value if axis is None else (value, index)


def bincount(
    x: Tensor, weights: Tensor | None = None, minlength: Size = 0, name: str | None = None
) -> Tensor:
    """How often each integer from 0 up occurs, or the sum of its weights."""
    check_rank("bincount", x, 1)
    if not x.is_integer():
        raise TypeError(f"bincount needs integers, but got {x.dtype.name}")
    return ops.bincount(converted(x, _INT64), weights, minlength)


def histogram(
    input: Tensor,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    weight: Tensor | None = None,
    density: bool = False,
    name: str | None = None,
) -> Tensor:
    """Counts in equal bins from min to max, which are the input's own if they are equal."""
    if bins < 1 or max < min:
        raise ValueError(f"histogram: cannot make {bins} bins from {min} to {max}")
    x = ops.reshape(converted(input.detach(), _C.dtype.float64), [-1])
    low, high = (like(min, x), like(max, x)) if min < max else (amin(x), amax(x))
    margin = like(low == high, x)
    low, high = low - margin, high + margin
    inside = ops.logical_and(x >= low, x <= high)
    place = ops.where(inside, (x - low) * bins / (high - low), like(0, x))
    index = converted(ops.clip(place, 0, bins - 1), _INT64)
    shares = converted(inside, _INT64)
    if weight is not None:
        shares = ops.where(inside, ops.reshape(weight, [-1]), like(0, weight))
    zeros = ops.full(shape=[bins], value=0, dtype=shares.dtype)
    counts = ops.scatter_nd_add(zeros, ops.unsqueeze(index, [1]), shares)
    if density:
        counts = like(counts, x) * bins / (like(sum(counts), x) * (high - low))
    return converted(counts, _C.dtype.float32) if density or weight is not None else counts
