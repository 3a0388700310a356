"""Paddle's switches between its two IRs."""

from proa import _missing
from proa.base._ir_guards import DygraphOldIrGuard, DygraphPirGuard, IrGuard, OldIrGuard

__all__ = ["DygraphOldIrGuard", "DygraphPirGuard", "IrGuard", "OldIrGuard"]

_missing.explain_missing_names(__name__)
