"""VGG (Simonyan and Zisserman, 2014)."""

from collections.abc import Sequence
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.vision.models._parts import Classifier
from proa.vision.models._pretrained import with_weights


def make_layers(cfg: Sequence[int | str], batch_norm: bool = False) -> nn.Sequential:
    """A 3x3 convolution for each number of channels, and a max pooling for each "M"."""
    layers: list[nn.Layer] = []
    given = 3
    for made in cfg:
        if isinstance(made, str):
            layers.append(nn.MaxPool2D(2))
            continue
        layers.append(nn.Conv2D(given, made, 3, padding=1))
        layers += [nn.BatchNorm2D(made), nn.ReLU()] if batch_norm else [nn.ReLU()]
        given = made
    return nn.Sequential(*layers)


def _stages(*depths: int) -> list[int | str]:
    cfg: list[int | str] = []
    for width, depth in zip((64, 128, 256, 512, 512), depths, strict=True):
        cfg += [*[width] * depth, "M"]
    return cfg


# By the letters of the paper.
cfgs = {
    "A": _stages(1, 1, 2, 2, 2),
    "B": _stages(2, 2, 2, 2, 2),
    "D": _stages(2, 2, 3, 3, 3),
    "E": _stages(2, 2, 4, 4, 4),
}


class VGG(Classifier):
    """Three linear layers on `features`, which must give 512 channels."""

    def __init__(self, features: nn.Layer, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.features = features
        if with_pool:
            self.avgpool = nn.AdaptiveAvgPool2D(7)
        if num_classes > 0:
            hidden: list[nn.Layer] = []
            for given in (512 * 7 * 7, 4096):
                hidden += [nn.Linear(given, 4096), nn.ReLU(), nn.Dropout()]
            self.classifier = nn.Sequential(*hidden, nn.Linear(4096, num_classes))

    def forward(self, x: Tensor) -> Tensor:
        return self._finish(self.features(x), "avgpool", "classifier")


def _vgg(name: str, letter: str, pretrained: bool, batch_norm: bool, **kwargs: Any) -> VGG:
    net = VGG(make_layers(cfgs[letter], batch_norm), **kwargs)
    return with_weights(net, f"{name}_bn" if batch_norm else name, pretrained)


def vgg11(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """VGG of 11 layers."""
    return _vgg("vgg11", "A", pretrained, batch_norm, **kwargs)


def vgg13(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """VGG of 13 layers."""
    return _vgg("vgg13", "B", pretrained, batch_norm, **kwargs)


def vgg16(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """VGG of 16 layers."""
    return _vgg("vgg16", "D", pretrained, batch_norm, **kwargs)


def vgg19(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """VGG of 19 layers."""
    return _vgg("vgg19", "E", pretrained, batch_norm, **kwargs)
