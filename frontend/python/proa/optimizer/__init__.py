"""Optimizers, and schedules for their rates."""

from proa import _missing
from proa.optimizer import lr
from proa.optimizer._base import Optimizer
from proa.optimizer._rules import (
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    Lamb,
    Momentum,
    RMSProp,
)

__all__ = [
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Lamb",
    "Momentum",
    "Optimizer",
    "RMSProp",
    "lr",
]


_missing.explain_missing_names(__name__)
