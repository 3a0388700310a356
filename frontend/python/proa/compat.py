"""Functions whose names Paddle uses otherwise, with PyTorch's arguments and results."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from proa import _missing, nn, tensor
from proa._C import Tensor, ops
from proa.tensor import softmax
from proa.tensor._arguments import ArgumentError, deliver, pinned, plain, position

__all__ = ["Unfold", "max", "median", "min", "nanmedian", "softmax", "sort", "split"]

_Out: TypeAlias = Tensor | Sequence[Tensor] | None


class Selection(NamedTuple):
    """Elements, and their indices along an axis."""

    values: Tensor
    indices: Tensor


def _deliver(result: Tensor | Selection, out: _Out) -> Any:
    if out is None:
        return result
    if isinstance(result, Tensor):
        if not isinstance(out, Tensor):
            raise TypeError(f"out must be a Tensor, but is {type(out).__name__}")
        return deliver(result, out)
    if not isinstance(out, list | tuple) or [isinstance(x, Tensor) for x in out] != [True, True]:
        raise TypeError("out must be two Tensors, for the values and the indices")
    return Selection(deliver(result.values, out[0]), deliver(result.indices, out[1]))


def split(
    tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0
) -> tuple[Tensor, ...]:
    """Pieces of these sizes, or pieces of one size and then what is left."""
    axis, sizes = position(dim, tensor.ndim), plain(split_size_or_sections)
    if isinstance(sizes, int):
        if sizes < 1 or tensor.shape[axis] < 0:
            raise ArgumentError(f"cannot cut axis {dim} of {tensor.shape} into pieces of {sizes}")
        count, rest = divmod(tensor.shape[axis], sizes)
        tensor, sizes = pinned(tensor, [axis]), [sizes] * count + [rest] * bool(rest or not count)
    elif not isinstance(sizes, list | tuple):
        raise TypeError(f"split needs a size or a list of them, but got {type(sizes).__name__}")
    elif any(not (isinstance(size, Tensor) and size._is_traced) and size < 0 for size in sizes):
        raise ValueError(f"split: no size may be negative, but they are {sizes}")
    return tuple(tensor.split(sizes, axis))


def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, out: _Out = None
) -> Selection:
    """The input in order along dim, and the indices that put it so."""
    ordered = ops.argsort.all(input, axis=dim, descending=descending, stable=stable)
    result: Selection = _deliver(Selection(*ordered), out)
    return result


def _extreme(
    functions: tuple[Callable[..., Tensor], ...], x: Tensor, dim: Any, keepdim: Any, other: Any
) -> Tensor | Selection:
    of_all, of_two, find = functions
    if not isinstance(x, Tensor):
        raise TypeError(f"the input must be a Tensor, but is {type(x).__name__}")
    if isinstance(dim, Tensor) and other is None:
        dim, other = ..., dim
    if dim is ... and keepdim is None and isinstance(other, Tensor | None):
        return of_all(x) if other is None else of_two(x, other)
    if type(dim) is not int or other is not None:
        raise TypeError("the arguments are (input), (input, other) or (input, dim, keepdim=False)")
    axis, indices = position(dim, x.ndim), find(x, dim, keepdim=True)
    if x.ndim == 0:
        return Selection(x, indices)
    pair = ops.take_along_axis(x, indices, axis=axis), indices
    return Selection(*(each if keepdim else ops.squeeze(each, [axis]) for each in pair))


def max(
    input: Tensor,
    dim: Any = ...,
    keepdim: bool | None = None,
    *,
    other: Tensor | None = None,
    out: _Out = None,
) -> Any:
    """The greatest element; the greater of two tensors; or the greatest along dim, with indices."""
    functions = tensor.max, tensor.maximum, tensor.argmax
    return _deliver(_extreme(functions, input, dim, keepdim, other), out)


def min(
    input: Tensor,
    dim: Any = ...,
    keepdim: bool | None = None,
    *,
    other: Tensor | None = None,
    out: _Out = None,
) -> Any:
    """The least element; the lesser of two tensors; or the least along dim, with indices."""
    functions = tensor.min, tensor.minimum, tensor.argmin
    return _deliver(_extreme(functions, input, dim, keepdim, other), out)


def median(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: _Out = None
) -> Any:
    """The lower of the middle two: of all elements, or along dim with its indices."""
    result = tensor.median(input, dim, keepdim, "min")
    return _deliver(Selection(*result) if isinstance(result, tuple) else result, out)


def nanmedian(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: _Out = None
) -> Any:
    """The `median` of the elements that are not NaN. Where there are none, the index is 0."""
    result = tensor.nanmedian(input, dim, keepdim, "min")
    if isinstance(result, tuple):
        return _deliver(Selection(result[0], tensor.clip(result[1], 0)), out)
    return _deliver(result, out)


class Unfold(nn.Layer):
    """`nn.Unfold`, under other names for its arguments. `padding` has one or two numbers."""

    def __init__(self, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1):
        super().__init__()
        self.kernel_sizes, self.dilations = kernel_size, dilation
        self.paddings, self.strides = padding, stride

    def forward(self, input: Tensor) -> Tensor:
        sizes, strides, paddings, dilations = (
            each.tolist() if isinstance(each, Tensor) else each
            for each in (self.kernel_sizes, self.strides, self.paddings, self.dilations)
        )
        if isinstance(paddings, Sequence) and len(paddings) > 2:
            raise ValueError(f"padding has one or two numbers, but is {paddings}")
        return nn.functional.unfold(input, sizes, strides, paddings, dilations)


_missing.explain_missing_names(__name__)
