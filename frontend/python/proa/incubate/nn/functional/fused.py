"""Fused layers, as functions."""

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.nn import functional as F
from proa.nn.functional.flash_attention import attend, lags
from proa.tensor._arguments import converted, dim
from proa.tensor.creation import arange

__all__ = [
    "fused_bias_act", "fused_dot_product_attention", "fused_dropout_add", "fused_layer_norm",
    "fused_linear", "fused_linear_activation", "fused_matmul_bias", "fused_rms_norm",
    "fused_rms_norm_ext", "fused_rotary_position_embedding", "int_bincount", "swiglu",
    "variable_length_memory_efficient_attention",
]  # fmt: skip


def fused_layer_norm(
    x: Tensor,
    norm_weight: Tensor | None,
    norm_bias: Tensor | None,
    epsilon: float,
    residual_alpha: float = 1.0,
    begin_norm_axis: int = 1,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    quant_scale: float = -1,
    quant_round_type: int = 0,
    quant_max_bound: float = 0,
    quant_min_bound: float = 0,
) -> tuple[Tensor, ...]:
    """The layer norm of x + bias + residual_alpha * residual; that sum; its mean and variance."""
    return tuple(
        ops.fused_bias_residual_layernorm.all(
            x,
            bias,
            residual,
            norm_weight,
            norm_bias,
            epsilon=epsilon,
            residual_alpha=residual_alpha,
            begin_norm_axis=begin_norm_axis,
            quant_scale=quant_scale,
        )
    )


def fused_rms_norm(
    x: Tensor,
    norm_weight: Tensor,
    norm_bias: Tensor | None,
    epsilon: float,
    begin_norm_axis: int = 1,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    quant_scale: float = -1,
    quant_round_type: int = 0,
    quant_max_bound: float = 0,
    quant_min_bound: float = 0,
) -> tuple[Tensor, Tensor | None]:
    """The RMS norm of x + bias + residual; and that sum, if there is a residual."""
    out, total, _ = ops.fused_rms_norm_quant.all(
        x,
        bias,
        residual,
        norm_weight,
        norm_bias,
        epsilon=epsilon,
        begin_norm_axis=begin_norm_axis,
        quant_scale=quant_scale,
    )
    return out, None if residual is None else total


def fused_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    transpose_weight: bool = False,
    name: str | None = None,
) -> Tensor:
    """x times the matrix `weight`, plus `bias`."""
    if bias is None:
        return ops.matmul(x, weight, transpose_y=transpose_weight)
    return ops.linear_v2(x, weight, bias, transpose_weight=transpose_weight)


