"""Exchanges of a whole model's gradients."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor
from proa.distributed.communication import ReduceOp, all_reduce
from proa.distributed.fleet.base.topology import HybridCommunicateGroup


def fused_allreduce_gradients(
    parameter_list: Iterable[Tensor], hcg: HybridCommunicateGroup | None
) -> None:
    """Averages each gradient over the processes that have other data."""
    group = None if hcg is None else hcg.get_data_parallel_group()
    for parameter in parameter_list:
        if parameter.grad is not None:
            all_reduce(parameter.grad, ReduceOp.AVG, group)


def obtain_optimizer_parameters_list(optimizer: Any) -> list[Tensor]:
    """The parameters of all its groups."""
    listed = optimizer._parameter_list
    return [x for each in listed for x in (each["params"] if isinstance(each, dict) else [each])]
