"""The state behind `fleet`'s functions."""

import copy
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from proa.distributed import communication
from proa.distributed.fleet.base import topology
from proa.distributed.fleet.base.distributed_strategy import DistributedStrategy
from proa.distributed.fleet.utils.log_util import set_log_level
from proa.distributed.parallel import ParallelEnv, get_rank, get_world_size, init_parallel_env
from proa.framework.mode import in_dynamic_mode

_T = TypeVar("_T")


class PaddleCloudRoleMaker:
    """Says that a process's role is in its environment, where proa always looks."""

    def __init__(self, is_collective: bool = False, **kwargs: object) -> None:
        self._is_collective = is_collective


class UtilBase:
    """Collectives on Python's values. `comm_world` makes no odds, since there are no servers."""

    def barrier(self, comm_world: str = "worker") -> None:
        communication.barrier()

    def all_gather(self, input: _T, comm_world: str = "worker") -> list[_T]:
        gathered: list[_T] = []
        communication.all_gather_object(gathered, input)
        return gathered

    def all_reduce(self, input: Any, mode: str = "sum", comm_world: str = "worker") -> NDArray[Any]:
        if mode not in ("sum", "min", "max"):
            raise ValueError(f"all_reduce: mode must be sum, min or max, not {mode!r}")
        return np.asarray(getattr(np, mode)(self.all_gather(input), axis=0))

    def get_file_shard(self, files: Sequence[_T]) -> list[_T]:
        """This process's share."""
        return list(files[get_rank() :: get_world_size()])

    def print_on_rank(self, message: str, rank_id: int) -> None:
        if rank_id == get_rank():
            print(message)


class Fleet:
    """A training job. With one process, the model, optimizer and scaler need no wrapper."""

    def __init__(self) -> None:
        self.util = UtilBase()
        self._role_maker: PaddleCloudRoleMaker | None = None
        self._user_defined_strategy = DistributedStrategy()

    def init(
        self,
        role_maker: PaddleCloudRoleMaker | None = None,
        is_collective: bool = False,
        strategy: DistributedStrategy | None = None,
        log_level: int | str = "INFO",
    ) -> "Fleet":
        """Joins the job, and makes the groups that the strategy asks for."""
        if not isinstance(is_collective, bool):
            raise ValueError(f"fleet.init: is_collective must be a bool, not {is_collective!r}")
        if not isinstance(role_maker, PaddleCloudRoleMaker | None):
            raise ValueError(f"fleet.init: {role_maker!r} is not a role maker")
        init_parallel_env()
        self._adopt(strategy or DistributedStrategy())
        set_log_level(log_level)
        self._role_maker = role_maker or PaddleCloudRoleMaker(is_collective)
        # Toolkits tell whether `init` was called by whether this attribute exists.
        self._hcg = topology._HYBRID_PARALLEL_GROUP or topology.HybridCommunicateGroup(
            topology.CommunicateTopology()
        )
        return self

    def _adopt(self, strategy: DistributedStrategy) -> None:
        strategy._require_one_process()
        self._user_defined_strategy = copy.deepcopy(strategy)

    def get_hybrid_communicate_group(self) -> topology.HybridCommunicateGroup:
        """Raises AttributeError before `init`, as Paddle does."""
        if self._role_maker is None:
            raise AttributeError("there is no hybrid communicate group until fleet.init is called")
        return self._hcg

    def distributed_model(self, model: _T) -> _T:
        if model is None:
            raise ValueError("distributed_model needs a model")
        init_parallel_env()
        return model

    def distributed_optimizer(
        self, optimizer: _T, strategy: DistributedStrategy | None = None
    ) -> _T:
        init_parallel_env()
        if strategy is not None:
            self._adopt(strategy)
        if not in_dynamic_mode() and (wanted := self._user_defined_strategy._rewrites()):
            raise NotImplementedError(f"fleet cannot rewrite a Program for strategy.{wanted[0]}")
        return optimizer

    def distributed_scaler(self, scaler: _T) -> _T:
        init_parallel_env()
        return scaler

    def worker_index(self) -> int:
        return get_rank()

    def worker_num(self) -> int:
        return get_world_size()

    local_rank, node_num = worker_index, worker_num

    def is_first_worker(self) -> bool:
        return get_rank() == 0

    def is_worker(self) -> bool:
        return True

    def is_server(self) -> bool:
        return False

    def server_num(self) -> int:
        return 0

    def worker_endpoints(self, to_string: bool = False) -> list[str] | str:
        endpoints = ParallelEnv().trainer_endpoints
        return ",".join(endpoints) if to_string else endpoints

    def barrier_worker(self) -> None:
        communication.barrier()
