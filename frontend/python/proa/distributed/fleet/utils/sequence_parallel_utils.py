"""Sharing out the first axis, which is the sequence's. One process has all of it."""

from proa import _unsupported
from proa._C import Tensor
from proa.distributed.fleet.layers.mpu.mp_layers import ColumnParallelLinear, RowParallelLinear
from proa.distributed.parallel import SEVERAL_PROCESSES, require_one_process


def _whole(input: Tensor) -> Tensor:
    require_one_process()
    return input.clone()


scatter = all_gather = reduce_scatter = _whole


class ScatterOp:
    """`apply` gives this process's part."""

    apply = staticmethod(scatter)


class GatherOp:
    """`apply` joins the processes' parts."""

    apply = staticmethod(all_gather)


class AllGatherOp(GatherOp):
    """As GatherOp, but the gradient is summed over the processes."""


class ReduceScatterOp:
    """`apply` gives this process's part of the sum over the processes."""

    apply = staticmethod(reduce_scatter)


class ColumnSequenceParallelLinear(ColumnParallelLinear):
    """Gathers the sequence first."""


class RowSequenceParallelLinear(RowParallelLinear):
    """Scatters the sequence last."""


def mark_as_sequence_parallel_parameter(parameter: Tensor) -> None:
    """Says that its gradient is to be summed over the processes."""
    parameter.sequence_parallel = True


def is_sequence_parallel_parameter(parameter: Tensor) -> bool:
    return bool(getattr(parameter, "sequence_parallel", False))


def register_sequence_parallel_allreduce_hooks(
    model: object, accumulation_steps: int, fuse_sequence_parallel_allreduce: bool
) -> None:
    """Has the marked parameters' gradients summed, which in one process they already are."""
    require_one_process()


_unsupported.declare(__name__, SEVERAL_PROCESSES, "MPScale SPInnerOverlapLinear")
