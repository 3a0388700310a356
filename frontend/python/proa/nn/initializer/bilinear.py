"""Filters that enlarge an image."""

import numpy as np

from proa._C import Tensor, to_tensor
from proa.nn.initializer.initializer import Initializer


class Bilinear(Initializer):
    """Makes a transposed convolution interpolate. For a factor f it has a stride of f, a kernel of
    2 * f - f % 2, a padding of f // 2, and a group for each channel."""

    def _values(self, param: Tensor) -> Tensor:
        if param.ndim != 4 or param.shape[2] != param.shape[3]:
            raise ValueError(f"Bilinear needs square filters of rank 4, not shape {param.shape}")
        size = param.shape[3]
        factor = (size + 1) // 2
        tent = 1 - np.abs(np.arange(size) - (2 * factor - 1 - factor % 2) / 2) / factor
        return to_tensor(np.broadcast_to(np.outer(tent, tent), param.shape).copy())
