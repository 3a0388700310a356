"""Rewrites composite ops as primitive ones."""

from proa.decomposition import decomp
from proa.decomposition.decomp import decompose

__all__ = ["decomp", "decompose"]
