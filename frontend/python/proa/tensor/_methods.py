"""The methods of Tensor, other than those that the extension defines."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import NDArray

from proa import _C
from proa._C import Tensor, ops
from proa.framework import unique_name
from proa.framework.backward import note_persistable
from proa.framework.dtypes import DTypeLike, to_dtype, to_numpy_dtype
from proa.framework.grad_mode import no_grad
from proa.framework.mode import conversion
from proa.framework.place import CUDAPlace, Place, gpu_of, place_of
from proa.tensor import (
    _generated,
    _indexing,
    _method_table,
    _numpy_functions,
    _storage,
    constructors,
    creation,
    manipulation,
    math,
    to_string,
)
from proa.tensor._arguments import (
    ArgumentError,
    Operand,
    Shape,
    Size,
    aliased,
    converted,
    deliver,
    dims,
    is_in_program,
    like,
    pinned,
    product,
    spread,
    stated_dims,
)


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
    memo[id(self)] = result = _C.call_on(
        self._gpu, _rebuild, type(self), self.numpy(), name, self.stop_gradient
    )
    vars(result).update(copy.deepcopy(vars(self), memo))
    return result


def _copy(self: Tensor) -> Tensor:
    result = type(self).__new__(type(self))
    Tensor.__init__(result)
    result._rebind(self)
    vars(result).update(vars(self))
    return result


def _format(self: Tensor, spec: str) -> str:
    if (self.ndim == 0 and not self._is_traced) or (spec and set(self.shape) <= {1}):
        return format(self.item(), spec)
    return object.__format__(self, spec)


def _astype(self: Tensor, dtype: DTypeLike) -> Tensor:
    """The tensor itself if it has that dtype already."""
    return converted(self, to_dtype(dtype))


def _to_any(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Takes a device, a dtype or another tensor, by position or by name.

    As in Paddle, a dtype that is given by its name makes a copy even if it is the tensor's own,
    and a copy that is made under `no_grad` is still trainable if the tensor is.
    """
    if unknown := kwargs.keys() - {"device", "dtype", "other", "blocking", "non_blocking"}:
        raise TypeError(f"to() got unexpected arguments: {sorted(unknown)}")
    gpu = self._gpu if kwargs.get("device") is None else gpu_of(kwargs["device"])
    kind, is_named = self.dtype, False
    for value in (*args, kwargs.get("other"), kwargs.get("dtype")):
        if isinstance(value, Tensor):
            gpu, kind = value._gpu, value.dtype
        elif isinstance(value, Place) or str(value).lower().startswith(("cpu", "gpu", "cuda")):
            gpu = gpu_of(value)
        elif value is not None and not isinstance(value, bool):
            kind, is_named = to_dtype(value), not isinstance(value, _C.dtype)
    result = manipulation.cast(self, kind) if is_named else converted(self, kind)
    return _as_trainable_as(self, result._on(gpu))


def _to_given(
    self: Tensor,
    device: Place | str | None = None,
    dtype: DTypeLike | None = None,
    blocking: bool | None = None,
) -> Tensor:
    """`to`, with each argument in its own place."""
    if not isinstance(blocking, bool | None):
        raise ArgumentError(f"blocking must be a bool or None, but is {blocking!r}")
    return _to_any(self, device=device, dtype=None if dtype is None else to_dtype(dtype))


def _as_trainable_as(self: Tensor, result: Tensor) -> Tensor:
    if result.stop_gradient and not self.stop_gradient and result.is_floating_point():
        _set_requires_grad(result)
    elif result._gpu != self._gpu and not result.stop_gradient and not result._is_traced:
        result.retain_grads()  # In Paddle a copy on another device is a leaf, and so has a `grad`.
    return result


def _moved(self: Tensor, gpu: int | None) -> Tensor:
    result = _as_trainable_as(self, self._on(gpu))
    if result is not self and self.persistable:
        result.persistable = True
    return result


def _cpu(self: Tensor) -> Tensor:
    """The tensor itself if it is on the CPU, and otherwise a copy that gradients pass through."""
    return _moved(self, None)


def _cuda(self: Tensor, device_id: int | None = None, blocking: bool = True) -> Tensor:
    """The tensor itself if it is on that GPU, and otherwise a copy that gradients pass through.
    By default the GPU is the current one, or else the first."""
    return _moved(
        self, CUDAPlace((_C.current_gpu() or 0) if device_id is None else device_id).get_device_id()
    )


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


_iterate = Tensor.__iter__


def _rows(self: Tensor) -> Iterator[Tensor]:
    return _iterate(pinned(self, [0]) if self._is_traced and self.ndim else self)


def _reversed_rows(self: Tensor) -> Iterator[Tensor]:
    places, whole = reversed(range(len(self))), pinned(self, [0])
    return (whole[i] for i in places)


@aliased
def _new_full(
    self: Tensor,
    shape: Shape,
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: Place | str | None = None,
) -> Tensor:
    gpu = self._gpu if device is None else gpu_of(device)
    return _C.call_on(gpu, creation.full, shape, fill_value, self.dtype if dtype is None else dtype)


def _new_filled(value: float) -> Callable[..., Tensor]:
    @spread(1)
    @aliased
    def make(
        self: Tensor,
        shape: Shape,
        *,
        dtype: DTypeLike | None = None,
        device: Place | str | None = None,
    ) -> Tensor:
        return _new_full(self, shape, value, dtype=dtype, device=device)

    return make


