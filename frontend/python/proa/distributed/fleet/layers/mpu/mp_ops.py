"""The exchanges inside a layer whose weights are shared out."""

from proa.distributed.collective import (
    _c_concat,
    _c_identity,
    _c_lookup_table,
    _c_softmax_with_cross_entropy,
    _c_split,
    _mp_allreduce,
)

__all__ = [
    "_c_concat",
    "_c_identity",
    "_c_lookup_table",
    "_c_softmax_with_cross_entropy",
    "_c_split",
    "_mp_allreduce",
]
