"""Windows for spectral analysis. They are constants, so NumPy computes them, in float64."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from proa._C import Tensor
from proa.framework.dtypes import DTypeLike
from proa.tensor import to_tensor


def _offsets(size: int) -> Any:
    return np.arange(size) - (size - 1) / 2


def _span(size: int) -> Any:
    """From 1 at the ends to 0 in the middle."""
    return np.abs(np.linspace(-1, 1, size))


def _cosines(size: int, weights: Any) -> Any:
    return np.cos(np.pi * np.outer(_span(size), np.arange(len(weights)))) @ np.asarray(weights)


def _bohman(size: int) -> Any:
    x = _span(size)
    return np.where(x < 1, (1 - x) * np.cos(np.pi * x) + np.sin(np.pi * x) / np.pi, 0)


def _exponential(size: int, center: float | None = None, tau: float = 1.0) -> Any:
    return np.exp(-np.abs(_offsets(size) if center is None else np.arange(size) - center) / tau)


def _taylor(size: int, nbar: int = 4, sll: float = 30, norm: bool = True) -> Any:
    m, a = np.arange(1, nbar), math.acosh(10 ** (sll / 20)) / math.pi
    zeros = nbar**2 * (a**2 + (m - 0.5) ** 2) / (a**2 + (nbar - 0.5) ** 2)  # Squared.
    squares = m[:, None] ** 2
    # The identity leaves the factor for m itself, which is 0, out of the divisor.
    terms = np.prod(1 - squares / zeros, 1) / np.prod(1 - squares / m**2 + np.eye(len(m)), 1)
    weights = (-1.0) ** (m + 1) * terms
    window = 1 + np.cos(2 * np.pi * np.outer(_offsets(size), m) / size) @ weights
    return window / (1 + weights.sum()) if norm else window


def _tukey(size: int, alpha: float = 0.5) -> Any:
    if alpha <= 0:
        return np.ones(size)
    return (1 - np.cos(np.pi * np.minimum((1 - _span(size)) / min(alpha, 1), 1))) / 2


# Each gives the symmetric window of a size, and may take parameters.
_WINDOWS: dict[str, Callable[..., Any]] = {
    "bartlett": np.bartlett,
    "blackman": np.blackman,
    "bohman": _bohman,
    "cosine": lambda size: np.cos(np.pi * _offsets(size) / size),
    "exponential": _exponential,
    "gaussian": lambda size, std: np.exp(-((_offsets(size) / std) ** 2) / 2),
    "general_cosine": _cosines,
    "general_gaussian": lambda size, p, std: np.exp(-(np.abs(_offsets(size) / std) ** (2 * p)) / 2),
    "general_hamming": lambda size, alpha: _cosines(size, (alpha, 1 - alpha)),
    "hamming": np.hamming,
    "hann": np.hanning,
    "kaiser": np.kaiser,
    "nuttall": lambda size: _cosines(size, (0.3635819, 0.4891775, 0.1365995, 0.0106411)),
    "taylor": _taylor,
    "triang": lambda size: 1 - 2 * np.abs(_offsets(size)) / (size + size % 2),
    "tukey": _tukey,
}


def get_window(
    window: str | tuple[Any, ...],
    win_length: int,
    fftbins: bool = True,
    dtype: DTypeLike = "float64",
) -> Tensor:
    """The window of a name, or of a tuple of a name and its parameters, as SciPy has them. It is
    periodic if `fftbins`, and otherwise symmetric."""
    name, *parameters = window if isinstance(window, tuple) else (window,)
    if not isinstance(name, str) or name not in _WINDOWS:
        raise ValueError(f"window must be one of {', '.join(_WINDOWS)}, but is {name!r}")
    if name in ("exponential", "gaussian", "kaiser") and not isinstance(window, tuple):
        raise ValueError(f"the {name} window needs a tuple with its parameters")
    if name == "exponential" and not fftbins and parameters and parameters[0] is not None:
        raise ValueError("a symmetric exponential window takes no center")
    if (size := int(win_length)) != win_length or size < 0:
        raise ValueError(f"win_length must be a whole number, but is {win_length}")
    values = _WINDOWS[name](size + bool(fftbins), *parameters)[:size] if size > 1 else np.ones(size)
    return to_tensor(values, dtype)
