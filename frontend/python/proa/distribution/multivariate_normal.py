"""The normal distribution of a vector."""

from __future__ import annotations

import math

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    normal_noise,
    observed,
    sum_last,
    tensors,
)
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import dim, dims


def _solve_lower(triangle: Tensor, y: Tensor) -> Tensor:
    return ops.triangular_solve(triangle, y, upper=False)


def _log_determinant(triangle: Tensor) -> Tensor:
    return ops.log(ops.diagonal(triangle, axis1=-2, axis2=-1)).sum(-1)


def _factor_of_inverse(precision: Tensor) -> Tensor:
    """The Cholesky factor of the inverse. Reversing both axes makes a lower factor upper."""
    upper = ops.flip(ops.cholesky(ops.flip(precision, axis=[-2, -1])), axis=[-2, -1])
    size = dim(precision, -1)
    identity = ops.eye(size, size, dtype=precision.dtype)._beside(precision)
    return ops.triangular_solve(upper, identity, transpose=True)


class MultivariateNormal(Distribution):
    """Has the mean `loc`, and a covariance that is given in one of three ways: itself, its inverse,
    or its Cholesky factor. The attributes for the other two are None."""

    def __init__(
        self,
        loc: Parameter,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
    ) -> None:
        forms = (covariance_matrix, precision_matrix, scale_tril)
        given = [each for each in forms if each is not None]
        if len(given) != 1:
            raise ValueError("give one of covariance_matrix, precision_matrix and scale_tril")
        center, matrix = tensors(loc, *given)
        if matrix.ndim < 2:
            raise ValueError(f"the covariance must hold matrices, but has shape {matrix.shape}")
        matrix = matrix.astype(center.dtype)
        self.dtype = center.dtype.name.lower()
        self.loc = ops.expand(center, dims(center + matrix[..., 0]))
        spread = ops.expand(matrix, [*dims(self.loc), dim(matrix, -1)])
        self.covariance_matrix, self.precision_matrix, self.scale_tril = (
            None if each is None else spread for each in forms
        )
        if scale_tril is None:
            matrix = (
                ops.cholesky(matrix) if precision_matrix is None else _factor_of_inverse(matrix)
            )
        self._unbroadcasted_scale_tril = matrix
        super().__init__(self.loc.shape[:-1], self.loc.shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return ops.expand(ops.square(self._unbroadcasted_scale_tril).sum(-1), dims(self.loc))

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        noise = ops.unsqueeze(normal_noise(shape, self.loc), [-1])
        return self.loc + ops.squeeze(ops.matmul(self._unbroadcasted_scale_tril, noise), [-1])

    def log_prob(self, value: Tensor) -> Tensor:
        factor = self._unbroadcasted_scale_tril
        z = _solve_lower(factor, ops.unsqueeze(observed(value, self.loc) - self.loc, [-1]))
        return -sum_last(ops.square(z) + math.log(2 * math.pi), 2) / 2 - _log_determinant(factor)

    def entropy(self) -> Tensor:
        return ops.full_like(self.loc, 0.5).sum(-1) - self.log_prob(self.loc)

    def kl_divergence(self, other: MultivariateNormal) -> Tensor:
        theirs = expect(other, MultivariateNormal, "other")._unbroadcasted_scale_tril
        spread = sum_last(ops.square(_solve_lower(theirs, self._unbroadcasted_scale_tril)), 2)
        return spread / 2 - other.log_prob(self.loc) - self.entropy()
