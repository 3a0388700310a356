"""Devices. A tensor stays where it was made, and the current place is where new ones are made.

The extension names a device by the index of a GPU, or by None for the CPU.
"""

import operator
import re

from proa import _C


class Place:
    """A device."""

    _gpu: int | None = None

    def is_cpu_place(self) -> bool:
        return self._gpu is None

    def is_gpu_place(self) -> bool:
        return self._gpu is not None

    def is_cuda_pinned_place(self) -> bool:
        return False

    is_xpu_place = is_xpu_pinned_place = is_ipu_place = is_custom_place = is_cuda_pinned_place

    def gpu_device_id(self) -> int:
        """0 for the host."""
        return self._gpu or 0

    def _type(self) -> int:
        """Paddle's number for the kind of device."""
        return 1 if self._gpu is None else 2

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and self._gpu == other._gpu

    _equals = __eq__

    def __hash__(self) -> int:
        return hash(self._gpu)

    def __repr__(self) -> str:
        return f"Place({name_of(self)})"


class CPUPlace(Place):
    """The host."""


class CUDAPlace(Place):
    """A GPU of this machine, by its index. It is an error if there is no such GPU."""

    _gpu: int

    def __init__(self, device_id: int = 0) -> None:
        if not _C.is_compiled_with_cuda():
            raise ValueError("no GPU can be used: this proa was built without --config=cuda")
        self._gpu = operator.index(device_id)
        if not 0 <= self._gpu < _C.gpu_count():
            raise ValueError(f"no GPU {device_id} can be used: CUDA finds {_C.gpu_count()}")

    def get_device_id(self) -> int:
        return self._gpu


class CUDAPinnedPlace(Place):
    """The host, for a program that keeps a GPU's tensors there. proa does not pin that memory."""

    def __init__(self) -> None:
        if not _C.is_compiled_with_cuda():
            raise NotImplementedError("pinned memory needs a proa built with --config=cuda")


class _AbsentPlace(Place):
    """Programs test for these classes, which can have no instance."""

    _is_unsupported = True

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError(
            f"{type(self).__name__}: the devices are the CPU and NVIDIA's GPUs"
        )


class XPUPlace(_AbsentPlace):
    """Not supported: one of Kunlun's XPUs."""


class XPUPinnedPlace(_AbsentPlace):
    """Not supported: the host's memory, pinned for an XPU."""


class IPUPlace(_AbsentPlace):
    """Not supported: one of Graphcore's IPUs."""


class CustomPlace(_AbsentPlace):
    """Not supported: a plug-in device."""


def name_of(place: Place) -> str:
    return "cpu" if place._gpu is None else f"gpu:{place._gpu}"


def place_of(gpu: int | None) -> Place:
    return CPUPlace() if gpu is None else CUDAPlace(gpu)


def to_place(place: object) -> Place:
    """Of a Place or its name. None is the current one."""
    if place is None:
        return place_of(_C.current_gpu())
    if isinstance(place, Place):
        return place
    if place == "gpu_pinned":
        return CUDAPinnedPlace()
    name = re.fullmatch(r"(cpu|gpu|cuda)(?::(\d+))?", str(place).lower())
    if name is None:
        raise ValueError(f"cannot use {place!r}: the devices are 'cpu', 'gpu' and 'gpu:N'")
    return CPUPlace() if name[1] == "cpu" else CUDAPlace(int(name[2] or 0))


def gpu_of(place: object) -> int | None:
    """What the extension calls a Place or its name. None is the current one."""
    return to_place(place)._gpu
