"""The random, spectral and composite ops, against NumPy and their own definitions."""

import numpy as np
import pytest

import proa
import proa.nn.functional as F
from proa._C import ops

RNG = np.random.default_rng(0)


def normal(*shape):
    return proa.to_tensor(RNG.standard_normal(shape))


def test_a_seed_repeats_the_numbers():
    def draw():
        return proa.rand([5]).tolist(), proa.randn([5]).tolist(), proa.randperm(9).tolist()

    proa.seed(3)
    first, second = draw(), draw()
    proa.seed(3)
    assert draw() == first != second


def test_distributions_have_their_moments():
    proa.seed(0)
    size = [40000]
    for x, mean, variance in [
        (proa.uniform(size, min=1, max=3), 2, 1 / 3),
        (proa.normal(1, 2, size), 1, 4),
        (proa.randint(0, 10, size), 4.5, 8.25),
        (proa.bernoulli(proa.full(size, 0.25)), 0.25, 0.1875),
        (proa.multinomial(proa.to_tensor([1.0, 0, 3]), size[0], True), 1.5, 0.75),
        (F.dropout(proa.ones(size), 0.2), 1, 0.25),
    ]:
        assert (x.numpy().mean(), x.numpy().var()) == pytest.approx((mean, variance), rel=0.04)


@pytest.mark.parametrize("size", [1, 6, 7, 16, 37])
def test_fourier_transforms_agree_with_numpy(size):
    x = normal(3, size)
    half = ops.fft_r2c(x, axes=[0, 1])
    np.testing.assert_allclose(half.numpy(), np.fft.rfft2(x.numpy()), atol=1e-10)
    np.testing.assert_allclose(ops.fft_c2r(half, axes=[0, 1], last_dim_size=size), x, atol=1e-10)
    np.testing.assert_allclose(
        ops.fft_c2c(half, axes=[1], forward=False), np.fft.ifft(half), atol=1e-10
    )


def test_istft_undoes_stft():
    x, window = normal(2, 64), proa.to_tensor(np.hanning(14)[1:-1])
    options = {"n_fft": 16, "hop_length": 4, "win_length": 12, "window": window}
    np.testing.assert_allclose(
        proa.signal.istft(proa.signal.stft(x, **options), **options), x, atol=1e-10
    )


def test_linear_resizing_interpolates():
    x = normal(1, 1, 5)
    found = F.interpolate(x, [13], mode="linear", align_corners=True)
    np.testing.assert_allclose(
        found[0, 0], np.interp(np.linspace(0, 4, 13), range(5), x[0, 0]), atol=1e-6
    )


def lstm(x, weight):
    zeros = proa.zeros([1, 2, 1], "float64")
    weights = [weight[:, :3], weight[:, 3:4], weight[:, 4], weight[:, 5]]
    return ops.rnn(
        x,
        [zeros, zeros],
        weights,
        proa.to_tensor([3, 2], "int32"),
        mode="LSTM",
        input_size=3,
        hidden_size=1,
    )


IMAGE = 2, 4, 4, 3
SMOOTH = {
    "activations": (
        lambda x: F.celu(x) + F.selu(x) * F.softsign(x) + F.log_sigmoid(x) + F.tanhshrink(x),
        (7,),
    ),
    "logsumexp": (lambda x: proa.logsumexp(x, 1) + ops.p_norm(x, porder=3), (3, 4)),
    "bilinear": (lambda x: F.interpolate(x, [3, 7], mode="bilinear"), IMAGE),
    "bicubic": (lambda x: F.interpolate(x, scale_factor=1.5, mode="bicubic"), IMAGE),
    "group_norm": (
        lambda x, w: F.group_norm(x, 2, weight=w, bias=w) + F.instance_norm(x),
        IMAGE,
        (4,),
    ),
    "shuffles": (lambda x: F.channel_shuffle(F.pixel_shuffle(x, 2), 1), IMAGE),
    "fold": (lambda x: F.fold(F.unfold(x, 2, paddings=1) ** 2, [4, 3], 2, paddings=1), IMAGE),
    "conv3d": (
        lambda x, w: F.avg_pool3d(F.conv3d(x, w, padding=1), 2),
        (1, 2, 3, 3, 3),
        (2, 2, 2, 2, 2),
    ),
    "grid_sample": (
        lambda x, t: F.grid_sample(x, F.affine_grid(t * 0.4, [2, 4, 2, 2])),
        IMAGE,
        (2, 2, 3),
    ),
    "einsum": (lambda a, b: proa.einsum("bij,bj->ib", a, b), (2, 3, 4), (2, 4)),
    "stft": (lambda x: proa.signal.stft(x, 4, 2).abs(), (12,)),
    "fft": (
        lambda x: ops.fft_c2r(ops.fft_r2c(x, axes=[0]) * ops.fft_r2c(x * x, axes=[0]), axes=[0]),
        (6,),
    ),
    "fused_layer_norm": (
        lambda x, w: proa.incubate.nn.functional.fused_layer_norm(x, w, w, 1e-5, residual=x * x)[0],
        (3, 4),
        (4,),
    ),
    "shuffle_batch": (lambda x: proa.incubate.layers.shuffle_batch(x, proa.to_tensor([5])), (6, 2)),
    "dropout": (lambda x: ops.dropout(x, None, 0.5, seed=3, fix_seed=True), (9,)),
    "lstm": (lstm, (3, 2, 3), (4, 6)),
}


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("name", SMOOTH)
def test_gradients_match_differences(name, static):
    function, *shapes = SMOOTH[name]
    xs, directions = [normal(*shape) for shape in shapes], [normal(*shape) for shape in shapes]
    weights = normal(*function(*xs).shape)

    def along(step):
        return (
            (function(*(x + d * step for x, d in zip(xs, directions, strict=True))) * weights)
            .sum()
            .item()
        )

    expected = (along(1e-6) - along(-1e-6)) / 2e-6
    for x in xs:
        x.stop_gradient = False
    y = (proa.jit.to_static(function, full_graph=True) if static else function)(*xs)
    grads = proa.grad(y, xs, weights)
    found = sum((g * d).sum().item() for g, d in zip(grads, directions, strict=True))
    assert found == pytest.approx(expected, rel=1e-5)
