"""The collectives with a choice of stream, which makes no odds since each is over on return."""

from collections.abc import Sequence

from proa import _unsupported
from proa._C import Tensor
from proa.distributed.communication import _collectives
from proa.distributed.communication._collectives import Parts
from proa.distributed.communication._process_group import ReduceOp, Task
from proa.distributed.communication.group import Group
from proa.distributed.parallel import SEVERAL_PROCESSES


def all_gather(
    tensor_or_tensor_list: Parts,
    tensor: Tensor,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.all_gather(tensor_or_tensor_list, tensor, group, sync_op)


def all_reduce(
    tensor: Tensor,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.all_reduce(tensor, op, group, sync_op)


def alltoall(
    out_tensor_or_tensor_list: Parts,
    in_tensor_or_tensor_list: Parts,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.alltoall(
        out_tensor_or_tensor_list, in_tensor_or_tensor_list, group, sync_op
    )


def alltoall_single(
    out_tensor: Tensor,
    in_tensor: Tensor,
    out_split_sizes: Sequence[int] | None = None,
    in_split_sizes: Sequence[int] | None = None,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.alltoall_single(
        out_tensor, in_tensor, in_split_sizes, out_split_sizes, group, sync_op
    )


def broadcast(
    tensor: Tensor,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.broadcast(tensor, src, group, sync_op)


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.gather(tensor, gather_list, dst, group, sync_op)


def reduce(
    tensor: Tensor,
    dst: int = 0,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.reduce(tensor, dst, op, group, sync_op)


def reduce_scatter(
    tensor: Tensor,
    tensor_or_tensor_list: Parts,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.reduce_scatter(tensor, tensor_or_tensor_list, op, group, sync_op)


def scatter(
    tensor: Tensor,
    tensor_or_tensor_list: Parts | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
    use_calc_stream: bool = False,
) -> Task:
    return _collectives.scatter(tensor, tensor_or_tensor_list, src, group, sync_op)


_unsupported.declare(__name__, SEVERAL_PROCESSES, "recv send")
