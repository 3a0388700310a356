"""Checks of arguments that raise the class of error that Paddle does."""

import numbers
from typing import Any

from proa._C import Tensor
from proa.nn.functional._windows import channels_last
from proa.tensor._arguments import _INEXACT


class WrongKindError(TypeError, ValueError):
    """For a dtype that an op does not take: Paddle raises TypeError, and our ops ValueError."""


def inexact(user: str, x: Tensor) -> Tensor:
    """x, which must hold floats or complex numbers."""
    if not isinstance(x, Tensor):
        raise TypeError(f"{user}: the input must be a Tensor, but is {type(x).__name__}")
    if x.dtype not in _INEXACT:
        raise WrongKindError(f"{user}: takes floats, but is given {x.dtype.name}")
    return x


def integers(user: str, x: Tensor) -> Tensor:
    """x, which must not hold floats."""
    if isinstance(x, Tensor) and x.dtype in _INEXACT:
        raise WrongKindError(f"{user}: indices must hold integers, but are {x.dtype.name}")
    return x


def check_shuffle(name: str, factor: Any, data_format: str) -> None:
    if not isinstance(factor, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {factor!r}")
    if int(factor) < 1:
        raise ValueError(f"{name} must be positive, but is {factor}")
    channels_last(data_format, 2)
