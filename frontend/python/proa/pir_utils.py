"""Paddle's switches between its two IRs."""

from proa.base.ir_guards import DygraphOldIrGuard, DygraphPirGuard, IrGuard, OldIrGuard

__all__ = ["DygraphOldIrGuard", "DygraphPirGuard", "IrGuard", "OldIrGuard"]
