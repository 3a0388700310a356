"""What Paddle's own ops import. All of it is from `base`."""

from proa import _missing
from proa.base import core
from proa.base.core import VarDesc
from proa.base.data_feeder import check_dtype, check_type, check_variable_and_dtype, convert_dtype
from proa.base.framework import (
    Variable,
    _create_tensor,
    _dygraph_tracer,
    convert_np_dtype_to_dtype_,
    default_main_program,
    device_guard,
    dygraph_only,
    in_dygraph_mode,
)
from proa.base.layer_helper import LayerHelper
from proa.base.param_attr import ParamAttr

__all__ = [
    "LayerHelper",
    "ParamAttr",
    "VarDesc",
    "Variable",
    "_create_tensor",
    "_dygraph_tracer",
    "check_dtype",
    "check_type",
    "check_variable_and_dtype",
    "convert_dtype",
    "convert_np_dtype_to_dtype_",
    "core",
    "default_main_program",
    "device_guard",
    "dygraph_only",
    "in_dygraph_mode",
]

_missing.explain_missing_names(__name__)
