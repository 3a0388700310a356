"""The state of eager mode, as Paddle's tracer shows it."""

import enum

from proa.framework.grad_mode import is_grad_enabled, set_grad_enabled
from proa.framework.place import Place, to_place


class AmpLevel(enum.IntEnum):
    """The levels of `amp.auto_cast`."""

    O0 = 0
    O1 = 1
    O2 = 2
    O3 = 3
    OD = 4


class Tracer:
    """A view of this thread's modes. It holds nothing itself."""

    __slots__ = ()

    @property
    def _has_grad(self) -> bool:
        return is_grad_enabled()

    @_has_grad.setter
    def _has_grad(self, enabled: bool) -> None:
        set_grad_enabled(enabled)

    @property
    def _expected_place(self) -> Place:
        return to_place(None)
