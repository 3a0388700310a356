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

__all__ = [
    "Config",
    "DataType",
    "PassBuilder",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "Tensor",
    "create_predictor",
    "get_version",
]


_missing.explain_missing_names(__name__)
