"""Gives Tensor its methods: the functions that take one first, and those that are only methods."""

import copy
import math
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from proa import _C
from proa._C import Tensor, ops
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, to_dtype, to_numpy_dtype
from proa.framework.grad_mode import no_grad
from proa.framework.mode import conversion
from proa.framework.place import Place, check_place, current_place
from proa.tensor import _indexing, creation, logic, manipulation, to_string
from proa.tensor._arguments import (
    Operand,
    Shape,
    Size,
    converted,
    dims,
    is_in_program,
    like,
    pinned,
    product,
    spread,
    stated_dims,
)
from proa.tensor.math import add_n

_FIRST_PARAMETERS = ("x", "input", "arr", "condition", "sorted_sequence")
# Their first parameter has such a name, but they are not methods, or mean something else as one.
_FUNCTIONS_ONLY = {"assign", "cat", "column_stack", "concatenate", "dstack", "hstack", "multi_dot"}
_FUNCTIONS_ONLY |= {"row_stack", "shape", "vstack"}


def _rebuild(kind: type[Tensor], array: NDArray[Any], name: str, stop_gradient: bool) -> Tensor:
    x = kind.__new__(kind)
    Tensor.__init__(x, array)
    x.name, x.stop_gradient = name, stop_gradient
    return x


def _reduce(self: Tensor) -> tuple[Any, ...]:
    return _rebuild, (type(self), self.numpy(), self.name, self.stop_gradient), vars(self) or None


def _deepcopy(self: Tensor, memo: dict[int, Any]) -> Tensor:
    if self._is_traced:
        return ops.assign(self)
    if not self.is_leaf:
        raise RuntimeError("only a leaf tensor can be deep-copied; use clone() or detach()")
    name = unique_name.generate(f"{self.name}_deepcopy")
    memo[id(self)] = result = _rebuild(type(self), self.numpy(), name, self.stop_gradient)
    vars(result).update(copy.deepcopy(vars(self), memo))
    return result


def _copy(self: Tensor) -> Tensor:
    result = type(self).__new__(type(self))
    Tensor.__init__(result)
    result._rebind(self)
    vars(result).update(vars(self))
    return result


def _format(self: Tensor, spec: str) -> str:
    if (self.ndim == 0 and not self._is_traced) or (spec and math.prod(self.shape) == 1):
        return format(self.item(), spec)
    return object.__format__(self, spec)


def _astype(self: Tensor, dtype: DTypeLike) -> Tensor:
    """The tensor itself if it has that dtype already."""
    return converted(self, to_dtype(dtype))


