"""Scopes, which hold the parameters and optimizer state of Programs by name."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa import _missing
from proa._C import Tensor, Untraced, call_on, to_tensor
from proa._C.graph import identity
from proa.framework.place import gpu_of

# The eager tensors that stand for a variable of whichever Scope a Program runs in, by identity.
_declared: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


def declare(tensor: Tensor) -> None:
    """Makes an eager tensor stand for the variable of its name, in whichever Scope is in use."""
    _declared.setdefault(identity(tensor), tensor)


def declared(captures: Sequence[Tensor]) -> list[Tensor | None]:
    """For each capture, the tensor that was declared; None for one that is simply eager."""
    return [_declared.get(identity(capture)) for capture in captures]


class Variable:
    """One named tensor of a Scope. It serves as its own `get_tensor()`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._value: Tensor | None = None
        # What Layers and optimizers hold, which shows the value while the Scope is the global one.
        self._handle: Tensor | None = None

    def get_tensor(self) -> Variable:
        return self

    def set(self, array: Any, place: Any = None) -> None:
        value = call_on(gpu_of(place), to_tensor, np.asarray(array))
        old = self._value
        if old is not None and (old.shape, old.dtype) == (value.shape, value.dtype):
            with Untraced():
                old.set_value(value)
        else:
            self._value, self._handle = value, None

    def shape(self) -> list[int]:
        return self._tensor().shape

    def _is_initialized(self) -> bool:
        return self._value is not None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        with Untraced():
            return np.asarray(self._tensor().numpy(), dtype)

    def _tensor(self) -> Tensor:
        if self._value is None:
            raise RuntimeError(f"{self._name} has no value in this scope; run the startup program")
        return self._value

    def _show(self) -> None:
        if self._handle is not None and self._value is not None:
            with Untraced():
                self._handle._share(self._value)


class Scope:
    """The values of Programs' variables, by name."""

    def __init__(self) -> None:
        self._variables: dict[str, Variable] = {}

    def var(self, name: str) -> Variable:
        """Makes it if need be."""
        return self._variables.setdefault(name, Variable(name))

    def find_var(self, name: str) -> Variable | None:
        return self._variables.get(name)

    def local_var_names(self) -> list[str]:
        return list(self._variables)

    def erase(self, names: Sequence[str]) -> None:
        for name in names:
            self._variables.pop(name, None)

    def _initialize(self, handle: Tensor, array: NDArray[Any]) -> None:
        variable = self.var(handle.name)
        variable.set(array)
        variable._handle = handle
        if self is _global:
            variable._show()

    def _value_of(self, handle: Tensor) -> Tensor:
        value = (self.find_var(handle.name) or Variable(handle.name))._tensor()
        if (value.shape, value.dtype) != (handle.shape, handle.dtype):
            raise ValueError(
                f"{handle.name} is {value.dtype.name}{value.shape} in this scope, but the program "
                f"needs {handle.dtype.name}{handle.shape}"
            )
        return value


_global = Scope()


def global_scope() -> Scope:
    """The Scope that an Executor uses unless it is given another."""
    return _global


def _switch(scope: Scope) -> Scope:
    global _global
    previous, _global = _global, scope
    for variable in scope._variables.values():
        variable._show()
    return previous


@contextlib.contextmanager
def scope_guard(scope: Scope) -> Iterator[None]:
    """Makes `scope` the global one."""
    if not isinstance(scope, Scope):
        raise TypeError(f"scope_guard takes a Scope, not a {type(scope).__name__}")
    previous = _switch(scope)
    try:
        yield
    finally:
        _switch(previous)


_missing.explain_missing_names(__name__)
