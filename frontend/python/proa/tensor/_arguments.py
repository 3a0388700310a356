"""The forms that arguments take, and sizes that may be known only at run time."""

import contextlib
import functools
import inspect
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from proa import _C
from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import HALVES, DTypeLike, to_dtype
from proa.framework.mode import conversion, export
from proa.framework.place import gpu_of

Size: TypeAlias = int | Tensor
Shape: TypeAlias = Sequence[Size] | Tensor
Axes: TypeAlias = int | Sequence[int] | None
Operand: TypeAlias = Tensor | float

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")

# A tuple, since comparing by identity is quicker than hashing an enum.
_INEXACT = (
    dtype.float32,
    dtype.float64,
    dtype.float16,
    dtype.bfloat16,
    dtype.complex64,
    dtype.complex128,
)
_HALVES = tuple(HALVES)
_SIZES = (int, np.integer, Tensor)
# For each keyword, the parameters that it may stand for. The first that a function has is meant.
_ALIASES = {
    "A": ("x",),
    "dim": ("axis",),
    "dim0": ("axis0",),
    "dim1": ("axis1",),
    "dims": ("axis", "repeat_times"),
    "end_dim": ("stop_axis",),
    "exponent": ("y",),
    "input": ("x", "arr"),
    "lambd": ("lam",),
    "m": ("num_columns",),
    "mat2": ("y",),
    "n": ("num_rows",),
    "ord": ("p",),
    "other": ("y",),
    "perm": ("axis0",),
    "size": ("shape",),
    "start_dim": ("start_axis",),
    "tensors": ("x",),
    "vec2": ("y",),
}
_ABOUT_THE_RESULT = ("out", "device", "requires_grad", "pin_memory")


class ArgumentError(ValueError, TypeError, AssertionError):
    """A bad value, where Paddle raises TypeError or asserts. It can be caught as any of them."""


