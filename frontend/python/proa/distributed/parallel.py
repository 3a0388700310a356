"""This process's place in the world, which a launcher tells it through the environment."""

import os
from typing import Any

from proa import _C
from proa.distributed import parallel_helper

__all__ = [
    "ParallelEnv", "ParallelMode", "get_rank", "get_world_size", "init_parallel_env",
    "parallel_helper", "sync_params_buffers",
]  # fmt: skip

SEVERAL_PROCESSES = "it needs several processes, and proa runs one"


def require_one_process(group: Any = None) -> None:
    """Under a launcher each process would otherwise take itself for the first, and the only one."""
    processes = os.environ.get("PADDLE_TRAINERS_NUM", "1")
    if processes != "1":
        raise NotImplementedError(f"PADDLE_TRAINERS_NUM is {processes}, but proa runs one process")
    if group is not None and getattr(group, "nranks", None) != 1:
        raise NotImplementedError("group must be for one process")


def get_rank(group: Any = None) -> int:
    """This process's number, which is 0."""
    require_one_process(group)
    return 0


def get_world_size(group: Any = None) -> int:
    """The number of processes, which is 1."""
    require_one_process(group)
    return 1


def init_parallel_env(nccl_config: object = None) -> None:
    """One process has nothing to connect to."""
    require_one_process()


def sync_params_buffers(
    model: object,
    comm_group: Any = None,
    src_rank: int = 0,
    is_model_parallel: bool = False,
    fuse_params: bool = True,
    is_moe_sharding_parallel: bool = False,
) -> None:
    """Gives every process the model's values in `src_rank`, which one process has already."""
    if src_rank != get_rank(comm_group):
        raise ValueError(f"sync_params_buffers: there is no process {src_rank}")


class ParallelEnv:
    """This process's rank, device and address, and the number of processes."""

    def __init__(self) -> None:
        self.rank = self.local_rank = get_rank()
        self.world_size = self.nranks = get_world_size()
        self.device_id = self.dev_id = selected_gpu()
        self.device_type = ""
        self.current_endpoint = os.environ.get("PADDLE_CURRENT_ENDPOINT", "")
        self.trainer_endpoints = os.environ.get("PADDLE_TRAINER_ENDPOINTS", "").split(",")
        self.nrings = 1


def selected_gpu() -> int:
    """The index that the launcher's `--gpus` gave this process."""
    if not _C.is_compiled_with_cuda():
        return 0
    return int(os.environ.get("FLAGS_selected_gpus", "0").partition(",")[0] or 0)  # noqa: SIM112


class ParallelMode:
    """The ways to share out a model's work."""

    DATA_PARALLEL, TENSOR_PARALLEL, PIPELINE_PARALLEL, SHARDING_PARALLEL, SEGMENT_PARALLEL = range(
        5
    )
