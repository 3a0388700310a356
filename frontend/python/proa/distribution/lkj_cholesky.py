"""The distribution of correlation matrices of Lewandowski, Kurowicka and Joe."""

from __future__ import annotations

import math

import numpy as np

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    normal_noise,
    observed,
    require,
    tensors,
)
from proa.distribution.beta import Beta
from proa.distribution.distribution import Distribution
from proa.framework.dtypes import finfo
from proa.framework.grad_mode import no_grad
from proa.tensor._arguments import like
from proa.tensor.creation import to_tensor


class LKJCholesky(Distribution):
    """The Cholesky factor of a correlation matrix of size `dim`, whose density is proportional to
    its determinant to the power of `concentration` - 1. Both methods draw from this."""

    def __init__(
        self, dim: int = 2, concentration: Parameter = 1.0, sample_method: str = "onion"
    ) -> None:
        if dim < 2:
            raise ValueError(f"dim must be at least 2, but is {dim}")
        self.dim = expect(dim, int, "dim")
        if sample_method not in ("onion", "cvine"):
            raise ValueError(f"sample_method must be 'onion' or 'cvine', but is {sample_method!r}")
        self.sample_method = sample_method
        [self.concentration] = tensors(concentration)
        require(self.concentration > 0, "concentration must be positive")
        self.dtype = self.concentration.dtype.name.lower()
        super().__init__(self.concentration.shape, (dim, dim))

    def _places(self, first: int) -> Tensor:
        """The numbers of the rows from `first` on."""
        places = ops.arange(first, self.dim, 1, dtype=self.concentration.dtype)
        return places._beside(self.concentration)

    def _onion(self, shape: SampleShape) -> Tensor:
        """Each row has a random direction left of the diagonal, and a length from a Beta."""
        places = self._places(1)
        rest = ops.unsqueeze(self.concentration, [-1]) + (self.dim - 1 - places) / 2
        squares = Beta(places / 2, rest).sample(shape)
        spread = ops.unsqueeze(squares, [-1]) * ops.full_like(self._places(0), 1)
        directions = ops.tril(normal_noise((), spread))
        rows = directions * ops.sqrt(spread / ops.square(directions).sum(-1, keepdim=True))
        below = ops.pad(rows, 0, paddings=[0, 0] * (rows.ndim - 2) + [1, 0, 0, 0])
        diagonal = ops.pad(1 - squares, 1, paddings=[0, 0] * (squares.ndim - 1) + [1, 0])
        return below + ops.diag_embed(ops.sqrt(diagonal))

    def _cvine(self, shape: SampleShape) -> Tensor:
        """Each element is a partial correlation, times the length that its row has left."""
        places = self._places(0)
        identity = ops.diag(ops.full_like(places, 1))
        # The last column has no partial correlation, and its weight only has to be valid.
        columns = ops.relu(self.dim - 2 - places) / 2 + ops.full_like(identity, 0)
        weights = ops.unsqueeze(self.concentration, [-1, -1]) + columns
        partial = ops.tril(2 * Beta(weights, weights).sample(shape) - 1, diagonal=-1)
        left = ops.cumprod(1 - ops.square(partial), exclusive=True)
        return (partial + identity) * ops.sqrt(left)

    def sample(self, sample_shape: SampleShape = ()) -> Tensor:
        with no_grad():
            drawn = (self._onion if self.sample_method == "onion" else self._cvine)(sample_shape)
        # Rounding must not leave a 0 on the diagonal.
        identity = ops.diag(ops.full_like(self._places(0), 1))
        least = like(math.sqrt(finfo(drawn.dtype).tiny), drawn)
        return ops.where((identity > 0) & (drawn < least), least, drawn).detach()

    def log_prob(self, value: Tensor) -> Tensor:
        diagonal = ops.diagonal(observed(value, self.concentration), axis1=-2, axis2=-1)[..., 1:]
        places = self._places(1)
        # Row i is a Beta(i / 2, rest) squared length on a sphere in i dimensions.
        rest = ops.unsqueeze(self.concentration, [-1]) + (self.dim - 1 - places) / 2
        volumes = places / 2 * math.log(math.pi) + ops.lgamma(rest) - ops.lgamma(rest + places / 2)
        return ((2 * rest - 2) * ops.log(diagonal) - volumes).sum(-1)


def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    """The elements of each square matrix up to the diagonal `diag`, row by row."""
    size = mat.shape[-1]
    if not -size <= diag < size:
        raise ValueError(f"a matrix of size {size} has no diagonal {diag}")
    places = to_tensor(np.flatnonzero(np.tri(size, k=diag)))._beside(mat)
    return ops.gather(ops.flatten(mat, start_axis=-2, stop_axis=-1), places, mat.ndim - 2)
