"""Layers without weights and their functions against NumPy: values and gradients, in every mode."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import proa
import proa.nn.functional as F
from proa import nn

RNG = np.random.default_rng(0)
IMAGE, VOLUME = RNG.standard_normal((2, 4, 6, 4)), RNG.standard_normal((2, 2, 2, 3, 2))
SCORES, CHANCES = RNG.standard_normal((5, 3)) * 3, RNG.uniform(0.1, 0.9, (5, 3))
SIGNS, CLASSES, WEIGHTS = np.sign(CHANCES - 0.5), np.array([2, 0, 1, 2, 0]), np.array([1.0, 2, 5])
T = proa.to_tensor


def close(found, expected):
    assert list(np.shape(found)) == list(np.shape(expected))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def on_the_tape(function, x):
    x = T(x, stop_gradient=False)
    y = function(x)
    proa.sin(y).sum().backward()
    return y.numpy(), x.grad.numpy()


def in_a_program(function, x):
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            fed = proa.static.data("x", [-1, *x.shape[1:]], "float64")
            fed.stop_gradient = False
            y = function(fed)
            fetched = [y, *proa.static.gradients(proa.sin(y).sum(), fed)]
            return proa.static.Executor().run(feed={"x": x}, fetch_list=fetched)
    finally:
        proa.disable_static()


def check(function, reference, x):
    """The gradient is compared with the reference's slope in one random direction."""
    step = np.random.default_rng(1).standard_normal(x.shape) * 1e-6
    rise = (np.sin(reference(x + step)) - np.sin(reference(x - step))).sum() / 2
    for y, grad in (
        on_the_tape(function, x),
        on_the_tape(proa.jit.to_static(lambda x: function(x)), x),
        in_a_program(function, x),
    ):
        close(y, reference(x))
        assert (grad * step).sum() == pytest.approx(rise, rel=1e-4, abs=1e-12)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def entropy(chances, labels, positive=1):
    return -positive * labels * np.log(chances) - (1 - labels) * np.log(1 - chances)


ACTIVATIONS = [
    (nn.ELU, F.elu, [0.5], lambda x: elu(x, 0.5)),
    (nn.GELU, F.gelu, [], lambda x: x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2),
    (nn.Hardsigmoid, F.hardsigmoid, [], lambda x: np.clip(x / 6 + 0.5, 0, 1)),
    (nn.Hardswish, F.hardswish, [], lambda x: x * np.clip(x / 6 + 0.5, 0, 1)),
    (nn.LeakyReLU, F.leaky_relu, [0.25], lambda x: np.maximum(x, x / 4)),
    (nn.LogSoftmax, F.log_softmax, [0], lambda x: np.log(softmax(x, 0))),
    (nn.Mish, F.mish, [], lambda x: x * np.tanh(np.logaddexp(x, 0))),
    (nn.ReLU, F.relu, [], lambda x: np.maximum(x, 0)),
    (nn.ReLU6, F.relu6, [], lambda x: np.clip(x, 0, 6)),
    (nn.SELU, F.selu, [1.5, 2], lambda x: 1.5 * elu(x, 2)),
    (nn.Sigmoid, F.sigmoid, [], sigmoid),
    (nn.Silu, F.silu, [], lambda x: x * sigmoid(x)),
    (nn.Softmax, F.softmax, [0], lambda x: softmax(x, 0)),
    (nn.Softplus, F.softplus, [2, 3], lambda x: np.where(x > 1.5, x, np.logaddexp(2 * x, 0) / 2)),
    (nn.Swish, F.swish, [], lambda x: x * sigmoid(x)),
    (nn.Tanh, F.tanh, [], np.tanh),
]


@pytest.mark.parametrize(("kind", "function", "settings", "reference"), ACTIVATIONS)
def test_activations(kind, function, settings, reference):
    x = np.linspace(-7, 7, 12).reshape(4, 3)
    check(kind(*settings), reference, x)
    close(function(T(x), *settings), reference(x))


def test_silu_in_place():
    x = T(SCORES)
    assert nn.Silu(inplace=True)(x) is x
    close(x, SCORES * sigmoid(SCORES))


