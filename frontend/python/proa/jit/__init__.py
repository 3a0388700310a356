"""Turns Python functions and Layers into programs, and saves and loads them."""

from proa import _missing
from proa.jit import api as api
from proa.jit import dy2static as dy2static
from proa.jit import marker as marker
from proa.jit._loading import TranslatedLayer, load
from proa.jit._logging import set_code_level, set_verbosity
from proa.jit._saving import save
from proa.jit._static_function import StaticFunction as StaticFunction
from proa.jit.api import enable_to_static, ignore_module, to_static
from proa.jit.marker import not_to_static

__all__ = [
    "TranslatedLayer",
    "enable_to_static",
    "ignore_module",
    "load",
    "not_to_static",
    "save",
    "set_code_level",
    "set_verbosity",
    "to_static",
]

_missing.explain_missing_names(__name__)
