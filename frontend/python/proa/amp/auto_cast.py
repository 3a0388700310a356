"""The region of code in which ops choose their precision."""

import contextlib
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from proa import _C
from proa.amp.amp_lists import policy_for
from proa.framework.autocast import Casting, current, set_casting
from proa.framework.dtypes import DTypeLike
from proa.framework.mode import conversion
from proa.framework.place import Place, gpu_of


class _Arguments(threading.local):
    given: dict[str, Any] | None = None


_arguments = _Arguments()


class AMPGlobalState:
    def __init__(self) -> None:
        self.amp_dtype = "float32"  # That of the latest `auto_cast`.
        self.use_master_grad = False


_global_state = AMPGlobalState()


def amp_global_state() -> AMPGlobalState:
    return _global_state


def amp_state() -> dict[str, Any] | None:
    """The arguments of the innermost `auto_cast`, with which it can be entered again."""
    return _arguments.given


def in_static_mode() -> bool:
    """`to_static` does not count, since it does what eager mode does."""
    return _C.is_tracing() and conversion.apply is None


def is_float16_supported(device: str | Place | None = None) -> bool:
    """Whether eager code on that device, by default the current one, takes part in `auto_cast`."""
    return gpu_of(device) is not None


def is_bfloat16_supported(device: str | Place | None = None) -> bool:
    """As `is_float16_supported`."""
    return is_float16_supported(device)


def has_effect() -> bool:
    return in_static_mode() or is_float16_supported()


@contextlib.contextmanager
def auto_cast(
    enable: bool = True,
    custom_white_list: Iterable[str] | None = None,
    custom_black_list: Iterable[str] | None = None,
    level: str = "O1",
    dtype: DTypeLike = "float16",
    use_promote: bool = True,
) -> Iterator[None]:
    """Inside it, products and convolutions run in `dtype`, and the black list's ops in float32.

    Under "O1" any other op runs in float32 if one of its inputs is that. "O2" has a shorter black
    list, and without `use_promote` runs the other ops in `dtype`. "OD" runs them in float32.
    """
    white, black = frozenset(custom_white_list or ()), frozenset(custom_black_list or ())
    given = {"enable": enable, "custom_white_list": white, "custom_black_list": black}
    given |= {"level": level, "dtype": dtype, "use_promote": use_promote}
    level, name = level.upper(), (dtype.name if isinstance(dtype, _C.dtype) else str(dtype).lower())
    if level not in ("O0", "OD", "O1", "O2"):
        raise ValueError(f"level must be O0, OD, O1 or O2, not {level}")
    if enable and name not in ("float16", "bfloat16"):
        raise ValueError(f"dtype must be float16 or bfloat16, not {name}")
    casting = None
    if enable and level != "O0":
        gpu_only = not in_static_mode()
        casting = Casting(name, policy_for(level, name, white, black, use_promote, gpu_only))
        if not has_effect():
            warnings.warn("auto_cast has no effect on the CPU", stacklevel=3)
            casting = None
    _global_state.amp_dtype = name
    outer = current.casting, _arguments.given
    set_casting(casting)
    _arguments.given = given
    try:
        yield
    finally:
        set_casting(outer[0])
        _arguments.given = outer[1]


amp_guard = auto_cast


def is_autocast_enabled(device_type: str | Place | None = None) -> bool:
    """Whether this thread is inside an `auto_cast` that has an effect."""
    return current.casting is not None


def get_autocast_dtype(device_type: str | Place | None = None) -> str:
    """Outside `auto_cast`, its default."""
    return current.casting.dtype if current.casting else "float16"
