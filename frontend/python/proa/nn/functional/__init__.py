"""Layers as functions."""

# ruff: noqa: F403

from proa import _missing, _unsupported
from proa.nn.functional import common as common
from proa.nn.functional import input as input
from proa.nn.functional._generated import *
from proa.nn.functional.activation import *
from proa.nn.functional.conv import *
from proa.nn.functional.ctc import *
from proa.nn.functional.dense import *
from proa.nn.functional.flash_attention import *
from proa.nn.functional.likelihood import *
from proa.nn.functional.loss import *
from proa.nn.functional.margin_loss import *
from proa.nn.functional.norm import *
from proa.nn.functional.pooling import *
from proa.nn.functional.unpooling import *
from proa.nn.functional.vision import *
from proa.tensor._generated import diag_embed as diag_embed
from proa.tensor.linalg import pdist as pdist

_unsupported.declare(
    __name__, "proa has no kernels for a mixture of experts", "moe_permute moe_unpermute"
)
_missing.share_names(__name__)
