"""Automatic mixed precision. As in Paddle, eager code on the CPU stays in float32."""

from proa import _missing
from proa.amp import grad_scaler as grad_scaler
from proa.amp._decorate import decorate
from proa.amp.amp_lists import black_list as black_list
from proa.amp.amp_lists import white_list as white_list
from proa.amp.auto_cast import (
    auto_cast,
    get_autocast_dtype,
    is_autocast_enabled,
    is_bfloat16_supported,
    is_float16_supported,
)
from proa.amp.grad_scaler import AmpScaler as AmpScaler
from proa.amp.grad_scaler import GradScaler
from proa.amp.grad_scaler import OptimizerState as OptimizerState

__all__ = [
    "GradScaler", "auto_cast", "decorate", "get_autocast_cpu_dtype", "get_autocast_dtype",
    "get_autocast_gpu_dtype", "is_autocast_enabled", "is_bfloat16_supported",
    "is_float16_supported",
]  # fmt: skip

amp_guard, amp_decorate = auto_cast, decorate
get_autocast_cpu_dtype = get_autocast_gpu_dtype = get_autocast_dtype

_missing.explain_missing_names(__name__)