def aliased(function: _Function) -> _Function:
    """Adds the keywords that Paddle shares with PyTorch: `dim`, `input`, `out` and their kin."""
    code = inspect.unwrap(function).__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    aliases = {
        alias: name
        for alias, meanings in _ALIASES.items()
        for name in reversed(meanings)
        if name in names and alias not in names
    }
    extras = frozenset({*aliases, *_ABOUT_THE_RESULT}.difference(names))

    def translate(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given = {key: kwargs.pop(key) for key in extras.intersection(kwargs)}
        for alias in given.keys() & aliases.keys():
            if aliases[alias] in kwargs:
                raise ValueError(f"{function.__name__} got both {aliases[alias]} and {alias}")
            kwargs[aliases[alias]] = given[alias]
        if given.get("pin_memory"):
            raise NotImplementedError(f"{function.__name__}: pin_memory is not supported")
        if given.get("device") is None:
            result = function(*args, **kwargs)
        else:
            gpu = gpu_of(given["device"])
            result = _C.call_on(gpu, function, *args, **kwargs)._on(gpu)
        result = deliver(result, given.get("out"))
        if given.get("requires_grad"):
            result.stop_gradient = False
        return result

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not kwargs:
            return function(*args)
        return function(*args, **kwargs) if extras.isdisjoint(kwargs) else translate(args, kwargs)

    return cast(_Function, call)


def spread(position: int) -> Callable[[_Function], _Function]:
    """Lets the list at `position` come as separate sizes, as in `x.reshape(2, 3)`."""

    def decorate(function: _Function) -> _Function:
        # Without keywords there are no aliases, so that call need not pass through `aliased`.
        bare = getattr(function, "__wrapped__", function)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if len(args) > position and isinstance(args[position], _SIZES):
                end = position + 1
                while end < len(args) and isinstance(args[end], _SIZES):
                    end += 1
                # A tensor on its own is the whole list.
                if end > position + 1 or not isinstance(args[position], Tensor):
                    args = (*args[:position], args[position:end], *args[end:])
            return function(*args, **kwargs) if kwargs else bare(*args)

        return cast(_Function, call)

    return decorate


def in_float32(function: _Function) -> _Function:
    """For a function of several ops, whose inner values float16 or bfloat16 would not hold. If its
    first argument is such a tensor, it computes in float32, and its result is rounded once. A
    second argument of another floating dtype promotes the result, as in an operator."""
    first, second = function.__code__.co_varnames[:2]

    def widen(x: Any) -> Any:
        return converted(x, dtype.float32) if isinstance(x, Tensor) and x.dtype in _HALVES else x

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        x = args[0] if args else kwargs.get(first)
        if not isinstance(x, Tensor) or x.dtype not in _HALVES:
            return function(*args, **kwargs)
        result = function(*map(widen, args), **{key: widen(each) for key, each in kwargs.items()})
        y = args[1] if len(args) > 1 else kwargs.get(second)
        promotes = isinstance(y, Tensor) and y.ndim and y.dtype in _INEXACT and y.dtype != x.dtype
        return result if promotes or result.is_complex() else converted(result, x.dtype)

    return cast(_Function, call)


def is_in_program(x: Tensor) -> bool:
    """Whether an op on x would be added to a program, and not run."""
    return x._is_traced or _C.is_tracing()


@contextlib.contextmanager
def one_write(x: Tensor) -> Iterator[None]:
    """Has `inplace_version` count a change of x's shape or memory, which writes no element."""
    before = None if not isinstance(x, Tensor) or is_in_program(x) else x.inplace_version
    yield
    if before is not None and not x._is_traced and x.inplace_version != before + 1:
        offset = vars(x).get("_version_offset", 0)
        x._version_offset = offset + before + 1 - x.inplace_version


def _replace(out: Tensor, result: Tensor) -> None:
    """Writes in place if the result fits. Otherwise `out` takes its dtype, shape and memory."""
    sizes = zip(out.shape, result.shape, strict=False)
    fits = out.ndim == result.ndim and all(a == b or -1 in (a, b) for a, b in sizes)
    if out.dtype is result.dtype and fits:
        out._assign(result)
    elif conversion.apply is not None and _C.is_tracing():
        raise _C.TracedValueError("a program cannot change the dtype or the shape of an output")
    elif out.dtype is result.dtype and _C.is_tracing():
        out._assign(result)  # It says why not.
    elif is_in_program(out) or is_in_program(result):
        out._rebind(result)
    elif out.is_leaf and (result.stop_gradient or not out.stop_gradient):
        with one_write(out):
            out._share(result)  # A parameter stays one.
    else:
        with one_write(out):
            out._rebind(result)


def deliver(result: _Result, out: _Result | None) -> _Result:
    """Writes a tensor, or each of several, to `out` if there is one."""
    if out is None:
        return result
    if isinstance(out, Tensor) and isinstance(result, Tensor):
        _replace(out, result)
        return out
    for part, target in zip(cast(Any, result), cast(Any, out), strict=True):
        deliver(part, target)
    return out


def floating(x: Tensor) -> Tensor:
    """x, as float32 if it holds integers or bools."""
    if isinstance(x, Tensor) and x.dtype not in _INEXACT:
        return ops.cast(x, dtype=dtype.float32)
    return x


def converted(x: Tensor, kind: dtype) -> Tensor:
    return x if x.dtype is kind else ops.cast(x, dtype=kind)


def converted_if_given(x: Tensor, kind: DTypeLike | None) -> Tensor:
    return x if kind is None else converted(x, to_dtype(kind))


def flat_unless(x: Tensor, axis: int | None) -> Tensor:
    """x, or its elements as a vector if no axis is given."""
    return ops.flatten(x, start_axis=0, stop_axis=-1) if axis is None else x


def like(value: Operand, x: Tensor) -> Tensor:
    """A number or a tensor, as a tensor of x's dtype."""
    if isinstance(value, Tensor):
        return converted(value, x.dtype)
    return ops.full(shape=(), value=plain(value), dtype=x.dtype)._beside(x)


def plain(value: Any) -> Any:
    """A NumPy scalar or array as Python numbers, and anything else as it is."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def sizes(shape: Shape | int) -> Shape:
    """What an op takes as an int array."""
    shape = plain(shape)
    for size in shape if isinstance(shape, list | tuple) else [shape]:
        if isinstance(size, Tensor) and not size.is_integer():
            raise ArgumentError(f"a shape must hold integers, but has {size.dtype.name}")
    return [shape] if isinstance(shape, int) else shape


def listed(axes: Axes | Tensor) -> list[int]:
    """Literal axes as a list, which is empty for None."""
    axes = axes.tolist() if isinstance(axes, Tensor) else plain(axes)
    if axes is None:
        return []
    return [axes] if isinstance(axes, int) else [operator.index(axis) for axis in axes]


def position(axis: int, rank: int) -> int:
    """The axis counted from the front. A 0-D tensor answers to 0 and -1."""
    axis, limit = operator.index(axis), max(rank, 1)
    if not -limit <= axis < limit:
        raise ArgumentError(f"axis {axis} is out of range for a tensor of rank {rank}")
    return axis % limit


def stated_dim(x: Tensor, axis: int) -> Size:
    """What a user's code sees: a number if it is known, and otherwise a 0-D tensor."""
    size = x.shape[axis]
    return size if size >= 0 else ops.shape64(x)[axis]


def stated_dims(x: Tensor) -> list[Size]:
    return [stated_dim(x, axis) for axis in range(x.ndim)]


def may_be_resized(x: Tensor) -> bool:
    """Whether x is a value of a model that may be saved, and then run on sizes other than its
    declared ones: of a Program, or of jit.save's trace."""
    return x._is_traced and (export.is_active or conversion.apply is None)


def may_vary(x: Tensor) -> bool:
    """Whether a run may find x with other sizes than its shape shows now."""
    return x._is_traced and (may_be_resized(x) or -1 in x.shape)


def dim(x: Tensor, axis: int) -> Size:
    """What our own functions compute with: as stated_dim, but a tensor if x may be resized.

    Shape rules know what such a tensor holds, but not the result of arithmetic on it.
    """
    size = x.shape[axis]
    return ops.shape64(x)[axis] if size < 0 or may_be_resized(x) else size


def dims(x: Tensor) -> list[Size]:
    return [dim(x, axis) for axis in range(x.ndim)]


def pinned(x: Tensor, axes: Iterable[int]) -> Tensor:
    """A view of x, for code that takes the sizes of these axes as numbers. A saved model that reads
    it refuses any other size there. Compiling for the declared sizes leaves no op of it."""
    if may_be_resized(x):
        # One at a time, since a reshape checks only the product.
        for axis in axes:
            if (size := x.shape[axis]) > 0:
                x = ops.reshape(x, [size if i == axis % x.ndim else 0 for i in range(x.ndim)])
    return x


def as_rows(x: Tensor, axes: Sequence[int]) -> Tensor:
    """x with these axes joined into a last one."""
    joined = [position(axis, x.ndim) for axis in axes]
    kept = [axis for axis in range(x.ndim) if axis not in joined]
    return ops.flatten(ops.transpose(x, perm=kept + joined), start_axis=len(kept), stop_axis=-1)


def product(factors: Sequence[Size]) -> Size:
    known = math.prod(factor for factor in factors if isinstance(factor, int))
    unknown = [factor for factor in factors if isinstance(factor, Tensor)]
    if not unknown:
        return known
    total: Tensor = functools.reduce(operator.mul, unknown)
    return total if known == 1 else total * known


def check_rank(user: str, x: Tensor, *ranks: int) -> None:
    if x.ndim not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{user} needs a tensor of rank {wanted}, but got shape {x.shape}")


def check_tensor(user: str, *values: object) -> None:
    for value in values:
        if not isinstance(value, Tensor):
            raise ArgumentError(f"{user} needs a Tensor, but got {type(value).__name__}")


def check_index(user: str, index: Tensor) -> Tensor:
    if (
        isinstance(index, Tensor)
        and index.dtype is not dtype.int64
        and index.dtype is not dtype.int32
    ):
        raise ArgumentError(f"{user}: an index must be int32 or int64, but is {index.dtype.name}")
    return index


def integral(value: Size) -> Size:
    return value if isinstance(value, Tensor) else operator.index(value)


def checked_size(size: int) -> int:
    if operator.index(size) < 0:
        raise ArgumentError(f"a size must not be negative, but is {size}")
    return size


def flag(value: bool) -> bool:
    if not isinstance(plain(value), bool):
        raise TypeError(f"expected True or False, but got {value!r}")
    return value


def tolerance(value: Operand) -> Operand:
    if isinstance(value, bool):
        raise TypeError("a tolerance must be a number, but is a bool")
    return value.item() if isinstance(value, np.ndarray) else value


def index_dtype(kind: DTypeLike) -> dtype:
    """The dtype that indices are asked for in."""
    found = None if kind is None else to_dtype(kind)
    if found is not dtype.int64 and found is not dtype.int32:
        raise ArgumentError(f"dtype must be int32 or int64, but is {kind}")
    return found


def left_operand(x: Operand, y: Operand) -> Tensor:
    """x as a Tensor, so that Python's own operators never answer."""
    return x if isinstance(x, Tensor) else _C.promote(x, y)[0]


def compared(x: Tensor) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"a comparison needs a Tensor first, but got {type(x).__name__}")
    return x


