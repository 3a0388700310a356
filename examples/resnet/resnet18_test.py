import numpy as np
import pytest
import resnet18

import proa as paddle
from proa import inference


@pytest.fixture(scope="module")
def checkpoint():
    """Random weights, with the names and shapes that torch gives them."""
    random, arrays = np.random.default_rng(0), {}

    def add_weight(name, *shape):
        arrays[name] = random.standard_normal(shape, np.float32) * float(np.prod(shape[1:])) ** -0.5

    def add_pair(convolution, norm, inputs, outputs, size):
        add_weight(f"{convolution}.weight", outputs, inputs, size, size)
        for name, least in (("weight", 0.5), ("running_var", 0.5), ("bias", -0.5)):
            arrays[f"{norm}.{name}"] = random.random(outputs, np.float32) + least
        add_weight(f"{norm}.running_mean", outputs)
        arrays[f"{norm}.num_batches_tracked"] = np.array(7)

    add_pair("conv1", "bn1", 3, 64, 7)
    inputs = 64
    for stage, width in enumerate([64, 128, 256, 512], 1):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            add_pair(f"{block}.conv1", f"{block}.bn1", inputs, width, 3)
            add_pair(f"{block}.conv2", f"{block}.bn2", width, width, 3)
            if inputs != width:
                add_pair(f"{block}.downsample.0", f"{block}.downsample.1", inputs, width, 1)
            inputs = width
    add_weight("fc.weight", 1000, 512)
    add_weight("fc.bias", 1000)
    return arrays


def test_each_weight_reaches_its_layer(checkpoint):
    net = resnet18.from_torch(checkpoint)
    norm = net.layer2[0].downsample[1]
    np.testing.assert_array_equal(norm._mean, checkpoint["layer2.0.downsample.1.running_mean"])
    np.testing.assert_array_equal(norm._variance, checkpoint["layer2.0.downsample.1.running_var"])
    np.testing.assert_array_equal(net.layer4[1].conv2.weight, checkpoint["layer4.1.conv2.weight"])
    np.testing.assert_array_equal(net.fc.weight, checkpoint["fc.weight"].T)


@pytest.mark.parametrize(
    ("name", "array"),
    [("fc.bias", None), ("fc.bias", np.zeros(10)), ("layer1.2.bn1.bias", np.zeros(64))],
    ids=["missing", "misshapen", "extra"],
)
def test_the_weights_of_another_network_are_refused(checkpoint, name, array):
    other = {key: x for key, x in {**checkpoint, name: array}.items() if x is not None}
    with pytest.raises(ValueError, match=f"differ at {name}"):
        resnet18.from_torch(other)


def test_the_exported_model_equals_the_eager_one(checkpoint, tmp_path):
    net = resnet18.from_torch(checkpoint)
    resnet18.export(net, tmp_path)
    predictor = inference.create_predictor(inference.Config(tmp_path))
    images = np.random.default_rng(1).standard_normal((2, 3, 224, 224), np.float32)
    expected = net(paddle.to_tensor(images)).numpy()
    assert np.abs(expected[0] - expected[1]).max() > 1e-2
    for batch in (1, 2):
        (logits,) = predictor.run([images[:batch]])
        np.testing.assert_allclose(logits, expected[:batch], atol=1e-4)
