"""The benchmark's networks, written once for proa and for PyTorch, with the same random weights."""

from collections.abc import Callable
from typing import Any

import numpy as np


class Builder:
    """`library` is proa or torch. A weight is made when first met, and found again by its turn."""

    def __init__(self, library: Any, tensor: Callable[[np.ndarray], Any]) -> None:
        self.library, self.F = library, library.nn.functional
        self._tensor = tensor
        self._random = np.random.default_rng(0)
        self._weights: list[Any] = []
        self._turn = 0

    def start(self) -> None:
        self._turn = 0

    def weight(self, *shape: int, centre: float = 0, spread: float = 0.1) -> Any:
        if self._turn == len(self._weights):
            values = centre + spread * self._random.uniform(-1, 1, shape)
            self._weights.append(self._tensor(values.astype("float32")))
        self._turn += 1
        return self._weights[self._turn - 1]

    def conv(self, x: Any, channels: int, size: int, stride: int = 1, groups: int = 1) -> Any:
        """With its batch norm."""
        depth = x.shape[1] // groups
        weight = self.weight(channels, depth, size, size, spread=2 / (size * depth**0.5))
        x = self.F.conv2d(x, weight, stride=stride, padding=size // 2, groups=groups)
        return self.F.batch_norm(x, *(self.weight(channels, centre=c) for c in (0, 1, 1, 0)))

    def linear(self, x: Any, width: int) -> Any:
        is_torch = self.library.__name__ == "torch"
        weight = self.weight(x.shape[-1], width, spread=x.shape[-1] ** -0.5)
        return self.F.linear(x, weight.T if is_torch else weight, self.weight(width))

    def norm(self, x: Any) -> Any:
        width = x.shape[-1]
        return self.F.layer_norm(x, [width], self.weight(width, centre=1), self.weight(width))

    def classify(self, x: Any) -> Any:
        return self.linear(self.F.adaptive_avg_pool2d(x, 1).flatten(1), 1000)


def resnet50(b: Builder, x: Any) -> Any:
    relu = b.F.relu
    x = b.F.max_pool2d(relu(b.conv(x, 64, 7, 2)), 3, 2, 1)
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = b.conv(relu(b.conv(relu(b.conv(x, width, 1)), width, 3, stride)), 4 * width, 1)
            x = relu(y + (x if block else b.conv(x, 4 * width, 1, stride)))
    return b.classify(x)


def mobilenet_v2(b: Builder, x: Any) -> Any:
    relu6 = b.F.relu6
    x = relu6(b.conv(x, 32, 3, 2))
    x = b.conv(relu6(b.conv(x, 32, 3, groups=32)), 16, 1)
    stages = (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for width, blocks, stride in stages:
        for block in range(blocks):
            wide = 6 * x.shape[1]
            y = relu6(b.conv(relu6(b.conv(x, wide, 1)), wide, 3, 1 if block else stride, wide))
            x = x + b.conv(y, width, 1) if block else b.conv(y, width, 1)
    return b.classify(relu6(b.conv(x, 1280, 1)))


def encoder(b: Builder, x: Any) -> Any:
    length, width = x.shape[1:]
    for _ in range(6):
        q, k, v = (
            b.library.swapaxes(b.linear(x, width).reshape([-1, length, 12, 32]), 1, 2)
            for _ in range(3)
        )
        mixed = b.F.softmax(q @ k.mT * 32**-0.5, -1) @ v
        joined = b.library.swapaxes(mixed, 1, 2).reshape([-1, length, width])
        x = b.norm(x + b.linear(joined, width))
        x = b.norm(x + b.linear(b.F.gelu(b.linear(x, 4 * width)), width))
    return x


Network = Callable[[Builder, Any], Any]
# With the shape of one sample.
NETWORKS: list[tuple[Network, list[int]]] = [
    (resnet50, [3, 224, 224]),
    (mobilenet_v2, [3, 224, 224]),
    (encoder, [128, 384]),
]
