"""Chooses and describes the device."""

from proa import _C, _missing
from proa.framework.place import Place, check_place, current_place, set_place, to_place

__all__ = [
    "get_all_custom_device_type", "get_device", "is_compiled_with_cinn", "is_compiled_with_cuda",
    "is_compiled_with_custom_device", "is_compiled_with_distribute", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "set_device", "synchronize",
]  # fmt: skip


def set_device(device: str | Place) -> Place:
    """For all threads, and for tensors that exist already."""
    set_place(to_place(device))
    return current_place()


def get_device() -> str:
    return repr(current_place()).removeprefix("Place(").removesuffix(")")


def synchronize(device: str | Place | None = None) -> None:
    """Waits for the ops that are queued on the GPU, and raises what went wrong in them."""
    check_place(device)
    _C.synchronize()


def get_all_custom_device_type() -> list[str]:
    return []


def is_compiled_with_cuda() -> bool:
    return _C.is_compiled_with_cuda()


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


_missing.explain_missing_names(__name__)
