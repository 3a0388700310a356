import numpy as np
import pytest

import proa as paddle
from proa import _C_ops, _legacy_C_ops


def test_arguments_come_in_paddles_order():
    x = paddle.arange(6.0).reshape([2, 3])
    assert _C_ops.matmul(x, x, False, True).tolist() == [[5, 14], [14, 50]]
    assert _C_ops.slice(x, [1], [1], [2], [1], []).tolist() == [[1], [4]]
    assert _C_ops.full([2], 3, paddle.int32, paddle.CPUPlace()).tolist() == [3, 3]
    assert _C_ops.add(x, x.astype("float64")).dtype == paddle.float64
    values, indices = _C_ops.topk(x, 1, -1, True, True)
    assert (values.tolist(), indices.tolist()) == ([[2], [5]], [[2], [2]])
    assert _C_ops.layer_norm(x, None, None, 1e-5, 1).shape == [2, 3]


def test_in_place_forms_write_their_inputs():
    x = paddle.to_tensor([-1.0, 2.0])
    assert _C_ops.relu_(x) is x
    rate = paddle.to_tensor(0.5)
    assert _C_ops.sgd_(x, rate, paddle.ones([2]), None, False)[0] is x
    assert x.tolist() == [-0.5, 1.5]


def test_batch_norm_updates_its_statistics():
    x, mean, variance = paddle.to_tensor([[1.0], [3.0]]), paddle.zeros([1]), paddle.ones([1])
    out = _C_ops.batch_norm(x, mean, variance, None, None, False, 0.5, 0.0, "NCHW", False, False)
    np.testing.assert_allclose(out[0].numpy(), [[-1], [1]])
    assert mean.item() == 1


def test_they_are_traced_and_differentiated():
    x = paddle.to_tensor([3.0], stop_gradient=False)
    paddle.jit.to_static(lambda x: _C_ops.multiply(x, x), full_graph=True)(x).backward()
    assert x.grad.item() == 6


def test_legacy_ops_take_attributes_in_pairs():
    x = paddle.to_tensor([[1.0, 3.0, 2.0]])
    _, order = _legacy_C_ops.argsort(x, "axis", -1, "descending", True)
    assert order.tolist() == [[1, 2, 0]]
    assert _legacy_C_ops.matmul_v2(x, x, "trans_y", True, "use_mkldnn", False).item() == 14
    assert _legacy_C_ops.scale(x, "scale", 2.0, "bias", 1.0).tolist() == [[3, 7, 5]]


def test_legacy_ops_have_their_own_order():
    x, scale, bias, mean, variance = (paddle.full([1], each) for each in (9.0, 2.0, 1.0, 3.0, 4.0))
    out = _legacy_C_ops.batch_norm(x[None], scale, bias, mean, variance, "is_test", True)
    assert out[0].item() == pytest.approx(7, rel=1e-5)
    boxes = paddle.to_tensor([[0.0, 0, 300, 300], [0, 0, 8, 8]])
    levels = ("min_level", 3, "max_level", 4, "refer_level", 4, "refer_scale", 224)
    counts = paddle.to_tensor([2], "int32")
    _, restore, _ = _legacy_C_ops.distribute_fpn_proposals(boxes, counts, 2, 2, *levels)
    assert restore.flatten().tolist() == [1, 0]


def test_misuse_is_named():
    x = paddle.ones([1])
    with pytest.raises(TypeError, match=r"takes 4 arguments \(x, y, transpose_x"):
        _C_ops.matmul(x, x)
    with pytest.raises(AttributeError, match="does not have"):
        _ = _C_ops.fused_conv_block
    with pytest.raises(NotImplementedError, match="cannot honour slope"):
        _legacy_C_ops.relu(x, "slope", 2.0)


def test_legacy_batch_norm_updates_the_running_statistics():
    x = paddle.to_tensor([[1.0], [3.0]], stop_gradient=False)
    scale, bias, mean, variance = (paddle.full([1], each) for each in (1.0, 0.0, 0.0, 3.0))
    operands = x, scale, bias, mean, variance, None, mean, variance
    out = _legacy_C_ops.batch_norm(*operands, "momentum", 0.5, "is_test", False)[0]
    out.sum().backward()
    assert out.flatten().tolist() == pytest.approx([-1, 1], rel=1e-4)
    assert (mean.item(), variance.item()) == (1, 2)
