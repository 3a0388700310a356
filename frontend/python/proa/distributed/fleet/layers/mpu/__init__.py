"""Tensor parallelism, of degree 1."""

from proa.distributed.fleet.layers.mpu import mp_layers, mp_ops, random

__all__ = ["mp_layers", "mp_ops", "random"]
