"""LeNet, for 28x28 gray pictures of digits."""

from typing import Any

from proa import nn
from proa._C import Tensor


class LeNet(nn.Layer):
    """Two convolutions and three linear layers. Without classes it gives the feature map."""

    def __init__(self, num_classes: int = 10) -> None:
        super().__init__()
        self.num_classes = num_classes
        first = nn.Conv2D(1, 6, 3, padding=1), nn.ReLU(), nn.MaxPool2D(2)
        self.features = nn.Sequential(*first, nn.Conv2D(6, 16, 5), nn.ReLU(), nn.MaxPool2D(2))
        if num_classes > 0:
            self.fc = nn.Sequential(*map(nn.Linear, (400, 120, 84), (120, 84, num_classes)))

    def forward(self, inputs: Tensor) -> Any:
        x = self.features(inputs)
        return self.fc(x.flatten(1)) if self.num_classes > 0 else x
