"""Layers, against plain NumPy and against each other."""

import copy

import numpy as np
import pytest

import proa
import proa.nn.functional as F
from proa import nn

RNG = np.random.default_rng(0)


def normal(*shape):
    return proa.to_tensor(RNG.standard_normal(shape), "float32")


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_a_state_dict_has_paddles_keys_and_fills_another_network():
    def build():
        return nn.Sequential(nn.Conv1D(2, 3, 2), nn.BatchNorm1D(3), nn.Flatten(), nn.Linear(9, 1))

    first, second, x = build(), build(), normal(5, 2, 4)
    first(x)
    keys = "0.weight 0.bias 1.weight 1.bias 1._mean 1._variance 3.weight 3.bias"
    assert list(first.state_dict()) == keys.split()
    assert second.set_state_dict(first.state_dict()) == ([], [])
    close(second.eval()(x), first.eval()(x))
    close(copy.deepcopy(first)(x), first(x))


def test_batch_norm_tracks_statistics_only_in_training():
    norm, x = nn.BatchNorm2D(2, momentum=0.75), normal(4, 2, 3, 3) + 1
    close(norm(x).numpy().std((0, 2, 3)), [1, 1])
    norm.eval()(x)
    close(norm._mean, x.numpy().mean((0, 2, 3)) / 4)


def test_a_convolution_is_a_correlation():
    x, weight = normal(1, 1, 9), normal(1, 1, 3)
    close(F.conv1d(x, weight, padding="same")[0, 0], np.correlate(x[0, 0], weight[0, 0], "same"))
    close(F.conv1d_transpose(x, weight)[0, 0], np.convolve(x[0, 0], weight[0, 0]))


@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
def test_cross_entropy_averages_over_the_labels_that_count(smoothing, weighted):
    logits, labels, weights = (
        normal(4, 3),
        np.array([2, 7, 0, 2]),
        np.array([1, 2, 5], "float32"),
    )
    kept = labels != 7
    logs = F.log_softmax(logits).numpy()[kept]
    smoothed = np.eye(3)[labels[kept]] * (1 - smoothing) + smoothing / 3
    losses = -(logs * smoothed).sum(1)
    loss = nn.CrossEntropyLoss(
        proa.to_tensor(weights) if weighted else None, 7, label_smoothing=smoothing
    )
    close(
        loss(logits, proa.to_tensor(labels)),
        np.average(losses, weights=smoothed @ weights if weighted else None),
    )


@pytest.mark.parametrize("kind", [nn.SimpleRNN, nn.GRU, nn.LSTM])
def test_a_stacked_rnn_agrees_with_its_cells(kind):
    net, x = kind(3, 4, num_layers=2, direction="bidirect"), normal(2, 5, 3)
    fused, stepped = net(x)[0], net[1](net[0](x)[0])[0]
    close(fused, stepped)
    for a, b in zip(
        proa.grad(fused, net.parameters()), proa.grad(stepped, net.parameters()), strict=True
    ):
        close(a, b)


def test_decoding_with_a_cache_agrees_with_a_causal_mask():
    model = nn.Transformer(8, 2, 1, 2, 16).eval()
    memory, target = model.encoder(normal(2, 3, 8)), normal(2, 4, 8)
    whole = model.decoder(target, memory, model.generate_square_subsequent_mask(4))
    cache = model.decoder.gen_cache(memory)
    for time in range(4):
        step, cache = model.decoder(target[:, time : time + 1], memory, cache=cache)
        close(step[:, 0], whole[:, time])


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
def test_padding_agrees_with_numpy(mode):
    x, theirs = normal(1, 2, 3, 4), {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    close(nn.Pad2D([1, 2, 0, 1], mode)(x), np.pad(x, [(0, 0), (0, 0), (0, 1), (1, 2)], theirs))


def test_a_layer_without_weights_takes_its_functions_arguments():
    x = normal(1, 1, 4, 4)
    close(nn.MaxPool2D(2, stride=2)(x), x.numpy().reshape(1, 1, 2, 2, 2, 2).max((3, 5)))
    assert "negative_slope=0.5" in repr(nn.LeakyReLU(0.5))
    assert nn.Dropout(0.9).eval()(x).tolist() == x.tolist() != nn.Dropout(0.9)(x).tolist()
    with pytest.raises(TypeError, match=r"ReLU.*slope"):
        nn.ReLU(slope=1)


def test_initializers_have_their_deviations():
    proa.seed(0)
    for initializer, deviation in [
        (None, (2 / 500) ** 0.5),
        (nn.initializer.KaimingUniform(), (2 / 200) ** 0.5),
        (nn.initializer.TruncatedNormal(std=0.1), 0.1),
        (nn.initializer.Orthogonal(), 300**-0.5),
    ]:
        assert nn.Linear(200, 300, initializer).weight.std().item() == pytest.approx(
            deviation, rel=0.02
        )


def test_class_labels_may_be_a_column_or_floats():
    logits, labels = normal(3, 4), proa.to_tensor([2, 0, 3])
    expected = F.cross_entropy(logits, labels)
    close(F.cross_entropy(logits, labels.astype("float32")), expected)
    close(F.nll_loss(F.log_softmax(logits), labels[:, None]), expected)


def test_the_unfold_layer_takes_dilations_before_strides():
    x = normal(1, 2, 7, 7)
    close(nn.Unfold(2, 3, 0, 1)(x), F.unfold(x, 2, dilations=3))


def test_layers_describe_themselves_in_paddles_words():
    assert [repr(each) for each in (nn.Softmax(), nn.Linear(2, 3), nn.MaxPool2D(2))] == [
        "Softmax(axis=-1)",
        "Linear(in_features=2, out_features=3, dtype=float32)",
        "MaxPool2D(kernel_size=2, stride=None, padding=0)",
    ]
    conv = nn.Conv1D(2, 4, 3, groups=2)
    assert repr(conv) == "Conv1D(2, 4, kernel_size=[3], groups=2, data_format=NCL)"
