"""A fully connected layer."""

from proa._C import Tensor, ops
from proa.nn._param_attr import ParamAttrLike
from proa.nn.layer.layers import BuiltinLayer


class FusedLinear(BuiltinLayer):
    """A Linear whose weight may be stored as [out, in]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        transpose_weight: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.transpose_weight, self.name = transpose_weight, name
        shape = [out_features, in_features] if transpose_weight else [in_features, out_features]
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        product = ops.matmul(input, self.weight, transpose_y=self.transpose_weight)
        return product if self.bias is None else ops.add(product, self.bias)
