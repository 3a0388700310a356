"""The halves of a transformer's layer, each with its residual and its layer norm."""

from proa._C import Tensor, ops
from proa.nn import functional as F
from proa.nn.layer.transformer import _convert_attention_mask

__all__ = [
    "fused_bias_dropout_residual_layer_norm",
    "fused_feedforward",
    "fused_multi_head_attention",
]


def _normalized(x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float) -> Tensor:
    return ops.layer_norm(x, scale, bias, epsilon=epsilon, begin_norm_axis=x.ndim - 1)


def _check_one_process(ring_id: int) -> None:
    if ring_id != -1:
        raise NotImplementedError("a ring_id needs several processes, which proa does not have")


def fused_bias_dropout_residual_layer_norm(
    x: Tensor,
    residual: Tensor,
    bias: Tensor | None = None,
    ln_scale: Tensor | None = None,
    ln_bias: Tensor | None = None,
    dropout_rate: float = 0.5,
    ln_epsilon: float = 1e-5,
    training: bool = True,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """layer_norm(residual + dropout(x + bias))."""
    y = F.dropout(x if bias is None else x + bias, dropout_rate, None, training, mode)
    return _normalized(residual + y, ln_scale, ln_bias, ln_epsilon)


def fused_feedforward(
    x: Tensor,
    linear1_weight: Tensor,
    linear2_weight: Tensor,
    linear1_bias: Tensor | None = None,
    linear2_bias: Tensor | None = None,
    ln1_scale: Tensor | None = None,
    ln1_bias: Tensor | None = None,
    ln2_scale: Tensor | None = None,
    ln2_bias: Tensor | None = None,
    dropout1_rate: float = 0.5,
    dropout2_rate: float = 0.5,
    activation: str = "relu",
    ln1_epsilon: float = 1e-5,
    ln2_epsilon: float = 1e-5,
    pre_layer_norm: bool = False,
    training: bool = True,
    mode: str = "upscale_in_train",
    ring_id: int = -1,
    add_residual: bool = True,
    name: str | None = None,
) -> Tensor:
    """Two linear maps, each followed by dropout. The first norm comes before them if
    `pre_layer_norm`, and otherwise the second comes after the residual."""
    _check_one_process(ring_id)
    if activation not in ("relu", "gelu"):
        raise ValueError(f"activation must be relu or gelu, not {activation!r}")
    y = _normalized(x, ln1_scale, ln1_bias, ln1_epsilon) if pre_layer_norm else x
    y = getattr(F, activation)(F.linear(y, linear1_weight, linear1_bias))
    y = F.linear(F.dropout(y, dropout1_rate, None, training, mode), linear2_weight, linear2_bias)
    y = F.dropout(y, dropout2_rate, None, training, mode)
    y = x + y if add_residual else y
    return y if pre_layer_norm else _normalized(y, ln2_scale, ln2_bias, ln2_epsilon)


def fused_multi_head_attention(
    x: Tensor,
    qkv_weight: Tensor,
    linear_weight: Tensor,
    pre_layer_norm: bool = False,
    pre_ln_scale: Tensor | None = None,
    pre_ln_bias: Tensor | None = None,
    ln_scale: Tensor | None = None,
    ln_bias: Tensor | None = None,
    pre_ln_epsilon: float = 1e-5,
    qkv_bias: Tensor | None = None,
    linear_bias: Tensor | None = None,
    cache_kv: Tensor | None = None,
    attn_mask: Tensor | None = None,
    dropout_rate: float = 0.5,
    attn_dropout_rate: float = 0.5,
    ln_epsilon: float = 1e-5,
    training: bool = True,
    mode: str = "upscale_in_train",
    ring_id: int = -1,
    add_residual: bool = True,
    num_heads: int = -1,
    transpose_qkv_wb: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """Self-attention. `qkv_weight` is [3, heads, features of a head, features], or with
    `transpose_qkv_wb` [features, 3 * features]. A `cache_kv` of [2, batch, heads, length, features
    of a head] has earlier keys and values, and is returned with the new ones."""
    _check_one_process(ring_id)
    if x.ndim != 3 or qkv_weight.ndim != (2 if transpose_qkv_wb else 4):
        raise ValueError(f"attention cannot take {x.shape} with a qkv_weight of {qkv_weight.shape}")
    heads = num_heads if transpose_qkv_wb else qkv_weight.shape[1]
    matrix = qkv_weight if transpose_qkv_wb else ops.reshape(qkv_weight, [-1, x.shape[2]]).T
    if heads < 1 or matrix.shape[1] % (3 * heads):
        raise ValueError(f"{heads} heads do not suit a qkv_weight of shape {qkv_weight.shape}")
    width = matrix.shape[1] // (3 * heads)
    y = _normalized(x, pre_ln_scale, pre_ln_bias, pre_ln_epsilon) if pre_layer_norm else x
    y = F.linear(y, matrix, None if qkv_bias is None else ops.reshape(qkv_bias, [-1]))
    qkv = ops.transpose(ops.reshape(y, [0, 0, 3, heads, width]), perm=[2, 0, 3, 1, 4])
    kv = qkv[1:] if cache_kv is None else ops.concat([cache_kv, qkv[1:]], 3)
    scores = ops.matmul(qkv[0] * width**-0.5, kv[0], transpose_y=True)
    if attn_mask is not None:
        scores = scores + _convert_attention_mask(attn_mask, scores.dtype)
    weights = F.dropout(ops.softmax(scores), attn_dropout_rate, None, training, mode)
    y = ops.flatten(
        ops.transpose(ops.matmul(weights, kv[1]), perm=[0, 2, 1, 3]), start_axis=2, stop_axis=3
    )
    y = F.dropout(F.linear(y, linear_weight, linear_bias), dropout_rate, None, training, mode)
    y = x + y if add_residual else y
    y = y if pre_layer_norm else _normalized(y, ln_scale, ln_bias, ln_epsilon)
    return y if cache_kv is None else (y, kv)
