"""DenseNet (Huang and others, 2016)."""

import math
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.tensor import concat
from proa.vision.models._parts import Classifier, chain, dropout, uniform
from proa.vision.models._pretrained import with_weights

# For each depth: the channels that a layer adds, and the number of layers in each block.
_SHAPES = {
    121: (32, (6, 12, 24, 16)),
    161: (48, (6, 12, 36, 24)),
    169: (32, (6, 12, 32, 32)),
    201: (32, (6, 12, 48, 32)),
    264: (32, (6, 12, 64, 48)),
}


def _norm_then_conv(given: int, made: int, size: int) -> nn.Layer:
    norm = "_batch_norm", nn.BatchNorm(given, act="relu")
    return nn.Sequential(
        norm, ("_conv", nn.Conv2D(given, made, size, 1, size // 2, bias_attr=False))
    )


class _DenseLayer(nn.Layer):
    def __init__(self, given: int, narrow: int, growth: int, p: float) -> None:
        super().__init__()
        self.bn_ac_func1 = _norm_then_conv(given, narrow, 1)
        self.bn_ac_func2 = _norm_then_conv(narrow, growth, 3)
        if p:
            self.dropout_func = dropout(p)

    def forward(self, x: Tensor) -> Tensor:
        return concat([x, chain(x, *self.children())], 1)


class DenseNet(Classifier):
    """Each layer adds channels to all that came before, through a bottleneck of `bn_size` times as
    many."""

    def __init__(
        self,
        layers: int = 121,
        bn_size: int = 4,
        dropout: float = 0.0,
        num_classes: int = 1000,
        with_pool: bool = True,
    ) -> None:
        super().__init__(num_classes, with_pool)
        if layers not in _SHAPES:
            raise AssertionError(f"DenseNet: layers must be one of {tuple(_SHAPES)}, not {layers}")
        growth, counts = _SHAPES[layers]
        channels = 2 * growth
        conv = "_conv", nn.Conv2D(3, channels, 7, 2, 3, bias_attr=False)
        self.conv1_func = nn.Sequential(conv, ("_batch_norm", nn.BatchNorm(channels, act="relu")))
        self.pool2d_max = nn.MaxPool2D(3, 2, 1)
        for stage, count in enumerate(counts, 2):
            block = self.add_sublayer(f"db_conv_{stage}", nn.Sequential())
            for i in range(count):
                layer = _DenseLayer(channels, bn_size * growth, growth, dropout)
                block.add_sublayer(f"conv{stage}_{i + 1}", layer)
                channels += growth
            if stage <= len(counts):
                halving = "conv_ac_func", _norm_then_conv(channels, channels // 2, 1)
                transition = nn.Sequential(halving, ("pool2d_avg", nn.AvgPool2D(2)))
                self.add_sublayer(f"tr_conv{stage}_blk", transition)
                channels //= 2
        self.batch_norm = nn.BatchNorm(channels, act="relu")
        self._trunk = tuple(self._sub_layers)
        if with_pool:
            self.pool2d_avg = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self.out = nn.Linear(channels, num_classes, uniform(1 / math.sqrt(channels)))

    def forward(self, input: Tensor) -> Tensor:
        x = chain(input, *(getattr(self, name) for name in self._trunk))
        return self._finish(x, "pool2d_avg", "out")


def densenet121(pretrained: bool = False, **kwargs: Any) -> DenseNet:
    """DenseNet of 121 layers."""
    return with_weights(DenseNet(121, **kwargs), "densenet121", pretrained)


def densenet161(pretrained: bool = False, **kwargs: Any) -> DenseNet:
    """DenseNet of 161 layers."""
    return with_weights(DenseNet(161, **kwargs), "densenet161", pretrained)


def densenet169(pretrained: bool = False, **kwargs: Any) -> DenseNet:
    """DenseNet of 169 layers."""
    return with_weights(DenseNet(169, **kwargs), "densenet169", pretrained)


def densenet201(pretrained: bool = False, **kwargs: Any) -> DenseNet:
    """DenseNet of 201 layers."""
    return with_weights(DenseNet(201, **kwargs), "densenet201", pretrained)


def densenet264(pretrained: bool = False, **kwargs: Any) -> DenseNet:
    """DenseNet of 264 layers."""
    return with_weights(DenseNet(264, **kwargs), "densenet264", pretrained)
