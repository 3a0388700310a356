"""What layers that were written for Paddle 2 make their parameters with."""

from collections.abc import Iterable
from typing import Any, NoReturn

from proa._C import Tensor, dtype
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, get_default_dtype, set_default_dtype
from proa.nn._lazy_guard import new_parameter
from proa.nn._param_attr import ParamAttr, ParamAttrLike
from proa.nn.initializer import Initializer


class LayerHelper:
    """Makes parameters under one name, and reads the arguments that it was given."""

    get_default_dtype = staticmethod(get_default_dtype)
    set_default_dtype = staticmethod(set_default_dtype)

    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        self.layer_type, self.kwargs = layer_type, kwargs
        self.name: str = kwargs.get("name") or unique_name.generate(layer_type)

    @property
    def param_attr(self) -> ParamAttrLike:
        return ParamAttr._to_attr(self.kwargs.get("param_attr"))

    @property
    def bias_attr(self) -> ParamAttrLike:
        return ParamAttr._to_attr(self.kwargs.get("bias_attr"))

    def multiple_input(self, input_param_name: str = "input") -> list[Tensor]:
        given = self.kwargs.get(input_param_name, [])
        return list(given) if isinstance(given, (list, tuple)) else [given]

    def input_dtype(self, input_param_name: str = "input") -> dtype | None:
        """The one dtype of the tensors in that argument."""
        found = {each.dtype for each in self.multiple_input(input_param_name)}
        if len(found) > 1:
            raise ValueError(f"{self.layer_type}: {input_param_name} has several dtypes")
        return next(iter(found), None)

    def create_parameter(
        self,
        attr: ParamAttrLike,
        shape: Iterable[Any],
        dtype: DTypeLike | None = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Any:
        """None if `attr` is False."""
        return new_parameter(self.name, shape, dtype, attr, is_bias, default_initializer)

    def append_op(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"{self.layer_type}: proa has no Paddle 2 programs to append an op to; "
            "call the public function, or _C_ops, which works in static mode too"
        )

    create_variable_for_type_inference = create_global_variable = append_op
