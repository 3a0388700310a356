"""Where Paddle defines ParamAttr."""

from proa.nn._param_attr import ParamAttr

__all__ = ["ParamAttr"]