def fused_rotary_position_embedding(
    q: Tensor,
    k: Tensor | None = None,
    v: Tensor | None = None,
    sin: Tensor | None = None,
    cos: Tensor | None = None,
    position_ids: Tensor | None = None,
    use_neox_rotary_style: bool = True,
    time_major: bool = False,
    rotary_emb_base: float = 10000.0,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """q, k and v, of [batch, length, heads, features], with pairs of features rotated by position.

    A pair is two neighbours if `use_neox_rotary_style`, and otherwise one feature from each half.
    `sin` and `cos` have a row for each position.
    """
    out_q, out_k, out_v = ops.fused_rotary_position_embedding.all(
        q,
        k,
        v,
        sin,
        cos,
        position_ids,
        use_neox_rotary_style=use_neox_rotary_style,
        time_major=time_major,
        rotary_emb_base=rotary_emb_base,
    )
    return out_q, None if k is None else out_k, None if v is None else out_v


def swiglu(x: Tensor, y: Tensor | None = None, name: str | None = None) -> Tensor:
    """silu(x) * y. Without y, the two are the halves of x's last axis."""
    return ops.swiglu(x, y)


def fused_rms_norm_ext(
    x: Tensor, scale: Tensor, epsilon: float = 1e-5, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The RMS norm of x along its last axis, times `scale`; and 1 over the root of each row."""
    return F.rms_norm(converted(x, scale.dtype), [x.shape[-1]], scale, epsilon)


def fused_matmul_bias(
    x: Tensor,
    y: Tensor,
    bias: Tensor | None = None,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
) -> Tensor:
    """x times the matrix y, plus `bias`."""
    if bias is None:
        return ops.matmul(x, y, transpose_x=transpose_x, transpose_y=transpose_y)
    return fused_linear_activation(x, y, bias, transpose_x, transpose_y)


def fused_linear_activation(
    x: Tensor,
    y: Tensor,
    bias: Tensor,
    trans_x: bool = False,
    trans_y: bool = False,
    activation: str | None = None,
) -> Tensor:
    """x times the matrix y, plus `bias`, and then "relu", or "gelu" in its tanh form."""
    return ops.fused_gemm_epilogue(
        x, y, bias, trans_x=trans_x, trans_y=trans_y, activation=activation or "none"
    )


def fused_dropout_add(
    x: Tensor,
    y: Tensor,
    p: float = 0.5,
    training: bool = True,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """dropout(x) + y."""
    return F.dropout(x, p, training=training, mode=mode) + y


def fused_bias_act(
    x: Tensor,
    bias: Tensor | None = None,
    dequant_scales: Tensor | None = None,
    shift: Tensor | None = None,
    smooth: Tensor | None = None,
    act_method: str = "gelu",
    compute_dtype: str = "default",
    quant_scale: float = -1,
    quant_round_type: int = 0,
    quant_max_bound: float = 0,
    quant_min_bound: float = 0,
) -> Tensor:
    """The "gelu", "geglu" or "swiglu" of x + bias; then plus `shift`, and times `smooth`."""
    if dequant_scales is not None or quant_scale > 0:
        raise NotImplementedError("fused_bias_act: quantized inputs and outputs are not supported")
    y = x if bias is None else x + bias
    if act_method == "gelu":
        y = ops.gelu(y)
    elif act_method == "swiglu":
        y = ops.swiglu(y)
    elif act_method == "geglu":
        gate, value = ops.split_with_num(y, -1, num=2)
        y = ops.gelu(gate) * value
    else:
        raise ValueError(f"act_method must be gelu, geglu or swiglu, not {act_method!r}")
    y = y if shift is None else y + shift
    return y if smooth is None else y * smooth


def fused_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scaling_factor: float | None = None,
    training: bool = True,
    name: str | None = None,
) -> Tensor:
    """Attention on [batch, length, heads, features]. `attn_mask` is added to the scores."""
    seen = [lags(query, key) >= 0] if is_causal else []
    return attend(query, key, value, seen, scaling_factor, dropout_p, training, attn_mask).out


def variable_length_memory_efficient_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    seq_lens: Tensor,
    kv_seq_lens: Tensor,
    mask: Tensor | None = None,
    scale: float | None = None,
    causal: bool = False,
    pre_cache_length: int = 0,
) -> Tensor:
    """Attention on padded [batch, heads, length, features], with a length for each sample's queries
    and keys. There are `pre_cache_length` more keys, which come first."""
    q, k, v = (ops.transpose(each, perm=[0, 2, 1, 3]) for each in (query, key, value))
    rows = ops.unsqueeze(arange(dim(q, 1))._beside(q), [1])
    columns = arange(dim(k, 1))._beside(q) - pre_cache_length
    queries, keys = (
        ops.reshape(converted(each, dtype.int64), [-1, 1, 1, 1]) for each in (seq_lens, kv_seq_lens)
    )
    seen = [rows < queries, columns < keys, *([columns <= rows] if causal else [])]
    return ops.transpose(attend(q, k, v, seen, scale, bias=mask).out, perm=[0, 2, 1, 3])


def int_bincount(
    x: Tensor, low: int, high: int, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """How often x holds each integer from `low` up to, but without, `high`."""
    if high < low:
        raise ValueError(f"int_bincount: high must be at least low, but {high} < {low}")
    flat = ops.reshape(x, [-1])
    # What is out of range is counted in one more bin.
    bins = ops.where((flat >= low) & (flat < high), flat - low, ops.full_like(flat, high - low))
    counts = bins.bincount(minlength=high - low + 1)[:-1]
    return converted(counts, x.dtype if dtype is None else to_dtype(dtype))
