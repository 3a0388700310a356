"""The tensor functions. Each runs at once in eager mode, and adds ops to a Program otherwise.

Those that only call an op are generated from its YAML, into `_generated`.
Many take a `name`, as in Paddle, where it only labels the op.
"""

# ruff: noqa: F403

import sys as _sys
import types as _types

from proa import _missing
from proa.tensor import _methods
from proa.tensor._generated import *
from proa.tensor.array import *
from proa.tensor.attribute import *
from proa.tensor.binning import *
from proa.tensor.constructors import *
from proa.tensor.constructors import tensor as tensor
from proa.tensor.creation import *
from proa.tensor.creation import fill_constant as fill_constant
from proa.tensor.inplace import *
from proa.tensor.inplace import gaussian_ as gaussian_
from proa.tensor.linalg import *
from proa.tensor.linalg import cholesky_inverse as cholesky_inverse
from proa.tensor.linalg import cholesky_solve as cholesky_solve
from proa.tensor.linalg import cond as cond
from proa.tensor.linalg import corrcoef as corrcoef
from proa.tensor.linalg import cov as cov
from proa.tensor.linalg import eig as eig
from proa.tensor.linalg import eigh as eigh
from proa.tensor.linalg import eigvals as eigvals
from proa.tensor.linalg import householder_product as householder_product
from proa.tensor.linalg import lstsq as lstsq
from proa.tensor.linalg import lu as lu
from proa.tensor.linalg import lu_unpack as lu_unpack
from proa.tensor.linalg import ormqr as ormqr
from proa.tensor.linalg import pca_lowrank as pca_lowrank
from proa.tensor.linalg import pinv as pinv
from proa.tensor.linalg import qr as qr
from proa.tensor.linalg import solve as solve
from proa.tensor.linalg import svd as svd
from proa.tensor.linalg import svd_lowrank as svd_lowrank
from proa.tensor.linalg import svdvals as svdvals
from proa.tensor.logic import *
from proa.tensor.manipulation import *
from proa.tensor.math import *
from proa.tensor.matrices import *
from proa.tensor.random import *
from proa.tensor.search import *
from proa.tensor.selection import *
from proa.tensor.stat import *
from proa.tensor.strides import *
from proa.tensor.to_string import *
from proa.tensor.unary import *


class _CallableModule(_types.ModuleType):
    """As in Paddle, `proa.tensor` is both this package and the function of that name."""

    __call__ = staticmethod(tensor)


_sys.modules[__name__].__class__ = _CallableModule
_methods.attach()
_missing.share_names(__name__)
