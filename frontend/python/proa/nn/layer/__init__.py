"""The layers, a module for each family. `proa.nn` has them all."""

# ruff: noqa: F403

from proa.nn.layer import common as common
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
