"""Functions that write their result into their first argument, and return it.

Its views and its base see the write, and so do their gradients. Backward refuses an op that saved
the old elements, unless it saved them as a view.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike
from proa.framework.grad_mode import no_grad
from proa.tensor import (
    creation,
    linalg,
    logic,
    math,
    random,
    search,
    selection,
    stat,
    unary,
)
from proa.tensor._arguments import (
    Axes,
    Operand,
    Shape,
    Size,
    aliased,
    check_rank,
    converted,
    dim,
    dims,
    like,
)

__all__ = [
    "abs_", "acos_", "add_", "addmm_", "asin_", "atan_", "bernoulli_", "bitwise_and_",
    "bitwise_not_", "bitwise_or_", "bitwise_xor_", "cast_", "ceil_", "clip_", "cos_", "cosh_",
    "cumsum_", "div_", "divide_", "equal_", "erf_", "exp_", "expm1_", "exponential_", "fill_",
    "fill_diagonal_", "flatten_", "floor_", "floor_divide_", "frac_", "greater_than_", "index_add_",
    "index_fill_", "index_put_", "lerp_", "log1p_", "log2_", "log10_", "log_", "logical_and_",
    "logical_not_", "logical_or_", "logical_xor_", "logit_", "masked_fill_", "masked_scatter_",
    "mod_", "mul_", "multiply_", "nan_to_num_", "neg_", "normal_", "pow_", "put_along_axis_",
    "reciprocal_", "remainder_", "reshape_", "round_", "rsqrt_", "scale_", "scatter_", "sigmoid_",
    "sin_", "sinh_", "sqrt_", "square_", "squeeze_", "subtract_", "t_", "tan_", "tanh_",
    "transpose_", "tril_", "triu_", "trunc_", "uniform_", "unsqueeze_", "where_", "zero_",
]  # fmt: skip

_Rest = ParamSpec("_Rest")
_Function = Callable[Concatenate[Tensor, _Rest], Tensor]


def _in_place(function: _Function[_Rest], retypes: bool = False) -> _Function[_Rest]:
    """If `retypes`, the tensor takes the result's dtype. Otherwise they must agree."""
    first = inspect.unwrap(function).__code__.co_varnames[0]

    def write(x: Any = None, /, *args: Any, **kwargs: Any) -> Tensor:
        target: Tensor = kwargs.pop(first, None) if x is None else x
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
            return _retyped(target, result)
        target._assign(result)
        return target

    write.__name__ = write.__qualname__ = f"{function.__name__.lstrip('_')}_"
    write.__doc__ = f"`{function.__name__.lstrip('_')}`, in place."
    return write


def _operand(x: Tensor, y: Operand) -> Tensor:
    if isinstance(y, Tensor) and y.dtype is x.dtype:
        return y
    first, second = _C.promote(x, y)
    if first.dtype is not x.dtype and not (x.is_floating_point() and first.is_floating_point()):
        raise TypeError(f"cannot write a {first.dtype.name} result into a {x.dtype.name} tensor")
    return like(second, x)


@aliased
def add_(x: Tensor, y: Operand, name: str | None = None, *, alpha: float = 1) -> Tensor:
    return ops.add.inplace(x, _operand(x, y if alpha == 1 else y * alpha))


