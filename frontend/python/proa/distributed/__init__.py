"""A world of one process. Code that can run on many asks about it even when it runs alone.

`parallel.require_one_process` refuses a larger world, and all exchange of tensors goes through a
group's `process_group`.
"""

import typing

from proa import _lazy, _missing, _unsupported
from proa.distributed import communication, parallel, parallel_helper
from proa.distributed._spawn import spawn
from proa.distributed.communication import *  # noqa: F403
from proa.distributed.communication import stream
from proa.distributed.parallel import (
    SEVERAL_PROCESSES,
    ParallelEnv,
    ParallelMode,
    get_rank,
    get_world_size,
    init_parallel_env,
)
from proa.distributed.placement import Partial, Placement, ReduceType, Replicate, Shard

__all__ = [
    "ParallelEnv", "ParallelMode", "Partial", "Placement", "ReduceType", "Replicate", "Shard",
    "get_mesh", "get_rank", "get_world_size", "in_auto_parallel_align_mode", "init_parallel_env",
    "parallel", "parallel_helper", "spawn", "stream",
]  # fmt: skip
__all__ += communication.__all__


def get_mesh() -> None:
    """The mesh of processes for automatic parallelism. There is none."""


def in_auto_parallel_align_mode() -> bool:
    """False: there is no automatic parallelism."""
    return False


_unsupported.declare(
    __name__,
    SEVERAL_PROCESSES,
    """P2POp batch_isend_irecv irecv isend recv recv_object_list send send_object_list split
    gloo_barrier gloo_init_parallel_env gloo_release create_nccl_config restart_process_group
    shutdown_process_group sharding.group_sharded_parallel sharding.save_group_sharded_model""",
)
_unsupported.declare(
    __name__,
    "proa has no parameter server",
    "CountFilterEntry InMemoryDataset ProbabilityEntry QueueDataset ShowClickEntry",
)
_unsupported.declare(
    __name__,
    "proa has no distributed tensors",
    """ColWiseParallel ContextParallel ConvParallel DistAttr DistModel LocalLayer
    PrepareContextParallel PrepareLayerInput PrepareLayerOutput ProcessMesh RowWiseParallel
    SequenceParallelBegin SequenceParallelDisable SequenceParallelEnable SequenceParallelEnd
    ShardedStateDict ShardedWeight ShardingStage1 ShardingStage2 ShardingStage3 SplitPoint Strategy
    build_sharded_state_dict dtensor_from_fn load_merged_state_dict load_state_dict local_map
    parallelize reshard save_state_dict set_mesh shard_dataloader shard_layer shard_optimizer
    shard_scaler shard_tensor shard_weight to_distributed to_static unshard_dtensor

    auto_parallel.Strategy auto_parallel.create_mesh auto_parallel.api.dtensor_from_local
    auto_parallel.api.dtensor_to_local auto_parallel.api.moe_global_mesh_tensor
    auto_parallel.api.moe_sub_mesh_tensors auto_parallel.api.split_mesh
    auto_parallel.interface.recompute auto_parallel.local_layer.LocalLayer
    auto_parallel.moe_utils._cal_local_shape
    auto_parallel.intermediate.parallelize.parallelize_model
    auto_parallel.intermediate.parallelize.parallelize_optimizer

    checkpoint.load_state_dict._load_state_dict checkpoint.load_state_dict.get_rank_to_read_files
    checkpoint.metadata.LocalTensorIndex checkpoint.metadata.LocalTensorMetadata
    checkpoint.metadata.Metadata checkpoint.utils.flatten_state_dict

    flex_checkpoint.dcp.sharded_weight.ShardedStateDict
    flex_checkpoint.dcp.sharded_weight.ShardedWeight
    flex_checkpoint.dcp.sharded_weight.build_sharded_state_dict
    flex_checkpoint.dcp.sharded_weight.shard_weight""",
)
vars(_unsupported.module_at(f"{__name__}.auto_parallel"))["get_mesh"] = get_mesh
_missing.explain_missing_names(__name__)

if typing.TYPE_CHECKING:
    from proa.distributed import collective as collective
    from proa.distributed import fleet as fleet
    from proa.distributed import launch as launch
else:

    def __getattr__(name: str) -> typing.Any:
        if name in ("collective", "fleet", "launch"):  # Two of them need `nn`.
            return _lazy.load(f"{__name__}.{name}")
        raise _missing.missing_name(__name__, name)
