"""How a job shares out its work."""

import copy
import types
from typing import Any

# As in Paddle, these change nothing for one process in eager mode. They would rewrite a Program.
_REWRITES = (
    "adaptive_localsgd", "amp", "asp", "auto", "dgc", "gradient_merge", "lamb", "lars", "localsgd",
    "pipeline", "qat", "recompute", "semi_auto", "sharding", "tensor_parallel",
)  # fmt: skip
_DEGREES = ("cp", "cp_sharding", "ep", "moe_sharding", "mp", "pp", "sep", "sharding")
_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(_REWRITES, False),
    # These tune the exchange between processes.
    "a_sync": True,
    "find_unused_parameters": False,
    "fp16_allreduce": False,
    "fuse_all_reduce_ops": True,
    "fuse_grad_merge": False,
    "fuse_grad_size_in_MB": 32,
    "fuse_grad_size_in_num": 8,
    "heter_ccl_mode": False,
    "hierarchical_allreduce_inter_nranks": 1,
    "hybrid_parallel_order": ["dp", "pp", "sharding", "sep", "cp", "mp"],
    "last_comm_group_size_MB": 1.0,
    "nccl_comm_num": 1,
    "sync_batch_norm": False,
    "sync_nccl_allreduce": True,
    "use_hierarchical_allreduce": False,
    "without_graph_optimization": True,
    "build_strategy": None,
    "conv_workspace_size_limit": 512,
    "cudnn_batchnorm_spatial_persistent": False,
    "cudnn_exhaustive_search": False,
    **{f"{name}_configs": {} for name in ("a_sync", "adaptive_localsgd", "dgc", "lamb", "lars")},
    **{f"{name}_configs": {} for name in ("localsgd", "qat", "sharding")},
    "amp_configs": {
        "init_loss_scaling": 32768.0,
        "incr_every_n_steps": 1000,
        "decr_every_n_nan_or_inf": 2,
        "incr_ratio": 2.0,
        "decr_ratio": 0.8,
        "use_dynamic_loss_scaling": True,
        "custom_white_list": [],
        "custom_black_list": [],
        "use_pure_fp16": False,
        "use_pure_bf16": False,
    },
    "gradient_merge_configs": {"k_steps": 1, "avg": True},
    "gradient_scale_configs": {"scale_strategy": "avg", "scale_gradient": False},
    "hybrid_configs": {
        "dp_degree": -1,
        **{f"{name}_degree": 1 for name in _DEGREES},
        **{f"{name}_configs": types.SimpleNamespace() for name in ("dp", "mp", "pp", "sharding")},
    },
    "pipeline_configs": {"micro_batch_size": 1, "accumulate_steps": 1, "schedule_mode": "1F1B"},
    "recompute_configs": {"checkpoints": [], "enable_offload": False},
    "tensor_parallel_configs": {"tensor_parallel_degree": 1, "tensor_init_seed": -1},
}


class DistributedStrategy:
    """Settings, as attributes. A dict that is assigned to a `*_configs` adds to what is there."""

    def __init__(self) -> None:
        vars(self).update(copy.deepcopy(_DEFAULTS))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"DistributedStrategy has no setting {name}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _DEFAULTS:
            raise TypeError(f"DistributedStrategy has no setting {name}")
        if not name.endswith("_configs"):
            vars(self)[name] = value
            return
        configs = vars(self)[name]
        for key, each in dict(value).items():
            if isinstance(configs.get(key), types.SimpleNamespace) and isinstance(each, dict):
                vars(configs[key]).update(each)
            else:
                configs[key] = each

    def _rewrites(self) -> list[str]:
        return [name for name in _REWRITES if getattr(self, name)]

    def _require_one_process(self) -> None:
        for key, degree in self.hybrid_configs.items():
            if key.endswith("_degree") and degree > 1:
                raise NotImplementedError(f"{key} is {degree}, but proa runs one process")

    def __repr__(self) -> str:
        changed = (f"{key}={each!r}" for key, each in vars(self).items() if each != _DEFAULTS[key])
        return f"DistributedStrategy({', '.join(changed)})"
