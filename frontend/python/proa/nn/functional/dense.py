"""Linear maps, embeddings, dropout and attention."""

from collections.abc import Sequence
from typing import Any

from proa._C import Tensor, dtype, ops
from proa.framework.grad_mode import no_grad
from proa.nn.functional._checks import inexact, integers
from proa.nn.functional._windows import channels_last
from proa.tensor._arguments import (
    Size,
    aliased,
    check_rank,
    converted,
    dim,
    in_float32,
    like,
    listed,
    position,
)

__all__ = [
    "alpha_dropout", "cosine_similarity", "dropout", "dropout1d", "dropout2d", "dropout3d",
    "embedding", "embedding_renorm_", "feature_alpha_dropout", "linear", "one_hot",
    "pairwise_distance", "scaled_dot_product_attention",
]  # fmt: skip

_SELU_FLOOR = -1.7580993408473766  # What SELU tends to, far below 0.


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """x @ weight + bias. The weight is [in, out]."""
    return ops.matmul(x, weight) if bias is None else ops.add(ops.matmul(x, weight), bias)


def embedding_renorm_(x: Tensor, weight: Tensor, max_norm: float, norm_type: float = 2.0) -> Tensor:
    """Shortens those rows of `weight` that x names, and whose norm exceeds `max_norm`."""
    with no_grad():
        ids = ops.reshape(x, [-1])
        rows = ops.gather(weight, ids, 0)
        norms = ops.p_norm(rows, porder=norm_type, axis=1, keepdim=True)
        limited = ops.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
        weight._assign(ops.scatter(weight, ids, limited, overwrite=True))
    return weight


@aliased
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
    name: str | None = None,
) -> Tensor:
    """The row of `weight` for each index in x, or zeros for `padding_idx`.

    `max_norm` first shortens, in `weight` itself, those of the named rows that exceed it.
    `scale_grad_by_freq` divides a row's gradient by how often x names it. The gradient is dense,
    whatever `sparse` says.
    """
    rows = weight.shape[0]
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise ValueError(f"padding_idx {padding_idx} is out of range for {rows} rows")
    if sparse:
        # So that Adam can refuse lazy_mode, which would need to know the rows.
        weight._is_sparse_table = True
    if max_norm:
        embedding_renorm_(x, weight, max_norm, norm_type)
        # A copy, since the next call writes the table again, perhaps before backward.
        weight = weight.clone()
    look_up = ops.embedding_with_scaled_gradient if scale_grad_by_freq else ops.embedding
    return look_up(x, weight, padding_idx=-1 if padding_idx is None else padding_idx % rows)


@aliased
def one_hot(x: Tensor, num_classes: Size = -1, name: str | None = None) -> Tensor:
    """A new last axis of float32 zeros, with a 1 at each index in x. With `num_classes` of -1 the
    axis just holds the greatest index."""
    return ops.one_hot(
        integers("one_hot", x),
        x.max() + 1 if isinstance(num_classes, int) and num_classes == -1 else num_classes,
    )


