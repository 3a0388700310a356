"""What Paddle keeps under `paddle.incubate`."""

import typing

from proa import _lazy, _missing, _unsupported
from proa.incubate import autograd, jit, layers, nn
from proa.incubate._operators import (
    identity_loss,
    softmax_mask_fuse,
    softmax_mask_fuse_upper_triangle,
)

__all__ = [
    "autograd", "identity_loss", "jit", "layers", "nn", "softmax_mask_fuse",
    "softmax_mask_fuse_upper_triangle",
]  # fmt: skip

_unsupported.declare(
    __name__,
    "proa has no ops for graph learning",
    """graph_khop_sampler graph_reindex graph_sample_neighbors graph_send_recv segment_max
    segment_mean segment_min segment_sum""",
)
_unsupported.declare(
    f"{__name__}.tensor.manipulation",
    "proa has no copies that run beside its ops",
    "async_offload async_offload_with_offset async_reload create_async_load",
)
_missing.explain_missing_names(__name__)

if typing.TYPE_CHECKING:
    from proa.incubate import multiprocessing as multiprocessing
    from proa.incubate import optimizer as optimizer
    from proa.incubate.optimizer import LookAhead as LookAhead
    from proa.incubate.optimizer import ModelAverage as ModelAverage
else:

    def __getattr__(name: str) -> typing.Any:
        if name in ("multiprocessing", "optimizer"):
            return _lazy.load(f"{__name__}.{name}")
        if name in ("LookAhead", "ModelAverage"):
            return getattr(_lazy.load("proa.incubate.optimizer"), name)
        raise _missing.missing_name(__name__, name)
