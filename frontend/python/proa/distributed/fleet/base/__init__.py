"""A job's settings, and the layout of its processes."""

from proa.distributed.fleet.base import distributed_strategy, topology

__all__ = ["distributed_strategy", "topology"]
