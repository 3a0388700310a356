"""ShuffleNet V2 (Ma and others, 2018)."""

import functools
from collections.abc import Callable
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.tensor import concat
from proa.vision.models._parts import Classifier, chain
from proa.vision.models._pretrained import with_weights
from proa.vision.ops import ConvNormActivation

# For each scale: the channels of the three stages, and of the last convolution. The paper has 244
# where the published weights have 224.
_CHANNELS = {
    0.25: (24, 48, 96, 512),
    0.33: (32, 64, 128, 512),
    0.5: (48, 96, 192, 1024),
    1.0: (116, 232, 464, 1024),
    1.5: (176, 352, 704, 1024),
    2.0: (224, 488, 976, 2048),
}
_ACTIVATIONS: dict[str | None, Any] = {"relu": nn.ReLU, "swish": nn.Swish, None: None}


def _depthwise(channels: int, stride: int) -> nn.Layer:
    return ConvNormActivation(channels, channels, 3, stride, groups=channels, activation_layer=None)


class _Unit(nn.Layer):
    """Changes half of the channels, and deals them in among the others."""

    def __init__(self, half: int, pointwise: Callable[[int, int], nn.Layer]) -> None:
        super().__init__()
        self._conv_pw, self._conv_dw = pointwise(half, half), _depthwise(half, 1)
        self._conv_linear = pointwise(half, half)

    def forward(self, x: Tensor) -> Tensor:
        kept, changed = x.split(2, 1)
        return nn.functional.channel_shuffle(concat([kept, chain(changed, *self.children())], 1), 2)


class _HalvingUnit(nn.Layer):
    def __init__(self, given: int, half: int, pointwise: Callable[[int, int], nn.Layer]) -> None:
        super().__init__()
        self._conv_dw_1, self._conv_linear_1 = _depthwise(given, 2), pointwise(given, half)
        self._conv_pw_2, self._conv_dw_2 = pointwise(given, half), _depthwise(half, 2)
        self._conv_linear_2 = pointwise(half, half)

    def forward(self, x: Tensor) -> Tensor:
        short = chain(x, self._conv_dw_1, self._conv_linear_1)
        long = chain(x, self._conv_pw_2, self._conv_dw_2, self._conv_linear_2)
        return nn.functional.channel_shuffle(concat([short, long], 1), 2)


class ShuffleNetV2(Classifier):
    """`scale` is 0.25, 0.33, 0.5, 1, 1.5 or 2, and `act` is "relu", "swish" or None."""

    def __init__(
        self,
        scale: float = 1.0,
        act: str | None = "relu",
        num_classes: int = 1000,
        with_pool: bool = True,
    ) -> None:
        super().__init__(num_classes, with_pool)
        if act not in _ACTIVATIONS:
            raise RuntimeError(f"ShuffleNetV2: act must be one of {tuple(_ACTIVATIONS)}: {act!r}")
        if scale not in _CHANNELS:
            raise NotImplementedError(f"ShuffleNetV2 has the scales {tuple(_CHANNELS)}: {scale}")
        unit = functools.partial(ConvNormActivation, activation_layer=_ACTIVATIONS[act])
        pointwise = functools.partial(unit, kernel_size=1)
        self.scale, given, (*widths, last) = scale, 24, _CHANNELS[scale]
        self._conv1, self._max_pool = unit(3, given, 3, 2), nn.MaxPool2D(3, 2, 1)
        for stage, made, count in zip((2, 3, 4), widths, (4, 8, 4), strict=True):
            self.add_sublayer(f"{stage}_1", _HalvingUnit(given, made // 2, pointwise))
            for i in range(2, count + 1):
                self.add_sublayer(f"{stage}_{i}", _Unit(made // 2, pointwise))
            given = made
        self._last_conv = pointwise(given, last)
        self._trunk = tuple(self._sub_layers)
        if with_pool:
            self._pool2d_avg = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self._fc = nn.Linear(last, num_classes)

    def forward(self, inputs: Tensor) -> Tensor:
        x = chain(inputs, *(getattr(self, name) for name in self._trunk))
        return self._finish(x, "_pool2d_avg", "_fc")


def shufflenet_v2_x0_25(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 0.25."""
    return with_weights(ShuffleNetV2(0.25, **kwargs), "shufflenet_v2_x0_25", pretrained)


def shufflenet_v2_x0_33(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 0.33."""
    return with_weights(ShuffleNetV2(0.33, **kwargs), "shufflenet_v2_x0_33", pretrained)


def shufflenet_v2_x0_5(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 0.5."""
    return with_weights(ShuffleNetV2(0.5, **kwargs), "shufflenet_v2_x0_5", pretrained)


def shufflenet_v2_x1_0(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 1."""
    return with_weights(ShuffleNetV2(1.0, **kwargs), "shufflenet_v2_x1_0", pretrained)


def shufflenet_v2_x1_5(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 1.5."""
    return with_weights(ShuffleNetV2(1.5, **kwargs), "shufflenet_v2_x1_5", pretrained)


def shufflenet_v2_x2_0(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 2."""
    return with_weights(ShuffleNetV2(2.0, **kwargs), "shufflenet_v2_x2_0", pretrained)


def shufflenet_v2_swish(pretrained: bool = False, **kwargs: Any) -> ShuffleNetV2:
    """ShuffleNet V2 at a scale of 1, with swish for its activation."""
    return with_weights(ShuffleNetV2(1.0, "swish", **kwargs), "shufflenet_v2_swish", pretrained)
