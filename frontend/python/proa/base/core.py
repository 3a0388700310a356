"""What Paddle's extension module has."""

from typing import Any

from proa import _C, _missing, _unsupported, pir
from proa.base import eager
from proa.base._tracer import AmpLevel
from proa.base._types import DataType, Place, VarDesc
from proa.device import (
    cuda,
    is_compiled_with_cinn,
    is_compiled_with_cuda,
    is_compiled_with_custom_device,
    is_compiled_with_distribute,
    is_compiled_with_ipu,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
)
from proa.framework.flags import get_flags, set_flags
from proa.framework.place import (
    CPUPlace,
    CUDAPinnedPlace,
    CUDAPlace,
    CustomPlace,
    IPUPlace,
    XPUPinnedPlace,
    XPUPlace,
    gpu_of,
)
from proa.framework.random import Generator
from proa.framework.scope import Scope
from proa.pir import deserialize_pir_program, has_vjp, serialize_pir_program
from proa.tensor._storage import DenseTensor

__all__ = [
    "AmpLevel", "CPUPlace", "CUDAPinnedPlace", "CUDAPlace", "CustomPlace", "DataType",
    "DenseTensor", "Generator", "IPUPlace", "Place", "Scope", "VarDesc", "XPUPinnedPlace",
    "XPUPlace", "default_cpu_generator", "default_cuda_generator", "deserialize_pir_program",
    "device_memory_stat_current_value", "device_memory_stat_peak_value", "eager",
    "get_all_op_protos", "get_cuda_device_count", "get_custom_device_count", "get_xpu_device_count",
    "grad_var_suffix", "has_vjp", "is_bfloat16_supported", "is_compiled_with_cinn",
    "is_compiled_with_cuda", "is_compiled_with_custom_device", "is_compiled_with_dist",
    "is_compiled_with_distribute", "is_compiled_with_ipu", "is_compiled_with_mkldnn",
    "is_compiled_with_onednn", "is_compiled_with_rocm", "is_compiled_with_xpu",
    "is_float16_supported", "op_support_gpu", "pir", "serialize_pir_program",
    "set_prim_eager_enabled", "supports_bfloat16",
]  # fmt: skip

is_compiled_with_dist = is_compiled_with_distribute


def is_compiled_with_onednn() -> bool:
    """False. Callers use it to pick Paddle's own oneDNN ops and layouts, which proa lacks."""
    return False


is_compiled_with_mkldnn = is_compiled_with_onednn


def supports_bfloat16() -> bool:
    """Whether the CPU's bfloat16 instructions serve eager ops. They compute in float32."""
    return False


def is_float16_supported(place: object) -> bool:
    """Whether it is a GPU."""
    return gpu_of(place) is not None


is_bfloat16_supported = is_float16_supported


def op_support_gpu(name: str) -> bool:
    """Whether an op of this name can be given tensors on a GPU."""
    return is_compiled_with_cuda() and hasattr(_C.ops, name)


def get_cuda_device_count() -> int:
    return _C.gpu_count()


def get_xpu_device_count() -> int:
    return 0


def get_custom_device_count(device_type: str) -> int:
    return 0


def default_cpu_generator() -> Generator:
    """The one generator, which all devices share."""
    return Generator()


def default_cuda_generator(device_id: int) -> Generator:
    """The one generator, if there is such a GPU."""
    CUDAPlace(device_id)
    return Generator()


def device_memory_stat_current_value(stat_type: str, device_id: int) -> int:
    """The bytes of a GPU's memory that are "Allocated" or "Reserved"."""
    read = {"Allocated": cuda.memory_allocated, "Reserved": cuda.memory_reserved}[stat_type]
    return read(device_id)


def device_memory_stat_peak_value(stat_type: str, device_id: int) -> int:
    """The most that `device_memory_stat_current_value` has been."""
    read = {"Allocated": cuda.max_memory_allocated, "Reserved": cuda.max_memory_reserved}[stat_type]
    return read(device_id)


def get_all_op_protos() -> list[bytes]:
    """Empty: no op of proa's is defined by a protobuf message, as Paddle 2's were."""
    return []


def grad_var_suffix() -> str:
    return "@GRAD"


# These flags ask Paddle to decompose ops before it compiles them, which changes no result. proa
# keeps them like other tuning flags, and decomposes an op wherever that serves.
def _set_prim_forward_enabled(value: bool, print_flag: bool = False) -> None:
    set_flags({"FLAGS_prim_forward": bool(value)})


def _set_prim_backward_enabled(value: bool, print_flag: bool = False) -> None:
    set_flags({"FLAGS_prim_backward": bool(value)})


def _set_prim_all_enabled(value: bool, print_flag: bool = False) -> None:
    set_flags(dict.fromkeys(["FLAGS_prim_forward", "FLAGS_prim_backward"], bool(value)))


set_prim_eager_enabled = _set_prim_backward_enabled


def _flag(name: str) -> Any:
    return get_flags(name)[name]


def _is_fwd_prim_enabled() -> bool:
    return bool(_flag("FLAGS_prim_forward"))


def _is_bwd_prim_enabled() -> bool:
    return bool(_flag("FLAGS_prim_backward"))


def _is_all_prim_enabled() -> bool:
    return _is_fwd_prim_enabled() and _is_bwd_prim_enabled()


_unsupported.declare(
    __name__,
    "proa runs on the CPU and on NVIDIA's GPUs",
    "default_custom_device_generator default_xpu_generator",
)
_missing.explain_missing_names(__name__)
