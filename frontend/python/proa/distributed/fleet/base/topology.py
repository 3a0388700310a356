"""The processes as a grid, with an axis for each kind of parallelism."""

import collections
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from proa.distributed.communication.group import Group, new_group
from proa.distributed.parallel import ParallelMode, get_rank, get_world_size

__all__ = ["CommunicateTopology", "HybridCommunicateGroup", "ParallelMode"]

_AXES = ("data", "pipe", "sharding", "sep", "context", "model")
_HYBRID_PARALLEL_GROUP: "HybridCommunicateGroup | None" = None  # The latest that was made.


class CommunicateTopology:
    """A grid of ranks, which count along the last axis first."""

    def __init__(
        self, hybrid_group_names: Sequence[str] = _AXES, dims: Sequence[int] = (1,) * len(_AXES)
    ) -> None:
        self._dims = dict(zip(hybrid_group_names, dims, strict=True))
        make: Callable[..., Any] = collections.namedtuple
        self.coordinate = make("Coordinate", hybrid_group_names)
        self._points = [self.coordinate(*each) for each in itertools.product(*map(range, dims))]

    def get_hybrid_group_names(self) -> list[str]:
        return list(self._dims)

    def get_dim(self, axis_name: str) -> int:
        return self._dims[axis_name]

    get_dim_size = get_dim

    def world_size(self) -> int:
        return math.prod(self._dims.values())

    def get_rank(self, **position: int) -> int:
        return self._points.index(self.coordinate(**position))

    def get_coord(self, rank: int) -> Any:
        return self._points[rank]

    def get_axis_list(self, axis_name: str, index: int) -> list[int]:
        """The ranks that are at `index` on that axis."""
        return [rank for rank, at in enumerate(self._points) if getattr(at, axis_name) == index]

    def get_comm_list(self, axis_name: str) -> list[list[int]]:
        """The ranks of each line along that axis."""
        lines = collections.defaultdict(list)
        for rank, at in enumerate(self._points):
            lines[at._replace(**{axis_name: 0})].append(rank)
        return list(lines.values())

    def get_rank_from_stage(self, global_rank: int, **position: int) -> int:
        """The rank that differs from this one only as `position` says."""
        return self._points.index(self._points[global_rank]._replace(**position))


_Getter = Callable[["HybridCommunicateGroup"], Any]


def _getters(axis: str) -> tuple[_Getter, _Getter, _Getter, _Getter]:
    """The methods for an axis's group: itself, this process's rank there, its size and its head."""
    return (
        lambda self: self._groups[axis],
        lambda self: self._groups[axis].rank,
        lambda self: self._groups[axis].nranks,
        lambda self: self._groups[axis].ranks[0],
    )


class HybridCommunicateGroup:
    """This process's group along each axis of a topology."""

    def __init__(self, topology: CommunicateTopology, hybrid_configs: object = None) -> None:
        global _HYBRID_PARALLEL_GROUP
        self.global_rank, self.nranks = get_rank(), get_world_size()
        if (size := topology.world_size()) != self.nranks:
            raise NotImplementedError(f"the topology has {size} processes, but proa runs one")
        self._topo = topology
        self._groups = {axis: new_group([self.global_rank]) for axis in (*_AXES, "check")}
        _HYBRID_PARALLEL_GROUP = self

    def topology(self) -> CommunicateTopology:
        return self._topo

    def get_global_rank(self) -> int:
        return self.global_rank

    def get_parallel_mode(self) -> int:
        return ParallelMode.DATA_PARALLEL

    def get_check_parallel_group(self, sharding: bool = False) -> Group:
        """The processes that must agree on whether a step's gradients are finite."""
        return self._groups["check"]

    def get_rank_from_stage(self, stage_id: int, **position: int) -> int:
        return self._topo.get_rank_from_stage(self.global_rank, pipe=stage_id, **position)

    (
        get_data_parallel_group,
        get_data_parallel_rank,
        get_data_parallel_world_size,
        get_data_parallel_group_src_rank,
    ) = _getters("data")
    (
        get_model_parallel_group,
        get_model_parallel_rank,
        get_model_parallel_world_size,
        get_model_parallel_group_src_rank,
    ) = _getters("model")
    (
        get_sharding_parallel_group,
        get_sharding_parallel_rank,
        get_sharding_parallel_world_size,
        get_sharding_parallel_group_src_rank,
    ) = _getters("sharding")
    (
        get_sep_parallel_group,
        get_sep_parallel_rank,
        get_sep_parallel_world_size,
        get_sep_parallel_group_src_rank,
    ) = _getters("sep")
    get_pipe_parallel_group, get_stage_id, get_pipe_parallel_world_size = _getters("pipe")[:3]
