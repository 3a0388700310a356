"""Shares memory with other libraries."""

from typing import Any

from proa import _C, _missing
from proa._C import Tensor


def to_dlpack(x: Tensor) -> Any:
    """A capsule that shares x's memory."""
    if not isinstance(x, Tensor):
        raise TypeError(f"to_dlpack needs a Tensor, but got {type(x).__name__}")
    return x.detach().__dlpack__()


def from_dlpack(dlpack: Any) -> Tensor:
    """Shares the memory of a capsule, or of an object with `__dlpack__`, unless it is read-only."""
    return _C.from_dlpack(dlpack)


_missing.explain_missing_names(__name__)
