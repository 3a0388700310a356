"""Gradients on request, and functions with a backward of their own."""

from proa import _missing
from proa.autograd import backward_utils as backward_utils
from proa.autograd import ir_backward as ir_backward
from proa.autograd.autograd import hessian, jacobian
from proa.autograd.backward_mode import backward, grad
from proa.autograd.py_layer import PyLayer, PyLayerContext
from proa.autograd.saved_tensors_hooks import saved_tensors_hooks
from proa.framework.grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled

__all__ = [
    "Function",
    "PyLayer",
    "PyLayerContext",
    "backward",
    "enable_grad",
    "grad",
    "hessian",
    "is_grad_enabled",
    "jacobian",
    "no_grad",
    "saved_tensors_hooks",
    "set_grad_enabled",
]

Function = PyLayer

_missing.explain_missing_names(__name__)
