"""What every other part stands on: dtypes, places, modes, flags and the random seed."""

from proa import _missing
from proa.framework import autocast as autocast
from proa.framework import flags as flags
from proa.framework import unique_name as unique_name
from proa.framework.dtypes import get_default_dtype, set_default_dtype
from proa.framework.grad_mode import no_grad
from proa.framework.mode import in_dynamic_mode
from proa.framework.place import CPUPlace, CUDAPlace
from proa.framework.random import seed

__all__ = [
    "CPUPlace",
    "CUDAPlace",
    "get_default_dtype",
    "in_dynamic_mode",
    "no_grad",
    "seed",
    "set_default_dtype",
]


_missing.explain_missing_names(__name__)
