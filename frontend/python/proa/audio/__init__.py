"""Spectrograms and other features of sound."""

from proa import _missing
from proa.audio import features as features
from proa.audio import functional as functional

_missing.explain_missing_names(__name__)
