"""Layers with weights, containers and initializers, against NumPy."""

import inspect

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import proa
import proa.nn.functional as F
from proa import nn
from proa.base.param_attr import ParamAttr
from proa.incubate.nn import FusedLinear
from proa.nn import initializer

RNG = np.random.default_rng(0)
TABLE = np.array([[3, 4], [0.3, 0.4], [6, 8]], "float32")


def normal(*shape):
    return proa.to_tensor(RNG.standard_normal(shape), "float32")


def close(found, expected):
    assert list(np.shape(found)) == list(np.shape(expected))
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def randomized(layer):
    for parameter in layer.parameters():
        if parameter.trainable:
            parameter.set_value(normal(*parameter.shape) / 2)
    return layer


def standardized(x, axes, epsilon=1e-5):
    x = np.asarray(x)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def affine(layer, x):
    return np.asarray(x) @ layer.weight.numpy() + layer.bias.numpy()


def test_linear_layers():
    layer, x = randomized(nn.Linear(3, 2)), normal(4, 3)
    close(layer(x), affine(layer, x))
    fused = FusedLinear(3, 2, initializer.Assign(layer.weight.T), False, transpose_weight=True)
    close(fused(x), x.numpy() @ layer.weight.numpy())


@pytest.mark.parametrize(("kind", "axes"), [(nn.Conv1D, 1), (nn.Conv2D, 2), (nn.Conv3D, 3)])
def test_convolutions(kind, axes):
    layer = kind(2, 3, 2, padding=1, bias=False, padding_mode="circular", dtype="float64")
    x = RNG.standard_normal((2, 2, *[3] * axes))
    padded = np.pad(x, [(0, 0)] * 2 + [(1, 1)] * axes, "wrap")
    patches = sliding_window_view(padded, [2] * axes, tuple(range(2, 2 + axes)))
    summed = [1, *range(2 + axes, 2 + 2 * axes)], range(1, 2 + axes)
    expected = np.moveaxis(np.tensordot(patches, layer.weight.numpy(), summed), -1, 1)
    close(layer(input=proa.to_tensor(x)), expected)
    assert list(layer.state_dict()) == ["weight"]


def test_a_transposed_convolution_stamps_its_filter():
    layer, x = randomized(nn.Conv2DTranspose(1, 1, 2, 2)), normal(1, 1, 2, 3)
    stamped = np.kron(x.numpy(), layer.weight.numpy())
    close(layer(x), stamped + layer.bias.item())
    larger = proa.jit.to_static(lambda x: layer(x, [proa.shape(x)[2] * 2 + 1, 6]))
    close(larger(x), np.pad(stamped, [(0, 0), (0, 0), (0, 1), (0, 0)]) + layer.bias.item())


def test_prelu_has_a_slope_for_each_channel():
    layer = nn.PReLU(2, weight_attr=ParamAttr(initializer=initializer.Assign([0.5, 2])))
    close(layer(proa.to_tensor([[-1.0, -1], [3, 3]])), [[-0.5, -2], [3, 3]])


@pytest.mark.parametrize("wrap", [lambda layer: layer, proa.jit.to_static])
def test_max_norm_shortens_the_rows_that_are_used(wrap):
    layer = wrap(nn.Embedding(3, 2, max_norm=1, weight_attr=initializer.Assign(TABLE)))
    first, second = layer(proa.to_tensor([0, 1, 0])), layer(proa.to_tensor([1, 1, 1]))
    close(first, [[0.6, 0.8], [0.3, 0.4], [0.6, 0.8]])
    close(layer.weight, [[0.6, 0.8], [0.3, 0.4], [6, 8]])
    (first + second).sum().backward()
    close(layer.weight.grad[:, 0], [2, 4, 0])


@pytest.mark.parametrize("wrap", [lambda layer: layer, proa.jit.to_static])
def test_scale_grad_by_freq_averages_a_rows_gradients(wrap):
    layer = nn.Embedding(3, 2, -1, scale_grad_by_freq=True, weight_attr=initializer.Assign(TABLE))
    found = wrap(layer)(proa.to_tensor([[0, 1], [0, 2]]))
    close(found, [[[3, 4], [0.3, 0.4]], [[3, 4], [0, 0]]])
    (found * proa.to_tensor([[[1.0], [2]], [[5], [7]]])).sum().backward()
    close(layer.weight.grad[:, 0], [3, 2, 0])