def test_the_keywords_that_paddle_shares_with_pytorch():
    out = T(CHANCES)
    F.softmax(input=T(SCORES), dim=0, out=out)
    close(out, softmax(SCORES, 0))
    close(F.one_hot(input=T(CLASSES), num_classes=4), np.eye(4)[CLASSES])
    close(F.pad(input=T(WEIGHTS), pad=[1, 0]), [0, 1, 2, 5])


def huber(gaps, delta):
    return np.where(abs(gaps) < delta, gaps**2 / 2, delta * (abs(gaps) - delta / 2))


LOSSES = {
    "l1": (lambda x, r: nn.L1Loss(r)(x, T(CHANCES)), lambda x: abs(x - CHANCES)),
    "l1 function": (lambda x, r: F.l1_loss(x, T(WEIGHTS), r), lambda x: abs(x - WEIGHTS)),
    "mse": (lambda x, r: nn.MSELoss(r)(input=x, label=T(CHANCES)), lambda x: (x - CHANCES) ** 2),
    "huber": (lambda x, r: nn.SmoothL1Loss(r, 2)(x, T(CHANCES)), lambda x: huber(x - CHANCES, 2)),
    "smooth_l1": (
        lambda x, r: F.smooth_l1_loss(x, T(CHANCES), r, 2, is_huber=False),
        lambda x: huber(x - CHANCES, 2) / 2,
    ),
    "nll": (lambda x, r: nn.NLLLoss(reduction=r)(x, T(CLASSES)), lambda x: -x[range(5), CLASSES]),
    "soft_labels": (
        lambda x, r: F.cross_entropy(x, T(softmax(CHANCES)), reduction=r, soft_label=True),
        lambda x: -(softmax(CHANCES) * np.log(softmax(x))).sum(1, keepdims=True),
    ),
    "binary": (
        lambda x, r: F.binary_cross_entropy(F.sigmoid(x), T(CHANCES), T(WEIGHTS), r),
        lambda x: entropy(sigmoid(x), CHANCES) * WEIGHTS,
    ),
    "logits": (
        lambda x, r: F.binary_cross_entropy_with_logits(x, T(CHANCES), None, r, T(WEIGHTS)),
        lambda x: entropy(sigmoid(x), CHANCES, WEIGHTS),
    ),
    "focal": (
        lambda x, r: F.sigmoid_focal_loss(x, T((SIGNS + 1) / 2), T(np.array([4.0])), 0.25, 3, r),
        lambda x: -(2 - SIGNS) / 16 * sigmoid(-SIGNS * x) ** 3 * np.log(sigmoid(SIGNS * x)),
    ),
    "kl": (lambda x, r: F.kl_div(x, T(CHANCES), r), lambda x: CHANCES * (np.log(CHANCES) - x)),
    "ranking": (
        lambda x, r: nn.loss.MarginRankingLoss(0.5, r)(x, T(CHANCES), T(SIGNS)),
        lambda x: np.maximum(0.5 - SIGNS * (x - CHANCES), 0),
    ),
    "ranking function": (
        lambda x, r: F.margin_ranking_loss(T(CHANCES), x, T(SIGNS), 2, r),
        lambda x: np.maximum(2 - SIGNS * (CHANCES - x), 0),
    ),
    "soft_margin": (
        lambda x, r: F.soft_margin_loss(x, T(SIGNS), r),
        lambda x: np.logaddexp(0, -SIGNS * x),
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_losses(name):
    loss, reference = LOSSES[name]
    check(lambda x: loss(x, "mean"), lambda x: reference(x).mean(), SCORES)
    close(loss(T(SCORES), "sum"), reference(SCORES).sum())
    close(loss(T(SCORES), "none"), reference(SCORES))


def test_kl_div_promotes_and_does_not_train_its_label():
    x, label = T(SCORES, "float32", stop_gradient=False), T(CHANCES, stop_gradient=False)
    loss = F.kl_div(x, label, "batchmean")
    loss.backward()
    assert (loss.dtype, label.grad) == (proa.float64, None)
    close(x.grad, -CHANCES / 5)


@pytest.mark.parametrize("pos_weight", [None, 1.0])
def test_the_loss_of_logits_ignores_minus_100_and_trains_only_them(pos_weight):
    x, label = (T(each, stop_gradient=False) for each in ([0.0, 0.0], [1.0, -100.0]))
    positive = pos_weight and T([pos_weight], stop_gradient=False)
    losses = F.binary_cross_entropy_with_logits(x, label, None, "none", positive)
    close(losses, [np.log(2), 0])
    losses.sum().backward()
    close(x.grad, [-0.5, 0])
    assert label.grad is None and (positive is None or positive.grad is None)


def test_smoothing_takes_classes_even_for_soft_labels():
    loss = F.cross_entropy(T(SCORES), T(CLASSES), soft_label=True, label_smoothing=0.3)
    close(loss, -((np.eye(3)[CLASSES] * 0.7 + 0.1) * np.log(softmax(SCORES))).sum(1).mean())


def test_a_0_d_input():
    close(F.normalize(T(-3.0)), -1)
    close(F.label_smooth(T(0.5), epsilon=0.5), 0.75)


def windows(x, size, stride=1):
    return sliding_window_view(x, (size, size), (2, 3))[:, :, ::stride, ::stride]


def framed(x, before, after, value=0):
    return np.pad(x, [(0, 0), (0, 0), (before, after), (before, after)], constant_values=value)


def columns(x):
    return windows(x, 2, 2).transpose(0, 1, 4, 5, 2, 3).reshape(2, 16, 6)


def response_norm(x, size, axis):
    widths = [(size // 2, (size - 1) // 2) if i == axis else (0, 0) for i in range(x.ndim)]
    means = sliding_window_view(np.pad(x * x, widths), size, axis).mean(-1)
    return x / (2 + 0.5 * means) ** 0.75


def attention(x):
    scores = np.einsum("bqhd,bkhd->bhqk", x, x) / 2 + np.triu(np.full((4, 4), -np.inf), 1)
    return np.einsum("bhqk,bkhd->bqhd", softmax(scores), x)


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / (x.var(axes, keepdims=True) + 0.5) ** 0.5


TABLE, GAIN, SHIFT = SCORES[:4], CHANCES[:4, 0], SCORES[:4, 1]
# Points on the top left pixel, and halfway from it to the next.
GRID = np.tile([[[[-1, -1], [-2 / 3, -1]]]], (2, 1, 1, 1))

ON_IMAGES = {
    "identity": (lambda x: nn.Identity(1, unused=2)(x * 2), lambda x: x * 2),
    "flatten": (nn.Flatten(), lambda x: x.reshape(2, -1)),
    "max_pool": (nn.MaxPool2D(3, 2, 1), lambda x: windows(framed(x, 1, 1, -9), 3, 2).max((4, 5))),
    "max_pool_with_mask": (
        lambda x: F.max_pool2d(x, 3, 2, "same", return_mask=True)[0],
        lambda x: windows(framed(x, 0, 1, -9), 3, 2).max((4, 5)),
    ),
    "avg_pool": (
        nn.AvgPool2D(3, 2, 1),
        lambda x: np.nanmean(windows(framed(x, 1, 1, np.nan), 3, 2), (4, 5)),
    ),
    "divisor": (nn.AvgPool2D(2, divisor_override=3), lambda x: windows(x, 2, 2).sum((4, 5)) / 3),
    "sizes from numpy": (
        nn.Sequential(nn.Pad2D(np.int64(1)), nn.AvgPool2D(np.full(2, 3), 2, np.zeros(2, int))),
        lambda x: windows(framed(x, 1, 1), 3, 2).mean((4, 5)),
    ),
    "avg_pool1d": (
        lambda x: nn.AvgPool1D(2)(x[:, 0]),
        lambda x: x[:, 0].reshape(2, 6, 2, 2).mean(3),
    ),
    "adaptive_avg_pool1d": (
        lambda x: nn.AdaptiveAvgPool1D(1)(x[:, 0]),
        lambda x: x[:, 0].mean(2, keepdims=True),
    ),
    "adaptive_avg_pool": (nn.AdaptiveAvgPool2D([None, 1]), lambda x: x.mean(3, keepdims=True)),
    "adaptive_max_pool": (nn.AdaptiveMaxPool2D([3, 2]), lambda x: windows(x, 2, 2).max((4, 5))),
    "computed_pool_size": (
        lambda x: F.adaptive_avg_pool2d(x, [3, proa.shape(x)[0]]),
        lambda x: windows(x, 2, 2).mean((4, 5)),
    ),
    "upsample": (nn.Upsample(scale_factor=2), lambda x: x.repeat(2, 2).repeat(2, 3)),
    "bilinear": (
        lambda x: F.upsample(x, [3, 2], mode="bilinear"),
        lambda x: windows(x, 2, 2).mean((4, 5)),
    ),
    "unfold": (nn.Unfold(2, strides=2), columns),
    "fold": (lambda x: F.fold(F.unfold(x, 2, 2), [6, 4], 2, 2), lambda x: x),
    "grid_sample": (
        lambda x: F.grid_sample(x, T(GRID)),
        lambda x: np.stack([x[:, :, :1, 0], x[:, :, :1, :2].mean(3)], 3),
    ),
    "computed_widths": (
        lambda x: F.pad(x, [0, 0, 0, 0, 1, proa.shape(x)[0], 1, 2], value=3),
        lambda x: framed(x, 1, 2, 3),
    ),
    "value_in_a_tensor": (
        lambda x: F.pad(x, [1, 2, 1, 2], value=T(3.0)),
        lambda x: framed(x, 1, 2, 3),
    ),
    "response_norm": (nn.LocalResponseNorm(3, 0.5, k=2), lambda x: response_norm(x, 3, 1)),
    "even_response_norm": (
        lambda x: F.local_response_norm(x, 2, 0.5, k=2, data_format="NHWC"),
        lambda x: response_norm(x, 2, 3),
    ),
    "instance_norm": (
        lambda x: F.instance_norm(x, eps=0.5, data_format="NHWC"),
        lambda x: standardized(x, (1, 2)),
    ),
    "linear": (
        lambda x: F.linear(x, T(TABLE), T(WEIGHTS)),
        lambda x: x @ TABLE + WEIGHTS,
    ),
    "layer_norm": (
        lambda x: F.layer_norm(x, 4, T(GAIN), T(SHIFT), 0.5),
        lambda x: standardized(x, 3) * GAIN + SHIFT,
    ),
    "batch_norm": (
        lambda x: F.batch_norm(x, T(SHIFT), T(GAIN), T(GAIN), T(SHIFT), False, 0.9, 0.5, "NHWC"),
        lambda x: (x - SHIFT) / (GAIN + 0.5) ** 0.5 * GAIN + SHIFT,
    ),
    "normalize": (lambda x: F.normalize(x, 1, 2), lambda x: x / abs(x).sum(2, keepdims=True)),
    "distance": (
        lambda x: F.pairwise_distance(x, x * x, epsilon=0.5),
        lambda x: np.linalg.norm(x - x * x + 0.5, axis=-1),
    ),
    "label_smooth": (lambda x: F.label_smooth(x, epsilon=0.5), lambda x: x / 2 + 1 / 8),
    "attention": (lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True), attention),
    "dropout_in_inference": (
        lambda x: F.dropout(x, 0.25, training=False, mode="downscale_in_infer"),
        lambda x: x * 0.75,
    ),
}


@pytest.mark.parametrize("name", ON_IMAGES)
def test_functions_of_images(name):
    check(*ON_IMAGES[name], IMAGE)


@pytest.mark.parametrize("how", [{"size": [4, 3, 6]}, {"scale_factor": [2, 1, 3]}])
def test_nearest_resizes_volumes(how):
    check(nn.Upsample(**how), lambda x: x.repeat(2, 2).repeat(3, 4), VOLUME)
    last = F.interpolate(T(np.moveaxis(VOLUME, 1, 4)), data_format="NDHWC", **how)
    close(last, np.moveaxis(VOLUME.repeat(2, 2).repeat(3, 4), 1, 4))


@pytest.mark.parametrize(
    "layer",
    [
        nn.Upsample(scale_factor=0.6, mode="bilinear", recompute_scale_factor=True),
        nn.Upsample(scale_factor=0.5, mode="area"),
        nn.Sequential(nn.AdaptiveAvgPool2D([None, 2]), nn.AvgPool2D([2, 1])),
    ],
)
def test_an_output_size_follows_an_unknown_input_size(layer):
    spec = proa.static.InputSpec([None, 4, None, None], "float64")
    traced = proa.jit.to_static(lambda x: layer(x), input_spec=[spec])
    close(traced(T(IMAGE)), windows(IMAGE, 2, 2).mean((4, 5)))


def test_a_scale_may_be_a_tensor():
    layer = nn.Upsample(scale_factor=T([2.0, 1.0]))
    close(layer(T(IMAGE)), IMAGE.repeat(2, 2))
    close(in_a_program(layer, IMAGE)[0], IMAGE.repeat(2, 2))


def test_batch_norm_in_training_moves_the_running_statistics():
    mean, variance = T(SHIFT), T(GAIN)
    y = F.batch_norm(T(IMAGE), mean, variance, training=True, momentum=0.75, epsilon=0.5)
    close(y, standardized(IMAGE, (0, 2, 3)))
    close(mean, 0.75 * SHIFT + 0.25 * IMAGE.mean((0, 2, 3)))
    close(variance, 0.75 * GAIN + 0.25 * IMAGE.var((0, 2, 3)))


def test_embedding_gives_zeros_for_padding():
    y, grad = on_the_tape(lambda table: F.embedding(T(CLASSES), table, padding_idx=-4), SCORES)
    close(y, SCORES[CLASSES] * (CLASSES != 1)[:, None])
    close(grad, np.cos(SCORES) * np.array([[2], [0], [2], [0], [0]]))


def test_dropout2d_drops_whole_channels():
    proa.seed(0)
    y = nn.Dropout2D(0.75)(proa.ones([20, 50, 2, 2])).numpy()
    assert {tuple(channel) for channel in y.reshape(-1, 4)} == {(0,) * 4, (4,) * 4}
    assert y.mean() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("layer", [nn.LocalResponseNorm(3), nn.Upsample([6, 4]), nn.MaxPool2D(1)])
def test_an_empty_batch(layer):
    assert [each.shape for each in on_the_tape(layer, IMAGE[:0])] == [(0, 4, 6, 4)] * 2


@pytest.mark.parametrize(
    ("call", "error", "word"),
    [
        (lambda x: F.local_response_norm(x, 0), ValueError, "size"),
        (lambda x: F.local_response_norm(x[0, 0], 1), ValueError, "3 dims"),
        (lambda x: F.interpolate(x, scale_factor=[1, -1]), ValueError, "positive"),
        (lambda x: F.interpolate(x, [2, 2, 2]), ValueError, "size"),
        (lambda x: F.interpolate(x, [2, 2], align_mode=2), ValueError, "align_mode"),
        (lambda x: F.interpolate(x, [2, 2], recompute_scale_factor=True), ValueError, "recompute"),
        (lambda x: F.prelu(x, x[0, :, 0, 0], "CHW"), ValueError, "data_format"),
        (lambda x: F.dropout2d(x[0]), ValueError, "rank 4"),
        (lambda x: F.pad(x, [1, 1], "edge"), ValueError, "edge"),
        (lambda x: F.relu6(x.astype("int32")), TypeError, "relu6: takes floats"),
        (lambda x: F.max_pool2d(x, 2, padding="VALID", ceil_mode=True), ValueError, "VALID"),
        (lambda x: nn.BCELoss(reduction="most"), ValueError, "reduction"),
        (lambda x: nn.PixelShuffle(1.5), TypeError, "upscale_factor"),
        (lambda x: nn.MSELoss()(x, target=x), TypeError, "input, label"),
    ],
)
def test_refusals_name_the_argument(call, error, word):
    with pytest.raises(error, match=word):
        call(T(IMAGE))
