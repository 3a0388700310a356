"""Measures of a model that are gathered over many batches."""

from proa import _missing
from proa.metric.metrics import Accuracy, Auc, Metric, Precision, Recall, accuracy

__all__ = ["Accuracy", "Auc", "Metric", "Precision", "Recall", "accuracy"]

_missing.explain_missing_names(__name__)
