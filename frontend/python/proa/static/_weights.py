"""The parameters of the layers in `static.nn`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, Untraced
from proa.framework.dtypes import DTypeLike
from proa.nn import functional
from proa.nn._param_attr import ParamAttr, ParamAttrLike, make_parameter
from proa.nn.initializer import Assign, Initializer
from proa.regularizer import WeightDecayRegularizer


class WeightNormParamAttr(ParamAttr):
    """Has a function of `static.nn` train a weight as g * v / |v|, with one g and one norm for each
    index of `dim`, or one in all. For a Layer there is `nn.utils.weight_norm`."""

    def __init__(
        self,
        dim: int | None = None,
        name: str | None = None,
        initializer: Initializer | None = None,
        learning_rate: float = 1.0,
        regularizer: WeightDecayRegularizer | None = None,
        trainable: bool = True,
        do_model_average: bool = False,
        need_clip: bool = True,
    ) -> None:
        options = name, initializer, learning_rate, regularizer, trainable, do_model_average
        self._plain = ParamAttr(*options, need_clip)
        vars(self).update(vars(self._plain), dim=dim)
        del self.initializer

    def __getattr__(self, name: str) -> Any:
        if name == "initializer":  # Whoever asks is about to make a plain parameter.
            raise NotImplementedError(
                "a Layer takes no WeightNormParamAttr; use nn.utils.weight_norm"
            )
        raise AttributeError(name)


def weight(
    owner: str,
    shape: Sequence[int],
    dtype: DTypeLike,
    attr: ParamAttrLike,
    default: Initializer | None = None,
) -> Tensor:
    options = ParamAttr._to_attr(attr)
    if options is False:
        raise ValueError("a weight's attr must not be False")
    if not isinstance(options, WeightNormParamAttr):
        return make_parameter(owner, shape, dtype, options, False, default)

    def part(suffix: str, sizes: Sequence[int], **changes: Any) -> Tensor:
        named = ParamAttr()
        vars(named).update(vars(options._plain), **changes)
        named.name = f"{options.name or owner + '.w_0'}_{suffix}"
        return make_parameter(owner, sizes, dtype, named, False, default)

    kept = None if options.dim is None else range(len(shape))[options.dim]
    axes = tuple(axis for axis in range(len(shape)) if axis != kept)
    v = part("v", shape)
    with Untraced():
        lengths = np.sqrt(np.square(v.numpy()).sum(axes, keepdims=True))
    g = part("g", lengths.shape, initializer=Assign(lengths))
    return g * v / (v.square().sum(list(axes), keepdim=True).sqrt() if axes else v.abs())


def bias(owner: str, shape: Sequence[int], dtype: DTypeLike, attr: ParamAttrLike) -> Tensor | None:
    options = ParamAttr._to_attr(attr)
    return None if options is False else make_parameter(owner, shape, dtype, options, True, None)


def activated(x: Tensor, activation: str | None) -> Tensor:
    if activation is None:
        return x
    function = getattr(functional, activation, None)
    if function is None:
        raise ValueError(f"there is no activation named {activation!r}")
    result: Tensor = function(x)
    return result
