"""Parameters whose initializers run later, or never."""

import copy
import threading
from collections.abc import Iterable
from typing import Any

from proa._C import Tensor
from proa._parameter import Parameter
from proa.framework.dtypes import DTypeLike
from proa.framework.program import Program
from proa.nn._param_attr import ParamAttr, ParamAttrLike, make_parameter
from proa.nn.initializer import Constant, Initializer, _default_initializer


class _Guards(threading.local):
    depth = 0


_guards = _Guards()
LAZY_HOOK = -1  # The key of `require_initialized` among a layer's pre-hooks, which no other has.


class LazyGuard:
    """The parameters that layers make inside it have no values until they are written, or their
    `initialize()` is called. That saves drawing weights for a model that is about to be loaded."""

    def __enter__(self) -> None:
        _guards.depth += 1

    def __exit__(self, *error: object) -> None:
        _guards.depth -= 1


def new_parameter(
    owner: str,
    shape: Iterable[Any],
    dtype: DTypeLike | None,
    attr: ParamAttrLike,
    is_bias: bool,
    default: Initializer | None,
) -> Parameter | None:
    """None if `attr` is False."""
    options = ParamAttr._to_attr(attr)
    if options is False:
        return None
    if not _guards.depth:
        return make_parameter(owner, shape, dtype, options, is_bias, default)
    blank = copy.copy(options)
    blank.initializer = Constant(0)
    parameter = make_parameter(owner, shape, dtype, blank, is_bias, None)
    parameter.set_init_func(options.initializer or _default_initializer(is_bias, default))
    return parameter


def replace_elements(tensor: Tensor, converted: Tensor) -> None:
    """For a cast or a move, after which a parameter that had no values still has none."""
    waits = isinstance(tensor, Parameter) and not tensor._is_initialized()
    tensor._share(converted)
    if waits and isinstance(tensor, Parameter) and tensor._init_func is not None:
        tensor.set_init_func(tensor._init_func)


def require_initialized(layer: Any, inputs: object) -> None:
    """A pre-hook, since a layer would otherwise compute with zeros. It goes once it has passed."""
    for parameter in layer.parameters(include_sublayers=False):
        if not parameter._is_initialized():
            raise RuntimeError(f"{parameter.name} has no values: load them, or call initialize()")
    layer._forward_pre_hooks.pop(LAZY_HOOK, None)


def initializing_program(parameters: list[Parameter]) -> Program:
    """Running it initializes those that have no values yet."""

    def initialize() -> None:
        for parameter in parameters:
            if not parameter._is_initialized():
                parameter.initialize()

    program = Program()
    program._before_run.append(initialize)
    return program
