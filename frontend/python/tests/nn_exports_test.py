"""The functions of networks are saved as the ops that Paddle saves them as."""

import json

import numpy as np
import pytest

import proa
from proa import inference, nn
from proa.nn import functional as F
from proa.static import InputSpec
from proa.vision import ops as vision

RANDOM = np.random.default_rng(0)
# What holds a literal, or joins a model to its caller.
PLUMBING = {"data", "fetch", "full", "full_int_array", "combine"}


def floats(*shape):
    return RANDOM.uniform(0.1, 0.9, shape).astype("float32")


def classes(*shape):
    return RANDOM.integers(0, 4, shape)


IMAGE, VOLUME, ROWS = floats(2, 4, 6, 6), floats(2, 4, 4, 5, 6), floats(5, 4)
BOXES = np.array([[0, 0, 3, 3], [1, 1, 4, 4], [0, 0, 3, 3.2]], "float32")

# The ops of the export, a function, and its inputs.
CASES = [
    ("conv2d", F.conv2d, IMAGE, floats(3, 4, 2, 2)),
    ("conv2d", lambda x, w: F.conv2d(x, w, groups=2), IMAGE, floats(4, 2, 2, 2)),
    ("conv2d_transpose", F.conv2d_transpose, IMAGE, floats(4, 3, 2, 2)),
    ("depthwise_conv2d", lambda x, w: F.conv2d(x, w, groups=4), IMAGE, floats(8, 1, 2, 2)),
    (
        "depthwise_conv2d_transpose",
        lambda x, w: F.conv2d_transpose(x, w, groups=4),
        IMAGE,
        floats(4, 1, 2, 2),
    ),
    ("conv3d", F.conv3d, VOLUME, floats(3, 4, 2, 2, 2)),
    ("conv3d_transpose", F.conv3d_transpose, VOLUME, floats(4, 3, 2, 2, 2)),
    ("deformable_conv", vision.deform_conv2d, IMAGE, floats(2, 8, 5, 5), floats(3, 4, 2, 2)),
    ("embedding", F.embedding, classes(2, 3), ROWS),
    (
        "embedding_with_scaled_gradient",
        lambda x, w: F.embedding(x, w, padding_idx=1, scale_grad_by_freq=True),
        classes(2, 3),
        ROWS,
    ),
    ("one_hot", lambda x: F.one_hot(x, 4), classes(2, 3)),
    ("label_smooth", F.label_smooth, ROWS),
    ("layer_norm", lambda x, w: F.layer_norm(x, 6, w), IMAGE, floats(6)),
    ("group_norm", lambda x, w: F.group_norm(x, 2, weight=w), IMAGE, floats(4)),
    ("group_norm", lambda x: F.group_norm(x, 3, data_format="NHWC"), IMAGE),
    ("instance_norm", F.instance_norm, IMAGE),
    ("cross_entropy_with_softmax", F.softmax_with_cross_entropy, ROWS, classes(5, 1)),
    ("nll_loss", F.nll_loss, ROWS, classes(5)),
    (
        "flatten unsqueeze flatten unsqueeze nll_loss shape64 reshape",
        lambda x, label: F.nll_loss(x, label, reduction="none"),
        VOLUME,
        classes(2, 4, 5, 6),
    ),
    ("kldiv_loss", F.kl_div, ROWS, floats(5, 4)),
    ("huber_loss mean", F.smooth_l1_loss, ROWS, floats(5, 4)),
    ("bce_loss mean", F.binary_cross_entropy, ROWS, floats(5, 4)),
    (
        "scale multiply scale sigmoid_cross_entropy_with_logits mean",
        lambda x, y, w: F.binary_cross_entropy_with_logits(x, y, pos_weight=w),
        ROWS,
        floats(5, 4),
        floats(4),
    ),
    ("topk accuracy", lambda x, y: proa.metric.accuracy(x, y, 2), ROWS, classes(5, 1)),
    ("pool2d", lambda x: F.max_pool2d(x, 2), IMAGE),
    ("pool2d", lambda x: F.adaptive_avg_pool2d(x, 4), IMAGE),
    ("pool3d", lambda x: F.avg_pool3d(x, 2), VOLUME),
    ("max_pool2d_with_index", lambda x: F.max_pool2d(x, 2, return_mask=True), IMAGE),
    ("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, 4), IMAGE),
    ("max_pool3d_with_index", lambda x: F.max_pool3d(x, 2, 2, 1, return_mask=True), VOLUME),
    ("max_pool3d_with_index", lambda x: F.adaptive_max_pool3d(x, 3), VOLUME),
    ("nearest_interp", lambda x: F.interpolate(x, [3, 7]), IMAGE),
    ("nearest_interp", lambda x: F.interpolate(x, [3, 7, 9]), VOLUME),
    ("nearest_interp", lambda x: F.interpolate(x, None, 1.5, data_format="NDHWC"), VOLUME),
    ("linear_interp", lambda x: F.interpolate(x, [9], mode="linear"), floats(2, 3, 4)),
    ("bilinear_interp", lambda x: F.interpolate(x, None, 2, "bilinear"), IMAGE),
    ("bicubic_interp", lambda x: F.interpolate(x, [3, 7], mode="bicubic"), IMAGE),
    ("trilinear_interp", lambda x: F.interpolate(x, [3, 7, 2], mode="trilinear"), VOLUME),
    ("pad", lambda x: F.pad(x, [0, 0, 1, 2]), ROWS),
    ("pad3d", lambda x: F.pad(x, [-1, 2, 1, 0, 0, -2], "reflect"), VOLUME),
    ("unfold", lambda x: F.unfold(x, 2), IMAGE),
    ("fold", lambda x: F.fold(x, 3, 2), floats(2, 8, 4)),
    ("pixel_shuffle", lambda x: F.pixel_shuffle(x, 2), IMAGE),
    ("pixel_unshuffle", lambda x: F.pixel_unshuffle(x, 2), IMAGE),
    ("channel_shuffle", lambda x: F.channel_shuffle(x, 2), IMAGE),
    ("affine_grid", lambda theta: F.affine_grid(theta, [2, 1, 3, 4]), floats(2, 2, 3)),
    ("grid_sample", F.grid_sample, IMAGE, floats(2, 3, 5, 2)),
    ("nms", vision.nms, BOXES),
    ("box_coder", lambda priors, boxes: vision.box_coder(priors, None, boxes), BOXES, BOXES + 1),
    (
        "roi_align",
        lambda x, boxes, counts: vision.roi_align(x, boxes, counts, 2),
        IMAGE,
        BOXES,
        np.array([2, 1], "int32"),
    ),
]


class Applies(nn.Layer):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def saved_ops(path):
    ops = json.loads(path.read_text())["program"]["regions"][0]["blocks"][0]["ops"]
    return [name for op in ops if (name := op["#"][2:]) not in PLUMBING]


def results(outputs):
    return [each.numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_an_export_is_paddles_op_and_gives_eager_modes_values(case, dynamic, tmp_path):
    ops, function, first, *others = case
    shape = [None] * first.ndim if dynamic else first.shape
    specs = [InputSpec(shape, first.dtype), *(InputSpec(x.shape, x.dtype) for x in others)]
    proa.jit.save(Applies(function), str(tmp_path / "model"), specs)
    assert saved_ops(tmp_path / "model.json") == ops.split()

    wanted = results(function(*map(proa.to_tensor, [first, *others])))
    predictor = inference.create_predictor(inference.Config(str(tmp_path)))
    for got, each in zip(predictor.run([first, *others]), wanted, strict=True):
        np.testing.assert_allclose(got, each, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize("adaptive", [False, True])
def test_the_mask_of_a_volume_names_the_first_of_each_windows_maxima(adaptive):
    values = RANDOM.integers(0, 5, (2, 3, 4, 6, 4)).astype("float32")
    x = proa.to_tensor(values, stop_gradient=False)
    if adaptive:
        out, mask = F.adaptive_max_pool3d(x, [2, 3, 2], return_mask=True)
    else:
        out, mask = F.max_pool3d(x, 2, return_mask=True)

    def windows(volumes):
        blocks = volumes.reshape(2, 3, 2, 2, 3, 2, 2, 2).transpose(0, 1, 2, 4, 6, 3, 5, 7)
        return blocks.reshape(2, 3, 2, 3, 2, 8)

    places = np.broadcast_to(np.arange(96).reshape(4, 6, 4), values.shape)
    wanted = np.take_along_axis(windows(places), windows(values).argmax(-1, keepdims=True), -1)
    assert out.tolist() == windows(values).max(-1).tolist()
    assert mask.tolist() == wanted[..., 0].tolist()
    out.sum().backward()
    chosen = np.take_along_axis(x.grad.numpy().reshape(2, 3, -1), wanted.reshape(2, 3, -1), -1)
    assert chosen.sum() == x.grad.sum().item() == out.size


def test_the_causal_softmax_of_paddles_exports_is_that_of_attention():
    q, k, v = (proa.to_tensor(floats(2, 5, 1, 4)) for _ in range(3))
    scores = (q.squeeze(2) @ k.squeeze(2).transpose([0, 2, 1])) / 2
    weights = proa._C.ops.fused_softmax_mask_upper_triangle(scores)
    wanted = F.scaled_dot_product_attention(q, k, v, is_causal=True).squeeze(2)
    np.testing.assert_allclose((weights @ v.squeeze(2)).numpy(), wanted.numpy(), rtol=1e-5)


@pytest.mark.parametrize("shape", [(6, 4), (2, 3, 4), (4,)])
def test_accuracy_counts_labels_among_the_best(shape):
    scores, labels = floats(*shape), classes(*shape[:-1], 1)
    wanted = (np.argsort(-scores)[..., :2] == labels).any(-1).mean()
    for label in (labels, labels[..., 0].astype("int32")):
        got = proa.metric.accuracy(proa.to_tensor(scores), proa.to_tensor(label), k=2)
        assert (got.shape, got.dtype, got.item()) == ([], proa.float32, pytest.approx(wanted))
