"""What NVIDIA's libraries say of a GPU and of themselves."""

import ctypes
import dataclasses

# The driver's numbers for a device's attributes.
_MULTIPROCESSORS, _MAJOR, _MINOR = 16, 75, 76


@dataclasses.dataclass(frozen=True)
class Properties:
    """A GPU's model, compute capability, and memory in bytes."""

    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def properties(gpu: int) -> Properties:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if error := getattr(driver, function)(*arguments):
            raise RuntimeError(f"{function} failed for GPU {gpu}, with CUDA error {error}")

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        call("cuDeviceGetAttribute", ctypes.byref(value), number, device)
        return value.value

    device, name, memory = ctypes.c_int(), ctypes.create_string_buffer(256), ctypes.c_size_t()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), gpu)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceTotalMem_v2", ctypes.byref(memory), device)
    capability = attribute(_MAJOR), attribute(_MINOR)
    return Properties(name.value.decode(), *capability, memory.value, attribute(_MULTIPROCESSORS))


def cudnn_version() -> int | None:
    """None if the loader finds no cuDNN."""
    try:
        return int(ctypes.CDLL("libcudnn.so.9").cudnnGetVersion())
    except OSError:
        return None
