"""Products, norms and factorizations of matrices."""

# ruff: noqa: F403

from proa import _missing, _unsupported
from proa.linalg._generated import *
from proa.tensor.creation import diagonal as diagonal
from proa.tensor.factorization import cholesky_inverse as cholesky_inverse
from proa.tensor.factorization import householder_product as householder_product
from proa.tensor.factorization import lstsq as lstsq
from proa.tensor.factorization import lu as lu
from proa.tensor.factorization import matrix_exp as matrix_exp
from proa.tensor.factorization import matrix_rank as matrix_rank
from proa.tensor.factorization import ormqr as ormqr
from proa.tensor.factorization import pca_lowrank as pca_lowrank
from proa.tensor.factorization import pinv as pinv
from proa.tensor.factorization import qr as qr
from proa.tensor.factorization import solve as solve
from proa.tensor.factorization import svd_lowrank as svd_lowrank
from proa.tensor.linalg import cond as cond
from proa.tensor.linalg import corrcoef as corrcoef
from proa.tensor.linalg import cov as cov
from proa.tensor.linalg import matmul as matmul
from proa.tensor.linalg import matrix_norm as matrix_norm
from proa.tensor.linalg import norm as norm
from proa.tensor.linalg import vecdot as vecdot
from proa.tensor.linalg import vector_norm as vector_norm
from proa.tensor.manipulation import matrix_transpose as matrix_transpose

_unsupported.declare(__name__, "proa has no float8", "fp8_fp8_half_gemm_fused")
_missing.explain_missing_names(__name__)
