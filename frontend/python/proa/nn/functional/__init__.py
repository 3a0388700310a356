"""Layers as functions."""

# ruff: noqa: F403

from proa import _missing
from proa.nn.functional._generated import *
from proa.nn.functional.activation import *
from proa.nn.functional.conv import *
from proa.nn.functional.ctc import *
from proa.nn.functional.dense import *
from proa.nn.functional.loss import *
from proa.nn.functional.norm import *
from proa.nn.functional.pooling import *
from proa.nn.functional.vision import *

_missing.share_names(__name__)
