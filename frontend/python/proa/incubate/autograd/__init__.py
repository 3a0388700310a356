"""Derivatives of functions."""

from proa import _missing
from proa.incubate.autograd.functional import Hessian, Jacobian, forward_grad, grad, jvp, vjp
from proa.incubate.autograd.utils import disable_prim, enable_prim
from proa.incubate.autograd.utils import prim_enabled as prim_enabled

__all__ = [
    "Hessian",
    "Jacobian",
    "disable_prim",
    "enable_prim",
    "forward_grad",
    "grad",
    "jvp",
    "vjp",
]

_missing.explain_missing_names(__name__)
