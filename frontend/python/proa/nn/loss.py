"""The loss layers, which Paddle also has under this name."""

from proa.nn.layer.loss import *  # noqa: F403
from proa.nn.layer.loss import __all__ as __all__
