"""Reductions, running totals and statistics. An axis of None means all of them."""

import math
from collections.abc import Sequence

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.tensor._arguments import (
    Axes,
    Operand,
    Size,
    aliased,
    as_rows,
    check_rank,
    converted,
    converted_if_given,
    dim,
    floating,
    in_float32,
    like,
    listed,
    plain,
    position,
    product,
)
from proa.tensor._generated import mean

__all__ = [
    "bincount", "count_nonzero", "cumprod", "cumsum", "median", "nanmean", "nanmedian",
    "nanquantile", "nansum", "quantile", "softmax", "std", "sum", "var",
]  # fmt: skip

_INT64 = _C.dtype.int64


def _over(axis: Axes | Tensor) -> int | Sequence[int] | Tensor:
    return () if axis is None else axis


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


@in_float32
def nanmean(x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The mean of the elements that are not NaN, or NaN if there are none."""
    count = sum(ops.logical_not(ops.isnan(x)), axis, x.dtype, keepdim)
    return nansum(x, axis, keepdim=keepdim) / count


@aliased
def softmax(input: Tensor, dim: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """exp(input), scaled to sum to 1 along dim.

    Unlike in `nn.functional.softmax`, dim defaults to 0 for ranks 0, 1 and 3, and else to 1.
    """
    axis = int(input.ndim not in (0, 1, 3)) if dim is None else dim
    return ops.softmax(converted_if_given(input, dtype), axis=axis)


@aliased
@in_float32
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
@in_float32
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
    return ops.cumsum(
        converted_if_given(x, dtype), -1 if axis is None else axis, flatten=axis is None
    )


def cumprod(
    x: Tensor, dim: int | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """Running products along dim, or along the flattened x."""
    x = converted_if_given(x, dtype)
    if dim is None:
        x, dim = ops.reshape(x, [-1]), 0
    return ops.cumprod(x, dim=dim)


def _pick(rows: Tensor, index: Tensor) -> Tensor:
    index = ops.expand(converted(index, _INT64), [*(dim(rows, i) for i in range(rows.ndim - 1)), 1])
    return ops.take_along_axis(rows, index, axis=rows.ndim - 1)


def _shares(q: float | Sequence[float] | Tensor) -> list[Operand]:
    if isinstance(q, Tensor):
        check_rank("quantile's q", q, 0, 1)
        if q._is_traced:
            return [*converted(ops.reshape(q, [-1]), _C.dtype.float64)]
    values = q.tolist() if isinstance(q, Tensor) else plain(q)
    values = [values] if isinstance(values, int | float) else values
    if not isinstance(values, list | tuple):
        raise TypeError(f"q must be a number, a list or a Tensor, but is {type(q).__name__}")
    if not values or not all(0 <= share <= 1 for share in values):
        raise ValueError(f"q must be one or more numbers from 0 to 1, but is {values}")
    return list(values)


def _interpolated(rows: Tensor, place: Tensor, interpolation: str) -> Tensor:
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
    return ops.where(weight == 0, low, ops.where(weight == 1, high, mixed))


def _quantile(
    x: Tensor, shares: list[Operand], axis: Axes, keepdim: bool, interpolation: str, skips_nan: bool
) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"a quantile needs a Tensor, but got {type(x).__name__}")
    if not all(
        isinstance(i, int) for i in (axis if isinstance(axis, Sequence) else [plain(axis) or 0])
    ):
        raise ValueError(f"a quantile's axes must be integers, but are {axis}")
    axes = _reduced(x, axis)
    rows = ops.argsort(as_rows(floating(x), axes))  # NaN comes last.
    if rows.shape[-1] == 0:
        rows = ops.pad(rows, math.nan, paddings=[0] * (2 * rows.ndim - 1) + [1])
    count = sum(ops.logical_not(ops.isnan(rows)), -1, _C.dtype.float64, keepdim=True)
    results = []
    for share in shares:
        result = _interpolated(rows, ops.clip(count - 1, 0, math.inf) * share, interpolation)
        if not skips_nan:
            result = ops.where(ops.isnan(rows[..., -1:]), rows[..., -1:], result)
        result = ops.squeeze(result, [-1])
        results.append(ops.unsqueeze(result, sorted(axes)) if keepdim else result)
    return ops.stack(results) if len(results) > 1 else results[0]


def quantile(
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: Axes = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    """The value that a share q of the elements lie under. Several q make a new first axis."""
    return _quantile(x, _shares(q), axis, keepdim, interpolation, skips_nan=False)


def nanquantile(
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: Axes = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    """The `quantile` of the elements that are not NaN, or NaN if there are none."""
    return _quantile(x, _shares(q), axis, keepdim, interpolation, skips_nan=True)


def median(
    x: Tensor | None = None,
    axis: int | None = None,
    keepdim: bool = False,
    mode: str | None = None,
    name: str | None = None,
    *,
    input: Tensor | None = None,
    dim: int | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """The mean of the middle two, or for mode "min" the lower: with its index, if `axis`.

    The mode is "avg" by default, and "min" in a call that uses PyTorch's `input` or `dim`.
    """
    mode = mode or ("avg" if input is None and dim is None else "min")
    x, axis = input if x is None else x, axis if dim is None else dim
    if not isinstance(x, Tensor):
        raise TypeError(f"median needs a Tensor, but got {type(x).__name__}")
    x = floating(x) if mode == "avg" else x
    value, index = ops.median.all(x, axis=listed(axis), keepdim=keepdim, mode=mode)
    return (value, index) if mode == "min" and axis is not None else value


def nanmedian(
    x: Tensor, axis: Axes = None, keepdim: bool = False, mode: str = "avg", name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    """The `median` of the elements that are not NaN, in x's dtype. Listed axes give no index."""
    value, index = ops.nanmedian.all(x, axis=listed(axis), keepdim=keepdim, mode=mode)
    return (value, index) if mode == "min" and isinstance(plain(axis), int) else value


def bincount(
    x: Tensor, weights: Tensor | None = None, minlength: Size = 0, name: str | None = None
) -> Tensor:
    """How often each integer from 0 up occurs, or the sum of its weights."""
    check_rank("bincount", x, 1)
    if not x.is_integer():
        raise TypeError(f"bincount needs integers, but got {x.dtype.name}")
    return ops.bincount(converted(x, _INT64), weights, minlength)
