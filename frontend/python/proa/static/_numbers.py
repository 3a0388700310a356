"""Python's numbers, where only a run knows their values: an unknown dim, `float(loss)`, or a count
that a tensor's loop keeps."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from proa._C import Tensor, TracedValueError, dtype, ops
from proa._C.graph import current_graph
from proa.framework.dtypes import COMPLEX, FLOATING, to_dtype_or_default
from proa.tensor._arguments import converted

_EXACT = (dtype.bool, dtype.int64, dtype.float64)  # By kind.
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_ON_BOOLS = (operator.and_, operator.or_, operator.xor)
_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)

PLAIN_NUMBERS = (int, float, np.bool_, np.integer, np.floating)


def kind_of(value: Any) -> int:
    """0 for a bool, 1 for an integer and 2 for the rest."""
    if isinstance(value, Tensor):
        return 2 if value.dtype in FLOATING | COMPLEX else int(value.dtype != dtype.bool)
    return 0 if isinstance(value, (bool, np.bool_)) else 1 + isinstance(value, (float, np.floating))


def exact(value: Any, kind: int = 0) -> Tensor:
    """A number of either sort as a plain 0-D tensor of Python's precision, and at least `kind`."""
    wanted = _EXACT[max(kind_of(value), kind)]
    if isinstance(value, Number):
        return converted(value.exact, wanted)
    plain = value.item() if isinstance(value, np.generic) else value
    made: Tensor = ops.full(shape=[], value=plain + 0, dtype=wanted)
    return made


class Number(Tensor):
    """Its operators are Python's. Any other function takes it as the 0-D tensor that `to_tensor`
    would make of the number."""

    _is_number = True
    exact: Tensor

    def __init__(self, value: Tensor) -> None:
        super().__init__()
        kind = kind_of(value)
        self.exact = converted(value.detach() if kind == 2 else value, _EXACT[kind])
        self._rebind(converted(self.exact, to_dtype_or_default(None)) if kind == 2 else self.exact)

    def __hash__(self) -> int:
        raise TracedValueError("a number that only a run knows cannot be a key or be in a set")

    def __round__(self, digits: int | None = None) -> "Number":
        raise TracedValueError("a number that only a run knows cannot be rounded by Python")

    def __neg__(self) -> "Number":
        return Number(-exact(self, 1))

    def __pos__(self) -> "Number":
        return Number(exact(self, 1))

    def __abs__(self) -> "Number":
        return Number(abs(exact(self, 1)))

    def __invert__(self) -> "Number":
        return Number(~exact(self, 1))


def _among_numbers(operation: Callable[..., Any], a: Any, b: Any) -> Number:
    kind = max(kind_of(a), kind_of(b), 0 if operation in (*_ON_BOOLS, *_COMPARISONS) else 1)
    has_fraction = operation is operator.pow and not isinstance(b, Number) and b < 0
    if operation is operator.truediv or has_fraction:
        kind = 2
    if operation in _DIVISIONS and isinstance(b, Number) and (graph := current_graph()):
        graph.check(exact(b, 1) != 0)
    elif operation in _DIVISIONS and not b:
        raise ZeroDivisionError("division by zero")
    return Number(operation(exact(a, kind), exact(b, kind)))


def _beside(number: Number, x: Tensor) -> Tensor:
    """As a literal does, it takes the tensor's dtype unless it is of a wider kind."""
    if kind_of(number) <= kind_of(x):
        return converted(number.exact, x.dtype)
    return converted(number.exact, dtype.float32) if kind_of(number) == 2 else number.exact


def _operator(operation: Callable[..., Any], is_reflected: bool) -> Callable[..., Any]:
    def apply(self: Number, other: Any) -> Any:
        if isinstance(other, (Number, *PLAIN_NUMBERS)):
            return _among_numbers(operation, *((other, self) if is_reflected else (self, other)))
        if isinstance(other, Tensor):
            own = _beside(self, other)
            return operation(other, own) if is_reflected else operation(own, other)
        if isinstance(other, (np.ndarray, complex)):
            raise TracedValueError(f"a number that only a run knows meets a {type(other).__name__}")
        return NotImplemented

    return apply


for _operation in (operator.add, operator.sub, operator.mul, operator.pow, *_DIVISIONS, *_ON_BOOLS):
    _name = _operation.__name__.rstrip("_")
    setattr(Number, f"__{_name}__", _operator(_operation, is_reflected=False))
    setattr(Number, f"__r{_name}__", _operator(_operation, is_reflected=True))
for _operation in _COMPARISONS:
    setattr(Number, f"__{_operation.__name__}__", _operator(_operation, is_reflected=False))
