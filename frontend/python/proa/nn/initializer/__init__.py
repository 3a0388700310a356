"""The first values of parameters. Calling an initializer on a tensor overwrites its elements."""

from proa.nn.initializer.assign import Assign, NumpyArrayInitializer
from proa.nn.initializer.bilinear import Bilinear
from proa.nn.initializer.constant import Constant, ConstantInitializer
from proa.nn.initializer.dirac import Dirac
from proa.nn.initializer.initializer import Initializer, calculate_gain
from proa.nn.initializer.kaiming import KaimingNormal, KaimingUniform, MSRAInitializer
from proa.nn.initializer.normal import (
    Normal,
    NormalInitializer,
    TruncatedNormal,
    TruncatedNormalInitializer,
)
from proa.nn.initializer.orthogonal import Orthogonal
from proa.nn.initializer.uniform import Uniform, UniformInitializer
from proa.nn.initializer.xavier import XavierInitializer, XavierNormal, XavierUniform

__all__ = [
    "Assign", "Bilinear", "Constant", "ConstantInitializer", "Dirac", "Initializer",
    "KaimingNormal", "KaimingUniform", "MSRAInitializer", "Normal", "NormalInitializer",
    "NumpyArrayInitializer", "Orthogonal", "TruncatedNormal", "TruncatedNormalInitializer",
    "Uniform", "UniformInitializer", "XavierInitializer", "XavierNormal", "XavierUniform",
    "calculate_gain", "set_global_initializer",
]  # fmt: skip

_global: list[Initializer | None] = [None, None]


def set_global_initializer(
    weight_init: Initializer | None, bias_init: Initializer | None = None
) -> None:
    """For every later parameter whose ParamAttr names none."""
    for each in (weight_init, bias_init):
        if each is not None and not callable(each):
            raise TypeError(f"set_global_initializer: {each!r} is not an initializer")
    _global[:] = weight_init, bias_init


def _default_initializer(is_bias: bool, of_layer: Initializer | None) -> Initializer:
    return _global[is_bias] or of_layer or (Constant() if is_bias else XavierUniform())
