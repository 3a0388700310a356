"""A tensor compiler and runtime that speaks PaddlePaddle: `import proa as paddle`."""

# A name imported `as` itself is one that type checkers take as exported.
# ruff: noqa: F403

import math as _math
import typing as _typing

from proa import _C, _lazy, _missing
from proa import autograd as autograd
from proa import device as device
from proa import framework as framework
from proa import tensor as tensor
from proa._C import Tensor as Tensor
from proa._C import dtype as dtype
from proa._C import get_num_threads as get_num_threads
from proa._C import set_num_threads as set_num_threads
from proa.autograd import grad as grad
from proa.device import device_guard as device_guard
from proa.device import get_cudnn_version as get_cudnn_version
from proa.device import get_device as get_device
from proa.device import is_compiled_with_cinn as is_compiled_with_cinn
from proa.device import is_compiled_with_cuda as is_compiled_with_cuda
from proa.device import is_compiled_with_custom_device as is_compiled_with_custom_device
from proa.device import is_compiled_with_distribute as is_compiled_with_distribute
from proa.device import is_compiled_with_ipu as is_compiled_with_ipu
from proa.device import is_compiled_with_rocm as is_compiled_with_rocm
from proa.device import is_compiled_with_xpu as is_compiled_with_xpu
from proa.device import set_device as set_device
from proa.framework.dtypes import ABSENT as _ABSENT
from proa.framework.dtypes import finfo as finfo
from proa.framework.dtypes import get_default_dtype as get_default_dtype
from proa.framework.dtypes import iinfo as iinfo
from proa.framework.dtypes import set_default_dtype as set_default_dtype
from proa.framework.flags import get_flags as get_flags
from proa.framework.flags import set_flags as set_flags
from proa.framework.grad_mode import enable_grad as enable_grad
from proa.framework.grad_mode import is_grad_enabled as is_grad_enabled
from proa.framework.grad_mode import no_grad as no_grad
from proa.framework.grad_mode import set_grad_enabled as set_grad_enabled
from proa.framework.mode import in_dynamic_mode as in_dynamic_mode
from proa.framework.place import CPUPlace as CPUPlace
from proa.framework.place import CUDAPinnedPlace as CUDAPinnedPlace
from proa.framework.place import CUDAPlace as CUDAPlace
from proa.framework.place import CustomPlace as CustomPlace
from proa.framework.place import IPUPlace as IPUPlace
from proa.framework.place import XPUPinnedPlace as XPUPinnedPlace
from proa.framework.place import XPUPlace as XPUPlace
from proa.framework.program import disable_static as disable_static
from proa.framework.program import enable_static as enable_static
from proa.framework.random import get_cuda_rng_state as get_cuda_rng_state
from proa.framework.random import get_rng_state as get_rng_state
from proa.framework.random import seed as seed
from proa.framework.random import set_cuda_rng_state as set_cuda_rng_state
from proa.framework.random import set_rng_state as set_rng_state
from proa.tensor._generated import *
from proa.tensor.attribute import *
from proa.tensor.binning import *
from proa.tensor.constructors import *
from proa.tensor.creation import *
from proa.tensor.inplace import *
from proa.tensor.linalg import *
from proa.tensor.manipulation import *
from proa.tensor.math import *
from proa.tensor.matrices import *
from proa.tensor.random import *
from proa.tensor.search import *
from proa.tensor.selection import *
from proa.tensor.stat import *
from proa.tensor.strides import *
from proa.tensor.to_string import *
from proa.tensor.unary import *

__version__ = _C.inference.get_version()
__git_commit__ = "Unknown"

bool = dtype.bool
uint8 = dtype.uint8
int8 = dtype.int8
int16 = dtype.int16
int32 = dtype.int32
int64 = dtype.int64
float16 = dtype.float16
bfloat16 = dtype.bfloat16
float32 = dtype.float32
float64 = dtype.float64
complex64 = dtype.complex64
complex128 = dtype.complex128
float8_e4m3fn = _ABSENT["float8_e4m3fn"]
float8_e5m2 = _ABSENT["float8_e5m2"]
pstring = _ABSENT["pstring"]
raw = _ABSENT["raw"]

e, inf, nan, pi = _math.e, _math.inf, _math.nan, _math.pi
newaxis = None

