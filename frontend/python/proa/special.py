"""Functions that Paddle also files here, as PyTorch does."""

from proa import _missing
from proa.tensor import logsumexp, softmax

__all__ = ["logsumexp", "softmax"]

_missing.explain_missing_names(__name__)
