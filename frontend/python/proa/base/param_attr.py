"""Where Paddle defines ParamAttr."""

from proa._parameter import ParamAttr

__all__ = ["ParamAttr"]