def test_an_embedding_takes_a_table():
    table = nn.Parameter(proa.to_tensor(TABLE))
    layer = nn.Embedding(3, 2, _weight=table, _freeze=True)
    layer.padding_idx = 0
    close(layer(input=proa.to_tensor([2, 0])), [[6, 8], [0, 0]])
    assert layer.weight is table
    assert not table.trainable
    with pytest.raises(ValueError, match="_weight"):
        nn.Embedding(2, 2, _weight=table)


@pytest.mark.parametrize("kind", [nn.BatchNorm, nn.BatchNorm2D, nn.SyncBatchNorm])
def test_batch_norms(kind):
    layer, x = randomized(kind(2, momentum=0, epsilon=0.5)), normal(4, 2, 3, 3)
    scale, shift = (each.numpy()[:, None, None] for each in (layer.weight, layer.bias))
    expected = standardized(x, (0, 2, 3), 0.5) * scale + shift
    close(layer(x), expected)
    close(layer.eval()(x[:1]), expected[:1])


def test_the_older_batch_norm_names_ops_and_may_start_in_evaluation():
    layer, x = nn.BatchNorm(1, "leaky_relu", is_test=True), proa.to_tensor([[-1.0], [3]])
    close(layer(x), [[-0.02], [3]])
    close(layer.train()(x), [[-0.02], [1]])
    close(nn.BatchNorm(1, "hard_swish")(x), [[-1 / 3], [2 / 3]])


def test_converting_to_sync_batch_norm_keeps_the_parameters_and_the_mode():
    net, x = randomized(nn.Sequential(nn.BatchNorm1D(2, bias_attr=False))), normal(5, 2)
    net(x)
    weight, expected = net[0].weight, net.eval()(x)
    assert nn.SyncBatchNorm.convert_sync_batchnorm(net) is net
    assert type(net[0]) is nn.SyncBatchNorm
    assert net[0].weight is weight
    close(net(x), expected)


def test_norms_within_a_sample():
    x = normal(2, 4, 3, 2)
    close(nn.InstanceNorm2D(4)(x), standardized(x, (2, 3)))
    close(nn.GroupNorm(2, 4)(x), standardized(x.reshape([2, 2, -1]), 2).reshape(x.shape))
    layer = randomized(nn.LayerNorm([3, 2]))
    scale, shift = (each.numpy().reshape(3, 2) for each in (layer.weight, layer.bias))
    close(layer(x), standardized(x, (2, 3)) * scale + shift)


@pytest.mark.parametrize("kind", [nn.GroupNorm, nn.SyncBatchNorm])
def test_some_norms_keep_frozen_weights_that_are_switched_off(kind):
    state = kind(1, 1, weight_attr=False, bias_attr=False).state_dict()
    assert [(state[key].item(), state[key].trainable) for key in ("weight", "bias")] == [
        (1, False),
        (0, False),
    ]


def test_a_rate_of_zero_freezes_a_group_norm():
    layer = nn.GroupNorm(1, 1, weight_attr=ParamAttr(learning_rate=0))
    assert (layer.weight.trainable, layer.bias.trainable) == (False, True)


def attended(layer, x, memory, mask=True):
    q, k, v = (
        affine(projection, source).reshape(2, -1, 2, 2)
        for projection, source in [
            (layer.q_proj, x),
            (layer.k_proj, memory),
            (layer.v_proj, memory),
        ]
    )
    weights = np.exp(np.einsum("bqhd,bkhd->bhqk", q, k) / 2**0.5) * mask
    mixed = np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(3, keepdims=True), v)
    return affine(layer.out_proj, mixed.reshape(2, -1, 4))


def normed(norm, x):
    return standardized(x, -1) * norm.weight.numpy() + norm.bias.numpy()


def fed_forward(layer, x):
    return affine(layer.linear2, np.maximum(affine(layer.linear1, x), 0))


def test_attention_with_a_mask():
    layer, x = randomized(nn.MultiHeadAttention(4, 2, kdim=3, vdim=3)), normal(2, 2, 4)
    memory, mask = normal(2, 3, 3), np.array([True, False, True])
    close(layer(x, memory, memory, proa.to_tensor(mask)), attended(layer, x, memory, mask))


