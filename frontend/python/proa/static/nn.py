"""Control flow, and layers as functions that make their own parameters."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from proa import _missing, nn
from proa._C import Tensor, ops
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike
from proa.nn._param_attr import ParamAttr, ParamAttrLike, make_parameter
from proa.static._control_flow import case, cond, switch_case, while_loop

__all__ = ["batch_norm", "case", "cond", "conv2d", "embedding", "fc", "switch_case", "while_loop"]


def _activated(x: Tensor, activation: str | None) -> Tensor:
    if activation is None:
        return x
    function = getattr(nn.functional, activation, None)
    if function is None:
        raise ValueError(f"there is no activation named {activation!r}")
    result: Tensor = function(x)
    return result


def _weight(owner: str, shape: Sequence[int], dtype: DTypeLike, attr: ParamAttrLike) -> Tensor:
    options = ParamAttr._to_attr(attr)
    if options is False:
        raise ValueError("a weight's attr must not be False")
    return make_parameter(owner, shape, dtype, options, False, None)


def fc(
    x: Tensor | Sequence[Tensor],
    size: int,
    num_flatten_dims: int = 1,
    weight_attr: ParamAttrLike | Sequence[ParamAttrLike] = None,
    bias_attr: ParamAttrLike = None,
    activation: str | None = None,
    name: str | None = None,
) -> Tensor:
    """A linear layer over the dims from `num_flatten_dims` on. Several inputs are summed."""
    inputs = [x] if isinstance(x, Tensor) else list(x)
    attrs: Any = weight_attr
    attrs = attrs if isinstance(attrs, (list, tuple)) else [attrs] * len(inputs)
    owner = name or unique_name.generate("fc")
    products = []
    for each, attr in zip(inputs, attrs, strict=True):
        axis = each.ndim - 1 if num_flatten_dims == -1 else num_flatten_dims
        if not 0 <= axis < each.ndim or -1 in each.shape[axis:]:
            raise ValueError(f"fc needs the dims from {axis} on, but the shape is {each.shape}")
        weight = _weight(owner, [math.prod(each.shape[axis:]), size], each.dtype, attr)
        products.append(ops.matmul(each.flatten(axis) if axis < each.ndim - 1 else each, weight))
    y: Tensor = functools.reduce(operator.add, products)
    if (options := ParamAttr._to_attr(bias_attr)) is not False:
        y = y + make_parameter(owner, [size], y.dtype, options, True, None)
    return _activated(y, activation)


def embedding(
    input: Tensor,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: ParamAttrLike = None,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Looks up the indices in a new table, whose `size` is [rows, width]."""
    if is_distributed:
        raise NotImplementedError("embedding: is_distributed is not supported")
    weight = _weight(unique_name.generate("embedding"), size, dtype, param_attr)
    return nn.functional.embedding(input, weight, padding_idx=padding_idx, sparse=is_sparse)


def conv2d(
    input: Tensor,
    num_filters: int,
    filter_size: Any,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int | None = None,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    """Convolves with `num_filters` new filters, adds a new bias, and applies `act`."""
    channels = input.shape[1 if data_format == "NCHW" else -1]
    layer = nn.Conv2D(
        channels,
        num_filters,
        filter_size,
        stride,
        padding,
        dilation,
        groups or 1,
        weight_attr=param_attr,
        bias_attr=bias_attr,
        data_format=data_format,
    )
    return _activated(layer(input), act)


def batch_norm(
    input: Tensor,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    data_layout: str = "NCHW",
    **options: Any,
) -> Tensor:
    """The other options are those of `nn.BatchNorm`."""
    options.pop("name", None)
    channels = input.shape[1 if data_layout == "NCHW" else -1]
    arguments = act, is_test, momentum, epsilon, param_attr, bias_attr, input.dtype, data_layout
    result: Tensor = nn.BatchNorm(channels, *arguments, **options)(input)
    return result


_missing.explain_missing_names(__name__)
