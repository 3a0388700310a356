"""Normalizations as functions that make their own scales and shifts."""

import math
from typing import Any

from proa import nn
from proa._C import Tensor, ops
from proa.framework import unique_name
from proa.nn._param_attr import ParamAttrLike
from proa.nn.functional._windows import layout_of
from proa.nn.initializer import Constant
from proa.static._weights import activated, bias, weight


def _affine(
    owner: str, x: Tensor, size: int, scale: ParamAttrLike, shift: ParamAttrLike
) -> tuple[Tensor | None, Tensor | None]:
    factor = None if scale is False else weight(owner, [size], x.dtype, scale, Constant(1))
    return factor, bias(owner, [size], x.dtype, shift)


def _check_channels(user: str, x: Tensor) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{user} takes a tensor, not a {type(x).__name__}")
    if x.ndim < 2:
        raise ValueError(f"{user} needs 2 dims or more, but the shape is {x.shape}")


def batch_norm(
    input: Tensor,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    *more: Any,
    **options: Any,
) -> Tensor:
    """The other options are those of `nn.BatchNorm`."""
    _check_channels("batch_norm", input)
    channels = input.shape[1 if data_layout == "NCHW" else -1]
    arguments = act, is_test, momentum, epsilon, param_attr, bias_attr, input.dtype, data_layout
    result: Tensor = nn.BatchNorm(channels, *arguments, in_place, *more, **options)(input)
    return result


def group_norm(
    input: Tensor,
    groups: int,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Over each sample's groups of channels."""
    _check_channels("group_norm", input)
    layout = layout_of(data_layout)
    owner, channels = name or unique_name.generate("group_norm"), -1 if layout == "NHWC" else 1
    scale, shift = _affine(owner, input, input.shape[channels], param_attr, bias_attr)
    y = ops.group_norm(input, scale, shift, epsilon=epsilon, groups=groups, data_format=layout)
    return activated(y, act)


def instance_norm(
    input: Tensor,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    name: str | None = None,
) -> Tensor:
    """Over each channel of each sample."""
    _check_channels("instance_norm", input)
    owner = name or unique_name.generate("instance_norm")
    scale, shift = _affine(owner, input, input.shape[1], param_attr, bias_attr)
    return nn.functional.instance_norm(input, weight=scale, bias=shift, eps=epsilon)


def layer_norm(
    input: Tensor,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Over the dims from `begin_norm_axis` on."""
    if not isinstance(input, Tensor):
        raise TypeError(f"layer_norm takes a tensor, not a {type(input).__name__}")
    owner, shape = name or unique_name.generate("layer_norm"), input.shape[begin_norm_axis:]
    if -1 in shape:
        raise ValueError(f"layer_norm needs the dims that it is over, but they are {shape}")
    attrs = param_attr if scale else False, bias_attr if shift else False
    affine = _affine(owner, input, math.prod(shape), *attrs)
    return activated(nn.functional.layer_norm(input, shape, *affine, epsilon), act)


def spectral_norm(
    weight: Tensor, dim: int = 0, power_iters: int = 1, eps: float = 1e-12, name: str | None = None
) -> Tensor:
    """The weight over its largest singular value, with `dim` as its rows. The power iteration
    starts each run from the same two random vectors."""
    if not isinstance(weight, Tensor):
        raise TypeError(f"spectral_norm takes a tensor, not a {type(weight).__name__}")
    if dim not in (0, 1):
        raise ValueError(f"spectral_norm: dim must be 0 or 1, not {dim}")
    layer = nn.SpectralNorm(weight.shape, dim, power_iters, eps, weight.dtype)
    result: Tensor = layer(weight)
    return result
