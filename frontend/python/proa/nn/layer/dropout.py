"""Dropout, which acts only while the layer is training."""

from proa.nn import functional as F
from proa.nn.layer._function import FunctionLayer

__all__ = ["Dropout", "Dropout2D", "Dropout3D"]


class Dropout(FunctionLayer, of=F.dropout): ...


class Dropout2D(FunctionLayer, of=F.dropout2d): ...


class Dropout3D(FunctionLayer, of=F.dropout3d): ...
