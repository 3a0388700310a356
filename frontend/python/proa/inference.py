"""Runs saved models, with the interface of `paddle.inference`."""

from proa import _missing
from proa._C.inference import (
    Config,
    DataType,
    PassBuilder,
    PlaceType,
    PrecisionType,
    Predictor,
    PredictorPool,
    Tensor,
    create_predictor,
    get_version,
)
from proa._quantize import LayerReport, QuantizeReport, quantize

__all__ = [
    "Config",
    "DataType",
    "LayerReport",
    "PassBuilder",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "QuantizeReport",
    "Tensor",
    "create_predictor",
    "get_version",
    "quantize",
]


_missing.explain_missing_names(__name__)
