"""Another way to keep what a backward pass will need."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from proa import _C
from proa._C import Tensor


class _Hooks(threading.local):
    def __init__(self) -> None:
        self.entered: list[saved_tensors_hooks] = []


_hooks = _Hooks()


class saved_tensors_hooks:
    """Inside it, a tensor that is saved for backward is kept as `pack_hook(tensor)`, and is read
    back through `unpack_hook`. A `to_static` function shows only its inputs and outputs."""

    def __init__(
        self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
    ) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook

    def _pack(self, tensor: Tensor) -> Callable[[], Tensor]:
        return functools.partial(self.unpack_hook, self.pack_hook(tensor))

    def __enter__(self) -> None:
        _hooks.entered.append(self)
        _C.set_pack_hook(self._pack)

    def __exit__(self, *error: object) -> None:
        _hooks.entered.pop()
        _C.set_pack_hook(_hooks.entered[-1]._pack if _hooks.entered else None)
