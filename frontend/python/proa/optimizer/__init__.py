"""Optimizers, and schedules for their rates."""

from proa.optimizer import lr
from proa.optimizer._base import Optimizer
from proa.optimizer._rules import SGD, Adam, AdamW, Lamb, Momentum, RMSProp

__all__ = ["SGD", "Adam", "AdamW", "Lamb", "Momentum", "Optimizer", "RMSProp", "lr"]
