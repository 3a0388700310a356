"""Groups of processes, and the collective operations on them."""

from proa import _lazy
from proa.distributed.communication import group as group
from proa.distributed.communication import stream as stream
from proa.distributed.communication._collectives import (
    all_gather,
    all_gather_object,
    all_reduce,
    alltoall,
    alltoall_single,
    barrier,
    broadcast,
    broadcast_object_list,
    gather,
    reduce,
    reduce_scatter,
    scatter,
    scatter_object_list,
    wait,
)
from proa.distributed.communication._process_group import ReduceOp
from proa.distributed.communication.group import (
    destroy_process_group,
    get_backend,
    get_group,
    is_available,
    is_initialized,
    new_group,
)

__all__ = [
    "ReduceOp", "all_gather", "all_gather_object", "all_reduce", "alltoall", "alltoall_single",
    "barrier", "broadcast", "broadcast_object_list", "destroy_process_group", "gather",
    "get_backend", "get_group", "is_available", "is_initialized", "new_group", "reduce",
    "reduce_scatter", "scatter", "scatter_object_list", "wait",
]  # fmt: skip

_lazy.forward(f"{__name__}.reduce", f"{__name__}._collectives")
