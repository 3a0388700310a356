"""Fused layers, as functions."""

from proa import _missing
from proa._C import Tensor, ops

__all__ = ["fused_layer_norm"]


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


_missing.explain_missing_names(__name__)
