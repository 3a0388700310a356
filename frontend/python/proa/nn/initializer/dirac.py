"""Filters that change nothing."""

from typing import Any

import numpy as np

from proa._C import Tensor, to_tensor
from proa.nn.initializer.initializer import Initializer


class Dirac(Initializer):
    """Makes a convolution pass on as many input channels as each of its `groups` has outputs."""

    def __init__(self, groups: int = 1, name: str | None = None) -> None:
        if not isinstance(groups, int) or groups < 1:
            raise AssertionError(f"Dirac: groups must be a positive integer, not {groups!r}")
        self._groups = groups

    def _values(self, param: Tensor) -> Tensor:
        if param.ndim not in (3, 4, 5) or param.shape[0] % self._groups:
            raise AssertionError(
                f"Dirac needs a filter of rank 3 to 5 whose outputs make {self._groups} groups, "
                f"but the shape is {param.shape}"
            )
        outputs, inputs, *taps = param.shape
        weight = np.zeros(param.shape, np.float32)
        if weight.size:
            group = np.eye(outputs // self._groups, inputs)
            centre: Any = (..., *(size // 2 for size in taps))
            weight[centre] = np.tile(group, (self._groups, 1))
        return to_tensor(weight)
