"""MobileNetV3 (Howard and others, 2019)."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from proa import nn
from proa._C import Tensor
from proa.vision.models._parts import Classifier, chain, divisible
from proa.vision.models._pretrained import with_weights
from proa.vision.ops import ConvNormActivation


class _Block(NamedTuple):
    """A row of the paper's tables."""

    size: int
    wide: int
    made: int
    is_gated: bool
    activation: Callable[[], nn.Layer]
    stride: int


_SMALL = (
    _Block(3, 16, 16, True, nn.ReLU, 2),
    _Block(3, 72, 24, False, nn.ReLU, 2),
    _Block(3, 88, 24, False, nn.ReLU, 1),
    _Block(5, 96, 40, True, nn.Hardswish, 2),
    _Block(5, 240, 40, True, nn.Hardswish, 1),
    _Block(5, 240, 40, True, nn.Hardswish, 1),
    _Block(5, 120, 48, True, nn.Hardswish, 1),
    _Block(5, 144, 48, True, nn.Hardswish, 1),
    _Block(5, 288, 96, True, nn.Hardswish, 2),
    _Block(5, 576, 96, True, nn.Hardswish, 1),
    _Block(5, 576, 96, True, nn.Hardswish, 1),
)
_LARGE = (
    _Block(3, 16, 16, False, nn.ReLU, 1),
    _Block(3, 64, 24, False, nn.ReLU, 2),
    _Block(3, 72, 24, False, nn.ReLU, 1),
    _Block(5, 72, 40, True, nn.ReLU, 2),
    _Block(5, 120, 40, True, nn.ReLU, 1),
    _Block(5, 120, 40, True, nn.ReLU, 1),
    _Block(3, 240, 80, False, nn.Hardswish, 2),
    _Block(3, 200, 80, False, nn.Hardswish, 1),
    _Block(3, 184, 80, False, nn.Hardswish, 1),
    _Block(3, 184, 80, False, nn.Hardswish, 1),
    _Block(3, 480, 112, True, nn.Hardswish, 1),
    _Block(3, 672, 112, True, nn.Hardswish, 1),
    _Block(5, 672, 160, True, nn.Hardswish, 2),
    _Block(5, 960, 160, True, nn.Hardswish, 1),
    _Block(5, 960, 160, True, nn.Hardswish, 1),
)

_unit = functools.partial(
    ConvNormActivation, norm_layer=functools.partial(nn.BatchNorm2D, epsilon=1e-3, momentum=0.99)
)


class _Gate(nn.Layer):
    """Squeeze and excitation: weighs each channel by what all of them average."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = divisible(channels // 4)
        self.avgpool = nn.AdaptiveAvgPool2D(1)
        self.fc1, self.fc2 = nn.Conv2D(channels, narrow, 1), nn.Conv2D(narrow, channels, 1)
        self.activation, self.scale_activation = nn.ReLU(), nn.Hardsigmoid()

    def forward(self, x: Tensor) -> Tensor:
        return (
            chain(x, self.avgpool, self.fc1, self.activation, self.fc2, self.scale_activation) * x
        )


class _InvertedResidual(nn.Layer):
    def __init__(self, given: int, block: _Block) -> None:
        super().__init__()
        size, wide, made, is_gated, activation, stride = block
        self.has_shortcut = stride == 1 and given == made
        if given != wide:
            self.expand_conv = _unit(given, wide, 1, activation_layer=activation)
        self.bottleneck_conv = _unit(
            wide, wide, size, stride, groups=wide, activation_layer=activation
        )
        if is_gated:
            self.mid_se = _Gate(wide)
        self.linear_conv = _unit(wide, made, 1, activation_layer=None)

    def forward(self, x: Tensor) -> Tensor:
        y = chain(x, *self.children())
        return x + y if self.has_shortcut else y


class MobileNetV3(Classifier):
    """What the small and the large form share."""

    def __init__(
        self, rows: Sequence[_Block], hidden: int, scale: float, num_classes: int, with_pool: bool
    ) -> None:
        super().__init__(num_classes, with_pool)
        self.scale, self.last_channel = scale, divisible(hidden * scale)
        given, blocks = divisible(16 * scale), []
        self.conv = _unit(3, given, 3, 2, activation_layer=nn.Hardswish)
        for row in rows:
            scaled = row._replace(
                wide=divisible(row.wide * scale), made=divisible(row.made * scale)
            )
            blocks.append(_InvertedResidual(given, scaled))
            given = scaled.made
        self.blocks, self.lastconv_out_channels = nn.Sequential(*blocks), 6 * given
        self.lastconv = _unit(given, 6 * given, 1, activation_layer=nn.Hardswish)
        if with_pool:
            self.avgpool = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            first = nn.Linear(6 * given, self.last_channel), nn.Hardswish(), nn.Dropout(0.2)
            self.classifier = nn.Sequential(*first, nn.Linear(self.last_channel, num_classes))

    def forward(self, x: Tensor) -> Tensor:
        return self._finish(
            chain(x, self.conv, self.blocks, self.lastconv), "avgpool", "classifier"
        )


class MobileNetV3Small(MobileNetV3):
    """Eleven blocks, whose channels `scale` multiplies."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(_SMALL, 1024, scale, num_classes, with_pool)


class MobileNetV3Large(MobileNetV3):
    """Fifteen blocks, whose channels `scale` multiplies."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(_LARGE, 1280, scale, num_classes, with_pool)


def mobilenet_v3_small(
    pretrained: bool = False, scale: float = 1.0, **kwargs: Any
) -> MobileNetV3Small:
    """The small MobileNetV3. There are published weights for a scale of 1."""
    return with_weights(
        MobileNetV3Small(scale, **kwargs), f"mobilenet_v3_small_x{float(scale)}", pretrained
    )


def mobilenet_v3_large(
    pretrained: bool = False, scale: float = 1.0, **kwargs: Any
) -> MobileNetV3Large:
    """The large MobileNetV3. There are published weights for a scale of 1."""
    return with_weights(
        MobileNetV3Large(scale, **kwargs), f"mobilenet_v3_large_x{float(scale)}", pretrained
    )
