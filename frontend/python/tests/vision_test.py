"""The detection ops and CTC, against their definitions."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proa
import proa.nn.functional as F
from proa import inference, nn
from proa import to_tensor as tensor
from proa.static import InputSpec
from proa.vision import ops as V

RNG = np.random.default_rng(0)
# Boxes 0 and 1 overlap by 0.6, as do 2 and 3.
BOXES = np.float32([[0, 0, 4, 4], [1, 0, 5, 4], [10, 0, 14, 4], [11, 0, 15, 4], [20, 0, 21, 1]])
SCORES = np.float32([0.2, 0.9, 0.5, 0.1, 0.7])
CATEGORIES = np.int64([0, 1, 1, 1, 2])


def variable(array):
    return tensor(array, stop_gradient=False)


def test_matrix_nms():
    inputs = tensor(BOXES[None]), tensor(SCORES[None, None])
    out, counts, index = V.matrix_nms(
        *inputs, 0.15, 0, -1, -1, background_label=-1, return_index=True
    )
    assert_allclose(out[:, 1], [0.9, 0.7, 0.5, 0.2 * 0.4], 1e-6)
    assert (counts.tolist(), index.tolist()) == ([4], [[1], [4], [2], [0]])
    assert V.matrix_nms(*inputs, 0, 0, -1, -1, return_rois_num=False)[1:] == (None, None)


def propose(scores, anchors):
    rois, probabilities, counts = V.generate_proposals(
        scores,
        proa.zeros([1, 4, 1, 5]),
        tensor([[9.0, 99.0]]),
        anchors,
        proa.ones([5, 4]),
        return_rois_num=True,
    )
    levels, restore, by_level = V.distribute_fpn_proposals(rois, 2, 4, 3, 4, rois_num=counts)
    return probabilities, proa.concat(levels), restore, proa.concat(by_level)


@pytest.mark.parametrize("mode", [lambda f: f, lambda f: proa.jit.to_static(f, full_graph=True)])
def test_proposals(mode):
    scores, boxes, restore, counts = mode(propose)(tensor(SCORES[None, None, None]), tensor(BOXES))
    assert_allclose(scores, SCORES[[1, 4, 2], None])
    assert_allclose(boxes, BOXES[[4, 1, 2]])
    assert (restore.tolist(), counts.tolist()) == ([[1], [0], [2]], [1, 2, 0])


def test_nms():
    boxes, scores, categories = tensor(BOXES), tensor(SCORES), tensor(CATEGORIES)
    assert V.nms(boxes).tolist() == [0, 2, 4]
    assert V.nms(boxes, 0.7).tolist() == [0, 1, 2, 3, 4]
    assert V.nms(boxes, top_k=2).tolist() == [0, 2]
    assert V.nms(boxes, 0.3, scores).tolist() == [1, 4, 2]
    assert V.nms(boxes, 0.3, scores, top_k=1).tolist() == [1]
    assert V.nms(boxes, 0.3, scores, categories, [0, 1, 2, 7, 1]).tolist() == [1, 4, 2, 0]
    assert V.nms(boxes, 0.3, scores, categories, [0, 1], top_k=2).tolist() == [1, 2]
    assert V.nms(boxes, 0.3, None, categories, [1, 0]).tolist() == [0, 1, 2]
    assert V.nms(boxes, 0.3, scores, categories, []).tolist() == []
    assert V.nms(boxes[:0], 0.3, scores[:0]).tolist() == []


def test_nms_checks_its_arguments():
    with pytest.raises(ValueError, match="one number for each"):
        V.nms(tensor(BOXES), scores=tensor(SCORES[:3]))
    with pytest.raises(ValueError, match="both category_idxs and categories"):
        V.nms(tensor(BOXES), category_idxs=tensor(CATEGORIES))
    with pytest.raises(ValueError, match="top_k"):
        V.nms(tensor(BOXES), top_k=-1)


def test_nms_is_traced_for_any_number_of_boxes():
    @proa.jit.to_static(
        input_spec=[InputSpec([None, 4]), InputSpec([None]), InputSpec([None], "int64")]
    )
    def best(boxes, scores, categories):
        return V.nms(boxes, 0.3, scores, categories, [0, 1, 2], top_k=3)

    for count, wanted in [(5, [1, 4, 2]), (2, [1, 0])]:
        assert best(*(tensor(x[:count]) for x in (BOXES, SCORES, CATEGORIES))).tolist() == wanted


def test_roi_align_reads_a_ramp_at_the_centres_of_its_bins():
    x = variable(np.arange(72.0).reshape(2, 1, 6, 6))
    boxes, counts = tensor(np.float64([[2, 2, 10, 6]])), tensor([0, 1], "int32")
    y = V.roi_align(x, boxes, counts, (1, 2), 0.5)
    assert_allclose(y, [[[[46.5, 48.5]]]])
    y.sum().backward()
    wanted = np.zeros((2, 1, 6, 6))
    wanted[1, 0, 1:3, 1:5] = 0.25
    assert_allclose(x.grad, wanted)
    assert_allclose(V.RoIAlign((1, 2), 0.5)(x, boxes, counts, aligned=False), [[[[50, 52]]]])
    squares = x * x
    assert_allclose(V.roi_align(squares, boxes, counts, 1, 0.5, 1, False), [[[[51**2]]]])
    with pytest.raises(ValueError, match="adds up to 0"):
        V.roi_align(x, boxes, tensor([0, 0]), 1)


def test_roi_pool():
    x = variable(np.arange(16.0).reshape(1, 1, 4, 4))
    boxes, counts = tensor(np.float64([[0, 0, 6, 6], [20, 20, 22, 22]])), tensor([2], "int32")
    y = V.roi_pool(x, boxes, counts, 2, 0.5)
    assert y.reshape([2, 4]).tolist() == [[5, 7, 13, 15], [0, 0, 0, 0]]
    y.sum().backward()
    assert x.grad.flatten().tolist() == [i in (5, 7, 13, 15) for i in range(16)]
    assert V.RoIPool((2, 1), 0.5)(x, boxes, counts).flatten().tolist() == [7, 15, 0, 0]


@pytest.mark.parametrize("iou_aware", [False, True])
def test_yolo_box(iou_aware):
    head, ious = RNG.standard_normal((2, 7, 2, 3)), RNG.standard_normal((2, 2, 3))
    x = np.concatenate([ious] * iou_aware + [head.reshape(14, 2, 3)])[None]
    anchors, image = np.array([[6, 9], [14, 11]]), np.array([60, 48])
    boxes, scores = V.yolo_box(
        tensor(x), tensor([[48, 60]], "int32"), anchors.ravel(), 2, 0.5, 8, iou_aware,
        scale_x_y=1.25, iou_aware=iou_aware, iou_aware_factor=0.25,
    )  # fmt: skip
    head = head.transpose(0, 2, 3, 1)
    sigmoid = 1 / (1 + np.exp(-head))
    cells = np.stack(np.meshgrid(range(3), range(2)), -1)
    centres = (cells + sigmoid[..., :2] * 1.25 - 0.125) * image / [3, 2]
    sizes = np.exp(head[..., 2:4]) * anchors[:, None, None] * image / [24, 16]
    low, high, confidence = centres - sizes / 2, centres + sizes / 2, sigmoid[..., 4:5]
    if iou_aware:
        low, high = np.maximum(low, 0), np.minimum(high, image - 1)
        confidence = confidence**0.75 * (1 + np.exp(-ious[..., None])) ** -0.25
    kept = confidence >= 0.5
    assert 0 < kept.sum() < kept.size
    assert_allclose(boxes, (np.concatenate([low, high], -1) * kept).reshape(1, 12, 4))
    assert_allclose(scores, (sigmoid[..., 5:] * confidence * kept).reshape(1, 12, 2))


def test_prior_box():
    cells, image = proa.zeros([1, 1, 1, 2]), proa.zeros([1, 3, 10, 20])
    boxes, variances = V.prior_box(cells, image, 2, 8, 4, flip=True)
    wanted = np.array([[4, 4, 6, 6], [3, 4.5, 7, 5.5], [4.5, 3, 5.5, 7], [3, 3, 7, 7]])
    assert_allclose(
        boxes.numpy() * [20, 10, 20, 10], [[wanted, np.add(wanted, [10, 0, 10, 0])]], 1e-6
    )
    assert_allclose(variances, np.broadcast_to([0.1, 0.1, 0.2, 0.2], (1, 2, 4, 4)), 1e-6)
    boxes, variances = V.prior_box(
        cells, image, [2], [8], [4], [1, 2, 3, 4], False, True, [5, 4], 0.25, True
    )
    wanted = [[0.25, 0, 2.25, 2], [0, 0, 3.25, 3], [0, 0.5, 3.25, 1.5]]
    assert_allclose(boxes[0, 0].numpy() * [20, 10, 20, 10], wanted, 1e-6)
    assert variances[0, 1, 2].tolist() == [1, 2, 3, 4]


def test_box_coder():
    priors = tensor(np.float64([[0, 0, 2, 2], [1, 1, 5, 3]]))
    targets = tensor(np.float64([[1, 0, 5, 2]]))
    codes = V.box_coder(priors, [0.5, 0.5, 2, 2], targets)
    assert_allclose(codes, [[[2, 0, np.log(2) / 2, 0], [0, -1, 0, 0]]])
    variances = tensor(np.float64([[0.5, 0.5, 2, 2]] * 2))
    assert_allclose(
        V.box_coder(priors, variances, codes, "decode_center_size"), [[[1, 0, 5, 2]] * 2]
    )
    shifts = tensor(np.float64([[[1, 0, 0, 0]]] * 2))
    moved = V.box_coder(priors, None, shifts, "decode_center_size", False, axis=1)
    assert moved.tolist() == [[[3, 0, 5, 2]], [[6, 1, 10, 3]]]


def test_deform_conv2d_with_whole_offsets_is_conv2d_of_a_moved_image():
    x, weight, bias = (RNG.standard_normal(shape) for shape in [(2, 4, 7, 6), (6, 2, 3, 2), (6,)])
    x[:, :, :2] = x[:, :, -2:] = 0
    options = {"stride": (2, 1), "padding": (1, 0), "dilation": (1, 2), "groups": 2}
    offset = np.zeros((2, 2, 6, 2, 4, 4))
    offset[:, 1, :, 0] = 1
    moved = np.concatenate([x[:, :2], np.roll(x[:, 2:], -1, 2)], 1)
    weights = variable(weight), variable(weight)
    found = V.deform_conv2d(
        tensor(x), tensor(offset.reshape(2, 24, 4, 4)), weights[0], tensor(bias),
        deformable_groups=2, mask=proa.full([2, 12, 4, 4], 3, "float64"), **options,
    )  # fmt: skip
    wanted = F.conv2d(tensor(moved * 3), weights[1], tensor(bias), **options)
    assert_allclose(found, wanted, atol=1e-12)
    (found * found + wanted * wanted).sum().backward()
    assert_allclose(weights[0].grad, weights[1].grad, atol=1e-9)


def test_the_deformable_layer_interpolates_and_learns_its_offsets():
    layer = V.DeformConv2D(1, 1, 1, weight_attr=nn.initializer.Constant(2), bias_attr=False)
    assert list(layer.state_dict()) == ["weight"]
    x, offset = (
        variable(np.float32([[[[1, 5]]]])),
        variable(np.float32([[[[0, 0]], [[0.25, 0.5]]]])),
    )
    mask = variable(np.float32([[[[1, 3]]]]))
    y = layer(x, offset, mask)
    assert y.flatten().tolist() == [4, 15]
    y.sum().backward()
    assert x.grad.flatten().tolist() == [1.5, 3.5]
    assert offset.grad[0, 1].tolist() == [[8, -30]]
    assert mask.grad.flatten().tolist() == [4, 5]
    with pytest.raises(ValueError, match="groups do not divide"):
        V.DeformConv2D(3, 4, 1, groups=2)


def test_conv_norm_activation():
    x = tensor(RNG.standard_normal((2, 2, 5, 5)), "float32")
    block = V.ConvNormActivation(2, 4, dilation=2)
    assert block[0].bias is None
    y = F.conv2d(x, block[0].weight, padding=2, dilation=2).numpy()
    y = (y - y.mean((0, 2, 3), keepdims=True)) / np.sqrt(y.var((0, 2, 3), keepdims=True) + 1e-5)
    assert_allclose(block(x), np.maximum(y, 0), atol=1e-5)
    (conv,) = V.ConvNormActivation(
        2, 4, (3, 1), 2, groups=2, norm_layer=None, activation_layer=None
    )
    assert conv.bias.shape == [4]
    assert_allclose(conv(x), F.conv2d(x, conv.weight, None, 2, [1, 0], groups=2), atol=1e-6)


def loss_over_all_paths(logits, label, blank):
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    return -np.log(
        sum(
            chances[range(len(path)), path].prod()
            for path in itertools.product(range(logits.shape[1]), repeat=len(logits))
            if [letter for letter, _ in itertools.groupby(path) if letter != blank] == label
        )
    )


def test_ctc_loss():
    logits, steps, labels = RNG.standard_normal((5, 3, 3)), [5, 4, 2], [[1, 1, 0], [0, 1], []]
    rest = tensor([[1, 1, 0], [0, 1, 9], [9, 9, 9]], "int32"), tensor(steps), tensor([3, 2, 0])
    wanted = np.array([loss_over_all_paths(logits[: steps[i], i], labels[i], 2) for i in range(3)])
    assert_allclose(F.ctc_loss(tensor(logits), *rest, 2, "none"), wanted)
    assert_allclose(F.ctc_loss(tensor(logits), *rest, 2), (wanted / [3, 2, 1]).mean())
    plain, normed = variable(logits), variable(logits)
    for x in (plain, normed):
        loss = nn.CTCLoss(2, "sum")(x, *rest, norm_by_times=x is normed)
        assert_allclose(loss, wanted.sum())
        loss.backward()
    nudged = logits[:4, 1].copy()
    nudged[2, 0] += 1e-7
    slope = (loss_over_all_paths(nudged, labels[1], 2) - wanted[1]) / 1e-7
    assert_allclose(plain.grad[2, 1, 0], slope, 1e-5)
    assert_allclose(normed.grad, plain.grad.numpy() / np.array(steps)[:, None])
    with pytest.raises(ValueError, match="reduction"):
        F.ctc_loss(plain, *rest, 2, "max")


class Detector(nn.Layer):
    def __init__(self):
        super().__init__()
        self.offset = nn.Conv2D(3, 18, 3, padding=1)
        self.head = V.DeformConv2D(3, 7, 3, padding=1)

    def forward(self, x, sizes):
        boxes, scores = V.yolo_box(self.head(x, self.offset(x)), sizes, [8, 8], 2, 0.1, 4)
        return proa._C.ops.multiclass_nms3.all(
            boxes, scores.transpose([0, 2, 1]),
            score_threshold=0.2, nms_top_k=-1, keep_top_k=5, background_label=-1,
        )  # fmt: skip


def test_a_saved_detector_runs_at_any_size(tmp_path):
    proa.seed(0)
    net = Detector().eval()
    specs = [InputSpec([None, 3, None, None]), InputSpec([None, 2], "int32")]
    proa.jit.save(net, tmp_path / "m", specs)
    block = json.loads((tmp_path / "m.json").read_text())["program"]["regions"][0]["blocks"][0]
    saved = {op["#"]: op for op in block["ops"]}
    assert "1.deformable_conv" in saved
    anchors = next(each["AT"] for each in saved["1.yolo_box"]["A"] if each["N"] == "anchors")
    assert anchors["D"] == [{"#": "0.a_i32", "D": 8}] * 2
    predictor = inference.create_predictor(inference.Config(tmp_path))
    for shape in [(1, 3, 4, 5), (2, 3, 13, 12)]:
        inputs = [RNG.standard_normal(shape, "float32"), np.int32([[40, 50]] * shape[0])]
        wanted = net(*map(tensor, inputs))
        assert wanted[2].tolist() == [5] * shape[0]
        for found, expected in zip(predictor.run(inputs), wanted, strict=True):
            assert_allclose(found, expected, 1e-4, 1e-3)
