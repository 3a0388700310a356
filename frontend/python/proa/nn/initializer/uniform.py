"""Even draws."""

import numpy as np

from proa._C import Tensor, ops, to_tensor
from proa.nn.initializer.initializer import Initializer, draw_uniform
from proa.tensor._arguments import like


class UniformInitializer(Initializer):
    """Draws evenly from [low, high). Then `diag_num` elements, from the first on and with
    `diag_step` others between each two, become `diag_val`."""

    def __init__(
        self,
        low: float = -1.0,
        high: float = 1.0,
        seed: int = 0,
        diag_num: int = 0,
        diag_step: int = 0,
        diag_val: float = 1.0,
    ) -> None:
        if high < low:
            raise AssertionError(f"Uniform: high must be at least low, but {high} < {low}")
        self._low, self._high, self._seed = low, high, seed
        self._diag_num, self._diag_step, self._diag_val = diag_num, diag_step, diag_val

    def _values(self, param: Tensor) -> Tensor:
        values = draw_uniform(param, self._low, self._high, self._seed)
        if self._diag_num <= 0:
            return values
        chosen = np.zeros(param.shape, bool)
        if (self._diag_num - 1) * (self._diag_step + 1) >= chosen.size:
            raise ValueError(f"Uniform: the diagonal does not fit in shape {param.shape}")
        chosen.flat[np.arange(self._diag_num) * (self._diag_step + 1)] = True
        return ops.where(to_tensor(chosen)._beside(values), like(self._diag_val, values), values)


class Uniform(UniformInitializer):
    """Draws evenly from [low, high)."""

    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        super().__init__(low, high)
