"""Fully connected layers."""

from typing import Any

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.layer._description import described
from proa.nn.layer.layers import BuiltinLayer

__all__ = ["Bilinear", "Identity", "Linear"]


class Identity(BuiltinLayer):
    """Returns its input. It accepts any settings, so that it can stand in for another layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class Linear(BuiltinLayer):
    """`input @ weight + bias`. The weight is [in_features, out_features]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features, self.name = in_features, out_features, name
        self._weight_attr, self._bias_attr = weight_attr, bias_attr
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def extra_repr(self) -> str:
        return described(self, "in_features out_features dtype")

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)


class Bilinear(BuiltinLayer):
    """`x1 @ weight[i] @ x2 + bias[0, i]`, for each output i."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._in1_features, self._in2_features = in1_features, in2_features
        self._out_features, self._name = out_features, name
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def extra_repr(self) -> str:
        return described(self, "in1_features in2_features out_features dtype")

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return F.bilinear(x1, x2, self.weight, self.bias)
