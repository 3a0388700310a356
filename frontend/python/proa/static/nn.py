"""Control flow, and layers as functions that make their own parameters."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from proa import _missing, _unsupported, nn
from proa._C import Tensor, dtype, ops, to_tensor
from proa._C.graph import constant
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike
from proa.nn._param_attr import ParamAttrLike, create_parameter
from proa.nn.functional._windows import layout_of
from proa.static._control_flow import (
    Assert,
    Print,
    case,
    cond,
    static_pylayer,
    switch_case,
    while_loop,
)
from proa.static._convolutions import (
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    deform_conv2d,
)
from proa.static._normalization import (
    batch_norm,
    group_norm,
    instance_norm,
    layer_norm,
    spectral_norm,
)
from proa.static._weights import activated, bias, weight
from proa.tensor._arguments import converted, dim

__all__ = [
    "batch_norm",
    "bilinear_tensor_product",
    "case",
    "cond",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "create_parameter",
    "deform_conv2d",
    "embedding",
    "fc",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "nce",
    "prelu",
    "row_conv",
    "spectral_norm",
    "static_pylayer",
    "switch_case",
    "while_loop",
]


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
        matrix = weight(owner, [math.prod(each.shape[axis:]), size], each.dtype, attr)
        products.append(ops.matmul(each.flatten(axis) if axis < each.ndim - 1 else each, matrix))
    y: Tensor = functools.reduce(operator.add, products)
    shift = bias(owner, [size], y.dtype, bias_attr)
    return activated(y if shift is None else y + shift, activation)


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
    table = weight(unique_name.generate("embedding"), size, dtype, param_attr)
    return nn.functional.embedding(input, table, padding_idx=padding_idx, sparse=is_sparse)


def bilinear_tensor_product(
    x: Tensor,
    y: Tensor,
    size: int,
    act: str | None = None,
    name: str | None = None,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
) -> Tensor:
    """For each row, x W y with each of `size` new matrices W, and a new bias."""
    if x.ndim != 2 or y.ndim != 2:
        raise ValueError(f"x and y must be matrices, but their shapes are {x.shape} and {y.shape}")
    owner = name or unique_name.generate("bilinear_tensor_product")
    matrices = weight(owner, [size, x.shape[1], y.shape[1]], x.dtype, param_attr)
    shift = bias(owner, [1, size], x.dtype, bias_attr)
    return activated(nn.functional.bilinear(x, y, matrices, shift), act)


def prelu(
    x: Tensor,
    mode: str,
    param_attr: ParamAttrLike = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """With a new slope for "all" of x, for each "channel", or for each "element" of a sample."""
    if not isinstance(x, Tensor):
        raise TypeError(f"prelu takes a tensor, not a {type(x).__name__}")
    if mode not in ("all", "channel", "element"):
        raise ValueError(f"prelu: mode must be 'all', 'channel' or 'element', not {mode!r}")
    layout, shape = layout_of(data_format), [1] if mode == "all" else [1, *x.shape[1:]]
    if mode == "channel":
        shape = [1, x.shape[1], 1, 1] if layout == "NCHW" else [1, 1, 1, x.shape[-1]]
    owner = name or unique_name.generate("prelu")
    slope = weight(owner, shape, x.dtype, param_attr, nn.initializer.Constant(0.25))
    return ops.prelu(x, slope, data_format=layout, mode=mode)


def row_conv(
    input: Tensor,
    future_context_size: int,
    param_attr: ParamAttrLike = None,
    act: str | None = None,
) -> Tensor:
    """For [batch, time, features]: each step is a weighted sum of itself and that many later ones,
    with new weights for each feature."""
    if input.ndim != 3:
        raise ValueError(f"row_conv takes [batch, time, features], not the shape {input.shape}")
    features, taps = input.shape[2], future_context_size + 1
    filters = weight(unique_name.generate("row_conv"), [taps, features], input.dtype, param_attr)
    y = nn.functional.conv1d(
        input, filters.T.unsqueeze(1), None, 1, [0, taps - 1], groups=features, data_format="NLC"
    )
    return activated(y, act)


def _chances(sampler: str, classes: int, custom_dist: Any) -> Any:
    if sampler == "uniform":
        return np.full(classes, 1 / classes)
    if sampler == "log_uniform":
        return np.diff(np.log(np.arange(1, classes + 2))) / np.log(classes + 1)
    if sampler != "custom_dist":
        raise ValueError(f"nce: there is no sampler named {sampler!r}")
    if custom_dist is None or np.shape(custom_dist) != (classes,):
        raise ValueError(f"nce: custom_dist must have a chance for each of {classes} classes")
    return np.asarray(custom_dist, np.float64)


def nce(
    input: Tensor,
    label: Tensor,
    num_total_classes: int,
    sample_weight: Tensor | None = None,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    num_neg_samples: int | None = None,
    name: str | None = None,
    sampler: str = "uniform",
    custom_dist: Any = None,
    seed: int = 0,
    is_sparse: bool = False,
) -> Tensor:
    """The noise-contrastive loss of each row, as [batch, 1], against classes that `sampler` draws
    (10 by default), over one more than their number. A seed other than 0 fixes the draws."""
    if not isinstance(input, Tensor) or not isinstance(label, Tensor) or label.dtype != dtype.int64:
        raise TypeError("nce takes a tensor of floats, and one of int64 as the labels")
    if input.ndim != 2 or label.ndim != 2:
        raise ValueError(f"nce takes two matrices, not the shapes {input.shape} and {label.shape}")
    owner, draws = name or unique_name.generate("nce"), num_neg_samples or 10
    table = weight(owner, [num_total_classes, input.shape[1]], input.dtype, param_attr)
    shift = bias(owner, [num_total_classes, 1], input.dtype, bias_attr)
    chances = constant(to_tensor(_chances(sampler, num_total_classes, custom_dist)))
    points = ops.uniform([dim(input, 0), draws], 0, 1, dtype=dtype.float64, seed=seed)
    noise = ops.searchsorted(chances.cumsum(0)[:-1], points, right=True)

    def odds(classes: Tensor) -> tuple[Tensor, Tensor]:
        scores = (table[classes] * input.unsqueeze(1)).sum(-1)
        scores = scores if shift is None else scores + shift.flatten()[classes]
        return scores.sigmoid(), converted(chances[classes], input.dtype) * draws

    (hit, hit_by_noise), (miss, miss_by_noise) = odds(label), odds(noise)
    cost = (hit_by_noise / hit).log1p().sum(1) + (miss / miss_by_noise).log1p().sum(1)
    cost = cost if sample_weight is None else cost * sample_weight.flatten()
    return cost.unsqueeze(1) / (draws + 1)


# Paddle's `static.nn` is a package, and some of its names are only in these two modules.
__path__: list[str] = []
vars(_unsupported.module_at(f"{__name__}.control_flow")).update(
    Assert=Assert, Print=Print, case=case, cond=cond, switch_case=switch_case, while_loop=while_loop
)
vars(_unsupported.module_at(f"{__name__}.sequence_lod")).update(
    sequence_mask=nn.functional.sequence_mask
)
_unsupported.declare(__name__, "a Program cannot call Python; use eager mode", "py_func")
_unsupported.declare(__name__, "there is no parameter server", "sparse_embedding")
_unsupported.declare(
    __name__,
    "no tensor has a LoD",
    "sequence_conv sequence_expand sequence_first_step sequence_last_step sequence_pool "
    "sequence_softmax",
)
_missing.explain_missing_names(__name__)
