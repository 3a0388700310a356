"""Functions that write their result into their first argument, and return it.

Its views and its base see the write, and so do their gradients. Backward refuses an op that saved
the old elements, unless it saved them as a view.
"""

import inspect
from collections.abc import Callable, Sequence
from math import pi
from typing import Any, Concatenate, ParamSpec

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, finfo
from proa.framework.grad_mode import no_grad
from proa.tensor import (
    _generated,
    creation,
    math,
    matrices,
    random,
    search,
    selection,
    stat,
    unary,
)
from proa.tensor._arguments import (
    ArgumentError,
    Operand,
    Shape,
    Size,
    aliased,
    check_rank,
    converted,
    dim,
    dims,
    like,
    one_write,
    retyped,
)
from proa.tensor._generated import full_like, index_put_, masked_fill_

__all__ = [
    "bernoulli_", "cast_", "cauchy_", "clip_", "cumprod_", "cumsum_", "div_", "divide_",
    "exponential_", "fill_", "fill_diagonal_", "fill_diagonal_tensor_", "flatten_", "frac_",
    "geometric_", "hypot_", "index_fill_", "lcm_", "ldexp_", "log_normal_", "masked_scatter_",
    "nan_to_num_", "normal_", "polygamma_", "pow_", "put_along_axis_", "reshape_", "scale_",
    "scatter_", "scatter_add_", "sinc_", "squeeze_", "t_", "transpose_", "uniform_", "unsqueeze_",
    "where_", "zero_",
]  # fmt: skip

_Rest = ParamSpec("_Rest")
_Function = Callable[Concatenate[Tensor, _Rest], Tensor]


def _in_place(function: _Function[_Rest], retypes: bool = False) -> _Function[_Rest]:
    """If `retypes`, the tensor takes the result's dtype. Otherwise they must agree."""
    first = inspect.unwrap(function).__code__.co_varnames[0]

    def write(x: Any = None, /, *args: Any, **kwargs: Any) -> Tensor:
        target: Tensor = kwargs.pop(first, kwargs.pop("input", None)) if x is None else x
        if not isinstance(target, Tensor):
            raise TypeError(f"{write.__name__} needs a Tensor, but got {type(target).__name__}")
        source = target
        values = (target, *args, *kwargs.values())
        tensors = [value for value in values if isinstance(value, Tensor)]
        if _C.is_grad_enabled() and not all(tensor.stop_gradient for tensor in tensors):
            source = ops.assign(target)  # The gradient may need the elements that are about to go.
            args = tuple(source if value is target else value for value in args)
        result = function(source, *args, **kwargs)
        if retypes and result.dtype is not target.dtype:
            return retyped(target, result)
        target._assign(result)
        return target

    write.__name__ = write.__qualname__ = f"{function.__name__.lstrip('_')}_"
    write.__doc__ = f"`{function.__name__.lstrip('_')}`, in place."
    return write


