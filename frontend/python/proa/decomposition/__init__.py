"""Rewrites composite ops as primitive ones."""

from proa import _missing
from proa.decomposition import decomp
from proa.decomposition.decomp import decompose

__all__ = ["decomp", "decompose"]


_missing.explain_missing_names(__name__)