def test_an_encoder_that_normalizes_first():
    first = nn.TransformerEncoderLayer(4, 2, 3, 0, normalize_before=True)
    net, x = randomized(nn.TransformerEncoder(first, 2, nn.LayerNorm(4))), normal(2, 3, 4)
    y = x.numpy()
    for layer in net.layers:
        y = y + attended(layer.self_attn, *[normed(layer.norm1, y)] * 2)
        y = y + fed_forward(layer, normed(layer.norm2, y))
    close(net(x), normed(net.norm, y))


def test_a_decoder_that_normalizes_last():
    net = randomized(nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 3, 0), 2))
    x, memory = normal(2, 3, 4), normal(2, 5, 4)
    y = x.numpy()
    for layer in net.layers:
        y = normed(layer.norm1, y + attended(layer.self_attn, y, y))
        y = normed(layer.norm2, y + attended(layer.cross_attn, y, memory))
        y = normed(layer.norm3, y + fed_forward(layer, y))
    close(net(x, memory), y)


def test_each_layer_of_a_stack_of_subclasses_has_its_own_first_weights():
    class Custom(nn.TransformerEncoderLayer):
        pass

    first, second = nn.TransformerEncoder(Custom(4, 2, 3), 2).layers
    assert type(second) is Custom
    assert first.linear1.weight.tolist() != second.linear1.weight.tolist()


def test_containers():
    net = nn.Layer()
    net.steps = nn.Sequential(nn.ReLU()).insert(0, module=nn.Linear(1, 1, initializer.Constant(-2)))
    net.listed = nn.LayerList([nn.Tanh()]).append(nn.PReLU())
    net.named = nn.LayerDict({"last": nn.PReLU(init=3)})
    net.loose = nn.ParameterList([net.create_parameter([1], initializer.Constant(7))])
    assert {key: value.item() for key, value in net.state_dict().items()} == {
        "steps.0.weight": -2,
        "steps.0.bias": 0,
        "listed.1._weight": 0.25,
        "named.last._weight": 3,
        "loose.0": 7,
    }
    close(net.steps(proa.to_tensor([[-1.0], [1]])), [[2], [0]])


def test_a_layer_makes_tensors_and_casts_to_half_precision():
    layer = nn.Linear(1, 1, initializer.Constant(1.5))
    layer.kept = layer.create_tensor("kept", persistable=True)
    close(proa.assign(layer.weight.detach(), layer.kept), [[1.5]])
    assert layer.kept.name == f"{layer.full_name()}.kept"
    assert (layer.float16().weight.dtype, layer.weight.item()) == (proa.float16, 1.5)
    assert (layer.bfloat16().weight.dtype, layer.float().weight.item()) == (proa.bfloat16, 1.5)


def test_a_subclass_sees_settings_under_paddles_names():
    class Doubled(nn.AdaptiveAvgPool2D):
        def __init__(self, size):
            super().__init__(size)
            self._output_size *= 2

    x = normal(1, 1, 4, 4)
    close(Doubled(1)(x=x), F.avg_pool2d(x, 2))
    assert (nn.AvgPool2D(3).ksize, nn.Pad2D([1] * 4)._data_format) == (3, "NCHW")
    assert list(inspect.signature(nn.Dropout).parameters) == ["p", "axis", "mode", "name"]


@pytest.mark.parametrize(
    ("chosen", "mean", "deviation", "reach"),
    [
        (initializer.Normal(1, 2), 1, 2, np.inf),
        (initializer.Uniform(1, 3), 2, 3**-0.5, 1),
        (initializer.TruncatedNormal(a=-1, b=1), 0, 0.5396, 1),
        (initializer.KaimingNormal(), 0, 0.1, np.inf),
        (initializer.KaimingUniform(None, 1, "leaky_relu", "fan_out"), 0, 0.05, 0.0867),
        (initializer.XavierNormal(gain=3**0.5), 0, 0.1, np.inf),
        (initializer.XavierUniform(150, 50), 0, 0.1, 0.1733),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_random_initializers(chosen, mean, deviation, reach, dtype):
    proa.seed(0)
    values = nn.Conv2D(50, 100, 2, weight_attr=chosen, dtype=dtype).weight.numpy().astype(float)
    assert values.mean() == pytest.approx(mean, abs=deviation / 20)
    assert values.std() == pytest.approx(deviation, rel=0.02)
    assert abs(values - mean).max() <= reach
