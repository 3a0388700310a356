"""Activation layers."""

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.initializer import Constant
from proa.nn.layer._function import FunctionLayer
from proa.nn.layer.layers import BuiltinLayer

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "GLU",
    "SELU",
    "Hardshrink",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "Mish",
    "PReLU",
    "ReLU",
    "ReLU6",
    "Sigmoid",
    "Silu",
    "Softmax",
    "Softplus",
    "Softshrink",
    "Softsign",
    "Swish",
    "Tanh",
    "Tanhshrink",
    "ThresholdedReLU",
]  # fmt: skip


# fmt: off
class CELU(FunctionLayer, of=F.celu, private=True): ...
class ELU(FunctionLayer, of=F.elu, private=True): ...
class GELU(FunctionLayer, of=F.gelu, private=True): ...
class GLU(FunctionLayer, of=F.glu, private=True): ...
class Hardshrink(FunctionLayer, of=F.hardshrink, private=True): ...
class Hardsigmoid(FunctionLayer, of=F.hardsigmoid, private=True, extra=("slope", "offset")): ...
class Hardswish(FunctionLayer, of=F.hardswish, private=True): ...
class Hardtanh(FunctionLayer, of=F.hardtanh, private=True): ...
class LeakyReLU(FunctionLayer, of=F.leaky_relu, private=True): ...
class LogSigmoid(FunctionLayer, of=F.log_sigmoid, private=True): ...
class LogSoftmax(FunctionLayer, of=F.log_softmax, private=True, extra=("dtype",)): ...
class Mish(FunctionLayer, of=F.mish, private=True): ...
class ReLU(FunctionLayer, of=F.relu, private=True): ...
class ReLU6(FunctionLayer, of=F.relu6, private=True): ...
class SELU(FunctionLayer, of=F.selu, private=True): ...
class Sigmoid(FunctionLayer, of=F.sigmoid): ...
class Silu(FunctionLayer, of=F.silu, private=True): ...
class Softmax(FunctionLayer, of=F.softmax, private=True, extra=("dtype",)): ...
class Softplus(FunctionLayer, of=F.softplus, private=True): ...
class Softshrink(FunctionLayer, of=F.softshrink, private=True): ...
class Softsign(FunctionLayer, of=F.softsign, private=True): ...
class Swish(FunctionLayer, of=F.swish, private=True): ...
class Tanh(FunctionLayer, of=F.tanh, private=True): ...
class Tanhshrink(FunctionLayer, of=F.tanhshrink, private=True): ...
class ThresholdedReLU(FunctionLayer, of=F.thresholded_relu, private=True): ...
# fmt: on


class PReLU(BuiltinLayer):
    """A leaky ReLU whose slope is trained: one for all, or one for each channel."""

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._data_format = data_format
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, default_initializer=Constant(init)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.prelu(x, self._weight, self._data_format)
