"""What Paddle keeps under `paddle.incubate`."""

from proa import _missing
from proa.incubate import autograd, layers, nn

__all__ = ["autograd", "layers", "nn"]


_missing.explain_missing_names(__name__)
