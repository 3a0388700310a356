"""NVIDIA's GPUs. A `device` is an index, a Place or a name, and by default the current GPU or
else the first. As in Paddle, asking about a GPU in a build without any is a ValueError."""

from proa import _C
from proa.device import _driver, streams
from proa.device.streams import Device, Stream, stream_guard
from proa.framework.place import CUDAPlace, gpu_of

__all__ = [
    "Event", "Stream", "current_stream", "device_count", "empty_cache", "get_device_capability",
    "get_device_name", "get_device_properties", "max_memory_allocated", "max_memory_reserved",
    "memory_allocated", "memory_reserved", "reset_max_memory_allocated",
    "reset_max_memory_reserved", "stream_guard", "synchronize",
]  # fmt: skip


def _index(device: Device) -> int:
    if device is None:
        device = _C.current_gpu() or 0
    gpu = device if isinstance(device, int) else gpu_of(device)
    if gpu is None:
        raise ValueError(f"{device} is not a GPU")
    return CUDAPlace(gpu).get_device_id()


class Event(streams.Event):
    """A point in the current GPU's work."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        super().__init__(_index(None), enable_timing, blocking, interprocess)


def device_count() -> int:
    """The GPUs that can be used."""
    return _C.gpu_count()


def current_stream(device: Device = None) -> Stream:
    """The one stream of a GPU."""
    return Stream(_index(device))


def synchronize(device: Device = None) -> None:
    """Waits for the ops that are queued on a GPU."""
    _C.synchronize(_index(device))


def empty_cache() -> None:
    """Gives back the memory that is kept for reuse: the host's, and the current GPU's."""
    _C.trim_memory()
    if (gpu := _C.current_gpu()) is not None:
        _C.release_gpu_memory(gpu)


def memory_allocated(device: Device = None) -> int:
    """The bytes that are in use, apart from those of a Predictor."""
    return _C.gpu_memory(_index(device))[0]


def memory_reserved(device: Device = None) -> int:
    """The bytes that are in use, or kept for reuse."""
    return _C.gpu_memory(_index(device))[1]


def max_memory_allocated(device: Device = None) -> int:
    """The most that `memory_allocated` has been."""
    return _C.gpu_memory(_index(device))[2]


def max_memory_reserved(device: Device = None) -> int:
    """The most that `memory_reserved` has been."""
    return _C.gpu_memory(_index(device))[3]


def reset_max_memory_allocated(device: Device = None) -> None:
    """Starts `max_memory_allocated` again, from what is in use now."""
    _C.reset_gpu_memory_peak(_index(device), True, False)


def reset_max_memory_reserved(device: Device = None) -> None:
    """Starts `max_memory_reserved` again, from what is reserved now."""
    _C.reset_gpu_memory_peak(_index(device), False, True)


def get_device_properties(device: Device = None) -> _driver.Properties:
    """Its `name`, `major`, `minor`, `total_memory` and `multi_processor_count`."""
    return _driver.properties(_index(device))


def get_device_name(device: Device = None) -> str:
    """The name of its model."""
    return get_device_properties(device).name


def get_device_capability(device: Device = None) -> tuple[int, int]:
    """The major and minor numbers of its compute capability."""
    properties = get_device_properties(device)
    return properties.major, properties.minor
