"""The benchmarks' networks, written once for proa and for PyTorch, with the same random weights."""

from collections.abc import Callable, Sequence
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

    def conv(self, x: Any, channels: int, size: int, stride: Any = 1, groups: int = 1) -> Any:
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

    def gate(self, x: Any) -> Any:
        """Squeeze and excite."""
        channels = x.shape[1]
        squeezed = self.F.relu(self.conv(self.F.adaptive_avg_pool2d(x, 1), channels // 4, 1))
        return x * self.F.sigmoid(self.conv(squeezed, channels, 1))

    def double(self, x: Any, channels: int) -> Any:
        """A transposed convolution that doubles the image."""
        weight = self.weight(x.shape[1], channels, 2, 2, spread=2 / x.shape[1] ** 0.5)
        name = "conv_transpose2d" if self.library.__name__ == "torch" else "conv2d_transpose"
        return getattr(self.F, name)(x, weight, stride=2)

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


def efficientnet(b: Builder, x: Any) -> Any:
    """Inverted bottlenecks with SiLU and gates, at the size of EfficientNet-B0."""
    silu = b.F.silu
    x = silu(b.conv(x, 32, 3, 2))
    x = b.conv(b.gate(silu(b.conv(x, 32, 3, groups=32))), 16, 1)
    stages = (24, 2, 3, 2), (40, 2, 5, 2), (80, 3, 3, 2), (112, 3, 5, 1), (192, 4, 5, 2)
    for width, blocks, size, stride in (*stages, (320, 1, 3, 1)):
        for block in range(blocks):
            wide = 6 * x.shape[1]
            y = silu(b.conv(silu(b.conv(x, wide, 1)), wide, size, 1 if block else stride, wide))
            y = b.conv(b.gate(y), width, 1)
            x = x + y if block else y
    return b.classify(silu(b.conv(x, 1280, 1)))


def _separable(b: Builder, x: Any, width: int, size: int, stride: Any = 1) -> Any:
    x = b.F.hardswish(b.conv(x, x.shape[1], size, stride, x.shape[1]))
    return b.F.hardswish(b.conv(x, width, 1))


def text_detector(b: Builder, x: Any) -> Any:
    """A light backbone, a feature pyramid, and a head that gives each pixel a probability."""
    x = _separable(b, b.F.hardswish(b.conv(x, 16, 3, 2)), 32, 3)
    levels = []
    for width, blocks, size in ((48, 2, 3), (96, 2, 3), (192, 5, 5), (384, 4, 5)):
        for block in range(blocks):
            x = _separable(b, x, width, size, 1 if block else 2)
        levels.append(b.gate(b.conv(x, 96, 1)))
    for i in (2, 1, 0):
        levels[i] = levels[i] + b.F.interpolate(levels[i + 1], scale_factor=2)
    levels = [b.conv(level, 24, 3) for level in levels]
    enlarged = [b.F.interpolate(levels[i], scale_factor=2**i) for i in (1, 2, 3)]
    x = b.F.relu(b.conv(b.library.concat([levels[0], *enlarged], 1), 24, 3))
    return b.F.sigmoid(b.double(b.F.relu(b.double(x, 24)), 1))


def _attend(b: Builder, x: Any, heads: int) -> Any:
    width = x.shape[-1]
    q, k, v = (
        b.library.swapaxes(
            b.library.unflatten(b.linear(x, width), 2, [heads, width // heads]), 1, 2
        )
        for _ in range(3)
    )
    mixed = b.F.softmax(q @ k.mT * (width // heads) ** -0.5, -1) @ v
    x = b.norm(x + b.linear(b.library.swapaxes(mixed, 1, 2).flatten(2), width))
    return b.norm(x + b.linear(b.F.gelu(b.linear(x, 4 * width)), width))


def text_recognizer(b: Builder, x: Any) -> Any:
    """A light backbone over a line of text, two layers of attention, and 6,000 characters."""
    x = _separable(b, b.F.hardswish(b.conv(x, 16, 3, 2)), 32, 3)
    stages = (64, 2, 3, 1), (128, 2, 3, (2, 1)), (240, 5, 5, (1, 2)), (480, 4, 5, (2, 1))
    for width, blocks, size, stride in stages:
        for block in range(blocks):
            x = _separable(b, x, width, size, 1 if block else stride)
    x = b.library.swapaxes(b.conv(b.F.avg_pool2d(x, (6, 2)), 120, 1).flatten(2), 1, 2)
    return b.F.softmax(b.linear(_attend(b, _attend(b, x, 8), 8), 6000), -1)


def encoder(b: Builder, x: Any) -> Any:
    for _ in range(6):
        x = _attend(b, x, 12)
    return x


Network = Callable[[Builder, Any], Any]
# With the shape of one sample. A range is a size that varies from call to call.
NETWORKS: dict[Network, list[int | range]] = {
    text_detector: [3, range(320, 961, 32), range(320, 961, 32)],
    text_recognizer: [3, 48, range(64, 577, 8)],
    mobilenet_v2: [3, 224, 224],
    efficientnet: [3, 224, 224],
    resnet50: [3, 224, 224],
    encoder: [range(16, 241), 384],
}


def typical(shape: Sequence[int | range]) -> list[int]:
    """With the middle of each range."""
    return [size[len(size) // 2] if isinstance(size, range) else size for size in shape]


def bound(network: Network, builder: Builder) -> Callable[[Any], Any]:
    def forward(x: Any) -> Any:
        builder.start()
        return network(builder, x)

    return forward
