"""AlexNet (Krizhevsky and others, 2012)."""

import math
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.vision.models._parts import chain, dropout, uniform
from proa.vision.models._pretrained import with_weights


def _conv(given: int, made: int, size: int, stride: int, padding: int) -> nn.Layer:
    start = uniform(1 / math.sqrt(given * size * size))
    return nn.Conv2D(given, made, size, stride, padding, weight_attr=start, bias_attr=start)


def _pooled(conv: nn.Layer) -> nn.Layer:
    return nn.Sequential(("_conv", conv), ("relu", nn.ReLU()), ("_pool", nn.MaxPool2D(3, 2)))


class AlexNet(nn.Layer):
    """For 224x224 pictures. Without classes it gives the feature map."""

    def __init__(self, num_classes: int = 1000) -> None:
        super().__init__()
        self.num_classes = num_classes
        self._conv1 = _pooled(_conv(3, 64, 11, 4, 2))
        self._conv2 = _pooled(_conv(64, 192, 5, 1, 2))
        self._conv3 = _conv(192, 384, 3, 1, 1)
        self._conv4 = _conv(384, 256, 3, 1, 1)
        self._conv5 = _pooled(_conv(256, 256, 3, 1, 1))
        if num_classes > 0:
            start = uniform(1 / math.sqrt(features := 256 * 6 * 6))
            self._drop1, self._fc6 = dropout(0.5), nn.Linear(features, 4096, start, start)
            self._drop2, self._fc7 = dropout(0.5), nn.Linear(4096, 4096, start, start)
            self._fc8 = nn.Linear(4096, num_classes, start, start)

    def forward(self, inputs: Tensor) -> Tensor:
        relu = nn.functional.relu
        x = chain(
            inputs, self._conv1, self._conv2, self._conv3, relu, self._conv4, relu, self._conv5
        )
        if self.num_classes <= 0:
            return x
        return chain(
            x.flatten(1), self._drop1, self._fc6, relu, self._drop2, self._fc7, relu, self._fc8
        )


def alexnet(pretrained: bool = False, **kwargs: Any) -> AlexNet:
    """AlexNet, with its published weights if `pretrained`."""
    return with_weights(AlexNet(**kwargs), "alexnet", pretrained)
