"""Trades time for memory in the backward pass."""

from proa.distributed.fleet.recompute.recompute import (
    recompute,
    recompute_hybrid,
    recompute_sequential,
)

__all__ = ["recompute", "recompute_hybrid", "recompute_sequential"]
