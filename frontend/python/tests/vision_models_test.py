"""`vision.models`: Paddle's checkpoints must fit them."""

import zlib

import pytest

import proa
from proa.vision import models


# Each checksum is of the keys and shapes of the state dict of Paddle 3.2.2's own network.
@pytest.mark.parametrize(
    ("name", "options", "checksum"),
    [
        ("LeNet", {}, 0x3431F9A5),
        ("alexnet", {"num_classes": 0}, 0xF89944EE),
        ("densenet121", {}, 0xE73E3F7C),
        ("googlenet", {}, 0xF71E67FC),
        ("inception_v3", {}, 0xC5009782),
        ("mobilenet_v1", {"scale": 0.25}, 0x4C297AA8),
        ("mobilenet_v2", {"scale": 0.5}, 0x0EE823DD),
        ("mobilenet_v3_small", {}, 0x2637C11F),
        ("resnet18", {}, 0xB69389E9),
        ("shufflenet_v2_x0_25", {}, 0x07A593B2),
        ("squeezenet1_0", {}, 0x4DCC3896),
        ("vgg11", {"num_classes": 0, "batch_norm": True}, 0x57B6FE2A),
    ],
)
def test_the_state_is_paddles_and_all_of_it_is_used(name, options, checksum):
    net = getattr(models, name)(**options)
    layout = [(key, tensor.shape) for key, tensor in net.state_dict().items()]
    assert zlib.crc32(str(layout).encode()) == checksum
    idle = {layer for layer in net.sublayers() if layer.parameters(False)}
    for layer in idle:
        layer.register_forward_post_hook(lambda layer, *_: idle.discard(layer))
    shape = {"LeNet": [1, 28, 28], "googlenet": [3, 224, 224]}.get(name, [3, 75, 75])
    with proa.no_grad():
        net.eval()(proa.ones([1, *shape]))
    assert not idle


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"num_classes": 5}, [2, 5]),
        ({"num_classes": 0}, [2, 512, 1, 1]),
        ({"num_classes": 0, "with_pool": False}, [2, 512, 2, 2]),
    ],
)
def test_the_head_and_the_pooling_can_be_left_out(options, shape):
    assert models.shufflenet_v2_x0_25(**options)(proa.ones([2, 3, 64, 64])).shape == shape
