"""Eager mode, by Paddle's older name for it."""

from proa.base._tracer import Tracer
from proa.base.dygraph import base
from proa.base.dygraph.base import (
    disable_dygraph,
    enable_dygraph,
    enabled,
    grad,
    guard,
    no_grad,
    no_grad_,
)

__all__ = [
    "Tracer",
    "base",
    "disable_dygraph",
    "enable_dygraph",
    "enabled",
    "grad",
    "guard",
    "no_grad",
    "no_grad_",
]
