"""The collectives. They write their results in place, unrecorded. `src` and `dst` are ranks in the
world. Each is over when it returns, whatever `sync_op` says."""

import pickle
from collections.abc import Sequence
from typing import Any

from proa._C import Tensor, ops, synchronize
from proa.distributed.communication._process_group import ReduceOp, Task
from proa.distributed.communication.group import Group, group_or_world

__all__ = [
    "ReduceOp", "all_gather", "all_gather_object", "all_reduce", "alltoall", "alltoall_single",
    "barrier", "broadcast", "broadcast_object_list", "gather", "reduce", "reduce_scatter",
    "scatter", "scatter_object_list", "wait",
]  # fmt: skip

# One tensor for each process: in a list, or joined along the first axis.
Parts = Tensor | list[Tensor]


def _get_reduce_op(reduce_op: int) -> ReduceOp:
    return ReduceOp(reduce_op)


def _position(rank: int, group: Group) -> int:
    if rank not in group.ranks:
        raise ValueError(f"there is no process {rank} among the ranks {group.ranks}")
    return group.ranks.index(rank)


def _tensor(value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"a collective takes a Tensor, not a {type(value).__name__}")
    return value


def _write(target: Tensor, value: Tensor) -> None:
    if _tensor(target).dtype != value.dtype or (
        -1 not in value.shape and target.size != value.size
    ):
        raise ValueError(
            f"a {value.dtype.name}{value.shape} cannot be received in a "
            f"{target.dtype.name}{target.shape}"
        )
    target.copy_(value if value.shape == target.shape else value.reshape(target.shape))


def _parts(parts: Parts | None, group: Group, sizes: Sequence[int] | None = None) -> list[Tensor]:
    if isinstance(parts, Tensor):
        parts = list(parts.split(list(sizes) if sizes else group.nranks))
    if parts is None or len(parts) != group.nranks:
        raise ValueError(f"there must be one tensor for each of the {group.nranks} processes")
    return [*map(_tensor, parts)]


def _receive(target: Parts, parts: list[Tensor]) -> Task:
    """An empty list is filled, and the tensors of any other are written."""
    if isinstance(target, Tensor):
        _write(target, ops.concat([part.flatten() for part in parts], 0))
    elif not target:
        target += parts
    elif len(target) == len(parts):
        for each, part in zip(target, parts, strict=True):
            _write(each, part)
    else:
        raise ValueError(f"the list to receive in must be empty or have {len(parts)} tensors")
    return Task()


def barrier(group: Group | None = None) -> None:
    """Returns when every process has called it."""
    group_or_world(group).process_group.barrier()


def wait(tensor: Tensor, group: Group | None = None, use_calc_stream: bool = True) -> None:
    """Returns when the tensor's device has finished what it was given."""
    group_or_world(group)
    synchronize(tensor._gpu)


def all_reduce(
    tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Replaces `tensor` by its sum, or the like, over the processes."""
    return reduce(tensor, group_or_world(group).ranks[group_or_world(group).rank], op, group)


def reduce(
    tensor: Tensor,
    dst: int = 0,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """As `all_reduce`, but only `dst` gets the result."""
    group = group_or_world(group)
    receiver = _position(dst, group)
    total = group.process_group.all_reduce(_tensor(tensor), ReduceOp(op))
    # A needless write would spoil the backward pass of a tensor that an op has saved.
    if group.rank == receiver and group.nranks > 1:
        _write(tensor, total)
    return Task()


def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Task:
    """Replaces `tensor` by that of `src`."""
    group = group_or_world(group)
    source = _position(src, group)
    sent = group.process_group.broadcast(_tensor(tensor), source)
    if group.rank != source:
        _write(tensor, sent)
    return Task()


def all_gather(
    tensor_list: Parts, tensor: Tensor, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Puts each process's `tensor` in `tensor_list`."""
    group = group_or_world(group)
    return _receive(tensor_list, group.process_group.all_to_all([_tensor(tensor)] * group.nranks))


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """As `all_gather`, but only `dst` gets the result."""
    group = group_or_world(group)
    is_kept = group.rank == _position(dst, group)
    return all_gather(gather_list if is_kept and gather_list is not None else [], tensor, group)


def scatter(
    tensor: Tensor,
    tensor_list: Parts | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Replaces `tensor` by this process's part of the list that `src` has."""
    group = group_or_world(group)
    source = _position(src, group)
    parts = _parts(tensor_list, group) if group.rank == source else [tensor] * group.nranks
    return _receive(tensor, [group.process_group.all_to_all(parts)[source]])


def reduce_scatter(
    tensor: Tensor,
    tensor_list: Parts,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Replaces `tensor` by the sum, or the like, of this process's part of each one's list."""
    group = group_or_world(group)
    parts = _parts(tensor_list, group)
    totals = [group.process_group.all_reduce(part, ReduceOp(op)) for part in parts]
    return _receive(tensor, [totals[group.rank]])


def alltoall(
    out_tensor_list: Parts, in_tensor_list: Parts, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Sends part i to process i, and receives a part from each."""
    group = group_or_world(group)
    return _receive(out_tensor_list, group.process_group.all_to_all(_parts(in_tensor_list, group)))


def alltoall_single(
    out_tensor: Tensor,
    in_tensor: Tensor,
    in_split_sizes: Sequence[int] | None = None,
    out_split_sizes: Sequence[int] | None = None,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """As `alltoall`, where the parts are runs of rows, by default of one length."""
    group = group_or_world(group)
    received = group.process_group.all_to_all(_parts(in_tensor, group, in_split_sizes))
    if out_split_sizes and list(out_split_sizes) != [len(part) for part in received]:
        raise ValueError(f"out_split_sizes must be {[len(part) for part in received]}")
    return _receive(out_tensor, received)


def _gathered(obj: Any, group: Group) -> list[Any]:
    return [*map(pickle.loads, group.process_group.all_gather_bytes(pickle.dumps(obj)))]


def all_gather_object(object_list: list[Any], obj: Any, group: Group | None = None) -> None:
    """Appends a copy of each process's `obj`, which must be one that can be pickled."""
    object_list += _gathered(obj, group_or_world(group))


def broadcast_object_list(object_list: list[Any], src: int, group: Group | None = None) -> None:
    """Replaces the list's objects by copies of those that `src` has."""
    group = group_or_world(group)
    object_list[:] = _gathered(object_list, group)[_position(src, group)]


def scatter_object_list(
    out_object_list: list[Any],
    in_object_list: Sequence[Any] | None = None,
    src: int = 0,
    group: Group | None = None,
) -> None:
    """Leaves in the first list a copy of this process's object from the list that `src` has."""
    group = group_or_world(group)
    objects = _gathered(in_object_list, group)[_position(src, group)]
    if objects is None or len(objects) != group.nranks:
        raise ValueError(f"there must be one object for each of the {group.nranks} processes")
    out_object_list[:] = [objects[group.rank]]