def widened(x: Operand, y: Operand) -> tuple[Tensor, Tensor]:
    """Both in one dtype. Unlike in the operators, a 0-D float widens a float tensor with dims."""
    if isinstance(x, Tensor) and isinstance(y, Tensor) and x.dtype is not y.dtype:
        dtype = _C.promote_types(x.dtype, y.dtype)
        if x.is_floating_point() and y.is_floating_point():
            return converted(x, dtype), converted(y, dtype)
    return _C.promote(x, y)


def truths(x: Tensor, y: Operand) -> tuple[Tensor, Tensor]:
    """Both in one dtype, for an op that only asks what is nonzero."""
    if isinstance(y, Tensor) and x.dtype is not y.dtype:
        return ops.cast(x, dtype=dtype.bool), ops.cast(y, dtype=dtype.bool)
    return _C.promote(x, y)


def assignable(x: Tensor, y: Operand) -> Tensor:
    """y in x's dtype, as the other operand of an op that writes into x.

    As in Paddle, a wider float or a complex y first widens x itself.
    """
    if isinstance(y, Tensor) and y.dtype is x.dtype:
        return y
    if isinstance(y, Tensor):  # Before x is changed.
        pairs = zip(reversed(y.shape), reversed(x.shape), strict=False)
        if y.ndim > x.ndim or any(a not in (1, -1, b) and b != -1 for a, b in pairs):
            raise ValueError(f"cannot write shape {y.shape} into shape {x.shape}")
    first, second = widened(x, y)
    if first.dtype is not x.dtype:
        if x.dtype not in _INEXACT and not first.is_complex():
            raise TypeError(
                f"cannot write a {first.dtype.name} result into a {x.dtype.name} tensor"
            )
        retyped(x, first)
    return second


def retyped(x: Tensor, result: Tensor) -> Tensor:
    """Writes `result` into x. For another dtype x gets new memory, and its views keep the old."""
    if result.shape != x.shape:
        raise ValueError(f"cannot write a result of shape {result.shape} into shape {x.shape}")
    if x.is_leaf and not x.stop_gradient and not x._is_traced:
        if _C.is_grad_enabled():
            raise ValueError("a leaf that requires a gradient cannot be written in place")
        with one_write(x):
            x._share(result)
    elif result.dtype is x.dtype:
        x._assign(result)
    else:
        with one_write(x):
            x._rebind(result)
    return x
