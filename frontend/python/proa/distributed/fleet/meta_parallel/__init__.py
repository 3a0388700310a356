"""The layers of tensor parallelism, of degree 1. Pipelines and sharding need several processes."""

from proa import _lazy, _unsupported
from proa.distributed.fleet.layers.mpu import random
from proa.distributed.fleet.layers.mpu.mp_layers import *  # noqa: F403
from proa.distributed.fleet.layers.mpu.random import RNGStatesTracker as RNGStatesTracker
from proa.distributed.fleet.layers.mpu.random import get_rng_state_tracker as get_rng_state_tracker
from proa.distributed.fleet.layers.mpu.random import (
    model_parallel_random_seed as model_parallel_random_seed,
)
from proa.distributed.parallel import SEVERAL_PROCESSES

_unsupported.declare(
    __name__,
    SEVERAL_PROCESSES,
    """LayerDesc LocalSharedLayerDesc PipelineLayer PipelineParallel PipelineParallelWithInterleave
    SegmentParallel ShardingParallel SharedLayerDesc TensorParallel
    sharding.group_sharded_optimizer_stage2.GroupShardedOptimizerStage2
    sharding.group_sharded_stage2.GroupShardedStage2
    sharding.group_sharded_stage3.GroupShardedStage3
    sharding.group_sharded_utils.GroupShardedScaler""",
)
for _path in ("parallel_layers", "parallel_layers.mp_layers", "parallel_layers.pp_layers"):
    _lazy.forward(f"{__name__}.{_path}", __name__)
_lazy.forward(f"{__name__}.parallel_layers.random", random.__name__)
