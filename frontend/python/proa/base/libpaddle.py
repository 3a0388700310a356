"""The other name of `core`."""

import sys

from proa import _lazy, pir

__all__ = ["pir"]

sys.modules[f"{__name__}.pir"] = pir
__path__: list[str] = []  # So that `pir` can be imported from here as from a package.
_lazy.forward(__name__, "proa.base.core")
