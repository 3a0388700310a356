"""Static graphs: build a Program once, and run it with an Executor."""

from proa import _missing
from proa._C import Tensor as Variable
from proa.framework.backward import append_backward, gradients
from proa.framework.program import (
    Program,
    default_main_program,
    default_startup_program,
    disable_static,
    enable_static,
    program_guard,
)
from proa.framework.scope import Scope, global_scope, scope_guard
from proa.nn._param_attr import create_parameter
from proa.static import nn
from proa.static._control_flow import setitem
from proa.static._executor import CompiledProgram, Executor
from proa.static._input_spec import InputSpec
from proa.static._io import load, load_inference_model, save, save_inference_model
from proa.static._variables import create_global_var, data

__all__ = [
    "CompiledProgram",
    "Executor",
    "InputSpec",
    "Program",
    "Scope",
    "Variable",
    "append_backward",
    "create_global_var",
    "create_parameter",
    "data",
    "default_main_program",
    "default_startup_program",
    "disable_static",
    "enable_static",
    "global_scope",
    "gradients",
    "load",
    "load_inference_model",
    "nn",
    "program_guard",
    "save",
    "save_inference_model",
    "scope_guard",
    "setitem",
]


_missing.explain_missing_names(__name__)
