"""Paddle's global flags. Those that tune memory, speed or another device have nothing to act on."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

_HARMLESS = (
    "alloc",
    "cudnn",
    "deterministic",
    "eager_delete",
    "fraction",
    "gpu",
    "inplace",
    "mkldnn",
    "onednn",
    "pir",
    "workspace",
)
_flags: dict[str, Any] = {}


def set_flags(flags: Mapping[str, Any]) -> None:
    """Keeps the values for `get_flags`, and warns of any flag that has an effect in Paddle."""
    if not isinstance(flags, Mapping):
        raise TypeError(f"set_flags needs a dict, but got {type(flags).__name__}")
    for key, value in flags.items():
        if not key.startswith("FLAGS_"):
            raise ValueError(f"the name of a flag starts with FLAGS_, but is {key!r}")
        if not any(word in key for word in _HARMLESS):
            warnings.warn(f"{key} has no effect in proa", stacklevel=2)
        _flags[key] = value


def get_flags(flags: str | Sequence[str]) -> dict[str, Any]:
    keys = [flags] if isinstance(flags, str) else flags
    if unknown := [key for key in keys if key not in _flags]:
        raise ValueError(f"these flags have not been set: {', '.join(unknown)}")
    return {key: _flags[key] for key in keys}
