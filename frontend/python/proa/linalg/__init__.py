"""Products and norms of matrices."""

# ruff: noqa: F403

from proa import _missing
from proa.linalg._generated import *
from proa.tensor.linalg import matmul as matmul
from proa.tensor.linalg import matrix_norm as matrix_norm
from proa.tensor.linalg import norm as norm
from proa.tensor.linalg import vector_norm as vector_norm

_missing.explain_missing_names(__name__)
