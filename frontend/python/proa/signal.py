"""Short-time Fourier transforms. A signal is [time] or [batch, time]."""

from typing import Any

from proa import _missing
from proa._C import Tensor, dtype, ops
from proa.nn.functional import pad
from proa.tensor._arguments import converted, dim, in_float32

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


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)  # As in Paddle.


def _window(window: Tensor | None, length: int | None, n_fft: int, x: Tensor) -> Tensor:
    """Centred in n_fft elements."""
    length = n_fft if length is None else length
    _require(
        0 < length <= n_fft and (window is None or window.shape in ([length], [-1])),
        f"the window must have win_length elements, {length}, from 1 to n_fft",
    )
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
    _require(x.ndim in (1, 2), f"stft needs a tensor of rank 1 or 2, but got shape {x.shape}")
    is_complex = x.is_complex() or (window is not None and window.is_complex())
    _require(not (onesided and is_complex), "stft: complex numbers have no one-sided transform")
    hop = n_fft // 4 if hop_length is None else hop_length
    _require(hop > 0, f"stft: hop_length must be positive, but is {hop}")
    weights = _window(window, win_length, n_fft, x)
    rows = ops.unsqueeze(x, [0]) if x.ndim == 1 else x
    if center:
        _require(
            pad_mode in ("constant", "reflect", "replicate", "circular"),
            f"stft: there is no pad_mode {pad_mode!r}",
        )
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
    _require(x.ndim in (2, 3), f"istft needs a tensor of rank 2 or 3, but got shape {x.shape}")
    _require(
        x.shape[-2] in (-1, n_fft // 2 + 1 if onesided else n_fft)
        and not (onesided and return_complex),
        f"istft: shape {x.shape} does not suit n_fft {n_fft} and onesided {onesided}",
    )
    hop = n_fft // 4 if hop_length is None else hop_length
    _require(
        0 < hop <= (win_length or n_fft),
        f"istft: hop_length must be from 1 to win_length, but is {hop}",
    )
    _require(
        return_complex or window is None or not window.is_complex(),
        "istft: a complex window needs return_complex",
    )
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
