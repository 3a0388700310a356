"""Optimizers that work on the results of others."""

from proa import _missing, _unsupported
from proa.incubate.optimizer.lookahead import LookAhead
from proa.incubate.optimizer.modelaverage import ModelAverage
from proa.optimizer import LBFGS, lbfgs

__all__ = ["LBFGS", "LookAhead", "ModelAverage", "lbfgs"]

_unsupported.declare(
    __name__,
    "it is for training in several processes",
    "DistributedFusedLamb GradientMergeOptimizer LarsMomentumOptimizer PipelineOptimizer "
    "RecomputeOptimizer",
)
_unsupported.declare(
    __name__, "use optimizer.LBFGS", "functional.minimize_bfgs functional.minimize_lbfgs"
)
_missing.explain_missing_names(__name__)
