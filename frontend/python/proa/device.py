"""Chooses and describes the device, which is the CPU."""

from proa.framework.place import CPUPlace, Place, check_place

__all__ = [
    "get_all_custom_device_type", "get_device", "is_compiled_with_cinn", "is_compiled_with_cuda",
    "is_compiled_with_custom_device", "is_compiled_with_distribute", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "set_device", "synchronize",
]  # fmt: skip


def set_device(device: str | Place) -> CPUPlace:
    check_place(device)
    return CPUPlace()


def get_device() -> str:
    return "cpu"


def synchronize(device: str | Place | None = None) -> None:
    """Returns at once, since an op has finished by the time that its call returns."""
    check_place(device)


def get_all_custom_device_type() -> list[str]:
    return []


def is_compiled_with_cuda() -> bool:
    return False


def is_compiled_with_rocm() -> bool:
    return False


def is_compiled_with_xpu() -> bool:
    return False


def is_compiled_with_cinn() -> bool:
    return False


def is_compiled_with_distribute() -> bool:
    return False


def is_compiled_with_custom_device(device_type: str) -> bool:
    return False
