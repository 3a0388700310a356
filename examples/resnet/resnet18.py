"""ResNet-18, with its layers named as in the checkpoints of timm and torchvision."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import proa as paddle
from proa import nn
from proa.nn import functional as F

CLASSES = 1000
SIDE = 224


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2D:
    return nn.Conv2D(inputs, outputs, size, stride, padding=size // 2, bias_attr=False)


class Block(nn.Layer):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2D(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3), nn.BatchNorm2D(outputs)
        self.downsample = (
            nn.Identity()
            if stride == 1
            else nn.Sequential(convolution(inputs, outputs, 1, stride), nn.BatchNorm2D(outputs))
        )

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        y = F.relu(self.bn1(self.conv1(x)))
        return F.relu(self.bn2(self.conv2(y)) + self.downsample(x))


class ResNet18(nn.Layer):
    """From normalized RGB images, [batch, 3, height, width], to logits."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = convolution(3, 64, 7, stride=2), nn.BatchNorm2D(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128, stride=2), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256, stride=2), Block(256, 256))
        self.layer4 = nn.Sequential(Block(256, 512, stride=2), Block(512, 512))
        self.fc = nn.Linear(512, CLASSES)

    def forward(self, images: paddle.Tensor) -> paddle.Tensor:
        x = F.max_pool2d(F.relu(self.bn1(self.conv1(images))), 3, stride=2, padding=1)
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        logits: paddle.Tensor = self.fc(F.adaptive_avg_pool2d(x, 1).flatten(1))
        return logits


def from_torch(checkpoint: Mapping[str, NDArray[Any]]) -> ResNet18:
    """Raises ValueError unless the checkpoint has every weight, and nothing else."""
    # Torch names the running statistics otherwise, and keeps a linear weight as [out, in].
    state = {
        name.replace("running_mean", "_mean").replace("running_var", "_variance"): (
            array.T if name == "fc.weight" else array
        )
        for name, array in checkpoint.items()
        if not name.endswith("num_batches_tracked")
    }
    net = ResNet18()
    wanted = {(name, tuple(x.shape)) for name, x in net.state_dict().items()}
    if odd := wanted ^ {(name, array.shape) for name, array in state.items()}:
        raise ValueError(f"the weights are not ResNet-18's: they differ at {min(odd)[0]}")
    net.set_state_dict(state)
    return net.eval()


def export(net: ResNet18, folder: Path) -> None:
    images = paddle.static.InputSpec([None, 3, SIDE, SIDE], "float32", "images")
    paddle.jit.save(net, folder / "model", [images])
