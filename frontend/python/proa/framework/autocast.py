"""This thread's `auto_cast`. It is apart from `proa.amp`, since a trace depends on it."""

import threading
from typing import NamedTuple

from proa import _C


class Casting(NamedTuple):
    """Equal settings share one policy, so this can be part of a key."""

    dtype: str
    policy: _C.AutocastPolicy


class _Current(threading.local):
    casting: Casting | None = None


current = _Current()


def set_casting(casting: Casting | None) -> None:
    current.casting = casting
    _C.set_autocast(casting.policy if casting else None)
