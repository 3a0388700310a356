"""Norms that are made of singular values, by iterating matrix products.

No op decomposes a matrix. A fixed number of products can be traced, and differentiated to any
order. They are taken in float64.
"""

from proa._C import Tensor, dtype, ops
from proa.tensor._arguments import converted, dim, like, pinned
from proa.tensor.creation import eye

# A step multiplies a small singular value by 1.5. These lift one at rounding level to 1.
_POLAR_STEPS = {dtype.float32: 50, dtype.float64: 95}
# Eigenvalues that differ by more than a part in 2**40 are told apart.
_SQUARINGS = 40


def _size(x: Tensor) -> Tensor:
    """The Frobenius norm, or 1 for a matrix of zeros. It only sets a scale, so is a constant."""
    size = ops.sqrt(ops.sum(ops.square(x.detach()), [-2, -1], keepdim=True))
    return ops.where(size == 0, like(1, size), size)


def _polar_factor(x: Tensor, steps: int) -> Tensor:
    """U V^T, where x is U S V^T, by the iteration of Newton and Schulz."""
    x = x / _size(x)
    for _ in range(steps):
        x = 1.5 * x - 0.5 * ops.matmul(x, ops.matmul(x, x, transpose_x=True))
    return x


def _leading_projector(x: Tensor, identity: Tensor) -> Tensor:
    """v v^T for the eigenvector of the greatest eigenvalue, or their mean if several share it."""
    x = x / _size(x) + 2 * identity  # With all eigenvalues positive, the greatest grows fastest.
    for _ in range(_SQUARINGS):
        x = ops.matmul(x, x)
        x = x / ops.sum(x * identity, [-2, -1], keepdim=True)
    return x


def singular_value_norm(x: Tensor, p: float | str) -> Tensor:
    """Over the last two axes: their sum for "nuc", the greatest for 2, and the least for -2."""
    if x.dtype not in _POLAR_STEPS:
        raise NotImplementedError(f"the matrix norm of order {p!r} of {x.dtype.name}")
    if p == -2 and -1 in x.shape[-2:]:
        raise NotImplementedError(f"the matrix norm of order -2 needs known dims, not {x.shape}")
    if p == -2:  # Only a tall matrix has the right least one.
        x = pinned(x, [-2, -1])
    tall = converted(x.mT if x.shape[-2] < x.shape[-1] else x, dtype.float64)
    factor = _polar_factor(tall, _POLAR_STEPS[x.dtype])
    if p == "nuc":
        return converted(ops.sum(factor * tall, [-2, -1]), x.dtype)
    stretch = ops.matmul(factor, tall, transpose_x=True)  # V S V^T
    projector = _leading_projector(
        stretch if p == 2 else -stretch, eye(dim(tall, -1), dtype=dtype.float64)
    )
    return converted(ops.sum(stretch * projector, [-2, -1]), x.dtype)
