"""Discrete Fourier transforms, as in NumPy.

`n` or `s` has the sizes of the signal, which is cut or padded with zeros to suit. `norm` names the
direction that is divided by the size: "backward", "forward", or "ortho" for both by its root.
"""

import operator
from collections.abc import Sequence
from typing import TypeAlias

from proa import _C, _missing
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype_or_default
from proa.tensor._arguments import Axes, converted, dim, dims, listed, may_be_resized, position
from proa.tensor.creation import arange, full

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]  # fmt: skip

Integers: TypeAlias = Sequence[int] | None

_NORMS = ("backward", "forward", "ortho")


def _checked(x: Tensor, s: Integers, axes: Integers, norm: str) -> tuple[list[int], list[int]]:
    """The sizes, if any were given, and the axes counted from the front."""
    if norm not in _NORMS:
        raise ValueError(f"norm must be one of {_NORMS}, but is {norm!r}")
    sizes = listed(s)
    given = list(range(-(len(sizes) or x.ndim), 0)) if axes is None else listed(axes)
    found = [position(axis, x.ndim) for axis in given]
    if not x.ndim or not found or len(set(found)) != len(found):
        raise ValueError(f"cannot transform axes {given} of shape {x.shape}")
    if s is not None and (len(sizes) != len(found) or min(sizes) < 1):
        raise ValueError(f"each of axes {given} needs a positive size, but the sizes are {sizes}")
    return sizes, found


def _fitted(x: Tensor, sizes: list[int], axes: list[int]) -> Tensor:
    """x in floats, cut or padded to the sizes."""
    if not (x.is_floating_point() or x.is_complex()):
        x = converted(x, to_dtype_or_default(None))
    for size, axis in zip(sizes, axes, strict=False):
        own = -1 if may_be_resized(x) else x.shape[axis]
        if own < size:
            shape = dims(x)
            shape[axis] = size - max(own, 0)
            x = ops.concat([x, full(shape, 0, x.dtype)._beside(x)], axis)
        if not 0 <= own <= size:
            x = ops.slice(x, [0], [size], axes=[axis], infer_flags=[1])
    return x


def _whole(x: Tensor, s: Integers, axes: Integers, norm: str, forward: bool) -> Tensor:
    sizes, axes = _checked(x, s, axes, norm)
    x = _fitted(x, sizes, axes)
    if x.is_complex():
        return ops.fft_c2c(x, axes=axes, normalization=norm, forward=forward)
    return ops.fft_r2c(x, axes=axes, normalization=norm, forward=forward, onesided=False)


def _to_half(x: Tensor, s: Integers, axes: Integers, norm: str, forward: bool) -> Tensor:
    if x.is_complex():
        raise TypeError(f"a one-sided transform needs real numbers, but got {x.dtype.name}")
    sizes, axes = _checked(x, s, axes, norm)
    return ops.fft_r2c(_fitted(x, sizes, axes), axes=axes, normalization=norm, forward=forward)


