"""Where Paddle defines the gradients of a Program."""

from proa.static import append_backward, gradients

__all__ = ["append_backward", "gradients"]
