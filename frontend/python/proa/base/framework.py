"""Paddle's `base.framework`. `paddle.framework` gives these names too."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar

from proa import _C, _missing
from proa._C import Tensor, dtype
from proa._objects import load, save
from proa._parameter import Parameter
from proa.autograd import grad
from proa.base import core
from proa.base._tracer import Tracer
from proa.base._types import VarType, datatype_to_vartype
from proa.base.layer_helper import LayerHelper
from proa.device import set_device
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, to_dtype, to_dtype_or_default
from proa.framework.flags import get_flags, set_flags
from proa.framework.mode import in_dynamic_mode
from proa.framework.operations import Block
from proa.framework.place import (
    CUDAPinnedPlace,
    CustomPlace,
    IPUPlace,
    Place,
    XPUPinnedPlace,
    XPUPlace,
    to_place,
)
from proa.framework.program import (
    Program,
    default_main_program,
    default_startup_program,
    disable_static,
    enable_static,
    program_guard,
)
from proa.nn._param_attr import ParamAttr
from proa.static import cpu_places, cuda_places, device_guard, name_scope
from proa.utils._install_check import require_version

__all__ = [
    "Block", "CUDAPinnedPlace", "CustomPlace", "EagerParamBase", "IPUPlace", "LayerHelper",
    "ParamAttr", "Parameter", "Program", "Variable", "XPUPinnedPlace", "XPUPlace",
    "convert_np_dtype_to_dtype_", "convert_np_dtype_to_proto_type", "core", "cpu_places",
    "cuda_places", "default_main_program", "default_startup_program", "device_guard",
    "disable_signal_handler", "disable_static", "dtype", "dygraph_not_support", "dygraph_only",
    "enable_static", "get_flags", "grad", "grad_var_name", "in_dygraph_mode",
    "in_dynamic_or_pir_mode", "in_pir_executor_mode", "in_pir_mode", "load", "name_scope",
    "program_guard", "require_version", "save", "set_flags", "static_only", "unique_name",
    "use_pir_api",
]  # fmt: skip

_P = ParamSpec("_P")
_R = TypeVar("_R")

EagerParamBase = Parameter
Variable = Tensor
in_dygraph_mode = in_dynamic_mode


def in_pir_mode() -> bool:
    """Whether ops are added to a Program."""
    return not in_dynamic_mode()


def use_pir_api() -> bool:
    """True: proa has no older IR."""
    return True


in_dynamic_or_pir_mode = in_pir_executor_mode = use_pir_api


def _only_in(is_dynamic: bool, function: Callable[_P, _R]) -> Callable[_P, _R]:
    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if in_dynamic_mode() != is_dynamic:
            mode, switch = ("eager", "disable") if is_dynamic else ("static", "enable")
            raise AssertionError(f"{function.__name__} needs {mode} mode; call {switch}_static()")
        return function(*args, **kwargs)

    return checked


def dygraph_only(func: Callable[_P, _R]) -> Callable[_P, _R]:
    """Has a function raise AssertionError in static mode."""
    return _only_in(True, func)


def static_only(func: Callable[_P, _R]) -> Callable[_P, _R]:
    """Has a function raise AssertionError in eager mode."""
    return _only_in(False, func)


dygraph_not_support = static_only


def convert_np_dtype_to_dtype_(np_dtype: DTypeLike) -> dtype:
    """The `paddle.dtype` of that name."""
    try:
        return to_dtype(np_dtype)
    except TypeError as error:
        raise ValueError(str(error)) from None


def convert_np_dtype_to_proto_type(np_dtype: DTypeLike) -> VarType:
    """What Paddle 2's programs call the dtype."""
    return datatype_to_vartype[convert_np_dtype_to_dtype_(np_dtype)]


def disable_signal_handler() -> None:
    """Leaves signals to the program, as proa always does."""


def grad_var_name(var_name: str) -> str:
    return var_name + core.grad_var_suffix()


def _dygraph_tracer() -> Tracer | None:
    return Tracer() if in_dynamic_mode() else None


def _current_expected_place() -> Place:
    return to_place(None)


_current_expected_place_ = _current_expected_place
_set_expected_place = set_device


def _get_paddle_place(place: object) -> Place | None:
    return None if place is None else to_place(place)


@contextlib.contextmanager
def _dygraph_place_guard(place: object) -> Iterator[None]:
    before = to_place(None)
    set_device(to_place(place))
    try:
        yield
    finally:
        set_device(before)


def _stride_in_no_check_dy2st_diff() -> contextlib.AbstractContextManager[None]:
    """Lifts Paddle's ban on writes through a view under `to_static`. proa has no such ban."""
    return contextlib.nullcontext()


_no_check_dy2st_diff = _stride_in_no_check_dy2st_diff


def _manual_program_seed(value: int) -> None:
    default_main_program().random_seed = default_startup_program().random_seed = value


def _create_tensor(
    type: VarType = VarType.DENSE_TENSOR,
    name: str | None = None,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    persistable: bool | None = None,
    **kwargs: Any,
) -> Tensor:
    if type != VarType.DENSE_TENSOR:
        raise NotImplementedError(f"proa has only dense tensors, and no {type}")
    with _C.Untraced():
        tensor = _C.ops.full(shape=list(shape or []), value=0, dtype=to_dtype_or_default(dtype))
    tensor.name = name or unique_name.generate("generated_tensor")
    tensor.persistable = bool(persistable)
    return tensor


_missing.explain_missing_names(__name__)
