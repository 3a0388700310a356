"""Losses, norms and padding at the edges of their shapes and options."""

import itertools
import math

import numpy as np
import pytest

import proa
from proa.nn import functional as F
from proa.static import InputSpec


def classes(*shape):
    return proa.zeros(shape, "int64")


def converted(function, *shapes):
    specs = [InputSpec(shape) for shape in shapes]
    return proa.jit.to_static(function, input_spec=specs, full_graph=True)


@pytest.mark.parametrize(("shape", "axis"), [([3], 0), ([5, 3], -1), ([2, 3, 4], 1)])
def test_an_unreduced_loss_keeps_the_class_axis_of_a_smoothed_label(shape, axis):
    kept, dropped = list(shape), list(shape)
    kept[axis] = 1
    del dropped[axis]
    for label, weight, ignored, smoothing in itertools.product(
        [kept, dropped], [None, proa.ones([3])], [-100, 1], [0, 0.1]
    ):
        arguments = proa.rand(shape), classes(*label), weight, ignored, "none"
        losses = F.cross_entropy(*arguments, axis=axis, label_smoothing=smoothing)
        assert losses.shape == (kept if smoothing else label)


@pytest.mark.parametrize("shape", [[], [1], [2], [4], [3, 1], [2, 3]])
def test_a_weight_has_one_element_for_each_class(shape):
    scores, weight = proa.rand([5, 3]), proa.ones(shape)
    for loss in (
        lambda: F.cross_entropy(scores, classes(5), weight),
        lambda: F.cross_entropy(scores, classes(5), weight, label_smoothing=0.1),
        lambda: F.cross_entropy(scores, scores, weight, soft_label=True),
        lambda: F.nll_loss(scores, classes(5), weight),
    ):
        with pytest.raises(ValueError, match="weight"):
            loss()


def test_a_run_checks_the_weight_if_the_classes_were_unknown():
    loss = converted(lambda x: F.cross_entropy(x, classes(2), proa.ones([4])), [2, None])
    assert loss(proa.zeros([2, 4])).item() == pytest.approx(math.log(4))
    with pytest.raises(ValueError, match="each of the 3 classes"):
        loss(proa.zeros([2, 3]))


def test_a_weighted_mean_is_nan_of_no_samples_and_zero_of_no_weight():
    def loss(x):
        return F.cross_entropy(x, x.argmax(1), proa.zeros([3]))

    for function in (loss, converted(loss, [None, 3])):
        assert math.isnan(function(proa.zeros([0, 3])).item())
        assert function(proa.zeros([2, 3])).item() == 0


def test_shapes_of_the_other_losses():
    assert F.nll_loss(proa.rand([2, 3, 4]), classes(2, 1, 4), reduction="none").shape == [2, 4]
    one, column = proa.ones([]), proa.ones([4, 1])
    assert F.margin_ranking_loss(one, one, one, 0.0, "none").shape == []
    assert F.margin_ranking_loss(one, one, one, 0.5, "none").shape == [1]
    with pytest.raises(ValueError, match="must be equal"):
        F.soft_margin_loss(column, proa.ones([4]))
    with pytest.raises(ValueError, match="normalizer"):
        F.sigmoid_focal_loss(column, column, column)


@pytest.mark.parametrize(
    ("function", "total"),
    [
        (lambda x: proa.linalg.norm(x, 0), 3),
        (lambda x: proa.linalg.vector_norm(x, 0, 1, keepdim=True), 3),
        (lambda x: proa.linalg.vector_norm(proa.complex(x, x), 0), 3),
        (lambda x: proa.dist(x, proa.ones_like(x), 0), 3),
        (lambda x: proa.cdist(x, proa.zeros([1, 2]), 0), 3),
        (lambda x: proa.linalg.matrix_power(x, 0), 2),
    ],
)
def test_a_flat_function_has_a_gradient_of_zeros(function, total):
    x = proa.to_tensor([[1.0, 0.0], [-4.0, 0.5]], stop_gradient=False)
    result = function(x).sum()
    assert (result.item(), proa.grad(result, x)[0].tolist()) == (total, [[0, 0], [0, 0]])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("is_traced", [False, True])
def test_batch_norm_passes_one_value_for_each_channel_through(dtype, is_traced):
    layer = proa.nn.BatchNorm2D(3).astype(dtype)
    if is_traced:
        spec = InputSpec([None, 3, None, None], dtype)
        layer = proa.jit.to_static(layer, input_spec=[spec], full_graph=True)
    x = proa.rand([1, 3, 1, 1], dtype)
    x.stop_gradient = False
    y = layer(x)
    (2 * y).sum().backward()
    assert y.tolist() == x.tolist() and x.grad.flatten().tolist() == [2] * 3
    assert layer.weight.grad.tolist() == layer.bias.grad.tolist() == [0] * 3
    assert (layer._mean.tolist(), layer._variance.tolist()) == ([0] * 3, [1] * 3)
    assert not layer(proa.ones([2, 3, 1, 1], dtype)).numpy().any()


def test_so_does_its_decomposition_when_a_run_has_one_sample():
    program = proa.static.Program()
    proa.enable_static()
    try:
        with proa.static.program_guard(program, proa.static.Program()):
            statistics = proa.zeros([2]), proa.ones([2])
            y = F.batch_norm(proa.static.data("x", [None, 2]), *statistics, training=True)
            proa.decomposition.decompose(program, [y])
            assert "batch_norm" not in str(program)
            one, two = (
                proa.static.Executor().run(program, {"x": np.float32(x)}, [y])[0]
                for x in ([[3, 4]], [[3, 4], [5, 8]])
            )
    finally:
        proa.disable_static()
    assert one.tolist() == [[3, 4]]
    np.testing.assert_allclose(two, [[-1, -1], [1, 1]], atol=1e-4)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("mode", "as_numpy"),
    [("constant",) * 2, ("reflect",) * 2, ("replicate", "edge"), ("circular", "wrap")],
)
def test_a_negative_width_cuts(layout, mode, as_numpy):
    rng = np.random.default_rng(0)
    x = rng.random((2, 5, 6, 5), np.float32)
    for left, right, top, bottom in rng.integers(-2, 3, (12, 4)).tolist():
        spatial = [(top, bottom), (left, right)]
        widths = [(0, 0), (0, 0), *spatial] if layout == "NCHW" else [(0, 0), *spatial, (0, 0)]
        wanted = np.pad(x, np.maximum(widths, 0), as_numpy)
        wanted = wanted[tuple(slice(max(-a, 0), b if b < 0 else None) for a, b in widths)]
        found = F.pad(proa.to_tensor(x), [left, right, top, bottom], mode, data_format=layout)
        np.testing.assert_array_equal(found.numpy(), wanted)
    with pytest.raises(ValueError, match="cannot cut 8"):
        F.pad(proa.to_tensor(x), [-4, -4, 0, 0], mode, data_format=layout)


def test_align_corners_does_not_change_an_area():
    x = proa.arange(4.0).reshape([1, 1, 2, 2])
    assert F.interpolate(x, [1, 1], mode="area", align_corners=True).item() == 1.5
