"""The forms that a distribution's arguments take, and the terms that several densities share."""

import math
import numbers
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from proa._C import Tensor, ops
from proa.framework.dtypes import finfo, get_default_dtype
from proa.tensor._arguments import Size, converted, dims, is_in_program, like
from proa.tensor.creation import to_tensor
from proa.tensor.random import gaussian

Parameter: TypeAlias = Tensor | float | Sequence[Any] | NDArray[Any]
SampleShape: TypeAlias = Iterable[Size]

_Kind = TypeVar("_Kind")


def expect(value: object, kind: type[_Kind], name: str) -> _Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, but is a {type(value).__name__}")
    return value


def tensors(*values: object, arrays: bool = True) -> list[Tensor]:
    """The values as tensors. Those that are none take the dtype and the device of the first tensor
    of floats, or else the dtype of the first array of floats, or else the default one."""
    allowed = (Tensor, numbers.Real, *((list, tuple, np.ndarray) if arrays else ()))
    for value in values:
        if not isinstance(value, allowed) or isinstance(value, bool):
            wanted = "a number, an array or a Tensor" if arrays else "a number or a Tensor"
            raise TypeError(f"a parameter must be {wanted}, but is a {type(value).__name__}")
    models = [each for each in values if isinstance(each, Tensor) and each.is_floating_point()]
    kinds: list[Any] = [each.dtype for each in models]
    kinds += [
        each.dtype for each in values if isinstance(each, np.ndarray) and each.dtype.kind == "f"
    ]
    kind = kinds[0] if kinds else get_default_dtype()

    def convert(value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value if value.is_floating_point() else value.astype(kind)
        made = to_tensor(np.asarray(value, np.float64), dtype=kind)
        return made._beside(models[0]) if models else made

    return [convert(value) for value in values]


def broadcast(*values: object, arrays: bool = True) -> list[Tensor]:
    """As `tensors`, in one shape and dtype."""
    first, *others = tensors(*values, arrays=arrays)
    found = [first, *(converted(each, first.dtype) for each in others)]
    if all(each.shape == found[0].shape and -1 not in each.shape for each in found):
        return found
    return list(ops.broadcast_tensors(found))


def observed(value: object, parameter: Tensor) -> Tensor:
    """A value whose probability is asked for, in a parameter's dtype. Other floats warn."""
    given = expect(value, Tensor, "value")
    if given.dtype is not parameter.dtype and given.is_floating_point():
        message = (
            f"a value of {given.dtype.name} becomes {parameter.dtype.name}, as the parameters are"
        )
        warnings.warn(message, stacklevel=3)
    return converted(given, parameter.dtype)


def require(holds: Tensor, message: str) -> None:
    """Checks parameters where their elements are known, which is not in a program."""
    if not is_in_program(holds) and not holds.all():
        raise ValueError(message)


def extended(shape: SampleShape, parameter: Tensor) -> list[Size]:
    """A sample's shape followed by a parameter's, of which a program may not know every size."""
    if not isinstance(shape, Iterable):
        raise TypeError(f"a shape must be a sequence, but is a {type(shape).__name__}")
    sizes = [size if isinstance(size, Tensor) else int(size) for size in shape]
    return sizes + dims(parameter)


def repeated(shape: SampleShape, parameter: Tensor) -> Tensor:
    """The parameter, once for each sample."""
    return ops.expand(parameter, extended(shape, parameter))


def uniform_noise(shape: SampleShape, parameter: Tensor, seed: int = 0) -> Tensor:
    """From 0 to 1, and neither of them, so that logarithms are finite."""
    limits = finfo(parameter.dtype)
    noise = ops.uniform(extended(shape, parameter), 0.0, 1.0, dtype=parameter.dtype, seed=seed)
    return ops.clip(noise._beside(parameter), limits.eps / 4, 1 - limits.eps / 2)


def normal_noise(shape: SampleShape, parameter: Tensor, seed: int = 0) -> Tensor:
    sizes = extended(shape, parameter)
    return gaussian(sizes, seed=seed, dtype=parameter.dtype)._beside(parameter)


def inside_unit_interval(probs: Tensor) -> Tensor:
    eps = finfo(probs.dtype).eps
    return ops.clip(probs, eps, 1 - eps)


def times_log(factor: Tensor, x: Tensor) -> Tensor:
    """factor * log(x), where 0 * log(0) is 0."""
    return factor * ops.log(ops.where((factor == 0) & (x == 0), like(1, x), x))


def expectation(log_probs: Tensor, values: Tensor, axis: int) -> Tensor:
    """The mean of `values` over the outcomes along an axis. An impossible one may be infinite."""
    possible = ops.where(log_probs == -math.inf, like(0, values), values)
    return (ops.exp(log_probs) * possible).sum(axis)


def sum_last(x: Tensor, count: int) -> Tensor:
    """The sum over the last `count` axes."""
    return x.sum(list(range(-count, 0))) if count > 0 else x


def counts_up_to(greatest: Tensor, rank: int) -> Tensor:
    """0, 1... through the greatest element, along an axis that `rank` axes of size 1 follow."""
    counts = ops.arange(0, ops.floor(greatest.detach().max()) + 1, 1, dtype=greatest.dtype)
    return ops.reshape(counts._beside(greatest), [-1] + [1] * rank)
