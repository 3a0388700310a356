"""What Paddle keeps under `fleet.utils`."""

from proa import _unsupported
from proa.distributed.fleet.recompute.recompute import recompute
from proa.distributed.fleet.utils import (
    hybrid_parallel_util,
    log_util,
    sequence_parallel_utils,
    timer_helper,
)

__all__ = [
    "hybrid_parallel_util",
    "log_util",
    "recompute",
    "sequence_parallel_utils",
    "timer_helper",
]

_unsupported.declare(
    f"{__name__}.mix_precision_utils",
    "a gradient has the dtype of its parameter",
    "MixPrecisionLayer MixPrecisionOptimizer MixPrecisionScaler",
)
_unsupported.declare(__name__, "proa reads only local files", "HDFSClient")
