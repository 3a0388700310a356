"""Layers whose weights can be shared out."""

from proa.distributed.fleet.layers import mpu

__all__ = ["mpu"]
