"""Short-time Fourier transforms. A signal is [time] or [batch, time]."""

from typing import Any

from proa import _missing
from proa._C import Tensor, dtype, ops
from proa.nn.functional import pad
from proa.tensor._arguments import check_rank, converted, dim, in_float32

__all__ = ["frame", "istft", "overlap_add", "stft"]


def frame(
    x: Tensor, frame_length: int, hop_length: int, axis: int = -1, name: str | None = None
) -> Tensor:
    """Windows of a signal, hop_length apart.

    With axis -1, [..., time] gives [..., frame_length, frames]. With axis 0, [time, ...] gives
    [frames, frame_length, ...].
    """
    return ops.frame(x, frame_length=frame_length, hop_length=hop_length, axis=axis)


def overlap_add(x: Tensor, hop_length: int, axis: int = -1, name: str | None = None) -> Tensor:
    """Adds up windows, laid out as `frame` gives them, into one signal."""
    return ops.overlap_add(x, hop_length=hop_length, axis=axis)


def _window(window: Tensor | None, length: int | None, n_fft: int, x: Tensor) -> Tensor:
    """Centred in n_fft elements."""
    length = n_fft if length is None else length
    if not 0 < length <= n_fft or (window is not None and window.shape not in ([length], [-1])):
        raise ValueError(f"the window must have win_length elements, {length}, from 1 to n_fft")
    real = dtype.float64 if x.dtype in (dtype.float64, dtype.complex128) else dtype.float32
    if window is None:
        window = ops.full(shape=[length], value=1, dtype=real)._beside(x)
    elif window.is_complex():
        parts = ops.real(window), ops.imag(window)
        return ops.complex(*(_window(part, length, n_fft, x) for part in parts))
    before = (n_fft - length) // 2
    window = ops.reshape(converted(window, real), [length])
    return ops.pad(window, 0, paddings=[before, n_fft - length - before])


@in_float32
def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The spectrum of each window of a signal, as [..., bins, frames].

    Windows are hop_length apart, n_fft // 4 by default. With `center`, the signal is first padded
    by n_fft // 2 at both ends. A real signal keeps n_fft // 2 + 1 bins unless `onesided` is False.
    """
    check_rank("stft", x, 1, 2)
    is_complex = x.is_complex() or (window is not None and window.is_complex())
    if onesided and is_complex:
        raise ValueError("stft: a complex signal or window has no one-sided transform")
    hop = n_fft // 4 if hop_length is None else hop_length
    weights = _window(window, win_length, n_fft, x)
    rows = ops.unsqueeze(x, [0]) if x.ndim == 1 else x
    if center:
        rows = ops.squeeze(pad(ops.unsqueeze(rows, [1]), [n_fft // 2] * 2, pad_mode), [1])
    if is_complex:
        frames = frame(rows, n_fft, hop) * ops.unsqueeze(weights, [1])
        y = ops.fft_c2c(frames, axes=[1], normalization="ortho" if normalized else "backward")
    else:
        y = ops.stft(
            rows,
            weights,
            n_fft=n_fft,
            hop_length=hop,
            normalized=normalized,
            onesided=onesided is not False,
        )
    return ops.squeeze(y, [0]) if x.ndim == 1 else y


def istft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool = True,
    length: int | None = None,
    return_complex: bool = False,
    name: str | None = None,
) -> Tensor:
    """The signal whose stft is closest to x, in least squares."""
    check_rank("istft", x, 2, 3)
    if x.shape[-2] not in (-1, n_fft // 2 + 1 if onesided else n_fft) or (
        onesided and return_complex
    ):
        raise ValueError(
            f"istft: shape {x.shape} does not suit n_fft {n_fft} and onesided {onesided}"
        )
    hop = n_fft // 4 if hop_length is None else hop_length
    if window is not None and window.is_complex() and not return_complex:
        raise ValueError("istft: a complex window needs return_complex")
    weights = ops.unsqueeze(_window(window, win_length, n_fft, x), [1])
    options: dict[str, Any] = {
        "axes": [x.ndim - 2],
        "normalization": "ortho" if normalized else "backward",
        "forward": False,
    }
    frames = (
        ops.fft_c2c(x, **options)
        if return_complex
        else ops.fft_c2r(x, last_dim_size=n_fft, **options)
    )
    start = n_fft // 2 if center else 0
    kept = slice(start, (-start or None) if length is None else start + length)
    envelope = overlap_add(ops.expand(weights * weights, [n_fft, dim(x, -1)]), hop)[kept]
    if not envelope._is_traced and envelope.size and envelope.abs().min() < 1e-11:
        raise ValueError("istft: the windows leave a gap, so the signal cannot be recovered")
    return overlap_add(frames * weights, hop)[..., kept] / envelope


_missing.explain_missing_names(__name__)
