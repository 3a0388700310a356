"""The state of eager mode, as Paddle's tracer shows it."""

import enum

from proa.amp.amp_lists import black_list, white_list
from proa.amp.auto_cast import amp_state, get_autocast_dtype, is_autocast_enabled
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
    def _amp_level(self) -> AmpLevel:
        state = amp_state()
        return AmpLevel[state["level"].upper() if state and is_autocast_enabled() else "O0"]

    @property
    def _amp_dtype(self) -> str:
        return get_autocast_dtype() if is_autocast_enabled() else "float32"

    def _get_amp_op_list(self) -> tuple[set[str], set[str]]:
        """The white and the black list that are in force."""
        state = amp_state()
        if state is None or not is_autocast_enabled():
            return set(), set()
        white, black = (
            x()[self._amp_dtype][self._amp_level.name] for x in (white_list, black_list)
        )
        more_white, more_black = state["custom_white_list"], state["custom_black_list"]
        return (white | more_white) - more_black, (black | more_black) - more_white

    @property
    def _expected_place(self) -> Place:
        return to_place(None)
