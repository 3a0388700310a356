"""Models from a folder that has a `hubconf.py`."""

from proa import _missing
from proa.hapi.hub import help, list, load

__all__ = ["help", "list", "load"]

_missing.explain_missing_names(__name__)
