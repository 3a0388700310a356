"""Chooses and describes the device."""

import contextlib
from collections.abc import Iterator

from proa import _C, _missing, _unsupported
from proa.device import _driver
from proa.device import cuda as cuda
from proa.device.cuda import device_count as device_count
from proa.device.cuda import get_device_properties
from proa.device.streams import Event, Stream, current_stream, set_stream, stream_guard
from proa.framework.place import IPUPlace, Place, XPUPlace, gpu_of, name_of, to_place

__all__ = [
    "Event", "IPUPlace", "Stream", "XPUPlace", "current_stream", "device_guard",
    "get_all_custom_device_type", "get_all_device_type", "get_available_custom_device",
    "get_available_device", "get_cudnn_version", "get_device", "get_device_properties",
    "is_compiled_with_cinn", "is_compiled_with_cuda", "is_compiled_with_custom_device",
    "is_compiled_with_distribute", "is_compiled_with_ipu", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "set_device", "set_stream", "stream_guard", "synchronize",
]  # fmt: skip


_convert_to_place = to_place


def set_device(device: str | Place) -> Place:
    """Chooses where all threads make new tensors. Those that exist stay where they are."""
    place = to_place(device)
    _C.set_current_gpu(gpu_of(place))
    return place


def get_device() -> str:
    """Where new tensors are made: "cpu", or such as "gpu:0"."""
    return name_of(to_place(None))


@contextlib.contextmanager
def device_guard(device: str | Place) -> Iterator[None]:
    """`set_device`, until the end of a `with` block."""
    previous = get_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(previous)


def synchronize(device: str | Place | None = None) -> None:
    """Waits for the ops that are queued on a device, and raises what went wrong in them."""
    _C.synchronize(gpu_of(device))


def get_all_device_type() -> list[str]:
    """The kinds of accelerator that this build can use. As in Paddle, the CPU is not listed."""
    return ["gpu"] if is_compiled_with_cuda() else []


def get_available_device() -> list[str]:
    """The machine's accelerators, such as "gpu:0"."""
    return [f"gpu:{index}" for index in range(_C.gpu_count())]


def get_available_custom_device() -> list[str]:
    """Empty: proa has no plug-in devices."""
    return []


def get_cudnn_version() -> int | None:
    """Such as 90100 for 9.1.0, or None in a build without GPUs."""
    return _driver.cudnn_version() if is_compiled_with_cuda() else None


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


def is_compiled_with_ipu() -> bool:
    """False: proa has no back end for Graphcore's IPUs."""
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


_unsupported.declare(
    __name__, "proa has no back end for XPUs", "xpu.device_count xpu.empty_cache xpu.synchronize"
)
_missing.explain_missing_names(__name__)
