"""Paddle's older home of a few names, from which model code still imports them."""

from proa.base import param_attr
from proa.base.param_attr import ParamAttr

__all__ = ["ParamAttr", "param_attr"]
