"""The tensor functions. Each runs at once in eager mode, and adds ops to a Program otherwise.

Those that only call an op are generated from its YAML, into `_generated`.
Many take a `name`, as in Paddle, where it only labels the op.
"""

# ruff: noqa: F403

from proa import _missing
from proa.tensor import _methods
from proa.tensor._generated import *
from proa.tensor.attribute import *
from proa.tensor.creation import *
from proa.tensor.inplace import *
from proa.tensor.linalg import *
from proa.tensor.logic import *
from proa.tensor.manipulation import *
from proa.tensor.math import *
from proa.tensor.random import *
from proa.tensor.search import *
from proa.tensor.selection import *
from proa.tensor.stat import *
from proa.tensor.to_string import *
from proa.tensor.unary import *

_methods.attach()
_missing.share_names(__name__)
