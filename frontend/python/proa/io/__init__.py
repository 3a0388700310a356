"""Datasets, samplers and the DataLoader."""

# ruff: noqa: F403

from proa import _missing
from proa.io.datasets import *
from proa.io.loader import *
from proa.io.samplers import *

_missing.explain_missing_names(__name__)
