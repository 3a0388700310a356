"""Which ops run in half precision (the white list), and which in float32 (the black list)."""

import functools
from collections.abc import Iterable

from proa import _C
from proa._C import CastRule
from proa._op_table import OPS

__all__ = ["black_list", "white_list"]

_Lists = dict[str, dict[str, set[str]]]

# Paddle's lists use its older names, and so do its users. These are the ones that no op's `legacy`
# key gives, since several ops answer to them.
_KIN = {
    "conv2d": ("depthwise_conv2d",),
    "matmul": ("linear_v2",),
    "matmul_v2": ("linear_v2",),
    "mul": ("matmul",),
}


def _listed(*lists: str) -> set[str]:
    return {name for name, entry in OPS.items() if not set(lists).isdisjoint(entry.amp)}


def _black(level: str) -> set[str]:
    return _listed(*{"OD": (), "O1": ("black", "always_black"), "O2": ("always_black",)}[level])


def white_list() -> _Lists:
    """By dtype, and then by level."""
    return {
        dtype: {level: _listed("white") for level in ("OD", "O1", "O2")}
        for dtype in ("float16", "bfloat16")
    }


def black_list() -> _Lists:
    """By dtype, and then by level."""
    return {
        dtype: {level: _black(level) for level in ("OD", "O1", "O2")}
        for dtype in ("float16", "bfloat16")
    }


def _ops_named(names: Iterable[str]) -> set[str]:
    """A name that no op has matches nothing, as in Paddle: recipes list ops of other devices."""
    wanted = {kin for name in names for kin in (name, *_KIN.get(name, ()))}
    return {name for name, entry in OPS.items() if name in wanted or entry.legacy in wanted}


@functools.lru_cache(maxsize=64)
def policy_for(
    level: str,
    dtype: str,
    white: frozenset[str],
    black: frozenset[str],
    use_promote: bool,
    gpu_only: bool,
) -> _C.AutocastPolicy:
    narrow, wide = _ops_named(white), _ops_named(black)
    if both := sorted((white & black) or (narrow & wide)):
        raise ValueError(f"custom_white_list and custom_black_list both have {', '.join(both)}")
    rules = dict.fromkeys(_listed("keep"), CastRule.KEEP)
    rules |= dict.fromkeys(_black(level), CastRule.WIDEN)
    rules |= dict.fromkeys(_listed("white"), CastRule.NARROW)
    # A norm takes a half input beside float32 statistics, which must not be rounded.
    rules |= dict.fromkeys(narrow, CastRule.NARROW)
    rules |= dict.fromkeys(narrow & _listed("keep"), CastRule.KEEP)
    rules |= dict.fromkeys(wide, CastRule.WIDEN)
    if level == "OD":
        otherwise = CastRule.WIDEN
    else:
        otherwise = CastRule.PROMOTE if level == "O1" or use_promote else CastRule.NARROW
    return _C.autocast_policy(dtype == "bfloat16", rules, otherwise, gpu_only)
