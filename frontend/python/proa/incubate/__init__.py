"""What Paddle keeps under `paddle.incubate`."""

from proa.incubate import autograd, layers, nn

__all__ = ["autograd", "layers", "nn"]
