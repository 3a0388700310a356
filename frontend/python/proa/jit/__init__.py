"""Turns Python functions and Layers into programs, and saves and loads them."""

from collections.abc import Sequence
from typing import Any

from proa import _missing
from proa.jit import _static_function
from proa.jit._loading import TranslatedLayer, load
from proa.jit._saving import save
from proa.jit._static_function import StaticFunction
from proa.nn.layer.layers import Layer

__all__ = ["TranslatedLayer", "enable_to_static", "load", "not_to_static", "save", "to_static"]


def to_static(
    function: Any = None,
    input_spec: Sequence[Any] | None = None,
    build_strategy: None = None,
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
    if build_strategy is not None:
        raise NotImplementedError("to_static: build_strategy is not supported")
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


def not_to_static(func: Any = None) -> Any:
    """Under `full_graph` and in `save`, the function runs as it is written, and only while tracing:
    its `if` and `while` are not converted, and its side effects are not repeated."""
    if func is None:
        return not_to_static
    getattr(func, "__func__", func)._not_to_static = True
    return func


def enable_to_static(enable_to_static_bool: bool) -> None:
    """With False, every to_static function runs eagerly, as for debugging."""
    _static_function.enabled = enable_to_static_bool


_missing.explain_missing_names(__name__)
