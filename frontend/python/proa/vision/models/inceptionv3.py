"""Inception v3 (Szegedy and others, 2015)."""

import math
from collections.abc import Sequence
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.tensor import concat
from proa.vision.models._parts import Classifier, chain, dropout, uniform
from proa.vision.models._pretrained import with_weights
from proa.vision.ops import ConvNormActivation

_Step = tuple[int, int | tuple[int, int]]  # The channels that a convolution makes, and its size.
_ROW7, _COLUMN7 = (1, 7), (7, 1)


class _Mixed(nn.Layer):
    """Branches side by side: chains of convolutions, by name, and last a pooling.

    With `pooled`, that is an average and a convolution to so many channels. Without, every branch
    ends by halving the picture. A chain that is named in `forked` goes on into a 1x3 and a 3x1
    convolution side by side.
    """

    def __init__(
        self,
        given: int,
        pooled: int | None,
        chains: dict[str, list[_Step]],
        forked: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._branches: list[tuple[list[str], list[str]]] = []  # The members in a row, and abreast.
        for stem, steps in chains.items():
            row, abreast, channels = [], [], given
            for i, (made, size) in enumerate(steps, 1):
                stride, padding = (2, 0) if pooled is None and i == len(steps) else (1, None)
                row.append(f"{stem}_{i}" if len(steps) > 1 or stem in forked else stem)
                self.add_sublayer(
                    row[-1], ConvNormActivation(channels, made, size, stride, padding)
                )
                channels = made
            for letter, size in (("a", (1, 3)), ("b", (3, 1))) if stem in forked else ():
                abreast.append(f"{stem}_{len(steps) + 1}{letter}")
                self.add_sublayer(abreast[-1], ConvNormActivation(channels, channels, size))
            self._branches.append((row, abreast))
        if pooled is None:
            self.add_sublayer("branch_pool", nn.MaxPool2D(3, 2))
            self._branches.append((["branch_pool"], []))
        else:
            self.add_sublayer("branch_pool", nn.AvgPool2D(3, 1, 1, exclusive=False))
            self.add_sublayer("branch_pool_conv", ConvNormActivation(given, pooled, 1))
            self._branches.append((["branch_pool", "branch_pool_conv"], []))

    def forward(self, x: Tensor) -> Tensor:
        parts = []
        for row, abreast in self._branches:
            y = chain(x, *(getattr(self, name) for name in row))
            parts += [getattr(self, name)(y) for name in abreast] or [y]
        return concat(parts, 1)


class _Stem(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.conv_1a_3x3 = ConvNormActivation(3, 32, 3, 2, 0)
        self.conv_2a_3x3 = ConvNormActivation(32, 32, 3, 1, 0)
        self.conv_2b_3x3 = ConvNormActivation(32, 64, 3)
        self.max_pool = nn.MaxPool2D(3, 2)
        self.conv_3b_1x1 = ConvNormActivation(64, 80, 1)
        self.conv_4a_3x3 = ConvNormActivation(80, 192, 3, 1, 0)

    def forward(self, x: Tensor) -> Tensor:
        return chain(x, *self.children(), self.max_pool)


def _blocks() -> list[nn.Layer]:
    blocks: list[nn.Layer] = []
    double: list[_Step] = [(64, 1), (96, 3), (96, 3)]
    chains: dict[str, list[_Step]]
    for given, pooled in (192, 32), (256, 64), (288, 64):
        chains = {"branch1x1": [(64, 1)], "branch5x5": [(48, 1), (64, 5)], "branch3x3dbl": double}
        blocks.append(_Mixed(given, pooled, chains))
    blocks.append(_Mixed(288, None, {"branch3x3": [(384, 3)], "branch3x3dbl": double}))
    for n in 128, 160, 160, 192:
        chains = {
            "branch1x1": [(192, 1)],
            "branch7x7": [(n, 1), (n, _ROW7), (192, _COLUMN7)],
            "branch7x7dbl": [(n, 1), (n, _COLUMN7), (n, _ROW7), (n, _COLUMN7), (192, _ROW7)],
        }
        blocks.append(_Mixed(768, 192, chains))
    chains = {
        "branch3x3": [(192, 1), (320, 3)],
        "branch7x7x3": [(192, 1), (192, _ROW7), (192, _COLUMN7), (192, 3)],
    }
    blocks.append(_Mixed(768, None, chains))
    chains = {
        "branch1x1": [(320, 1)],
        "branch3x3": [(384, 1)],
        "branch3x3dbl": [(448, 1), (384, 3)],
    }
    return blocks + [_Mixed(n, 192, chains, ("branch3x3", "branch3x3dbl")) for n in (1280, 2048)]


class InceptionV3(Classifier):
    """For 299x299 pictures."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.inception_stem, self.inception_block_list = _Stem(), nn.LayerList(_blocks())
        if with_pool:
            self.avg_pool = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self.dropout = dropout(0.2)
            self.fc = nn.Linear(2048, num_classes, uniform(1 / math.sqrt(2048)))

    def forward(self, x: Tensor) -> Tensor:
        x = chain(x, self.inception_stem, *self.inception_block_list)
        return self._finish(x, "avg_pool", "dropout", "fc")


def inception_v3(pretrained: bool = False, **kwargs: Any) -> InceptionV3:
    """Inception v3, with its published weights if `pretrained`."""
    return with_weights(InceptionV3(**kwargs), "inception_v3", pretrained)
