"""The insides of Paddle that toolkits reach for, made of proa's public parts.

Nothing else in proa depends on this folder. `paddle.framework`, `paddle.common_ops_import` and
`paddle.pir_utils` give some of its names under their other paths.
"""

from proa import _missing
from proa.base import (
    backward,
    compiler,
    core,
    data_feeder,
    dygraph,
    executor,
    framework,
    layer_helper,
    libpaddle,
    param_attr,
    unique_name,
    variable_index,
    wrapped_decorator,
)
from proa.base.backward import append_backward, gradients
from proa.base.compiler import BuildStrategy, CompiledProgram
from proa.base.core import (
    CPUPlace,
    CUDAPinnedPlace,
    CUDAPlace,
    CustomPlace,
    DenseTensor,
    IPUPlace,
    Scope,
    XPUPinnedPlace,
    XPUPlace,
    is_compiled_with_cinn,
    is_compiled_with_cuda,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
)
from proa.base.dygraph.base import disable_dygraph, enable_dygraph
from proa.base.executor import Executor, global_scope, scope_guard
from proa.base.framework import (
    Program,
    Variable,
    cpu_places,
    cuda_places,
    default_main_program,
    default_startup_program,
    device_guard,
    get_flags,
    in_dygraph_mode,
    in_dynamic_or_pir_mode,
    in_pir_mode,
    name_scope,
    program_guard,
    require_version,
    set_flags,
)
from proa.base.param_attr import ParamAttr, WeightNormParamAttr
from proa.nn._lazy_guard import LazyGuard
from proa.nn.initializer import set_global_initializer

__all__ = [
    "BuildStrategy", "CPUPlace", "CUDAPinnedPlace", "CUDAPlace", "CompiledProgram", "CustomPlace",
    "DenseTensor", "Executor", "IPUPlace", "LazyGuard", "ParamAttr", "Program", "Scope", "Tensor",
    "Variable", "WeightNormParamAttr", "XPUPinnedPlace", "XPUPlace", "append_backward", "backward",
    "compiler", "core", "cpu_places", "cuda_places", "data_feeder", "default_main_program",
    "default_startup_program", "device_guard", "disable_dygraph", "disable_imperative", "dygraph",
    "enable_dygraph", "enable_imperative", "executor", "framework", "get_flags", "global_scope",
    "gradients", "in_dygraph_mode", "in_dynamic_or_pir_mode", "in_pir_mode",
    "is_compiled_with_cinn", "is_compiled_with_cuda", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "layer_helper", "libpaddle", "name_scope", "param_attr",
    "program_guard", "require_version", "scope_guard", "set_flags", "set_global_initializer",
    "unique_name", "variable_index", "wrapped_decorator",
]  # fmt: skip

Tensor = DenseTensor
enable_imperative, disable_imperative = enable_dygraph, disable_dygraph

_missing.explain_missing_names(__name__)
