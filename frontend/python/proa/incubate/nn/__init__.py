from proa.incubate.nn import functional
from proa.nn.layer.weighted import FusedLinear

__all__ = ["FusedLinear", "functional"]
