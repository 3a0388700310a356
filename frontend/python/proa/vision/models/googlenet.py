"""GoogLeNet (Szegedy and others, 2014), the first Inception."""

import math
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.tensor import concat
from proa.vision.models._parts import Classifier, chain, dropout, uniform
from proa.vision.models._pretrained import with_weights


def _conv(given: int, made: int, size: int, stride: int = 1) -> nn.Layer:
    return nn.Sequential(
        ("_conv", nn.Conv2D(given, made, size, stride, size // 2, bias_attr=False))
    )


def _linear(given: int, made: int, fan: int = 1024) -> nn.Layer:
    return nn.Linear(given, made, uniform(math.sqrt(3 / fan)))


class _Inception(nn.Layer):
    """The arguments are the columns of the paper's table."""

    def __init__(
        self, given: int, by1: int, to3: int, by3: int, to5: int, by5: int, pooled: int
    ) -> None:
        super().__init__()
        self._conv1 = _conv(given, by1, 1)
        self._conv3r, self._conv3 = _conv(given, to3, 1), _conv(to3, by3, 3)
        self._conv5r, self._conv5 = _conv(given, to5, 1), _conv(to5, by5, 5)
        self._pool, self._convprj = nn.MaxPool2D(3, 1, 1), _conv(given, pooled, 1)

    def forward(self, x: Tensor) -> Tensor:
        by3, by5 = self._conv3(self._conv3r(x)), self._conv5(self._conv5r(x))
        return nn.functional.relu(
            concat([self._conv1(x), by3, by5, self._convprj(self._pool(x))], 1)
        )


class GoogLeNet(Classifier):
    """For 224x224 pictures. It gives the main output and those of two auxiliary heads."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self._conv, self._pool = _conv(3, 64, 7, 2), nn.MaxPool2D(3, 2)
        self._conv_1, self._conv_2 = _conv(64, 64, 1), _conv(64, 192, 3)
        self._ince3a = _Inception(192, 64, 96, 128, 16, 32, 32)
        self._ince3b = _Inception(256, 128, 128, 192, 32, 96, 64)
        self._ince4a = _Inception(480, 192, 96, 208, 16, 48, 64)
        self._ince4b = _Inception(512, 160, 112, 224, 24, 64, 64)
        self._ince4c = _Inception(512, 128, 128, 256, 24, 64, 64)
        self._ince4d = _Inception(512, 112, 144, 288, 32, 64, 64)
        self._ince4e = _Inception(528, 256, 160, 320, 32, 128, 128)
        self._ince5a = _Inception(832, 256, 160, 320, 32, 128, 128)
        self._ince5b = _Inception(832, 384, 192, 384, 48, 128, 128)
        if with_pool:
            self._pool_5 = nn.AdaptiveAvgPool2D(1)
            self._pool_o1, self._pool_o2 = nn.AvgPool2D(5, 3), nn.AvgPool2D(5, 3)
        if num_classes > 0:
            self._drop, self._fc_out = dropout(0.4), _linear(1024, num_classes)
            self._conv_o1, self._fc_o1 = _conv(512, 128, 1), _linear(1152, 1024, 2048)
            self._drop_o1, self._out1 = dropout(0.7), _linear(1024, num_classes)
            self._conv_o2, self._fc_o2 = _conv(528, 128, 1), _linear(1152, 1024, 2048)
            self._drop_o2, self._out2 = dropout(0.7), _linear(1024, num_classes)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = chain(inputs, self._conv, self._pool, self._conv_1, self._conv_2, self._pool)
        early = chain(x, self._ince3a, self._ince3b, self._pool, self._ince4a)
        late = chain(early, self._ince4b, self._ince4c, self._ince4d)
        x = chain(late, self._ince4e, self._pool, self._ince5a, self._ince5b)
        if self.with_pool:
            early, late = self._pool_o1(early), self._pool_o2(late)
        if self.num_classes > 0:
            # The published weights were trained with an activation in only one of these heads.
            early, late = self._conv_o1(early).flatten(1), self._conv_o2(late).flatten(1)
            early = chain(early, self._fc_o1, nn.functional.relu, self._drop_o1, self._out1)
            late = chain(late, self._fc_o2, self._drop_o2, self._out2)
        return self._finish(x, "_pool_5", "_drop", "_fc_out"), early, late


def googlenet(pretrained: bool = False, **kwargs: Any) -> GoogLeNet:
    """GoogLeNet, with its published weights if `pretrained`."""
    return with_weights(GoogLeNet(**kwargs), "googlenet", pretrained)
