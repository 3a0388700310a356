"""Fourier transforms against NumPy."""

import numpy as np
import pytest

import proa
from proa.static import InputSpec

RNG = np.random.default_rng(0)
REAL = RNG.standard_normal((3, 4, 5))
COMPLEX = REAL + 1j * RNG.standard_normal(REAL.shape)
FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
OPPOSITE = {"backward": "forward", "forward": "backward", "ortho": "ortho"}


def expected(family, x, s, axes, norm):
    if family == "hfft":
        return np.fft.irfftn(x.conj(), s, axes, OPPOSITE[norm])
    if family == "ihfft":
        return np.fft.rfftn(x, s, axes, OPPOSITE[norm]).conj()
    return getattr(np.fft, f"{family}n")(x, s, axes, norm)


@pytest.mark.parametrize("norm", OPPOSITE)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("suffix", "arguments", "s", "axes"),
    [
        ("", (), None, [2]),
        ("", (7, 0), [7], [0]),
        ("", (3, -2), [3], [1]),
        ("2", (), None, [1, 2]),
        ("2", ([6, 3], [-1, 0]), [6, 3], [2, 0]),
        ("n", (), None, [0, 1, 2]),
        ("n", ([2, 8],), [2, 8], [1, 2]),
    ],
)
def test_transforms(family, suffix, arguments, s, axes, norm):
    for x in [REAL] if family in ("rfft", "ihfft") else [REAL, COMPLEX]:
        got = getattr(proa.fft, family + suffix)(proa.to_tensor(x), *arguments, norm=norm).numpy()
        want = expected(family, x, s, axes, norm)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got, want, atol=1e-10)


@pytest.mark.parametrize("n", [2, 6])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_program_transforms_and_differentiates_an_axis_of_unknown_size(family, n):
    def energy(x):
        return getattr(proa.fft, family)(x, n, 0).abs().square().sum()

    def reference(x):
        return (abs(expected(family, x, [n], [0], "backward")) ** 2).sum()

    x = proa.to_tensor(REAL, stop_gradient=False)
    result = proa.jit.to_static(energy, [InputSpec([None, 4, 5], "float64")], full_graph=True)(x)
    result.backward()
    step = COMPLEX.imag
    assert result.item() == pytest.approx(reference(REAL))
    slope = (reference(REAL + step) - reference(REAL - step)) / 2
    assert (x.grad.numpy() * step).sum() == pytest.approx(slope)


def test_integers_are_taken_as_the_default_dtype():
    got = proa.fft.fft(proa.to_tensor([1, 2]))
    assert (got.dtype, got.tolist()) == (proa.complex64, [3, -1])


@pytest.mark.parametrize("n", [1, 4, 5])
@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name, n):
    got = getattr(proa.fft, name)(n, 0.3, "float64")
    np.testing.assert_allclose(got.numpy(), getattr(np.fft, name)(n, 0.3), rtol=1e-14)
    assert getattr(proa.fft, name)(n).dtype == proa.float32


@pytest.mark.parametrize("axes", [None, -1, (0, 1)])
@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(name, axes):
    got = getattr(proa.fft, name)(proa.to_tensor(COMPLEX), axes)
    np.testing.assert_array_equal(got.numpy(), getattr(np.fft, name)(COMPLEX, axes))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "norm", lambda x: proa.fft.fft(x, norm="none")),
        (ValueError, "positive size", lambda x: proa.fft.fft(x, 0)),
        (ValueError, "positive size", lambda x: proa.fft.fftn(x, [2], [0, 1])),
        (ValueError, "cannot transform", lambda x: proa.fft.fftn(x, axes=[2, -1])),
        (ValueError, "out of range", lambda x: proa.fft.fft(x, axis=3)),
        (ValueError, "two axes", lambda x: proa.fft.fft2(x, axes=[0])),
        (ValueError, "no frequencies", lambda x: proa.fft.fftfreq(4, 0)),
        (TypeError, "real numbers", lambda x: proa.fft.rfft(x)),
    ],
)
def test_bad_arguments(error, message, call):
    with pytest.raises(error, match=message):
        call(proa.to_tensor(COMPLEX))


@pytest.mark.parametrize("window", [REAL[0, 0, :4], COMPLEX[0, 0, :4]])
def test_stft_centres_its_window_and_its_frames(window):
    signal = REAL.ravel()[:12]
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(signal, 3, "reflect"), 6)[::2]
    got = proa.to_tensor(signal).stft(6, 2, 4, proa.to_tensor(window), onesided=False)
    np.testing.assert_allclose(got.numpy(), np.fft.fft(frames * np.pad(window, 1)).T, atol=1e-10)
