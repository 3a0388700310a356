"""`core.eager`."""

import threading
from collections.abc import Callable
from typing import Any

from proa import _missing, _unsupported
from proa._C import Tensor, add_backward_final_hook
from proa.autograd import saved_tensors_hooks

__all__ = ["Tensor", "register_saved_tensors_hooks", "reset_saved_tensors_hooks"]

_add_backward_final_hook = add_backward_final_hook


class _Registered(threading.local):
    hooks: saved_tensors_hooks | None = None


_registered = _Registered()


def register_saved_tensors_hooks(
    pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
) -> None:
    """Enters `saved_tensors_hooks`, in place of the pair that this entered before."""
    reset_saved_tensors_hooks()
    _registered.hooks = saved_tensors_hooks(pack_hook, unpack_hook)
    _registered.hooks.__enter__()


def reset_saved_tensors_hooks() -> None:
    """Leaves what `register_saved_tensors_hooks` entered."""
    hooks, _registered.hooks = _registered.hooks, None
    if hooks is not None:
        hooks.__exit__()


_unsupported.module_at(f"{__name__}.ops.legacy")  # Toolkits ask it for fused GPU ops; it has none.
_unsupported.declare(__name__, "proa cannot load Paddle's C++ extensions", "_run_custom_op")
_missing.explain_missing_names(__name__)
