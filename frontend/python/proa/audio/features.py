"""Layers that turn waveforms of [batch, samples] into features of [batch, bins, frames]."""

from typing import Any

from proa import nn, signal
from proa._C import Tensor
from proa.audio import functional
from proa.framework.dtypes import DTypeLike

__all__ = ["MFCC", "LogMelSpectrogram", "MelSpectrogram", "Spectrogram"]


class Spectrogram(nn.Layer):
    """The magnitude of the short-time Fourier transform, to a power."""

    def __init__(
        self,
        n_fft: int = 512,
        hop_length: int | None = 512,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 1.0,
        center: bool = True,
        pad_mode: str = "reflect",
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        if power <= 0:
            raise AssertionError(f"power must be positive, but is {power}")
        self.power, self.center, self.pad_mode = power, center, pad_mode
        self._sizes = n_fft, hop_length, win_length or n_fft
        self.register_buffer(
            "fft_window", functional.get_window(window, self._sizes[2], dtype=dtype)
        )

    def forward(self, x: Tensor) -> Any:
        spectrum = signal.stft(x, *self._sizes, self.fft_window, self.center, self.pad_mode)
        return spectrum.abs() ** self.power


class MelSpectrogram(nn.Layer):
    """A Spectrogram through triangular filters on the mel scale."""

    def __init__(
        self,
        sr: int = 22050,
        n_fft: int = 2048,
        hop_length: int | None = 512,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 2.0,
        center: bool = True,
        pad_mode: str = "reflect",
        n_mels: int = 64,
        f_min: float = 50.0,
        f_max: float | None = None,
        htk: bool = False,
        norm: str | float = "slaney",
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        self._spectrogram = Spectrogram(
            n_fft, hop_length, win_length, window, power, center, pad_mode, dtype
        )
        top = sr // 2 if f_max is None else f_max
        filters = functional.compute_fbank_matrix(sr, n_fft, n_mels, f_min, top, htk, norm, dtype)
        self.register_buffer("fbank_matrix", filters)

    def forward(self, x: Tensor) -> Any:
        return self.fbank_matrix @ self._spectrogram(x)


class LogMelSpectrogram(nn.Layer):
    """A MelSpectrogram in decibels."""

    def __init__(
        self,
        sr: int = 22050,
        n_fft: int = 512,
        hop_length: int | None = None,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 2.0,
        center: bool = True,
        pad_mode: str = "reflect",
        n_mels: int = 64,
        f_min: float = 50.0,
        f_max: float | None = None,
        htk: bool = False,
        norm: str | float = "slaney",
        ref_value: float = 1.0,
        amin: float = 1e-10,
        top_db: float | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        spectrum = n_fft, hop_length, win_length, window, power, center, pad_mode
        self._melspectrogram = MelSpectrogram(sr, *spectrum, n_mels, f_min, f_max, htk, norm, dtype)
        self.ref_value, self.amin, self.top_db = ref_value, amin, top_db

    def forward(self, x: Tensor) -> Tensor:
        return functional.power_to_db(
            self._melspectrogram(x), self.ref_value, self.amin, self.top_db
        )


class MFCC(nn.Layer):
    """Mel-frequency cepstral coefficients: the cosine transform of a LogMelSpectrogram."""

    def __init__(
        self,
        sr: int = 22050,
        n_mfcc: int = 40,
        n_fft: int = 512,
        hop_length: int | None = None,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 2.0,
        center: bool = True,
        pad_mode: str = "reflect",
        n_mels: int = 64,
        f_min: float = 50.0,
        f_max: float | None = None,
        htk: bool = False,
        norm: str | float = "slaney",
        ref_value: float = 1.0,
        amin: float = 1e-10,
        top_db: float | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        if n_mfcc > n_mels:
            raise AssertionError(f"n_mfcc must be at most n_mels, {n_mels}, but is {n_mfcc}")
        spectrum = n_fft, hop_length, win_length, window, power, center, pad_mode
        self._log_melspectrogram = LogMelSpectrogram(
            sr, *spectrum, n_mels, f_min, f_max, htk, norm, ref_value, amin, top_db, dtype
        )
        self.register_buffer("dct_matrix", functional.create_dct(n_mfcc, n_mels, dtype=dtype))

    def forward(self, x: Tensor) -> Any:
        return self.dct_matrix.T @ self._log_melspectrogram(x)
