"""Paddle's older home of a few names, from which model code still imports them."""

from proa import _missing
from proa.base import param_attr
from proa.base.param_attr import ParamAttr

__all__ = ["ParamAttr", "param_attr"]


_missing.explain_missing_names(__name__)
