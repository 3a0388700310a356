"""A tensor compiler and runtime that speaks PaddlePaddle: `import proa as paddle`."""

# ruff: noqa: F401, F403

import importlib as _importlib
import math as _math
import typing as _typing

from proa import _C, autograd, device, framework, tensor, utils
from proa._C import Tensor, dtype, get_num_threads, set_num_threads
from proa.autograd import grad
from proa.device import (
    get_device,
    is_compiled_with_cinn,
    is_compiled_with_cuda,
    is_compiled_with_custom_device,
    is_compiled_with_distribute,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
    set_device,
)
from proa.framework.dtypes import finfo, get_default_dtype, iinfo, set_default_dtype
from proa.framework.flags import get_flags, set_flags
from proa.framework.grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled
from proa.framework.mode import disable_static, enable_static, in_dynamic_mode
from proa.framework.place import CPUPlace, CUDAPlace
from proa.framework.random import get_rng_state, seed, set_rng_state
from proa.tensor.attribute import *
from proa.tensor.creation import *
from proa.tensor.inplace import *
from proa.tensor.linalg import *
from proa.tensor.logic import *
from proa.tensor.manipulation import *
from proa.tensor.math import *
from proa.tensor.random import *
from proa.tensor.search import *
from proa.tensor.selection import *
from proa.tensor.stat import *
from proa.tensor.to_string import *
from proa.tensor.unary import *
from proa.utils.dlpack import from_dlpack, to_dlpack

__version__ = _C.inference.get_version()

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

e, inf, nan, pi = _math.e, _math.inf, _math.nan, _math.pi
newaxis = None

# These load on first use, so that a program pays only for what it touches.
_SUBMODULES = (
    "decomposition",
    "incubate",
    "inference",
    "io",
    "jit",
    "linalg",
    "metric",
    "nn",
    "optimizer",
    "regularizer",
    "signal",
    "static",
    "vision",
)
_LAZY = {
    "ParamAttr": "_parameter",
    "create_parameter": "_parameter",
    "load": "_checkpoint",
    "save": "_checkpoint",
}


def __getattr__(name: str) -> _typing.Any:
    if name in _SUBMODULES:
        return _importlib.import_module(f"proa.{name}")
    if name in _LAZY:
        globals()[name] = getattr(_importlib.import_module(f"proa.{_LAZY[name]}"), name)
        return globals()[name]
    raise AttributeError(f"module 'proa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_SUBMODULES, *_LAZY})
