"""Optimizers, and schedules for their rates."""

from proa import _missing
from proa.optimizer import lr
from proa.optimizer.adadelta import Adadelta
from proa.optimizer.adagrad import Adagrad
from proa.optimizer.adam import Adam
from proa.optimizer.adamax import Adamax
from proa.optimizer.adamw import AdamW
from proa.optimizer.asgd import ASGD
from proa.optimizer.lamb import Lamb
from proa.optimizer.lbfgs import LBFGS
from proa.optimizer.momentum import Momentum
from proa.optimizer.nadam import NAdam
from proa.optimizer.optimizer import Optimizer
from proa.optimizer.radam import RAdam
from proa.optimizer.rmsprop import RMSProp
from proa.optimizer.rprop import Rprop
from proa.optimizer.sgd import SGD

__all__ = [
    "ASGD",
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Lamb",
    "Momentum",
    "NAdam",
    "Optimizer",
    "RAdam",
    "RMSProp",
    "Rprop",
    "lr",
]


_missing.explain_missing_names(__name__)
