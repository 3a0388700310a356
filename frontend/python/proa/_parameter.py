"""Parameters, and how they are named and initialized."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from proa._C import Tensor, Untraced, ops
from proa.framework.dtypes import DTypeLike, to_dtype_or_default
from proa.regularizer import WeightDecayRegularizer
from proa.utils import unique_name

if TYPE_CHECKING:
    from proa.nn.initializer import Initializer

ParamAttrLike: TypeAlias = "ParamAttr | Initializer | WeightDecayRegularizer | str | bool | None"


class Parameter(Tensor):
    """A tensor that a Layer owns and an optimizer updates. It is concrete in every mode."""

    def __init__(
        self,
        data: Tensor,
        requires_grad: bool = True,
        *,
        name: str | None = None,
        trainable: bool = True,
    ) -> None:
        if not isinstance(data, Tensor):
            raise TypeError(f"a Parameter is made from a Tensor, not a {type(data).__name__}")
        if data._is_traced:
            raise ValueError("a Parameter needs elements, and a value in a Program has none")
        super().__init__(data)
        self.name = name or unique_name.generate("_eager_param_base")
        self.stop_gradient = not (requires_grad and trainable)
        self.persistable = True
        self.optimize_attr: dict[str, float] = {"learning_rate": 1.0}
        self.regularizer: WeightDecayRegularizer | None = None
        self.do_model_average = True
        self.need_clip = True
        self.is_distributed = False

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        if not isinstance(trainable, bool):
            raise ValueError(f"trainable must be a bool, not {trainable!r}")
        self.stop_gradient = not trainable

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"

    def __str__(self) -> str:
        return repr(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        # Optimizers key their state by name, so a copy needs its own.
        name = self.name + unique_name.generate("_deepcopy")
        twin = memo[id(self)] = _restore(type(self), self.numpy(), name, self.trainable)
        twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        return twin

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _restore, (type(self), self.numpy(), self.name, self.trainable), self.__dict__


def _restore(kind: type[Parameter], array: Any, name: str, trainable: bool) -> Parameter:
    parameter = kind.__new__(kind)
    Parameter.__init__(parameter, Tensor(array), name=name, trainable=trainable)
    return parameter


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
    def _to_attr(attr: ParamAttrLike) -> ParamAttr | Literal[False]:
        """False means that there is to be no parameter."""
        from proa.nn.initializer import Initializer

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


# Each is told of every new parameter, so that a static Program can list its own.
creation_hooks: list[Callable[[Parameter], None]] = []


def make_parameter(
    owner: str,
    shape: Iterable[Any],
    dtype: DTypeLike | None,
    attr: ParamAttr,
    is_bias: bool,
    default_initializer: Initializer | None,
) -> Parameter:
    """Unless `attr` names it, the parameter is called such as `<owner>.w_0`."""
    from proa.nn.initializer import _default_initializer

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
    for hook in creation_hooks:
        hook(parameter)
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
    owner = name or unique_name.generate("create_parameter")
    return make_parameter(owner, shape, dtype, options, is_bias, default_initializer)
