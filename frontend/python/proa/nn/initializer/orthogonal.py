"""Random orthogonal matrices."""

import math

import numpy as np

from proa._C import Tensor, Untraced, to_tensor
from proa.nn.initializer.initializer import Initializer, draw_normal


class Orthogonal(Initializer):
    """`gain` times a random orthogonal matrix. Axes after the first count as one."""

    def __init__(self, gain: float = 1.0, name: str | None = None) -> None:
        self._gain = gain

    def _values(self, param: Tensor) -> Tensor:
        if param.ndim < 2:
            raise ValueError(f"Orthogonal needs a matrix, but the shape is {param.shape}")
        rows, columns = param.shape[0], math.prod(param.shape[1:])
        with Untraced():
            noise = draw_normal(param, 0, 1).numpy().reshape(rows, columns)
        q, r = np.linalg.qr(noise.T if rows < columns else noise)
        q = q * np.sign(np.diag(r)) * self._gain
        return to_tensor((q.T if rows < columns else q).reshape(param.shape))