def dropout(
    x: Tensor,
    p: float | Tensor = 0.5,
    axis: int | Sequence[int] | None = None,
    training: bool = True,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """Sets each element to 0 with probability p, in training.

    "upscale_in_train" divides the others by 1 - p; "downscale_in_infer" multiplies by 1 - p outside
    training instead. With `axis`, one draw serves all the elements that agree on those axes. As in
    Paddle, it gives x itself if p is 0, or if it has an `axis` and nothing to do.
    """
    if mode not in ("upscale_in_train", "downscale_in_infer"):
        raise ValueError(f"mode must be upscale_in_train or downscale_in_infer, not {mode!r}")
    if not isinstance(p, Tensor):
        if not 0 <= p <= 1:
            raise ValueError(f"dropout: p must be from 0 to 1, but is {p}")
        if p == 0:
            return x
    is_idle = not training and mode == "upscale_in_train"
    # A program keeps the op, since a clone of it may be for training.
    if is_idle and not x._is_traced:
        return x._copy() if axis is None else x
    options: dict[str, Any] = {
        "is_test": not training,
        "mode": mode.replace("downscale", "downgrade"),
    }
    if axis is None:
        return ops.dropout(x, None, p, **options)
    axes = {position(each, x.ndim) for each in listed(axis)}
    ones = ops.full_with_tensor(
        1.0, [dim(x, i) if i in axes else 1 for i in range(x.ndim)], dtype=x.dtype
    )._beside(x)
    result = x * ops.dropout(ones, None, p, **options)
    if is_idle:
        result._mark_view(x, lambda same: same)
    return result


def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Dropout of whole channels of signals. They may have no batch."""
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d needs a tensor of rank 2 or 3, but got shape {input.shape}")
    result = dropout(input, p, list(range(input.ndim - 1)), training)
    if inplace and result is not input:
        input._assign(result)
    return input if inplace else result


def dropout2d(
    x: Tensor,
    p: float = 0.5,
    training: bool = True,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Dropout of whole channels of images."""
    check_rank("dropout2d", x, 4)
    return dropout(x, p, [0, -1 if channels_last(data_format, 2) else 1], training)


def dropout3d(
    x: Tensor,
    p: float = 0.5,
    training: bool = True,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """Dropout of whole channels of volumes."""
    check_rank("dropout3d", x, 5)
    return dropout(x, p, [0, -1 if channels_last(data_format, 3) else 1], training)


def _alpha_dropout(x: Tensor, p: float, training: bool, axes: int) -> Tensor:
    """One draw serves all the elements that agree on the first `axes` axes."""
    if not isinstance(p, int | float):
        raise TypeError(f"alpha dropout: p must be a number, not {p!r}")
    if not 0 <= p <= 1:
        raise ValueError(f"alpha dropout: p must be from 0 to 1, but is {p}")
    inexact("alpha_dropout", x)
    if not training:
        return x
    if p == 1:
        return x * 0.0
    if axes > x.ndim:
        raise ValueError(f"feature_alpha_dropout needs channels, but the shape is {x.shape}")
    draws = ops.uniform([dim(x, i) if i < axes else 1 for i in range(x.ndim)], 0, 1)._beside(x)
    scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    dropped = ops.where(draws >= p, x, like(_SELU_FLOOR, x))
    return ops.scale(dropped, scale, bias=-scale * _SELU_FLOOR * p)


def alpha_dropout(
    x: Tensor, p: float = 0.5, training: bool = True, name: str | None = None
) -> Tensor:
    """Dropout for SELU networks: it drops to SELU's least value, and then restores a mean of 0 and
    a variance of 1."""
    return _alpha_dropout(x, p, training, x.ndim)


def feature_alpha_dropout(
    x: Tensor, p: float = 0.5, training: bool = True, name: str | None = None
) -> Tensor:
    """alpha_dropout of whole channels, which lie along axis 1."""
    return _alpha_dropout(x, p, training, 2)


@in_float32
def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between the vectors along `axis`. The product of their lengths counts
    as at least `eps`."""
    x1, x2 = ops.broadcast_tensors([x1, x2])
    squares = (x1 * x1).sum(axis) * (x2 * x2).sum(axis)
    result: Tensor = (x1 * x2).sum(axis) / ops.sqrt(squares.clip(min=eps * eps))
    return result


def pairwise_distance(
    x: Tensor,
    y: Tensor,
    p: float = 2.0,
    epsilon: float = 1e-6,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The p-norm of x - y + epsilon along the last axis."""
    return ops.p_norm(x - y + epsilon, porder=p, axis=-1, keepdim=keepdim)


@in_float32
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    name: str | None = None,
    backend: str | None = None,
) -> Tensor:
    """softmax(query @ key.T / sqrt(features) + attn_mask) @ value, for each head.

    Each is [batch, length, heads, features]. A bool mask is true where a key may be seen, and
    `is_causal` hides the keys after a query's own position. `backend` says how Paddle's processes
    share the work, and changes nothing in one.
    """
    order = [*range(query.ndim - 3), query.ndim - 2, query.ndim - 3, query.ndim - 1]
    q, k, v = (ops.transpose(each, perm=order) for each in (query, key, value))
    scores = ops.matmul(q * dim(q, -1) ** -0.5, k, transpose_y=True)
    masks = [] if attn_mask is None else [attn_mask]
    if is_causal:
        masks.append(
            ops.tril(ops.full_with_tensor(1, [dim(q, -2), dim(k, -2)], dtype=dtype.bool)._beside(q))
        )
    for mask in masks:
        if mask.dtype is dtype.bool:
            scores = ops.where(mask, scores, like(float("-inf"), scores))
        else:
            scores = scores + converted(mask, scores.dtype)
    weights = ops.softmax(scores)
    if training or weights._is_traced:  # Otherwise dropout would only copy them.
        weights = dropout(weights, dropout_p, training=training)
    return ops.transpose(ops.matmul(weights, v), perm=order)
