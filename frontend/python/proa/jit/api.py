"""to_static, and its switches."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from proa import _missing
from proa._C import Tensor, is_tracing
from proa.jit import _conversion, _static_function
from proa.jit._loading import load
from proa.jit._saving import save
from proa.jit._static_function import StaticFunction
from proa.jit.marker import not_to_static
from proa.nn.layer.layers import Layer
from proa.static._input_spec import declared_dims
from proa.static._options import BuildStrategy, check_strategy

__all__ = [
    "StaticFunction",
    "enable_to_static",
    "ignore_module",
    "load",
    "not_to_static",
    "save",
    "set_dynamic_shape",
    "to_static",
]


def to_static(
    function: Any = None,
    input_spec: Sequence[Any] | None = None,
    build_strategy: BuildStrategy | None = None,
    backend: str | None = None,
    *,
    full_graph: bool | None = None,
    property: bool = False,
) -> Any:
    """Makes a function, or a Layer's forward, run as one optimized program. It is a decorator too.

    A dim of None in `input_spec` lets one program serve every size. What cannot be converted runs
    eagerly with a warning, or is an error if `full_graph`. `backend` names a compiler of Paddle's,
    and has no effect.
    """
    check_strategy(build_strategy)
    if property:
        raise NotImplementedError("to_static: property is not supported")
    if backend not in (None, "CINN", "PHI", "PCC"):
        raise ValueError(
            f"to_static: backend must be None, 'CINN', 'PHI' or 'PCC', not {backend!r}"
        )

    def decorate(target: Any) -> Any:
        if not callable(target):
            raise TypeError(f"to_static takes a function or a Layer, not a {type(target).__name__}")
        called = target.forward if isinstance(target, Layer) else target
        plain = called.dygraph_function if isinstance(called, StaticFunction) else called
        static = StaticFunction(plain, input_spec, bool(full_graph))
        if not isinstance(target, Layer):
            return static
        vars(target)["forward"] = static
        return target

    return decorate if function is None else decorate(function)


def ignore_module(modules: Sequence[ModuleType]) -> None:
    """Treats every function of these modules and packages as `not_to_static`."""
    _conversion.ignored.update(module.__name__ for module in modules)


def set_dynamic_shape(variable: Tensor, shape_list: Sequence[int | None]) -> None:
    """Tells Paddle which dims a loop will change. A trace here finds that out by itself, so this
    only checks its arguments."""
    if is_tracing():
        if not isinstance(variable, Tensor):
            raise TypeError(f"set_dynamic_shape takes a tensor, not a {type(variable).__name__}")
        declared_dims(size for size in shape_list if not isinstance(size, Tensor))


def enable_to_static(enable_to_static_bool: bool) -> None:
    """With False, every to_static function runs eagerly, as for debugging."""
    if not isinstance(enable_to_static_bool, bool):
        raise TypeError(f"enable_to_static takes a bool, not {enable_to_static_bool!r}")
    _static_function.enabled = enable_to_static_bool


_missing.explain_missing_names(__name__)
