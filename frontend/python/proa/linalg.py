"""Products and norms of matrices."""

from proa.tensor.linalg import (
    cross,
    matmul,
    matrix_norm,
    matrix_power,
    multi_dot,
    norm,
    vector_norm,
)

__all__ = ["cross", "matmul", "matrix_norm", "matrix_power", "multi_dot", "norm", "vector_norm"]
