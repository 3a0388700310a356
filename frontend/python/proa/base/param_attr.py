"""Where Paddle defines ParamAttr."""

from proa.nn._param_attr import ParamAttr
from proa.static import WeightNormParamAttr

__all__ = ["ParamAttr", "WeightNormParamAttr"]
