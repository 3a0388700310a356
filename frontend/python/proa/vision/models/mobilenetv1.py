"""MobileNet (Howard and others, 2017)."""

from typing import Any

from proa import nn
from proa._C import Tensor
from proa.vision.models._parts import Classifier, chain
from proa.vision.models._pretrained import with_weights
from proa.vision.ops import ConvNormActivation

# The channels that each block makes, and its stride.
_BLOCKS = {
    "conv2_1": (64, 1),
    "conv2_2": (128, 2),
    "conv3_1": (128, 1),
    "conv3_2": (256, 2),
    "conv4_1": (256, 1),
    "conv4_2": (512, 2),
    **{f"conv5_{i}": (512, 1) for i in range(1, 6)},
    "conv5_6": (1024, 2),
    "conv6": (1024, 1),
}


class MobileNetV1(Classifier):
    """Depthwise separable convolutions, whose channels `scale` multiplies."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.scale, given = scale, int(32 * scale)
        self.conv1 = ConvNormActivation(3, given, 3, 2)
        for name, (channels, stride) in _BLOCKS.items():
            made = int(channels * scale)
            depthwise = "_depthwise_conv", ConvNormActivation(given, given, 3, stride, groups=given)
            pointwise = "_pointwise_conv", ConvNormActivation(given, made, 1)
            self.add_sublayer(name, nn.Sequential(depthwise, pointwise))
            given = made
        if with_pool:
            self.pool2d_avg = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self.fc = nn.Linear(given, num_classes)

    def forward(self, x: Tensor) -> Tensor:
        x = chain(x, self.conv1, *(getattr(self, name) for name in _BLOCKS))
        return self._finish(x, "pool2d_avg", "fc")


def mobilenet_v1(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV1:
    """MobileNet. There are published weights for a scale of 1."""
    return with_weights(MobileNetV1(scale, **kwargs), f"mobilenetv1_{float(scale)}", pretrained)
