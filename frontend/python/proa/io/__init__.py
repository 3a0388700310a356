"""Datasets, samplers and the DataLoader."""

# ruff: noqa: F403

from proa.io.datasets import *
from proa.io.loader import *
from proa.io.samplers import *
