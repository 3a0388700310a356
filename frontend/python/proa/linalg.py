"""Products and norms of matrices."""

from proa import _missing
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


_missing.explain_missing_names(__name__)
