"""Paddle's global flags. Those that tune memory, speed or logging have nothing to act on."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

# Flags that change what a program computes if they are switched from these values.
_FIXED = {
    "FLAGS_check_nan_inf": False,
    "FLAGS_set_to_1d": False,
    "FLAGS_use_stride_kernel": True,
}
# Paddle's values, for the flags that programs commonly read.
_DEFAULTS: dict[str, Any] = {
    "FLAGS_allocator_strategy": "auto_growth",
    "FLAGS_benchmark": False,
    "FLAGS_call_stack_level": 1,
    "FLAGS_check_nan_inf_level": 0,
    "FLAGS_conv_workspace_size_limit": 512,
    "FLAGS_cudnn_batchnorm_spatial_persistent": False,
    "FLAGS_cudnn_deterministic": False,
    "FLAGS_cudnn_exhaustive_search": False,
    "FLAGS_eager_delete_scope": True,
    "FLAGS_eager_delete_tensor_gb": 0.0,
    "FLAGS_embedding_deterministic": 0,
    "FLAGS_enable_api_kernel_fallback": True,
    "FLAGS_enable_pir_api": True,
    "FLAGS_enable_pir_in_executor": True,
    "FLAGS_enable_pir_with_pt_in_dy2st": True,
    "FLAGS_fast_eager_deletion_mode": True,
    "FLAGS_fraction_of_cpu_memory_to_use": 1.0,
    "FLAGS_fraction_of_gpu_memory_to_use": 0.92,
    "FLAGS_gpu_memory_limit_mb": 0,
    "FLAGS_initial_cpu_memory_in_mb": 500,
    "FLAGS_low_precision_op_list": 0,
    "FLAGS_max_inplace_grad_add": 0,
    "FLAGS_memory_fraction_of_eager_deletion": 1.0,
    "FLAGS_paddle_num_threads": 1,
    "FLAGS_prim_backward": False,
    "FLAGS_prim_forward": False,
    "FLAGS_print_ir": False,
    "FLAGS_sort_sum_gradient": False,
    "FLAGS_use_autotune": False,
    "FLAGS_use_mkldnn": False,
    "FLAGS_use_onednn": False,
    "FLAGS_use_pinned_memory": True,
    "FLAGS_use_shm_cache": False,
    "FLAGS_use_system_allocator": False,
}
_HARMLESS = (
    "alloc",
    "cudnn",
    "deterministic",
    "eager_delete",
    "fraction",
    "gpu",
    "inplace",
    "mkldnn",
    "onednn",
    "pir",
    "workspace",
)


def _from_environment(key: str, default: Any) -> Any:
    text = os.environ.get(key)
    if not text:
        return default
    if isinstance(default, bool):
        return text.lower() in ("1", "t", "true", "y", "yes", "on")
    try:
        return type(default)(text)
    except ValueError:
        return default


_flags = {key: _from_environment(key, value) for key, value in _DEFAULTS.items()} | _FIXED


def set_flags(flags: Mapping[str, Any]) -> None:
    """Keeps the values for `get_flags`. Refuses a flag that would change results in Paddle, and
    warns of one that it does not know."""
    if not isinstance(flags, Mapping):
        raise TypeError(f"set_flags needs a dict, but got {type(flags).__name__}")
    for key, value in flags.items():
        if not key.startswith("FLAGS_"):
            raise ValueError(f"the name of a flag starts with FLAGS_, but is {key!r}")
        if key in _FIXED and value != _FIXED[key]:
            raise NotImplementedError(f"set_flags: in proa, {key} is always {_FIXED[key]}")
        if key not in _flags and not any(word in key for word in _HARMLESS):
            warnings.warn(f"{key} has no effect in proa", stacklevel=2)
    _flags.update(flags)


def get_flags(flags: str | Sequence[str]) -> dict[str, Any]:
    """What was set, or else what the environment said on import, or else Paddle's default."""
    keys = [flags] if isinstance(flags, str) else flags
    if unknown := [key for key in keys if key not in _flags]:
        raise ValueError(f"these flags have no default, and were not set: {', '.join(unknown)}")
    return {key: _flags[key] for key in keys}


for _key, _value in _FIXED.items():
    # Not an error, since the variable may be meant for another program.
    if _from_environment(_key, _value) != _value:
        warnings.warn(f"the environment sets {_key}, but in proa it is {_value}", stacklevel=1)
