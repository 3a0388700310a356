"""Static graphs: build a Program once, and run it with an Executor."""

from proa import _missing, _unsupported
from proa._C import Tensor as Variable
from proa._parameter import Parameter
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
from proa.static import amp, io, nn
from proa.static._control_flow import Print, setitem
from proa.static._executor import CompiledProgram, Executor
from proa.static._input_spec import InputSpec
from proa.static._metrics import accuracy, auc, ctr_metric_bundle
from proa.static._moving_average import ExponentialMovingAverage
from proa.static._options import BuildStrategy, cpu_places, cuda_places, device_guard, name_scope
from proa.static._variables import create_global_var, data
from proa.static._weights import WeightNormParamAttr
from proa.static.io import (
    deserialize_persistables,
    deserialize_program,
    is_persistable,
    load,
    load_from_file,
    load_inference_model,
    load_program_state,
    normalize_program,
    save,
    save_inference_model,
    save_to_file,
    serialize_persistables,
    serialize_program,
    set_program_state,
)

__all__ = [
    "BuildStrategy",
    "CompiledProgram",
    "Executor",
    "ExponentialMovingAverage",
    "InputSpec",
    "Parameter",
    "Print",
    "Program",
    "Scope",
    "Variable",
    "WeightNormParamAttr",
    "accuracy",
    "amp",
    "append_backward",
    "auc",
    "cpu_places",
    "create_global_var",
    "create_parameter",
    "ctr_metric_bundle",
    "cuda_places",
    "data",
    "default_main_program",
    "default_startup_program",
    "deserialize_persistables",
    "deserialize_program",
    "device_guard",
    "disable_static",
    "enable_static",
    "global_scope",
    "gradients",
    "io",
    "is_persistable",
    "load",
    "load_from_file",
    "load_inference_model",
    "load_program_state",
    "name_scope",
    "nn",
    "normalize_program",
    "program_guard",
    "save",
    "save_inference_model",
    "save_to_file",
    "scope_guard",
    "serialize_persistables",
    "serialize_program",
    "set_program_state",
    "setitem",
]

_unsupported.declare(__name__, "a Program cannot call Python; use eager mode", "py_func")
_unsupported.declare(
    __name__,
    "the devices are the CPU and NVIDIA's GPUs",
    "IpuCompiledProgram IpuStrategy ipu_shard_guard set_ipu_shard xpu_places",
)
_unsupported.declare(__name__, "use `proa quantize`", "quantization.PostTrainingQuantization")
_missing.explain_missing_names(__name__)
