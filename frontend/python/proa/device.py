"""Chooses and describes the device."""

from proa import _C, _missing
from proa.framework.place import Place, gpu_of, name_of, to_place

__all__ = [
    "get_all_custom_device_type", "get_device", "is_compiled_with_cinn", "is_compiled_with_cuda",
    "is_compiled_with_custom_device", "is_compiled_with_distribute", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "set_device", "synchronize",
]  # fmt: skip


def set_device(device: str | Place) -> Place:
    """Chooses where all threads make new tensors. Those that exist stay where they are."""
    place = to_place(device)
    _C.set_current_gpu(gpu_of(place))
    return place


def get_device() -> str:
    """Where new tensors are made: "cpu", or such as "gpu:0"."""
    return name_of(to_place(None))


def synchronize(device: str | Place | None = None) -> None:
    """Waits for the ops that are queued on a device, and raises what went wrong in them."""
    _C.synchronize(gpu_of(device))


def get_all_custom_device_type() -> list[str]:
    """Empty: proa has no plug-in devices."""
    return []


def is_compiled_with_cuda() -> bool:
    """Whether this build can use a GPU, whatever the machine has."""
    return _C.is_compiled_with_cuda()


def is_compiled_with_rocm() -> bool:
    """False: proa has no back end for AMD's GPUs."""
    return False


def is_compiled_with_xpu() -> bool:
    """False: proa has no back end for Kunlun's XPUs."""
    return False


def is_compiled_with_cinn() -> bool:
    """False: proa has its own compiler in place of CINN."""
    return False


def is_compiled_with_distribute() -> bool:
    """False: a job is one process."""
    return False


def is_compiled_with_custom_device(device_type: str) -> bool:
    """False: proa has no plug-in devices."""
    return False


_missing.explain_missing_names(__name__)
