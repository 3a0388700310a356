"""Given elements."""

import math
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced, ops, to_tensor
from proa.nn.initializer.initializer import Initializer


class NumpyArrayInitializer(Initializer):
    """The elements of an array, in the parameter's shape. As in Paddle, if their number differs,
    the parameter takes the array's shape."""

    def __init__(self, value: Any) -> None:
        self._value = np.array(value)

    def forward(self, param: Tensor, block: object = None) -> Tensor | None:
        if not param._is_traced and self._value.size != math.prod(param.shape):
            with Untraced():
                zeros = ops.full(shape=self._value.shape, value=0, dtype=param.dtype)
                param._share(zeros._beside(param))
        return super().forward(param, block)

    def _values(self, param: Tensor) -> Tensor:
        return ops.reshape(to_tensor(self._value), param.shape)


class Assign(NumpyArrayInitializer):
    """The elements of an array, a list or a tensor; see `NumpyArrayInitializer`."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        super().__init__(value)
