"""MobileNetV2 (Sandler and others, 2018)."""

import functools
from collections.abc import Callable
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.vision.models._parts import Classifier, divisible
from proa.vision.models._pretrained import with_weights
from proa.vision.ops import ConvNormActivation

# Of each stage: the expansion, the channels, the number of blocks, and the first one's stride.
_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)

_unit = functools.partial(ConvNormActivation, activation_layer=nn.ReLU6)


class InvertedResidual(nn.Layer):
    """Widens, filters each channel and narrows, with a shortcut if the shape stays."""

    def __init__(
        self,
        inp: int,
        oup: int,
        stride: int,
        expand_ratio: float,
        norm_layer: Callable[..., nn.Layer] = nn.BatchNorm2D,
    ) -> None:
        super().__init__()
        self.use_res_connect, wide = stride == 1 and inp == oup, round(inp * expand_ratio)
        self.conv = nn.Sequential(
            *([] if expand_ratio == 1 else [_unit(inp, wide, 1, norm_layer=norm_layer)]),
            _unit(wide, wide, 3, stride, groups=wide, norm_layer=norm_layer),
            nn.Conv2D(wide, oup, 1, bias_attr=False),
            norm_layer(oup),
        )

    def forward(self, x: Tensor) -> Any:
        return x + self.conv(x) if self.use_res_connect else self.conv(x)


class MobileNetV2(Classifier):
    """Inverted residual blocks, whose channels `scale` multiplies."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        given, self.last_channel = divisible(32 * scale), divisible(1280 * max(scale, 1))
        layers: list[nn.Layer] = [_unit(3, given, 3, 2)]
        for expansion, channels, count, stride in _STAGES:
            for i in range(count):
                made = divisible(channels * scale)
                layers.append(InvertedResidual(given, made, 1 if i else stride, expansion))
                given = made
        self.features = nn.Sequential(*layers, _unit(given, self.last_channel, 1))
        if with_pool:
            self.pool2d_avg = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self.classifier = nn.Sequential(
                nn.Dropout(0.2), nn.Linear(self.last_channel, num_classes)
            )

    def forward(self, x: Tensor) -> Tensor:
        return self._finish(self.features(x), "pool2d_avg", "classifier")


def mobilenet_v2(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV2:
    """MobileNetV2. There are published weights for a scale of 1."""
    return with_weights(MobileNetV2(scale, **kwargs), f"mobilenetv2_{float(scale)}", pretrained)
