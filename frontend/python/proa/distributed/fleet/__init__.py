"""Paddle's front end to distributed training, for one process."""

from proa import _missing, _unsupported
from proa.distributed.fleet import base, layers, meta_parallel, recompute, utils
from proa.distributed.fleet._fleet import Fleet, PaddleCloudRoleMaker, UtilBase
from proa.distributed.fleet.base.distributed_strategy import DistributedStrategy
from proa.distributed.fleet.base.topology import CommunicateTopology, HybridCommunicateGroup
from proa.distributed.fleet.utils.log_util import (
    get_log_level_code,
    get_log_level_name,
    set_log_level,
)
from proa.distributed.parallel import SEVERAL_PROCESSES

__all__ = [
    "CommunicateTopology", "DistributedStrategy", "Fleet", "HybridCommunicateGroup",
    "PaddleCloudRoleMaker", "UtilBase", "base", "get_log_level_code", "get_log_level_name",
    "layers", "meta_parallel", "recompute", "set_log_level", "utils",
]  # fmt: skip

fleet = Fleet()
util = fleet.util
auto = _unsupported.module_at("proa.distributed.auto_parallel")

init = fleet.init
barrier_worker = fleet.barrier_worker
distributed_model = fleet.distributed_model
distributed_optimizer = fleet.distributed_optimizer
distributed_scaler = fleet.distributed_scaler
get_hybrid_communicate_group = fleet.get_hybrid_communicate_group
is_first_worker = fleet.is_first_worker
is_server = fleet.is_server
is_worker = fleet.is_worker
local_rank = rank_in_node = fleet.local_rank
node_num = fleet.node_num
server_num = fleet.server_num
worker_endpoints = fleet.worker_endpoints
worker_index = rank = fleet.worker_index
worker_num = nranks = world_size = fleet.worker_num

_unsupported.declare(
    __name__,
    "proa has no parameter server",
    """MultiSlotDataGenerator MultiSlotStringDataGenerator Role UserDefinedRoleMaker init_server
    init_worker run_server save_inference_model save_persistables stop_worker""",
)
_unsupported.declare(
    f"{__name__}.meta_optimizers.dygraph_optimizer",
    SEVERAL_PROCESSES,
    """DygraphShardingOptimizer HybridParallelGradScaler HybridParallelOptimizer
    dygraph_sharding_optimizer.DygraphShardingOptimizer
    dygraph_sharding_optimizer.DygraphShardingOptimizerV2
    hybrid_parallel_optimizer.HybridParallelClipGrad
    hybrid_parallel_optimizer.HybridParallelOptimizer""",
)
_unsupported.declare(__name__, SEVERAL_PROCESSES, "model.PipelineParallel")
_missing.explain_missing_names(__name__)
