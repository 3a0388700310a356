"""A world of one process. Code that can run on many asks about it even when it runs alone."""

import os
from typing import Any

from proa import _missing

__all__ = ["ParallelEnv", "barrier", "get_rank", "get_world_size", "init_parallel_env"]


def _require_one_process(group: Any = None) -> None:
    """Under a launcher each process would otherwise take itself for the first, and the only one."""
    processes = os.environ.get("PADDLE_TRAINERS_NUM", "1")
    if processes != "1":
        raise NotImplementedError(f"PADDLE_TRAINERS_NUM is {processes}, but proa runs one process")
    if group is not None and getattr(group, "nranks", None) != 1:
        raise NotImplementedError("group must be for one process")


def get_rank(group: Any = None) -> int:
    """This process's number, which is 0."""
    _require_one_process(group)
    return 0


def get_world_size(group: Any = None) -> int:
    """The number of processes, which is 1."""
    _require_one_process(group)
    return 1


def init_parallel_env() -> None:
    """One process has nothing to connect to."""
    _require_one_process()


def barrier(group: Any = None) -> None:
    """One process has nothing to wait for."""
    _require_one_process(group)


class ParallelEnv:
    """This process's rank and device, and the number of processes."""

    def __init__(self) -> None:
        self.rank = self.local_rank = get_rank()
        self.world_size = self.nranks = get_world_size()
        self.device_id = self.dev_id = 0


_missing.explain_missing_names(__name__)
