"""Where Paddle files Parameter."""

from proa._parameter import Parameter

__all__ = ["Parameter"]
