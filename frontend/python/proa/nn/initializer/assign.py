"""Given elements."""

from typing import Any

import numpy as np

from proa._C import Tensor, ops, to_tensor
from proa.nn.initializer.initializer import Initializer


class NumpyArrayInitializer(Initializer):
    """The elements of an array, in the parameter's shape."""

    def __init__(self, value: Any) -> None:
        self._value = np.array(value)

    def _values(self, param: Tensor) -> Tensor:
        return ops.reshape(to_tensor(self._value), param.shape)


class Assign(NumpyArrayInitializer):
    """The elements of an array, a list or a tensor, in the parameter's shape."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        super().__init__(value)
