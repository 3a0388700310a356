"""Windows, the mel scale, and the matrices that features of sound are made with."""

import math
from typing import Any

from proa import nn, tensor
from proa._C import Tensor
from proa.audio._windows import get_window
from proa.framework.dtypes import DTypeLike

__all__ = [
    "compute_fbank_matrix",
    "create_dct",
    "fft_frequencies",
    "get_window",
    "hz_to_mel",
    "mel_frequencies",
    "mel_to_hz",
    "power_to_db",
]

# Slaney's scale is linear up to this point, and above it rises 27 mels for each factor of 6.4.
_KNEE_HZ, _KNEE_MEL = 1000.0, 15.0
_LOG_PER_MEL = math.log(6.4) / 27


def hz_to_mel(freq: Any, htk: bool = False) -> Any:
    """Of a number or a Tensor, on Slaney's scale or on HTK's."""
    log: Any = tensor.log if isinstance(freq, Tensor) else math.log
    if htk:
        return 2595 / math.log(10) * log(1 + freq / 700)
    above = freq.clip(min=_KNEE_HZ) if isinstance(freq, Tensor) else max(freq, _KNEE_HZ)
    below = freq.clip(max=_KNEE_HZ) if isinstance(freq, Tensor) else min(freq, _KNEE_HZ)
    return below / _KNEE_HZ * _KNEE_MEL + log(above / _KNEE_HZ) / _LOG_PER_MEL


def mel_to_hz(mel: Any, htk: bool = False) -> Any:
    """The inverse of `hz_to_mel`."""
    if htk:
        return 700 * (10.0 ** (mel / 2595) - 1)
    if isinstance(mel, Tensor):
        growth = ((mel - _KNEE_MEL).clip(min=0) * _LOG_PER_MEL).exp()
        return mel.clip(max=_KNEE_MEL) / _KNEE_MEL * _KNEE_HZ * growth
    return min(mel / _KNEE_MEL, 1) * _KNEE_HZ * math.exp(max(mel - _KNEE_MEL, 0) * _LOG_PER_MEL)


def mel_frequencies(
    n_mels: int = 64,
    f_min: float = 0.0,
    f_max: float = 11025.0,
    htk: bool = False,
    dtype: DTypeLike = "float32",
) -> Any:
    """Frequencies that are evenly spaced in mels."""
    return mel_to_hz(
        tensor.linspace(hz_to_mel(f_min, htk), hz_to_mel(f_max, htk), n_mels, dtype), htk
    )


def fft_frequencies(sr: float, n_fft: int, dtype: DTypeLike = "float32") -> Tensor:
    """Those of the bins of a real FFT, from 0 to half the sampling rate."""
    return tensor.linspace(0, sr / 2, n_fft // 2 + 1, dtype)


def compute_fbank_matrix(
    sr: float,
    n_fft: int,
    n_mels: int = 64,
    f_min: float = 0.0,
    f_max: float | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Triangular filters, as [n_mels, bins]. Each has an area of 1 for "slaney", or that p-norm."""
    points = mel_frequencies(n_mels + 2, f_min, sr / 2 if f_max is None else f_max, htk, dtype)
    low, peak, high = points[:-2, None], points[1:-1, None], points[2:, None]
    bins = fft_frequencies(sr, n_fft, dtype)
    filters = tensor.minimum((bins - low) / (peak - low), (high - bins) / (high - peak)).clip(min=0)
    if norm == "slaney":
        filters = filters * (2 / (high - low))
    return nn.functional.normalize(filters, norm, -1) if isinstance(norm, int | float) else filters


def power_to_db(
    spect: Tensor, ref_value: float = 1.0, amin: float = 1e-10, top_db: float | None = 80.0
) -> Tensor:
    """Decibels above `ref_value`, of at least `amin` and no more than `top_db` below the peak."""
    if amin <= 0 or ref_value <= 0 or (top_db or 0) < 0:
        raise ValueError("amin and ref_value must be positive, and top_db not negative")
    level = 10 * (spect.clip(min=amin).log10() - math.log10(max(ref_value, amin)))
    return level if top_db is None else tensor.maximum(level, level.max() - top_db)


def create_dct(
    n_mfcc: int, n_mels: int, norm: str | None = "ortho", dtype: DTypeLike = "float32"
) -> Tensor:
    """The first columns of the DCT-II, as [n_mels, n_mfcc]. With "ortho" they have length 1."""
    if norm not in ("ortho", None):
        raise AssertionError(f'norm must be "ortho" or None, but is {norm!r}')
    places, orders = tensor.arange(n_mels, dtype=dtype) + 0.5, tensor.arange(n_mfcc, dtype=dtype)
    waves = (places.unsqueeze(1) * orders * (math.pi / n_mels)).cos()
    return 2 * waves if norm is None else waves * ((orders.clip(max=1) + 1) / n_mels).sqrt()