def _caster(kind: str) -> Callable[[Tensor], Tensor]:
    def cast(self: Tensor) -> Tensor:
        return _astype(self, kind)

    return cast


def _invert(self: Tensor) -> Tensor:
    return ops.bitwise_not(self)


def _rank(self: Tensor) -> int:
    return self.ndim


def _element_size(self: Tensor) -> int:
    return to_numpy_dtype(self.dtype).itemsize


def _type_as(self: Tensor, other: Tensor) -> Tensor:
    return converted(self, other.dtype)


def _shift_left(self: Tensor, other: Tensor | int, is_arithmetic: bool = True) -> Tensor:
    return _generated.bitwise_left_shift(*_integers(self, other), is_arithmetic)


def _shift_right(self: Tensor, other: Tensor | int, is_arithmetic: bool = True) -> Tensor:
    return _generated.bitwise_right_shift(*_integers(self, other), is_arithmetic)


def _shift_other_left(self: Tensor, other: int, is_arithmetic: bool = True) -> Tensor:
    return _generated.bitwise_left_shift(*_integers(other, self), is_arithmetic)


def _shift_other_right(self: Tensor, other: int, is_arithmetic: bool = True) -> Tensor:
    return _generated.bitwise_right_shift(*_integers(other, self), is_arithmetic)


def _integers(x: Tensor | int, y: Tensor | int) -> tuple[Tensor, Tensor]:
    x, y = _C.promote(x, y)
    if not x.is_integer():
        raise TypeError(f"a shift needs integers, but got {x.dtype.name}")
    return x, y


def _apply(self: Tensor, func: Callable[[Tensor], Tensor]) -> Tensor:
    """`func` of a tensor that requires no gradient."""
    if not self.stop_gradient:
        raise RuntimeError("apply needs a tensor that requires no gradient")
    return func(self)


def _apply_in_place(self: Tensor, func: Callable[[Tensor], Tensor]) -> Tensor:
    """`apply`, written into the tensor."""
    return deliver(_apply(self, func), self)


class Methods(_method_table.Methods, _storage.Methods):
    """`attach` copies these to Tensor, and tools/opgen/method_stubs.py writes their stub."""

    _is_number = False  # See static._numbers.

    @property
    def persistable(self: Any) -> bool:
        """`append_backward` takes a value of a Program that has this for a parameter."""
        return bool(vars(self).get("persistable", False))

    @persistable.setter
    def persistable(self: Any, value: bool) -> None:
        vars(self)["persistable"] = value
        if self._is_traced:
            note_persistable(self)

    @property
    def T(self: Any) -> Tensor:
        """With its axes reversed."""
        return _reversed_axes(self)

    @property
    def mT(self: Any) -> Tensor:
        """With its last two axes swapped."""
        return manipulation.matrix_transpose(self)

    @property
    def data(self: Any) -> Tensor:
        """The same elements without their history. Assigning makes this a view of the value."""
        return Tensor.detach(self)

    @data.setter
    def data(self: Any, value: Tensor) -> None:
        self._share(value)

    @property
    def place(self: Any) -> Place:
        return place_of(self._gpu)

    @property
    def requires_grad(self: Any) -> bool:
        return not self.stop_gradient

    @requires_grad.setter
    def requires_grad(self: Any, wanted: bool) -> None:
        self.stop_gradient = not wanted

    @property
    def size(self: Any) -> Size:
        """The number of elements, which is a tensor if only a run can tell."""
        return product(stated_dims(self))

    __and__ = __rand__ = _generated.bitwise_and
    __array_function__ = _numpy_functions.array_function
    __copy__ = _copy
    __deepcopy__ = _deepcopy
    __div__ = math.divide
    __format__ = _format
    __invert__ = _invert
    __iter__ = _rows
    __lshift__ = _shift_left
    __rlshift__ = _shift_other_left
    __rshift__ = _shift_right
    __rrshift__ = _shift_other_right
    __or__ = __ror__ = _generated.bitwise_or
    __reduce__ = _reduce
    __repr__ = to_string.describe
    __reversed__ = _reversed_rows
    __xor__ = __rxor__ = _generated.bitwise_xor
    _initialize = constructors.initialize
    _to = _to_given
    apply = _apply
    apply_ = _apply_in_place
    astype = _astype
    contiguous = _contiguous
    copy_ = _copy_from
    cpu = _cpu
    cuda = _cuda
    detach_ = _detach_in_place
    dim = ndimension = _rank
    element_size = _element_size
    gradient = _gradient
    new_empty = new_zeros = _new_filled(0)
    new_full = _new_full
    new_ones = _new_filled(1)
    requires_grad_ = _set_requires_grad
    to = _to_any
    type_as = _type_as

    bool = _caster("bool")
    uint8 = byte = _caster("uint8")
    int8 = char = _caster("int8")
    int16 = short = _caster("int16")
    int32 = int = _caster("int32")
    int64 = long = _caster("int64")
    float16 = half = _caster("float16")
    bfloat16 = _caster("bfloat16")
    float32 = float = _caster("float32")
    float64 = double = _caster("float64")
    complex64 = cfloat = _caster("complex64")
    complex128 = cdouble = _caster("complex128")


def attach() -> None:
    machinery = vars(type("Empty", (), {}))
    for methods in reversed(Methods.__mro__[:-1]):
        for name, member in vars(methods).items():
            if name not in machinery:
                setattr(Tensor, name, member)
    _C.set_advanced_indexing(_indexing.getitem, _indexing.setitem)
