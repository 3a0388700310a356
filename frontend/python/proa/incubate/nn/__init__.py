from proa import _missing
from proa.incubate.nn import functional
from proa.nn.layer.linear import FusedLinear

__all__ = ["FusedLinear", "functional"]


_missing.explain_missing_names(__name__)
