"""How a parameter is named and initialized."""

import operator
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from proa._C import Untraced, ops
from proa._parameter import Parameter
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, to_dtype_or_default
from proa.framework.program import add_parameter
from proa.nn.initializer import Initializer, _default_initializer
from proa.regularizer import WeightDecayRegularizer


class ParamAttr:
    """How to make one parameter. `learning_rate` multiplies the optimizer's."""

    def __init__(
        self,
        name: str | None = None,
        initializer: Initializer | None = None,
        learning_rate: float = 1.0,
        regularizer: WeightDecayRegularizer | None = None,
        trainable: bool = True,
        do_model_average: bool = True,
        need_clip: bool = True,
    ) -> None:
        if name is not None and not isinstance(name, str):
            raise TypeError(f"ParamAttr: name must be a string, not {name!r}")
        if name == "":
            raise ValueError("ParamAttr: name must not be empty")
        if initializer is not None and not callable(initializer):
            raise TypeError(f"ParamAttr: {initializer!r} is not an initializer")
        if regularizer is not None and not isinstance(regularizer, WeightDecayRegularizer):
            raise TypeError(f"ParamAttr: {regularizer!r} is not a regularizer")
        self.name = name
        self.initializer = initializer
        self.learning_rate = float(learning_rate)
        self.regularizer = regularizer
        self.trainable = trainable
        self.do_model_average = do_model_average
        self.need_clip = need_clip

    @staticmethod
    def _to_attr(attr: "ParamAttrLike") -> "ParamAttr | Literal[False]":
        """False means that there is to be no parameter."""
        if attr is None or attr is True:
            return ParamAttr()
        if attr is False or isinstance(attr, ParamAttr):
            return attr
        if isinstance(attr, str):
            return ParamAttr(name=attr or None)
        if isinstance(attr, Initializer):
            return ParamAttr(initializer=attr)
        if isinstance(attr, WeightDecayRegularizer):
            return ParamAttr(regularizer=attr)
        raise TypeError(f"{attr!r} cannot be made into a ParamAttr")


ParamAttrLike: TypeAlias = ParamAttr | Initializer | WeightDecayRegularizer | str | bool | None


def make_parameter(
    owner: str,
    shape: Iterable[Any],
    dtype: DTypeLike | None,
    attr: ParamAttr,
    is_bias: bool,
    default_initializer: Initializer | None,
) -> Parameter:
    """Unless `attr` names it, the parameter is called such as `<owner>.w_0`."""
    dims = [operator.index(size) for size in shape]
    if any(size < 0 for size in dims):
        raise ValueError(f"a parameter's shape must be known, but is {dims}")
    name = attr.name or unique_name.generate(f"{owner}.{'b' if is_bias else 'w'}")
    with Untraced():
        zeros = ops.full(shape=dims, value=0, dtype=to_dtype_or_default(dtype))
        parameter = Parameter(zeros, name=name, trainable=attr.trainable)
        (attr.initializer or _default_initializer(is_bias, default_initializer))(parameter, None)
    parameter.optimize_attr = {"learning_rate": attr.learning_rate}
    parameter.regularizer = attr.regularizer
    parameter.do_model_average = attr.do_model_average
    parameter.need_clip = attr.need_clip
    add_parameter(parameter)
    return parameter


def create_parameter(
    shape: Iterable[Any],
    dtype: DTypeLike,
    name: str | None = None,
    attr: ParamAttrLike = None,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Parameter:
    """A parameter that belongs to no Layer until it is assigned to one."""
    options = ParamAttr._to_attr(name if attr is None else attr)
    if options is False:
        raise ValueError("create_parameter: attr must not be False")
    if default_initializer is not None and not callable(default_initializer):
        raise TypeError(f"create_parameter: {default_initializer!r} is not an initializer")
    owner = name or unique_name.generate("create_parameter")
    return make_parameter(owner, shape, dtype, options, is_bias, default_initializer)