def scale_(
    x: Tensor,
    scale: Operand = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`scale`, written into x. Returns x."""
    ops.scale.inplace(x, scale, bias=bias, bias_after_scale=bias_after_scale)
    return x if act is None else getattr(ops, act).inplace(x)


def reshape_(x: Tensor, shape: Shape, name: str | None = None) -> Tensor:
    """`reshape`, written into x. Returns x."""
    with one_write(x):
        return ops.reshape.inplace(x, shape)


def flatten_(
    x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None
) -> Tensor:
    """`flatten`, written into x. Returns x."""
    with one_write(x):
        return ops.flatten.inplace(x, start_axis=start_axis, stop_axis=stop_axis)


@aliased
def squeeze_(x: Tensor, axis: Size | Shape | None = None, name: str | None = None) -> Tensor:
    """`squeeze`, written into x. Returns x."""
    with one_write(x):
        return ops.squeeze.inplace(x, axis)


@aliased
def unsqueeze_(x: Tensor, axis: Size | Shape, name: str | None = None) -> Tensor:
    """`unsqueeze`, written into x. Returns x."""
    with one_write(x):
        return ops.unsqueeze.inplace(x, axis)


def transpose_(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    """`transpose`, written into x. Returns x."""
    with one_write(x):
        return ops.transpose.inplace(x, perm=perm)


def t_(input: Tensor, name: str | None = None) -> Tensor:
    """`t`, written into the input. Returns the input."""
    check_rank("t_", input, 0, 1, 2)
    return transpose_(input, range(input.ndim)[::-1])


def cast_(x: Tensor, dtype: DTypeLike) -> Tensor:
    """Gives x another dtype, and returns it. Its views keep the old elements."""
    result = x.astype(dtype)
    return x if result is x else retyped(x, result)


def where_(
    condition: Tensor, x: Tensor | None = None, y: Tensor | None = None, name: str | None = None
) -> Tensor:
    """`where`, written into x. Returns x."""
    if not isinstance(x, Tensor) or not isinstance(y, Tensor) or condition.dtype.name != "bool":
        raise ArgumentError("where_ needs a condition of bools, and Tensors as x and y")
    x._assign(search.where(condition, x, y))
    return x


def _refill(x: Tensor, values: Tensor) -> Tensor:
    """As in Paddle, this is allowed on a leaf, so that parameters can be initialized."""
    if x.is_leaf and not x.stop_gradient and not x._is_traced:
        with no_grad():
            x._assign(values)
    elif x.stop_gradient:
        x._assign(values)
    else:  # What x came from gets a gradient of zero.
        x._assign(ops.where(creation.full((), True)._beside(x), values, x))
    return x


def fill_(x: Tensor, value: Operand) -> Tensor:
    """Sets every element of x to value, and returns x."""
    return _refill(x, full_like(x, value))


def zero_(x: Tensor) -> Tensor:
    """Sets every element of x to 0, and returns x."""
    return fill_(x, 0)


def fill_diagonal_(
    x: Tensor, value: float, offset: int = 0, wrap: bool = False, name: str | None = None
) -> Tensor:
    """Fills a diagonal of a matrix, or the main one of a tensor whose dims are all equal."""
    if x.ndim < 2 or (x.ndim > 2 and (offset or len(set(x.shape)) > 1)):
        raise ValueError(f"fill_diagonal_: shape {x.shape} has no diagonal at offset {offset}")
    if x.ndim > 2:
        return index_put_(x, [creation.arange(dim(x, 0))._beside(x)] * x.ndim, value)
    rows, columns = creation.arange(dim(x, 0))._beside(x), creation.arange(dim(x, 1))._beside(x)
    if wrap:  # In a tall matrix the diagonal starts again, after a row without one.
        rows = rows % (dim(x, 1) + 1)
    mask = ops.logical_and(rows[:, None] + offset == columns, rows[:, None] < dim(x, 1))
    return masked_fill_(x, mask, value)


def uniform_(
    x: Tensor, min: float = -1.0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Fills x with numbers drawn evenly from [min, max), and returns it."""
    return _refill(x, random.uniform(dims(x), x.dtype, min, max, seed))


def normal_(x: Tensor, mean: complex = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Fills x with numbers drawn from a normal distribution, and returns it."""
    return _refill(x, random.gaussian(dims(x), mean, std, dtype=x.dtype))


gaussian_ = normal_


def log_normal_(x: Tensor, mean: float = 1.0, std: float = 2.0, name: str | None = None) -> Tensor:
    """Fills x with numbers whose logarithms are normal, and returns it."""
    return _refill(x, ops.exp(random.gaussian(dims(x), mean, std, dtype=x.dtype)))


def cauchy_(x: Tensor, loc: Operand = 0, scale: Operand = 1, name: str | None = None) -> Tensor:
    """Fills x with numbers drawn from a Cauchy distribution, and returns it."""
    angles = random.uniform(dims(x), x.dtype, -pi / 2, pi / 2)._beside(x)
    return _refill(x, (ops.tan(angles) * like(scale, x) + like(loc, x)).detach())


def geometric_(x: Tensor, probs: Operand, name: str | None = None) -> Tensor:
    """Fills x with the waiting times for a success of probability `probs`, and returns it.

    As in Paddle they are not rounded: their ceilings have the geometric distribution.
    """
    if not isinstance(probs, Tensor) and not 0 < probs <= 1:
        raise ValueError(f"geometric_: probs must be above 0 and at most 1, but is {probs}")
    draws = random.uniform(dims(x), x.dtype, finfo(x.dtype).tiny, 1.0)._beside(x)
    return _refill(x, (ops.log(draws) / ops.log1p(-like(probs, x))).detach())


def bernoulli_(x: Tensor, p: Operand = 0.5, name: str | None = None) -> Tensor:
    """Fills x with ones at probability p, and otherwise zeros. Returns x."""
    if isinstance(p, Tensor):  # As in Paddle, its elements may lie outside 0 to 1.
        return _refill(x, like(random.rand_like(x) < ops.expand(like(p, x), dims(x)), x))
    return _refill(x, ops.bernoulli(ops.expand(like(p, x), dims(x))))


@aliased
def exponential_(x: Tensor, lam: float = 1.0, name: str | None = None) -> Tensor:
    """Fills x with numbers drawn from the exponential distribution of rate lam, and returns it."""
    return _refill(x, ops.log1p(-random.rand(dims(x), x.dtype)) / -lam)


def _clip(
    x: Tensor, min: Operand | None = None, max: Operand | None = None, name: str | None = None
) -> Tensor:
    """Integers stay integers, whatever the bounds are."""
    return converted(math.clip(x, min, max), x.dtype)


@aliased
def cumsum_(
    x: Tensor, axis: Size | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """`cumsum`, written into x. Without an axis, x becomes a vector."""
    if axis is None:
        x, axis = flatten_(x), 0
    return _cumsum_along(x, axis, dtype or x.dtype)


def cumprod_(
    x: Tensor, dim: int | None = None, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """`cumprod`, written into x. Without a dim, x becomes a vector."""
    if dim is None:
        x, dim = flatten_(x), 0
    return _cumprod_along(x, dim, dtype)


_cumprod_along = _in_place(stat.cumprod, retypes=True)
_cumsum_along = _in_place(stat.cumsum, retypes=True)
frac_ = _in_place(unary.frac)
clip_ = _in_place(_clip)
divide_ = _in_place(math.divide, retypes=True)
nan_to_num_ = _in_place(math.nan_to_num)
pow_ = _in_place(_generated.pow)
index_fill_ = _in_place(selection.index_fill)
masked_scatter_ = _in_place(selection.masked_scatter)
put_along_axis_ = _in_place(selection.put_along_axis)
scatter_ = _in_place(selection.scatter)
div_ = divide_
hypot_ = _in_place(math.hypot, retypes=True)
lcm_ = _in_place(math.lcm)
ldexp_ = _in_place(math.ldexp, retypes=True)
scatter_add_ = _in_place(selection.scatter_add)
fill_diagonal_tensor_ = _in_place(matrices.fill_diagonal_tensor)
polygamma_ = _in_place(unary.polygamma)
sinc_ = _in_place(unary.sinc)
