"""ResNet (He and others, 2015), with its ResNeXt and wide forms."""

from collections.abc import Callable
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.vision.models._parts import Classifier, chain
from proa.vision.models._pretrained import with_weights

_BLOCKS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}


def _conv(
    given: int, made: int, size: int, stride: int = 1, dilation: int = 1, groups: int = 1
) -> nn.Layer:
    padding = size // 2 * dilation
    return nn.Conv2D(given, made, size, stride, padding, dilation, groups, bias_attr=False)


class BasicBlock(nn.Layer):
    """Two 3x3 convolutions, and a shortcut around them."""

    expansion = 1

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Callable[[int], nn.Layer] | None = None,
    ) -> None:
        super().__init__()
        norm = norm_layer or nn.BatchNorm2D
        if dilation > 1:
            raise NotImplementedError("BasicBlock has no dilation")
        self.conv1, self.bn1 = _conv(inplanes, planes, 3, stride), norm(planes)
        self.relu = nn.ReLU()
        self.conv2, self.bn2 = _conv(planes, planes, 3), norm(planes)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: Tensor) -> Any:
        y = chain(x, self.conv1, self.bn1, self.relu, self.conv2, self.bn2)
        return self.relu(y + (x if self.downsample is None else self.downsample(x)))


class BottleneckBlock(nn.Layer):
    """A 3x3 convolution between two 1x1 ones, and a shortcut around them."""

    expansion = 4

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Callable[[int], nn.Layer] | None = None,
    ) -> None:
        super().__init__()
        norm = norm_layer or nn.BatchNorm2D
        width, made = int(planes * base_width / 64) * groups, planes * self.expansion
        self.conv1, self.bn1 = _conv(inplanes, width, 1), norm(width)
        self.conv2, self.bn2 = _conv(width, width, 3, stride, dilation, groups), norm(width)
        self.conv3, self.bn3 = _conv(width, made, 1), norm(made)
        self.relu, self.downsample, self.stride = nn.ReLU(), downsample, stride

    def forward(self, x: Tensor) -> Any:
        y = chain(x, self.conv1, self.bn1, self.relu, self.conv2, self.bn2, self.relu)
        y = self.bn3(self.conv3(y))
        return self.relu(y + (x if self.downsample is None else self.downsample(x)))


class ResNet(Classifier):
    """Four stages of `block`. `width` is that of each of the `groups` in the first stage."""

    def __init__(
        self,
        block: Any,
        depth: int = 50,
        width: int = 64,
        num_classes: int = 1000,
        with_pool: bool = True,
        groups: int = 1,
    ) -> None:
        super().__init__(num_classes, with_pool)
        if depth not in _BLOCKS:
            raise KeyError(f"ResNet: depth must be one of {tuple(_BLOCKS)}, but is {depth}")
        self.groups, self.base_width, self.inplanes, self.dilation = groups, width, 64, 1
        self._norm_layer = nn.BatchNorm2D
        self.conv1, self.bn1 = _conv(3, 64, 7, 2), nn.BatchNorm2D(64)
        self.relu, self.maxpool = nn.ReLU(), nn.MaxPool2D(3, 2, 1)
        for i, count in enumerate(_BLOCKS[depth]):
            setattr(self, f"layer{i + 1}", self._make_layer(block, 64 << i, count, 2 if i else 1))
        if with_pool:
            self.avgpool = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self.fc = nn.Linear(self.inplanes, num_classes)

    def _make_layer(
        self, block: Any, planes: int, blocks: int, stride: int = 1, dilate: bool = False
    ) -> nn.Layer:
        """The next stage. Subclasses call this and override it."""
        given, self.inplanes, dilation = self.inplanes, planes * block.expansion, self.dilation
        made, norm, shortcut = self.inplanes, self._norm_layer, None
        if dilate:
            self.dilation, stride = dilation * stride, 1
        if stride != 1 or given != made:
            shortcut = nn.Sequential(_conv(given, made, 1, stride), norm(made))
        first = block(given, planes, stride, shortcut, self.groups, self.base_width, dilation, norm)
        options = {"groups": self.groups, "base_width": self.base_width, "norm_layer": norm}
        return nn.Sequential(first, *(block(made, planes, **options) for _ in range(blocks - 1)))

    def forward(self, x: Tensor) -> Tensor:
        x = chain(x, self.conv1, self.bn1, self.relu, self.maxpool)
        x = chain(x, self.layer1, self.layer2, self.layer3, self.layer4)
        return self._finish(x, "avgpool", "fc")


def _wide(name: str, depth: int, pretrained: bool, kwargs: dict[str, Any], **shape: Any) -> ResNet:
    return with_weights(ResNet(BottleneckBlock, depth, **(kwargs | shape)), name, pretrained)


def resnet18(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 18 layers."""
    return with_weights(ResNet(BasicBlock, 18, **kwargs), "resnet18", pretrained)


def resnet34(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 34 layers."""
    return with_weights(ResNet(BasicBlock, 34, **kwargs), "resnet34", pretrained)


def resnet50(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 50 layers."""
    return with_weights(ResNet(BottleneckBlock, 50, **kwargs), "resnet50", pretrained)


def resnet101(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 101 layers."""
    return with_weights(ResNet(BottleneckBlock, 101, **kwargs), "resnet101", pretrained)


def resnet152(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 152 layers."""
    return with_weights(ResNet(BottleneckBlock, 152, **kwargs), "resnet152", pretrained)


def resnext50_32x4d(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNeXt of 50 layers, with 32 groups of 4 channels."""
    return _wide("resnext50_32x4d", 50, pretrained, kwargs, groups=32, width=4)


def resnext50_64x4d(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNeXt of 50 layers, with 64 groups of 4 channels."""
    return _wide("resnext50_64x4d", 50, pretrained, kwargs, groups=64, width=4)


def resnext101_32x4d(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNeXt of 101 layers, with 32 groups of 4 channels."""
    return _wide("resnext101_32x4d", 101, pretrained, kwargs, groups=32, width=4)


def resnext101_64x4d(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNeXt of 101 layers, with 64 groups of 4 channels."""
    return _wide("resnext101_64x4d", 101, pretrained, kwargs, groups=64, width=4)


def resnext152_32x4d(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNeXt of 152 layers, with 32 groups of 4 channels."""
    return _wide("resnext152_32x4d", 152, pretrained, kwargs, groups=32, width=4)


def resnext152_64x4d(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNeXt of 152 layers, with 64 groups of 4 channels."""
    return _wide("resnext152_64x4d", 152, pretrained, kwargs, groups=64, width=4)


def wide_resnet50_2(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 50 layers, with bottlenecks twice as wide."""
    return _wide("wide_resnet50_2", 50, pretrained, kwargs, width=128)


def wide_resnet101_2(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """ResNet of 101 layers, with bottlenecks twice as wide."""
    return _wide("wide_resnet101_2", 101, pretrained, kwargs, width=128)
