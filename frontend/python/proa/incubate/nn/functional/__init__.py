"""Fused layers, as functions. They are made of plain ops: fusion is left to the compiler."""

# ruff: noqa: F403

from proa import _missing, _unsupported
from proa.incubate.nn.functional.fused import *
from proa.incubate.nn.functional.transformer import *

_FP8 = (
    "fp8_gemm_blockwise fp8_quant_blockwise fused_act_dequant fused_stack_transpose_quant "
    "fused_swiglu_weighted_bwd fused_transpose_split_quant fused_transpose_wlch_split_quant "
    "fused_weighted_swiglu_act_quant"
)
for _module in (__name__, f"{__name__}.fp8"):
    _unsupported.declare(_module, "proa has no float8", _FP8)
_unsupported.declare(
    __name__,
    "proa has no kernels for a mixture of experts",
    "build_src_rank_and_local_expert_id cal_aux_loss expand_modality_expert_id fused_moe "
    "moe_combine moe_combine_no_weight moe_gate_dispatch moe_gate_dispatch_and_quant "
    "moe_gate_dispatch_partial_nosoftmaxtopk moe_gate_dispatch_permute",
)
_unsupported.declare(
    __name__,
    "it is one of Paddle's GPU kernels for a particular model or server",
    "blha_get_max_len block_multihead_attention block_multihead_attention_xpu "
    "cross_entropy_with_softmax_bwd_w_downcast cudnn_flash_attention embedding_grad_add_to_ "
    "fused_gate_attention fused_multi_transformer fused_partial_rope masked_multihead_attention",
)
_missing.explain_missing_names(__name__)