def _from_half(x: Tensor, s: Integers, axes: Integers, norm: str, forward: bool) -> Tensor:
    sizes, axes = _checked(x, s, axes, norm)
    last = sizes.pop() if sizes else 0
    x = _fitted(x, [*sizes, last // 2 + 1] if last else [], axes)
    if not x.is_complex():
        x = ops.complex(x, ops.full_like(x, 0))
    return ops.fft_c2r(x, axes=axes, normalization=norm, forward=forward, last_dim_size=last)


def _one(n: int | None) -> Integers:
    return None if n is None else [n]


def _two(values: Integers) -> Integers:
    if values is not None and len(values) != 2:
        raise ValueError(f"a 2-D transform needs two sizes and two axes, but got {list(values)}")
    return values


def fft(
    x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: str | None = None
) -> Tensor:
    """The spectrum of a real or complex signal."""
    return _whole(x, _one(n), [axis], norm, forward=True)


def fft2(
    x: Tensor,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """`fft` over two axes."""
    return _whole(x, _two(s), _two(axes), norm, forward=True)


def fftn(
    x: Tensor,
    s: Integers = None,
    axes: Integers = None,
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """`fft` over the listed axes: by default the last len(s), or all."""
    return _whole(x, s, axes, norm, forward=True)


def ifft(
    x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: str | None = None
) -> Tensor:
    """The complex signal that has this spectrum."""
    return _whole(x, _one(n), [axis], norm, forward=False)


def ifft2(
    x: Tensor,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """`ifft` over two axes."""
    return _whole(x, _two(s), _two(axes), norm, forward=False)


def ifftn(
    x: Tensor,
    s: Integers = None,
    axes: Integers = None,
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """`ifft` over the listed axes: by default the last len(s), or all."""
    return _whole(x, s, axes, norm, forward=False)


def rfft(
    x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: str | None = None
) -> Tensor:
    """The spectrum of a real signal, without the negative frequencies of the last axis."""
    return _to_half(x, _one(n), [axis], norm, forward=True)


def rfft2(
    x: Tensor,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """`fft2` of a real signal, without the negative frequencies of the second axis."""
    return _to_half(x, _two(s), _two(axes), norm, forward=True)


def rfftn(
    x: Tensor,
    s: Integers = None,
    axes: Integers = None,
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """`fftn` of a real signal, without the negative frequencies of the last listed axis."""
    return _to_half(x, s, axes, norm, forward=True)


def irfft(
    x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: str | None = None
) -> Tensor:
    """The inverse of `rfft`. By default, m frequencies give 2 (m - 1) samples."""
    return _from_half(x, _one(n), [axis], norm, forward=False)


def irfft2(
    x: Tensor,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """The inverse of `rfft2`."""
    return _from_half(x, _two(s), _two(axes), norm, forward=False)


def irfftn(
    x: Tensor,
    s: Integers = None,
    axes: Integers = None,
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """The inverse of `rfftn`."""
    return _from_half(x, s, axes, norm, forward=False)


def hfft(
    x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: str | None = None
) -> Tensor:
    """The real spectrum of a Hermitian signal, of which x is the first half."""
    return _from_half(x, _one(n), [axis], norm, forward=True)


def hfft2(
    x: Tensor,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """The real `fft2` of a Hermitian signal, of which x is the first half on the second axis."""
    return _from_half(x, _two(s), _two(axes), norm, forward=True)


def hfftn(
    x: Tensor,
    s: Integers = None,
    axes: Integers = None,
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """The real `fftn` of a Hermitian signal, of which x is the first half on the last axis."""
    return _from_half(x, s, axes, norm, forward=True)


def ihfft(
    x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: str | None = None
) -> Tensor:
    """The inverse of `hfft`."""
    return _to_half(x, _one(n), [axis], norm, forward=False)


def ihfft2(
    x: Tensor,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """The inverse of `hfft2`."""
    return _to_half(x, _two(s), _two(axes), norm, forward=False)


def ihfftn(
    x: Tensor,
    s: Integers = None,
    axes: Integers = None,
    norm: str = "backward",
    name: str | None = None,
) -> Tensor:
    """The inverse of `hfftn`."""
    return _to_half(x, s, axes, norm, forward=False)


def _frequencies(cycles: Tensor, n: int, d: float, dtype: DTypeLike | None) -> Tensor:
    if operator.index(n) < 1 or d == 0:
        raise ValueError(f"{n} samples that are {d} apart have no frequencies")
    return converted(converted(cycles, _C.dtype.float64) / (n * d), to_dtype_or_default(dtype))


def fftfreq(
    n: int, d: float = 1.0, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """The frequency of each element of the `fft` of n samples that are d apart."""
    places = arange(n)
    return _frequencies(ops.where(2 * places < n, places, places - n), n, d, dtype)


def rfftfreq(
    n: int, d: float = 1.0, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """The frequency of each element of the `rfft` of n samples that are d apart."""
    return _frequencies(arange(n // 2 + 1), n, d, dtype)


def _shifted(x: Tensor, axes: Axes, direction: int) -> Tensor:
    found = range(x.ndim) if axes is None else [position(axis, x.ndim) for axis in listed(axes)]
    if not found:
        return ops.assign(x)
    return ops.roll(x, [dim(x, axis) // 2 * direction for axis in found], axis=list(found))


def fftshift(x: Tensor, axes: Axes = None, name: str | None = None) -> Tensor:
    """Moves the frequency 0 to the middle."""
    return _shifted(x, axes, 1)


def ifftshift(x: Tensor, axes: Axes = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1)


_missing.explain_missing_names(__name__)
