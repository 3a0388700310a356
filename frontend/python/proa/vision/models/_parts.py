"""What the networks share.

The names of their members, odd as some are, are the keys of Paddle's published weights.
"""

from collections.abc import Callable
from typing import Any

from proa import nn
from proa._C import Tensor
from proa.nn._param_attr import ParamAttr


def chain(x: Tensor, *steps: Callable[[Tensor], Tensor]) -> Tensor:
    for step in steps:
        x = step(x)
    return x


def divisible(channels: float) -> int:
    """The nearest multiple of 8 that loses no more than a tenth."""
    rounded = max(int(channels + 4) // 8, 1) * 8
    return rounded + 8 if rounded < 0.9 * channels else rounded


def uniform(bound: float) -> Any:
    return ParamAttr(initializer=nn.initializer.Uniform(-bound, bound))


def dropout(p: float) -> nn.Layer:
    """The older kind, which scales in evaluation."""
    return nn.Dropout(p, mode="downscale_in_infer")


class Classifier(nn.Layer):
    """A network whose last pooling is left out unless `with_pool`, and whose head is left out
    unless `num_classes` is positive."""

    def __init__(self, num_classes: int, with_pool: bool = True) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool

    def _finish(self, x: Tensor, pool: str, *head: str) -> Tensor:
        """Applies the members of these names, where there are any."""
        x = getattr(self, pool)(x) if self.with_pool else x
        if self.num_classes <= 0:
            return x
        return chain(x.flatten(1), *(getattr(self, name) for name in head))
