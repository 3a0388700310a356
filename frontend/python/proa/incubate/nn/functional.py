"""Fused layers, as functions."""

from proa import _missing
from proa._C import Tensor, ops

__all__ = [
    "fused_layer_norm",
    "fused_linear",
    "fused_rms_norm",
    "fused_rotary_position_embedding",
    "swiglu",
]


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
    begin_norm_axis: int,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    quant_scale: float = -1,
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


_missing.explain_missing_names(__name__)
