"""The exchanges inside a layer whose weights are shared out, which gradients pass through."""

from typing import Any

from proa import _missing
from proa._C import Tensor
from proa.distributed.communication import ReduceOp, barrier, get_group, new_group
from proa.distributed.communication.group import Group, _get_global_group
from proa.distributed.parallel import require_one_process
from proa.nn import functional
from proa.tensor._arguments import dim

__all__ = [
    "Group", "ReduceOp", "_c_concat", "_c_identity", "_c_lookup_table",
    "_c_softmax_with_cross_entropy", "_c_split", "_get_global_group", "_mp_allreduce", "barrier",
    "get_group", "new_group",
]  # fmt: skip


def _c_identity(
    tensor: Tensor, group: Group | None = None, skip_c_identity_dynamic: bool = False
) -> Tensor:
    """The tensor, whose gradient is summed over the group."""
    require_one_process(group)
    return tensor


def _c_concat(tensor: Tensor, group: Group | None = None) -> Tensor:
    """The group's tensors, joined along the last axis."""
    return _c_identity(tensor, group)


def _c_split(tensor: Tensor, group: Group | None = None) -> Tensor:
    """This process's part of the last axis."""
    return _c_identity(tensor, group)


def _mp_allreduce(
    tensor: Tensor,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    use_calc_stream: bool = True,
    use_model_parallel: bool = True,
    skip_c_identity_dynamic: bool = False,
) -> Tensor:
    """The sum of the group's tensors."""
    return _c_identity(tensor, group)


def _c_lookup_table(
    table: Tensor,
    index: Tensor,
    start_index: int = 0,
    vocab_size: int = -1,
    name: str | None = None,
) -> Tensor:
    """An embedding whose table has the rows from `start_index` on. Other ids give zeros."""
    rows = index - start_index
    is_here = (rows >= 0) & (rows < dim(table, 0))
    found = functional.embedding(rows * is_here.astype(rows.dtype), table)
    return found.masked_fill(~is_here.unsqueeze(-1), 0)


def _c_softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    group: Group | None = None,
    return_softmax: bool = False,
    ignore_index: int = -100,
) -> Any:
    """The loss over classes that are shared out along the last axis, which it keeps."""
    require_one_process(group)
    label = label.unsqueeze(-1) if label.ndim < logits.ndim else label
    return functional.softmax_with_cross_entropy(
        logits, label, ignore_index=ignore_index, return_softmax=return_softmax
    )


_missing.explain_missing_names(__name__)
