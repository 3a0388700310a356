"""SqueezeNet (Iandola and others, 2016)."""

from typing import Any

from proa import nn
from proa._C import Tensor
from proa.tensor import concat
from proa.vision.models._parts import Classifier, chain, dropout
from proa.vision.models._pretrained import with_weights

_POOLED_AFTER = {"1.0": (3, 7), "1.1": (2, 4)}  # These fire modules, counted from 1.


def _conv(given: int, made: int, size: int) -> nn.Layer:
    return nn.Sequential(("_conv", nn.Conv2D(given, made, size, 1, size // 2)), ("relu", nn.ReLU()))


class _Fire(nn.Layer):
    def __init__(self, given: int, narrow: int) -> None:
        super().__init__()
        self._conv = _conv(given, narrow, 1)
        self._conv_path1 = _conv(narrow, 4 * narrow, 1)
        self._conv_path2 = _conv(narrow, 4 * narrow, 3)

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self._conv(x)
        return concat([self._conv_path1(squeezed), self._conv_path2(squeezed)], 1)


class SqueezeNet(Classifier):
    """`version` is "1.0", or "1.1", which pools earlier and so costs less."""

    def __init__(self, version: str, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        if version not in _POOLED_AFTER:
            raise AssertionError(f'SqueezeNet: version must be "1.0" or "1.1", but is {version!r}')
        self.version = version
        given, size, padding = (96, 7, 0) if version == "1.0" else (64, 3, 1)
        self._conv, self._pool = nn.Conv2D(3, given, size, 2, padding), nn.MaxPool2D(3, 2)
        for i, narrow in enumerate((16, 16, 32, 32, 48, 48, 64, 64), 1):
            self.add_sublayer(f"_conv{i}", _Fire(given, narrow))
            given = 8 * narrow
        if num_classes > 0:
            self._drop, self._conv9 = dropout(0.5), nn.Conv2D(given, num_classes, 1)
        self._avg_pool = nn.AdaptiveAvgPool2D(1)

    def forward(self, inputs: Tensor) -> Tensor:
        x = chain(inputs, self._conv, nn.functional.relu, self._pool)
        for i in range(1, 9):
            x = getattr(self, f"_conv{i}")(x)
            x = self._pool(x) if i in _POOLED_AFTER[self.version] else x
        x = chain(x, self._drop, self._conv9) if self.num_classes > 0 else x
        return chain(x, nn.functional.relu, self._avg_pool).flatten(1) if self.with_pool else x


def squeezenet1_0(pretrained: bool = False, **kwargs: Any) -> SqueezeNet:
    """SqueezeNet 1.0."""
    return with_weights(SqueezeNet("1.0", **kwargs), "squeezenet1_0", pretrained)


def squeezenet1_1(pretrained: bool = False, **kwargs: Any) -> SqueezeNet:
    """SqueezeNet 1.1."""
    return with_weights(SqueezeNet("1.1", **kwargs), "squeezenet1_1", pretrained)
