"""Paddle's fused layers. They are made of plain ops: fusion is left to the compiler."""

from proa import _missing, _unsupported
from proa.incubate.nn import functional
from proa.incubate.nn.layer.fused_dropout_add import FusedDropoutAdd
from proa.incubate.nn.layer.fused_linear import FusedLinear
from proa.incubate.nn.layer.fused_transformer import (
    FusedBiasDropoutResidualLayerNorm,
    FusedFeedForward,
    FusedMultiHeadAttention,
    FusedTransformerEncoderLayer,
)
from proa.nn.layer.dropout import Dropout as FusedDropout

__all__ = [
    "FusedBiasDropoutResidualLayerNorm", "FusedDropout", "FusedDropoutAdd", "FusedFeedForward",
    "FusedLinear", "FusedMultiHeadAttention", "FusedTransformerEncoderLayer", "functional",
]  # fmt: skip

_unsupported.declare(
    __name__,
    "it is one of Paddle's GPU kernels; `nn.functional.flash_attention` has attention",
    "FusedMultiTransformer memory_efficient_attention.memory_efficient_attention "
    "memory_efficient_attention.BlockDiagonalCausalMask attn_bias.BlockDiagonalCausalMask "
    "attn_bias.BlockDiagonalMask attn_bias.LowerTriangularMask",
)
_missing.explain_missing_names(__name__)
