"""Windows and features of sound, against their definitions."""

import numpy as np
import pytest

import proa
from proa.audio import features
from proa.audio import functional as F


@pytest.mark.parametrize(
    ("window", "half"),
    [
        ("hann", [0, 0.5, 1]),
        ("triang", [1 / 3, 2 / 3, 1]),
        ("bohman", [0, 1 / np.pi, 1]),
        ("cosine", np.sin(np.pi * np.array([0.1, 0.3, 0.5]))),
        (("tukey", 0.5), [0, 1, 1]),
        (("gaussian", 2), np.exp([-1 / 2, -1 / 8, 0])),
        (("exponential", None, 2), np.exp([-1, -0.5, 0])),
        (("general_hamming", 0.6), [0.2, 0.6, 1]),
    ],
)
def test_a_periodic_window_is_a_symmetric_one_less_its_end(window, half):
    whole = [*half, *half[1::-1]]
    np.testing.assert_allclose(F.get_window(window, 5, False).numpy(), whole, atol=1e-12)
    np.testing.assert_allclose(F.get_window(window, 4).numpy(), whole[:4], atol=1e-12)
    assert F.get_window(window, 1).tolist() == [1]


def test_a_taylor_window_has_the_side_lobes_that_it_is_asked_for():
    spectrum = np.abs(np.fft.rfft(F.get_window(("taylor", 5, 35), 64, False).numpy(), 4096))
    assert 20 * np.log10(spectrum[128:].max() / spectrum[0]) == pytest.approx(-35, abs=0.5)


@pytest.mark.parametrize("window", ["square", "kaiser", 3])
def test_an_unknown_window_is_refused(window):
    with pytest.raises(ValueError, match="window"):
        F.get_window(window, 8)


def test_the_mel_scale():
    hertz, mels = [200.0, 1000.0, 6400.0], [3.0, 15.0, 42.0]
    assert [F.hz_to_mel(x) for x in hertz] == pytest.approx(mels)
    assert F.hz_to_mel(proa.to_tensor(hertz)).tolist() == pytest.approx(mels)
    assert [F.mel_to_hz(x) for x in mels] == pytest.approx(hertz)
    assert F.mel_to_hz(proa.to_tensor(mels)).tolist() == pytest.approx(hertz)
    assert F.hz_to_mel(6300, htk=True) == pytest.approx(2595)


def test_mfcc_is_the_cosine_transform_of_filtered_decibels():
    wave = np.random.default_rng(0).standard_normal(256).astype(np.float32)
    filters, cosines = F.compute_fbank_matrix(8000, 256, 8, 50).numpy(), F.create_dct(8, 8).numpy()
    np.testing.assert_allclose(filters.sum(1) * 8000 / 256, 1, atol=0.01)
    np.testing.assert_allclose(cosines.T @ cosines, np.eye(8), atol=1e-6)
    power = np.abs(np.fft.rfft(wave * np.hanning(257)[:-1])) ** 2
    found = features.MFCC(8000, 8, 256, center=False, n_mels=8)(proa.to_tensor(wave[None]))
    np.testing.assert_allclose(
        found.numpy().ravel(), 10 * np.log10(filters @ power) @ cosines, atol=1e-4
    )
