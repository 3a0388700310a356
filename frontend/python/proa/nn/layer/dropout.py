"""Dropout, which acts only while the layer is training."""

from proa.nn import functional as F
from proa.nn.layer._function import FunctionLayer

__all__ = ["AlphaDropout", "Dropout", "Dropout2D", "Dropout3D", "FeatureAlphaDropout"]


class Dropout(FunctionLayer, of=F.dropout): ...


class Dropout2D(FunctionLayer, of=F.dropout2d): ...


class Dropout3D(FunctionLayer, of=F.dropout3d): ...


class AlphaDropout(FunctionLayer, of=F.alpha_dropout): ...


class FeatureAlphaDropout(FunctionLayer, of=F.feature_alpha_dropout): ...
