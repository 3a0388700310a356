"""Paddle's switch for primitive ops, in the module where Paddle files it."""

from collections.abc import Sequence
from typing import Any

from proa._C import Tensor

_is_prim_enabled = False


def enable_prim() -> None:
    """Paddle needs this for `forward_grad` and for high orders in a Program. In proa those always
    work, so it changes only what `prim_enabled` says."""
    global _is_prim_enabled
    _is_prim_enabled = True


def disable_prim() -> None:
    """Undoes `enable_prim`."""
    global _is_prim_enabled
    _is_prim_enabled = False


def prim_enabled() -> bool:
    return _is_prim_enabled


def as_tensors(xs: Any) -> Any:
    """A Tensor or a sequence of them, as a tuple. Anything else is left as it is."""
    return (xs,) if isinstance(xs, Tensor) else tuple(xs) if isinstance(xs, Sequence) else xs