def _to(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Takes a device, a dtype or another tensor, by position or by name.

    As in Paddle, a dtype that is given by its name makes a copy even if it is the tensor's own,
    and a copy that is made under `no_grad` is still trainable if the tensor is.
    """
    if unknown := kwargs.keys() - {"device", "dtype", "other", "blocking", "non_blocking"}:
        raise TypeError(f"to() got unexpected arguments: {sorted(unknown)}")
    check_place(kwargs.get("device"))
    kind, is_named = self.dtype, False
    for value in (*args, kwargs.get("other"), kwargs.get("dtype")):
        if isinstance(value, Tensor):
            kind = value.dtype
        elif isinstance(value, Place) or str(value).lower().startswith(("cpu", "gpu", "cuda")):
            check_place(value)
        elif value is not None and not isinstance(value, bool):
            kind, is_named = to_dtype(value), not isinstance(value, _C.dtype)
    result = manipulation.cast(self, kind) if is_named else converted(self, kind)
    if result.stop_gradient and not self.stop_gradient and result.is_floating_point():
        _set_requires_grad(result)
    return result


def _cuda(self: Tensor, device_id: int | None = None, blocking: bool = True) -> Tensor:
    check_place(f"gpu:{device_id or 0}")
    return self


def _contiguous(self: Tensor) -> Tensor:
    """As in Paddle, a strided view itself becomes dense, and so stops being a view."""
    if is_in_program(self):
        self._mark_view(self, lambda before: _contiguous(before[...]))
    elif not self.is_contiguous():
        self._share(ops.assign(self.detach()))
    return self


def _reversed_axes(self: Tensor) -> Tensor:
    return self if self.ndim == 1 else ops.transpose(self, perm=list(range(self.ndim))[::-1])


def _copy_from(self: Tensor, other: Tensor, blocking: bool = True) -> Tensor:
    """Takes the elements of `other`, unrecorded."""
    with no_grad():
        self._assign(ops.expand(like(other, self), dims(self)))
    return self


def _detach_in_place(self: Tensor) -> Tensor:
    self._rebind(self.detach())
    return self


def _gradient(self: Tensor) -> NDArray[Any] | None:
    return None if self.grad is None else self.grad.numpy()


def _set_requires_grad(self: Tensor, requires_grad: bool = True) -> Tensor:
    conversion.assigning(self, "stop_gradient").stop_gradient = not requires_grad
    return self


def _size(self: Tensor) -> Size:
    return product(stated_dims(self))


_iterate = Tensor.__iter__


def _rows(self: Tensor) -> Iterator[Tensor]:
    return _iterate(pinned(self, [0]) if self._is_traced and self.ndim else self)


def _reversed_rows(self: Tensor) -> Iterator[Tensor]:
    places, whole = reversed(range(len(self))), pinned(self, [0])
    return (whole[i] for i in places)


def _new_full(
    self: Tensor, shape: Shape, fill_value: Operand, *, dtype: DTypeLike | None = None
) -> Tensor:
    return creation.full(shape, fill_value, self.dtype if dtype is None else dtype)


def _new_filled(value: float) -> Callable[..., Tensor]:
    @spread(1)
    def make(self: Tensor, shape: Shape, *, dtype: DTypeLike | None = None) -> Tensor:
        return _new_full(self, shape, value, dtype=dtype)

    return make


def _caster(kind: str) -> Callable[[Tensor], Tensor]:
    return lambda self: _astype(self, kind)


_CASTS = {
    **{name: name for name in _C.dtype.__members__},
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_MEMBERS: dict[str, Any] = {
    "_is_number": False,  # See static._numbers.
    "__and__": logic.bitwise_and,
    "__copy__": _copy,
    "__deepcopy__": _deepcopy,
    "__format__": _format,
    "__invert__": logic.bitwise_not,
    "__iter__": _rows,
    "__or__": logic.bitwise_or,
    "__rand__": logic.bitwise_and,
    "__reduce__": _reduce,
    "__repr__": to_string.describe,
    "__reversed__": _reversed_rows,
    "__ror__": logic.bitwise_or,
    "__rxor__": logic.bitwise_xor,
    "__xor__": logic.bitwise_xor,
    "T": property(_reversed_axes),
    "add_n": add_n,
    "astype": _astype,
    "contiguous": _contiguous,
    "copy_": _copy_from,
    "cpu": lambda self: self,
    "cuda": _cuda,
    "data": property(Tensor.detach, Tensor._share),
    "detach_": _detach_in_place,
    "dim": lambda self: self.ndim,
    "element_size": lambda self: to_numpy_dtype(self.dtype).itemsize,
    "gradient": _gradient,
    "mT": property(manipulation.matrix_transpose),
    "ndimension": lambda self: self.ndim,
    "new_empty": _new_filled(0),
    "new_full": _new_full,
    "new_ones": _new_filled(1),
    "new_zeros": _new_filled(0),
    "persistable": False,
    "place": property(lambda self: current_place()),
    "requires_grad": property(
        lambda self: not self.stop_gradient,
        lambda self, wanted: setattr(self, "stop_gradient", not wanted),
    ),
    "requires_grad_": _set_requires_grad,
    "size": property(_size),
    "to": _to,
    "type_as": lambda self, other: converted(self, other.dtype),
    **{method: _caster(kind) for method, kind in _CASTS.items()},
}


def _takes_tensor_first(function: Any) -> bool:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = function.__code__
    return bool(code.co_argcount and code.co_varnames[0] in _FIRST_PARAMETERS)


def attach(*modules: ModuleType) -> None:
    for module in modules:
        for name in module.__all__:
            if name not in _FUNCTIONS_ONLY and _takes_tensor_first(getattr(module, name)):
                setattr(Tensor, name, getattr(module, name))
    for name, member in _MEMBERS.items():
        setattr(Tensor, name, member)
    _C.set_advanced_indexing(_indexing.getitem, _indexing.setitem)