# These load on first use, so that a program pays only for what it touches.
_SUBMODULES = (
    "_C_ops",
    "_legacy_C_ops",
    "amp",
    "audio",
    "base",
    "callbacks",
    "common_ops_import",
    "compat",
    "dataset",
    "decomposition",
    "distributed",
    "distribution",
    "fft",
    "hapi",
    "hub",
    "incubate",
    "inference",
    "io",
    "jit",
    "linalg",
    "metric",
    "nn",
    "onnx",
    "optimizer",
    "pir",
    "pir_utils",
    "profiler",
    "regularizer",
    "signal",
    "special",
    "static",
    "sysconfig",
    "text",
    "utils",
    "version",
    "vision",
)
_LAZY = {
    "DataParallel": "_parallel",
    "LazyGuard": "base",
    "Model": "hapi.model",
    "ParamAttr": "nn._param_attr",
    "async_save": "_checkpoint",
    "batch": "_readers",
    "check_shape": "base.data_feeder",
    "clear_async_save_task_queue": "_checkpoint",
    "core": "base",
    "create_parameter": "nn._param_attr",
    "disable_signal_handler": "base.framework",
    "flops": "hapi.dynamic_flops",
    "from_dlpack": "utils.dlpack",
    "get_autocast_cpu_dtype": "amp",
    "get_autocast_dtype": "amp",
    "get_autocast_gpu_dtype": "amp",
    "is_autocast_enabled": "amp",
    "install_as_paddle": "_alias",
    "load": "_objects",
    "save": "_objects",
    "summary": "_summary",
    "to_dlpack": "utils.dlpack",
}
for _name in ("istft", "stft"):
    setattr(Tensor, _name, _lazy.function("proa.signal", _name))
for _name in ("atleast_1d", "atleast_2d", "atleast_3d", "multiplex"):
    setattr(Tensor, _name, globals()[_name])
setattr(  # noqa: B010
    Tensor, "type", property(lambda _: _lazy.load("proa.base").core.VarDesc.VarType.DENSE_TENSOR)
)
# Paddle's Tensor has these functions too, though they take no tensor.
for _name in ("broadcast_shape", "broadcast_shapes", "create_parameter", "create_tensor"):
    setattr(Tensor, _name, staticmethod(_lazy.function("proa", _name)))
for _name, _home in (("create_global_var", "proa.static"), ("create_parameter", "proa")):
    setattr(tensor, _name, _lazy.function(_home, _name))  # Paddle files them there too.
_lazy.forward("proa.framework", "proa.base.framework")
_lazy.forward("proa.framework.io", "proa.base._serialization")
_lazy.forward("proa.framework.recall_error", "proa.base._recall_error")
vars(framework.random)["_manual_program_seed"] = _lazy.function(
    "proa.base.framework", "_manual_program_seed"
)

if _typing.TYPE_CHECKING:
    from proa import _C_ops as _C_ops
    from proa import _legacy_C_ops as _legacy_C_ops
    from proa import amp as amp
    from proa import base as base
    from proa import callbacks as callbacks
    from proa import common_ops_import as common_ops_import
    from proa import compat as compat
    from proa import dataset as dataset
    from proa import decomposition as decomposition
    from proa import distributed as distributed
    from proa import distribution as distribution
    from proa import fft as fft
    from proa import hapi as hapi
    from proa import incubate as incubate
    from proa import inference as inference
    from proa import io as io
    from proa import jit as jit
    from proa import linalg as linalg
    from proa import metric as metric
    from proa import nn as nn
    from proa import optimizer as optimizer
    from proa import pir as pir
    from proa import pir_utils as pir_utils
    from proa import profiler as profiler
    from proa import regularizer as regularizer
    from proa import signal as signal
    from proa import special as special
    from proa import static as static
    from proa import text as text
    from proa import utils as utils
    from proa import version as version
    from proa import vision as vision
    from proa._alias import install_as_paddle as install_as_paddle
    from proa._objects import load as load
    from proa._objects import save as save
    from proa._parallel import DataParallel as DataParallel
    from proa._summary import summary as summary
    from proa.amp import get_autocast_cpu_dtype as get_autocast_cpu_dtype
    from proa.amp import get_autocast_dtype as get_autocast_dtype
    from proa.amp import get_autocast_gpu_dtype as get_autocast_gpu_dtype
    from proa.amp import is_autocast_enabled as is_autocast_enabled
    from proa.hapi.dynamic_flops import flops as flops
    from proa.hapi.model import Model as Model
    from proa.nn._param_attr import ParamAttr as ParamAttr
    from proa.nn._param_attr import create_parameter as create_parameter
    from proa.utils.dlpack import from_dlpack as from_dlpack
    from proa.utils.dlpack import to_dlpack as to_dlpack
else:

    def __getattr__(name: str) -> _typing.Any:
        if name in _SUBMODULES:
            return _lazy.load(f"proa.{name}")
        if name in _LAZY:
            globals()[name] = getattr(_lazy.load(f"proa.{_LAZY[name]}"), name)
            return globals()[name]
        if name == "__all__":  # So that `import *` also takes what has yet to load.
            return [each for each in __dir__() if not each.startswith("_")]
        raise _missing.missing_name(__name__, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_SUBMODULES, *_LAZY})
