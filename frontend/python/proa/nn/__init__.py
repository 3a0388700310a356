"""Layers, and what builds and trains them."""

# ruff: noqa: F403

from proa import _missing
from proa._parameter import Parameter as Parameter
from proa.nn import functional as functional
from proa.nn import init as init
from proa.nn import initializer as initializer
from proa.nn import layer as layer
from proa.nn import loss as loss
from proa.nn import parameter as parameter
from proa.nn import quant as quant
from proa.nn import utils as utils
from proa.nn.clip import *
from proa.nn.decode import *
from proa.nn.layer.activation import *
from proa.nn.layer.container import LayerDict as LayerDict
from proa.nn.layer.container import LayerList as LayerList
from proa.nn.layer.container import ParameterDict as ParameterDict
from proa.nn.layer.container import ParameterList as ParameterList
from proa.nn.layer.container import Sequential as Sequential
from proa.nn.layer.conv import *
from proa.nn.layer.distance import *
from proa.nn.layer.dropout import *
from proa.nn.layer.embedding import *
from proa.nn.layer.layers import Layer as Layer
from proa.nn.layer.linear import *
from proa.nn.layer.loss import *
from proa.nn.layer.norm import *
from proa.nn.layer.padding import *
from proa.nn.layer.pooling import *
from proa.nn.layer.reshape import *
from proa.nn.layer.rnn import *
from proa.nn.layer.transformer import *
from proa.nn.layer.vision import *
from proa.nn.utils import spectral_norm as spectral_norm

_missing.share_names(layer.__name__)
_missing.explain_missing_names(__name__)
