"""The rarer losses, poolings and dropouts: against NumPy, finite differences, and a saved model."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proa
import proa.nn.functional as F
from proa import nn
from proa.static import InputSpec
from proa.vision import ops

rng = np.random.default_rng(0)
X, Y, Z = rng.uniform(-1, 1, (3, 3, 4))
P = rng.uniform(0.1, 0.9, (3, 4))
IMAGE = rng.uniform(0.1, 1, (2, 4, 4, 6))
LATTICE = rng.normal(size=(1, 3, 2, 3))
LABEL, SIGN = np.int64([2, 0, 3]), np.int64([1, -1, 1])
HOT = np.eye(4)[LABEL]


def hinge(x):
    return np.maximum(x, 0)


def softplus(x):
    return np.logaddexp(x, 0)


def length(x):
    return np.linalg.norm(x, axis=-1)


def cross_entropy(logits, truth):
    return -((logits - np.logaddexp.reduce(logits, 1, keepdims=True)) * truth).sum(1).mean()


def unpooled(x):
    return F.max_unpool2d(*F.max_pool2d(x, 2, return_mask=True), 2)


def unpooled_volume(x):
    return F.max_unpool3d(*F.max_pool3d(x.unsqueeze(1), (1, 2, 2), return_mask=True), (1, 2, 2))


def spelt_at(step):
    blanks = [LATTICE[0, each, int(each >= step), 0] for each in range(3)]
    return LATTICE[0, step, 0, 2] + sum(blanks)


COSINE = (X * Y).sum(1) / length(X) / length(Y)
OWN = (X * HOT).sum(1, keepdims=True)
WINDOWS = IMAGE.reshape(2, 4, 2, 2, 3, 2)
PEAKS = (WINDOWS * (WINDOWS.max((3, 5), keepdims=True) == WINDOWS)).reshape(IMAGE.shape)
TURNS = X @ Y.T  # Of 4 classes, the root is node 0, and the leaves hang from nodes 1 and 2.
# A function, its arguments, and its result.
CASES = {
    "log": (lambda p, y: F.log_loss(p, y, 0), (P, HOT), -np.log(np.where(HOT, P, 1 - P))),
    "dice": (
        lambda p, y: F.dice_loss(p, y, 0),
        (P, LABEL[:, None]),
        (1 - 2 * (P * HOT).sum(1) / (P.sum(1) + 1)).mean(),
    ),
    "poisson": (F.poisson_nll_loss, (X, P), (np.exp(X) - P * X).mean()),
    "gaussian": (
        lambda p, x, y: F.gaussian_nll_loss(x, y, p),
        (P, X, Y),
        (np.log(P) + (X - Y) ** 2 / P).mean() / 2,
    ),
    "hinge": (F.hinge_embedding_loss, (X, 2 * HOT - 1), np.where(HOT, X, 1 - X).mean()),
    "cosine": (
        F.cosine_embedding_loss,
        (X, Y, SIGN),
        np.where(SIGN == 1, 1 - COSINE, hinge(COSINE)).mean(),
    ),
    "triplet": (
        nn.TripletMarginLoss(epsilon=0, swap=True),
        (X, Y, Z),
        hinge(length(X - Y) - np.minimum(length(X - Z), length(Y - Z)) + 1).mean(),
    ),
    "multi_margin": (F.multi_margin_loss, (X, LABEL), (hinge(1 - OWN + X) * (1 - HOT)).mean()),
    "multi_label": (
        F.multi_label_margin_loss,
        (X, np.stack([LABEL, [-1] * 3, [1] * 3, [1] * 3], 1)),
        (hinge(1 - OWN + X) * (1 - HOT)).mean(),
    ),
    "soft_margin": (F.multi_label_soft_margin_loss, (X, HOT), (softplus(X) - X * HOT).mean()),
    "npair": (
        lambda *each: F.npair_loss(*each, l2_reg=4),
        (X, Y, SIGN),
        cross_entropy(X @ Y.T, np.array([[0.5, 0, 0.5], [0, 1, 0], [0.5, 0, 0.5]]))
        + (X**2 + Y**2).sum() / 3,
    ),
    "arcface": (
        lambda x, y: F.margin_cross_entropy(x, y, 1.0, 0.5, 0.25, 2.0),
        (X, LABEL),
        cross_entropy(2 * np.where(HOT, np.cos(np.arccos(X) + 0.5) - 0.25, X), HOT),
    ),
    "hsigmoid": (
        lambda x, y: F.hsigmoid_loss(x, y, 4, proa.to_tensor(Y))[:, 0],
        (X, LABEL),
        softplus(TURNS[:, 0] * (1 - 2 * (LABEL // 2)))
        + softplus(TURNS[range(3), 1 + LABEL // 2] * (1 - 2 * (LABEL % 2))),
    ),
    "transducer": (
        nn.RNNTLoss(fastemit_lambda=0.0),
        (LATTICE, np.int32([[2]]), np.int32([3]), np.int32([1])),
        -np.logaddexp.reduce([spelt_at(step) for step in range(3)]),
    ),
    "lp_pool": (nn.LPPool2D(3, 2), (IMAGE,), np.cbrt((WINDOWS**3).sum((3, 5)))),
    "lp_pool_ceil": (
        nn.LPPool1D(1, 4, ceil_mode=True),
        (IMAGE[0],),
        np.add.reduceat(IMAGE[0], [0, 4], 2),
    ),
    "fractional": (
        nn.FractionalMaxPool2D([2, 4], random_u=0.25),
        (IMAGE,),
        np.maximum.reduceat(np.maximum.reduceat(IMAGE, [0, 2], 2), [0, 1, 3, 4], 3),
    ),
    "unpool": (unpooled, (IMAGE,), PEAKS),
    "unpool3d": (unpooled_volume, (IMAGE,), PEAKS[:, None]),
    "rrelu": (lambda x: F.rrelu(x, 0.25, 0.75, False), (X,), np.maximum(X, X / 2)),
    "psroi": (
        lambda x, boxes, counts: ops.psroi_pool(x, boxes, counts, 2)[0, 0],
        (IMAGE, np.float64([[0, 0, 3, 3]]), np.int32([0, 1])),
        [[WINDOWS[1, 2 * i + j, i, :, j].mean() for j in range(2)] for i in range(2)],
    ),
}


def run(function, arguments):
    return function(*map(proa.to_tensor, arguments))


@pytest.mark.parametrize("name", CASES)
def test_value_and_gradient(name):
    function, (first, *others), wanted = CASES[name]
    x = proa.to_tensor(first, stop_gradient=False)
    out = function(x, *map(proa.to_tensor, others))
    assert_allclose(out.numpy(), wanted, rtol=1e-7)
    out.square().sum().backward()
    step = np.random.default_rng(1).normal(size=first.shape) * 1e-7
    ends = [float(run(function, [first + s, *others]).square().sum()) for s in (step, -step)]
    assert_allclose((x.grad.numpy() * step).sum(), (ends[0] - ends[1]) / 2, rtol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_it_is_saved_for_any_batch(name, tmp_path):
    function, arguments, wanted = CASES[name]
    specs = [InputSpec([None, *each.shape[1:]], each.dtype.name) for each in arguments]
    proa.jit.save(proa.jit.to_static(lambda *each: function(*each)), str(tmp_path / "m"), specs)
    assert_allclose(run(proa.jit.load(str(tmp_path / "m")), arguments).numpy(), wanted, rtol=1e-6)


def test_bad_arguments_are_named():
    x, image = proa.to_tensor(X), proa.to_tensor(IMAGE)
    one = proa.ones([1], "int32")
    for message, call in {
        "must be equal": lambda: F.poisson_nll_loss(x, x[0]),
        "must not be negative": lambda: F.gaussian_nll_loss(x, x, x),
        "do not fit": lambda: F.fractional_max_pool2d(image, 4, 2),
        "within a stride": lambda: F.max_unpool2d(image, image, 2, output_size=[8, 14]),
        "norm_type": lambda: F.lp_pool2d(image, 0, 2),
        "1 to 4 steps": lambda: F.rnnt_loss(image[:1], one[None], one * 5, one),
        "temperature": lambda: F.gumbel_softmax(x, 0.0),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_a_window_of_zeros_has_a_gradient():
    x = proa.zeros([1, 1, 2, 2])
    x.stop_gradient = False
    F.lp_pool2d(x, 2, 2).backward()
    assert not x.grad.numpy().any()


def test_the_adaptive_softmax_is_a_distribution_and_trains_its_clusters():
    layer = nn.AdaptiveLogSoftmaxWithLoss(4, 6, [2, 3], div_value=2.0)
    x = proa.to_tensor(X, "float32")
    table = layer.log_prob(x).numpy()
    assert_allclose(np.exp(table).sum(1), 1, rtol=1e-6)
    assert layer.predict(x).tolist() == table.argmax(1).tolist()
    out, loss = layer(x, proa.to_tensor([5, 0, 3]))
    assert_allclose(out.numpy(), table[range(3), [5, 0, 3]], rtol=1e-6)
    loss.backward()
    assert len(layer.parameters()) == 5
    assert layer.parameters()[-1].grad.numpy().any()


def test_yolo_loss_of_a_head_of_zeros():
    boxes = proa.to_tensor([[[0.25, 0.75, 0.5, 0.25], [0, 0, 0, 0]]])
    head, labels = proa.zeros([1, 6, 2, 2]), proa.zeros([1, 2], "int32")
    loss = ops.yolo_loss(head, boxes, labels, [8, 8], [0], 1, 0.7, 8, use_label_smooth=False)
    # Each cross entropy is log 2, and so is the error of the height: 3 for the box, times 2 minus
    # its area; 1 for its class; and 4 for the cells.
    assert_allclose(loss.numpy(), [(3 * 1.875 + 5) * np.log(2)], rtol=1e-6)


def test_gumbel_softmax_draws_by_the_logits_and_passes_gradients():
    proa.seed(0)
    logits = proa.to_tensor(np.log([0.2, 0.8]), stop_gradient=False)
    draws = F.gumbel_softmax(logits.tile([4000, 1]), hard=True)
    assert set(draws.numpy().flat) == {0, 1}
    assert_allclose(draws.numpy().mean(0), [0.2, 0.8], atol=0.03)
    draws[:, 0].mean().backward()
    assert logits.grad[0] > 0.1


@pytest.mark.parametrize("convert", [lambda f: f, proa.jit.to_static(full_graph=True)])
def test_rrelu_has_the_slopes_that_it_drew(convert):
    x = proa.full([1000], -1.0)
    x.stop_gradient = False
    y = convert(lambda x: F.rrelu(x, 0.25, 0.5))(x)
    y.sum().backward()
    assert_allclose(x.grad.numpy(), -y.numpy())
    assert_allclose([-y.numpy().max(), -y.numpy().min()], [0.25, 0.5], atol=0.01)


def test_alpha_dropout_keeps_the_moments():
    proa.seed(0)
    y = nn.AlphaDropout(0.3)(proa.randn([200, 200])).numpy()
    assert_allclose([y.mean(), y.std()], [0, 1], atol=0.03)
    for dropout in (F.feature_alpha_dropout, F.dropout1d):
        y = dropout(proa.ones([8, 8, 3])).numpy()
        assert (y == y[..., :1]).all()
        assert (y != y[:1]).any()


@pytest.mark.parametrize("count", [2, 5])
def test_class_center_sample_keeps_the_labels(count):
    places, sample = F.class_center_sample(proa.to_tensor([7, 2, 7, 4]), 9, count)
    assert sample[places].tolist() == [7, 2, 7, 4]
    assert len(set(sample.tolist())) == len(sample) == max(count, 3)


def test_fractional_windows_tile_the_input():
    for size, count in itertools.product([7, 10, 25], [1, 3, 6]):
        x = proa.arange(float(size)).reshape([1, 1, 1, -1])
        out, mask = F.fractional_max_pool2d(x, [1, count], return_mask=True)
        assert out.tolist() == mask.tolist()
        assert (np.diff(mask.numpy()) > 0).all()


@pytest.mark.parametrize(
    "function", [F.rrelu, F.gumbel_softmax, lambda x: F.fractional_max_pool2d(x, 3, 2)]
)
def test_a_program_differentiates_the_draws_that_it_made(function):
    with proa.static.program_guard(proa.static.Program()):
        proa.enable_static()
        try:
            x = proa.static.data("x", [None, 4, 4, 6], "float64")
            x.stop_gradient = False
            y = function(x)
            (slopes,) = proa.static.gradients(y[..., 0].sum(), x)
            y, slopes = proa.static.Executor().run(feed={"x": -IMAGE}, fetch_list=[y, slopes])
        finally:
            proa.disable_static()
    if function is F.gumbel_softmax:
        assert_allclose(slopes, y[..., :1] * (np.eye(6)[0] - y))
    else:  # Both are linear, once the draws are made.
        assert_allclose((slopes * -IMAGE).sum(), y[..., 0].sum())


def test_a_program_computes_a_scale():
    x = proa.to_tensor(IMAGE)
    resize = proa.jit.to_static(lambda x, s: F.interpolate(x, None, s, "bilinear"), full_graph=True)
    wanted = F.interpolate(x, None, [1.5, 0.5], "bilinear")
    assert_allclose(resize(x, proa.to_tensor([1.5, 0.5])).numpy(), wanted.numpy())


def test_a_negative_label_does_not_count_from_the_end():
    label = proa.to_tensor([-1])
    with pytest.raises(ValueError, match="negative"):
        F.multi_margin_loss(proa.ones([1, 2]), label)
    with pytest.raises(ValueError, match="negative"):
        F.class_center_sample(label, 3, 2)


def test_a_variance_from_outside_the_program_is_not_read_while_tracing():
    variance, x = proa.full([2], 2.0), proa.to_tensor([1.0, 3.0])

    def loss(x):
        return F.gaussian_nll_loss(x, x * 2, variance)

    assert proa.jit.to_static(loss, full_graph=True)(x).item() == pytest.approx(loss(x).item())
