"""Shares memory with other libraries."""

import enum
from typing import Any

from proa import _C, _missing
from proa._C import Tensor
from proa.framework.place import gpu_of


class DLDeviceType(enum.IntEnum):
    """DLPack's numbers for kinds of device."""

    kDLCPU, kDLCUDA, kDLCUDAHost, kDLOpenCL = 1, 2, 3, 4
    kDLVulkan, kDLMetal, kDLVPI, kDLROCM, kDLExtDev, kDLOneAPI = 7, 8, 9, 10, 12, 14


def to_dlpack(x: Tensor) -> Any:
    """A capsule that shares x's memory."""
    if not isinstance(x, Tensor):
        raise TypeError(f"to_dlpack needs a Tensor, but got {type(x).__name__}")
    return x.detach().__dlpack__()


def from_dlpack(dlpack: Any, *, device: object = None, copy: bool | None = None) -> Tensor:
    """Shares the memory of a capsule, or of an object with `__dlpack__`, unless it is read-only.
    `copy=True` always copies, and `copy=False` raises BufferError rather than copy."""
    may_copy = copy is None or bool(copy)
    x = _C.from_dlpack(dlpack, may_copy=may_copy, must_copy=bool(copy))
    if device is None or x._gpu == gpu_of(device):
        return x
    if not may_copy:
        raise BufferError(f"from_dlpack: copy is False, but the source is on {x.place}")
    return x._on(gpu_of(device))


_missing.explain_missing_names(__name__)