def subtract_(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return ops.subtract.inplace(x, _operand(x, y))


@aliased
def multiply_(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return ops.multiply.inplace(x, _operand(x, y))


def scale_(
    x: Tensor,
    scale: Operand = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    ops.scale.inplace(x, scale, bias=bias, bias_after_scale=bias_after_scale)
    return x if act is None else getattr(ops, act).inplace(x)


def reshape_(x: Tensor, shape: Shape, name: str | None = None) -> Tensor:
    return ops.reshape.inplace(x, shape)


def flatten_(
    x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None
) -> Tensor:
    return ops.flatten.inplace(x, start_axis=start_axis, stop_axis=stop_axis)


def squeeze_(x: Tensor, axis: Axes = None, name: str | None = None) -> Tensor:
    return ops.squeeze.inplace(x, () if axis is None else axis)


def unsqueeze_(x: Tensor, axis: Size | Shape, name: str | None = None) -> Tensor:
    return ops.unsqueeze.inplace(x, axis)


def transpose_(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    return ops.transpose.inplace(x, perm=perm)


def t_(input: Tensor, name: str | None = None) -> Tensor:
    check_rank("t_", input, 0, 1, 2)
    return transpose_(input, range(input.ndim)[::-1])


def _retyped(x: Tensor, result: Tensor) -> Tensor:
    """Elements of another dtype do not fit x's memory, so its views keep the old ones."""
    if result.shape != x.shape:
        raise ValueError(f"cannot write a result of shape {result.shape} into shape {x.shape}")
    if x.is_leaf and not x.stop_gradient and not x._is_traced:
        if _C.is_grad_enabled():
            raise ValueError("a leaf that requires a gradient cannot be written in place")
        x._share(result)
    elif result.dtype is x.dtype:
        x._assign(result)
    else:
        x._rebind(result)
    return x


def cast_(x: Tensor, dtype: DTypeLike) -> Tensor:
    result = x.astype(dtype)
    return x if result is x else _retyped(x, result)


def equal_(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _retyped(x, logic.equal(x, y))


def greater_than_(x: Tensor, y: Operand, name: str | None = None) -> Tensor:
    return _retyped(x, logic.greater_than(x, y))


def where_(condition: Tensor, x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Writes into x."""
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
        x._assign(ops.where(creation.full((), True), values, x))
    return x


def fill_(x: Tensor, value: Operand) -> Tensor:
    return _refill(x, creation.full_like(x, value))


def zero_(x: Tensor) -> Tensor:
    return fill_(x, 0)


def fill_diagonal_(
    x: Tensor, value: float, offset: int = 0, wrap: bool = False, name: str | None = None
) -> Tensor:
    """Fills a diagonal of a matrix, or the main one of a tensor whose dims are all equal."""
    if x.ndim < 2 or (x.ndim > 2 and (offset or len(set(x.shape)) > 1)):
        raise ValueError(f"fill_diagonal_: shape {x.shape} has no diagonal at offset {offset}")
    if x.ndim > 2:
        return index_put_(x, [creation.arange(dim(x, 0))] * x.ndim, value)
    rows, columns = creation.arange(dim(x, 0)), creation.arange(dim(x, 1))
    if wrap:  # In a tall matrix the diagonal starts again, after a row without one.
        rows = rows % (dim(x, 1) + 1)
    mask = ops.logical_and(rows[:, None] + offset == columns, rows[:, None] < dim(x, 1))
    return masked_fill_(x, mask, value)


def uniform_(
    x: Tensor, min: float = -1.0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    return _refill(x, random.uniform(dims(x), x.dtype, min, max, seed))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    return _refill(x, random.gaussian(dims(x), mean, std, dtype=x.dtype))


def bernoulli_(x: Tensor, p: Operand = 0.5, name: str | None = None) -> Tensor:
    return _refill(x, ops.bernoulli(ops.expand(like(p, x), dims(x))))


def exponential_(x: Tensor, lam: float = 1.0, name: str | None = None) -> Tensor:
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
    """Without an axis, x becomes a vector."""
    if axis is None:
        x, axis = flatten_(x), 0
    return _cumsum_along(x, axis, dtype or x.dtype)


_cumsum_along = _in_place(stat.cumsum, retypes=True)
abs_ = _in_place(unary.abs)
acos_ = _in_place(unary.acos)
asin_ = _in_place(unary.asin)
atan_ = _in_place(unary.atan)
ceil_ = _in_place(unary.ceil)
cos_ = _in_place(unary.cos)
cosh_ = _in_place(unary.cosh)
erf_ = _in_place(unary.erf)
exp_ = _in_place(unary.exp)
expm1_ = _in_place(unary.expm1)
floor_ = _in_place(unary.floor)
frac_ = _in_place(unary.frac)
log_ = _in_place(unary.log)
log10_ = _in_place(unary.log10)
log1p_ = _in_place(unary.log1p)
log2_ = _in_place(unary.log2)
logit_ = _in_place(unary.logit)
neg_ = _in_place(unary.neg)
reciprocal_ = _in_place(unary.reciprocal)
round_ = _in_place(unary.round)
rsqrt_ = _in_place(unary.rsqrt)
sigmoid_ = _in_place(unary.sigmoid)
sin_ = _in_place(unary.sin)
sinh_ = _in_place(unary.sinh)
sqrt_ = _in_place(unary.sqrt)
square_ = _in_place(unary.square)
tan_ = _in_place(unary.tan)
tanh_ = _in_place(unary.tanh)
trunc_ = _in_place(unary.trunc)
clip_ = _in_place(_clip)
divide_ = _in_place(math.divide, retypes=True)
floor_divide_ = _in_place(math.floor_divide)
lerp_ = _in_place(math.lerp)
nan_to_num_ = _in_place(math.nan_to_num)
pow_ = _in_place(math.pow)
remainder_ = _in_place(math.remainder)
bitwise_and_ = _in_place(logic.bitwise_and)
bitwise_not_ = _in_place(logic.bitwise_not)
bitwise_or_ = _in_place(logic.bitwise_or)
bitwise_xor_ = _in_place(logic.bitwise_xor)
logical_and_ = _in_place(logic.logical_and, retypes=True)
logical_not_ = _in_place(logic.logical_not, retypes=True)
logical_or_ = _in_place(logic.logical_or, retypes=True)
logical_xor_ = _in_place(logic.logical_xor, retypes=True)
tril_ = _in_place(creation.tril)
triu_ = _in_place(creation.triu)
addmm_ = _in_place(linalg.addmm)
index_add_ = _in_place(selection.index_add)
index_fill_ = _in_place(selection.index_fill)
index_put_ = _in_place(selection.index_put)
masked_fill_ = _in_place(selection.masked_fill)
masked_scatter_ = _in_place(selection.masked_scatter)
put_along_axis_ = _in_place(selection.put_along_axis)
scatter_ = _in_place(selection.scatter)
mod_ = remainder_
mul_ = multiply_
div_ = divide_
