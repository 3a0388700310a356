"""Functions that reshape, join, cut and repeat tensors."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C import Tensor, ops
from proa._C.graph import current_graph
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.framework.mode import conversion, export
from proa.tensor._arguments import (
    ArgumentError,
    Shape,
    Size,
    aliased,
    check_rank,
    check_tensor,
    converted,
    dim,
    dims,
    is_in_program,
    listed,
    may_be_resized,
    pinned,
    plain,
    position,
    spread,
)
from proa.tensor._generated import flip, unsqueeze
from proa.tensor.creation import arange, to_tensor
from proa.tensor.strides import reinterpreted

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_shape", "broadcast_shapes", "cast",
    "chunk", "column_stack", "crop", "dsplit", "dstack", "expand_as", "flatten", "hsplit", "hstack",
    "matrix_transpose", "moveaxis", "narrow", "ravel", "repeat_interleave", "reshape", "rot90",
    "row_stack", "split", "swapaxes", "swapdims", "t", "tensor_split", "tolist", "transfer_layout",
    "transpose", "unflatten", "unfold", "unstack", "view", "view_as", "view_as_complex",
    "view_as_real", "vsplit", "vstack",
]  # fmt: skip

_LAYOUTS = {"ANY": 0, "NHWC": 1, "NCHW": 2}


def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """A new tensor, even if x has that dtype already; `x.astype` then gives x itself."""
    if not isinstance(x, Tensor):
        raise TypeError(f"cast needs a Tensor, but got {type(x).__name__}")
    kind = to_dtype(dtype)
    return x._copy() if x.dtype is kind else ops.cast(x, dtype=kind)


def tolist(x: Tensor) -> Any:
    """The elements as nested lists of Python numbers, or as one number if x is 0-D."""
    if x.dtype is _C.dtype.bfloat16:
        with _C.Untraced():
            x = cast(x.detach(), "float32")
    return x.numpy().tolist()


def _is_literal(shape: Shape) -> bool:
    return {int}.issuperset(map(type, shape))


def _reshape_empty(x: Tensor, shape: list[Any]) -> Tensor:
    """If `shape` has a 0 for each empty axis of x, those are sizes, and -1 takes the other axes."""
    if -1 not in x.shape and shape.count(-1) == 1 and shape.count(0) == x.shape.count(0):
        rest, over = divmod(math.prod(filter(None, x.shape)), -math.prod(filter(None, shape)))
        if rest > 0 and not over:  # From [0], a 0 has nothing else to copy.
            x, shape = ops.reshape(x, [-1]), [rest if size == -1 else size for size in shape]
    return ops.reshape(x, shape)


def _check_zeros_copy(x: Tensor, shape: Sequence[Size]) -> None:
    """In the op, a 0 always copies a dim. So a run of to_static's program must fail where x turns
    out to be empty, and `_reshape_empty` would take a 0 for the size of an axis that is not."""
    graph = current_graph()
    literals = [size for size in shape if not isinstance(size, Tensor)]
    if graph is None or conversion.apply is None or export.is_active or -1 not in literals:
        return
    zeros = [i for i, size in enumerate(shape) if isinstance(size, Tensor) or size == 0]
    empty = [i for i, size in enumerate(x.shape) if size <= 0]
    cannot_differ = zeros == empty and len(zeros) in (1, literals.count(0))
    if not zeros or zeros[0] >= x.ndim or cannot_differ or literals.count(0) > len(empty):
        return
    when_empty = graph.branch()  # So that other runs pay for one comparison.
    with when_empty:
        is_empty = ops.shape64(x) == 0
        is_zero = [ops.reshape(to_tensor(shape[i] == 0), [-1]) for i in zeros]
        copied = [flag & ~is_empty[i] for i, flag in zip(zeros, is_zero, strict=True) if i < x.ndim]
        are_sizes = ops.concat(is_zero, 0).sum() == is_empty.sum()
        graph.check(~(are_sizes & ops.concat(copied, 0).any()))
    graph.add_if(ops.numel(x) == 0, when_empty, [], graph.branch(), [])


@spread(1)
@aliased
def reshape(x: Tensor, shape: Shape, name: str | None = None) -> Tensor:
    """In `shape`, 0 copies x's dim and one -1 takes the rest. For an empty x, a 0 may be a size.

    It is a view where strides allow. As in Paddle, it is x itself if `shape` is x's own, and a copy
    of a 0-D tensor.
    """
    try:
        own = x.shape
    except (AttributeError, _C.TracedValueError):  # The op explains the one, and takes the other.
        return ops.reshape(x, shape)
    if type(shape) in (list, tuple) and isinstance(x, Tensor):
        if len(shape) == len(own) and _is_literal(shape) and [*shape] == own and -1 not in own:
            return ops.reshape(x, shape) if own and 0 not in own and may_be_resized(x) else x
        if 0 in own and _is_literal(shape):
            return _reshape_empty(x, [*shape])
        if -1 in own:
            _check_zeros_copy(x, [*shape])
    return ops.reshape(x, shape) if own else ops.reshape(x, shape)._copy()


@spread(1)
def view(
    x: Tensor,
    shape_or_dtype: Shape | DTypeLike | None = None,
    name: str | None = None,
    *,
    size: Shape | None = None,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """x under another shape, as a view where strides allow; or its bytes as another dtype."""
    given: list[Any] = [each for each in (shape_or_dtype, size, dtype) if each is not None]
    if len(given) != 1:
        raise TypeError(f"view takes one shape or dtype, but got {len(given)}")
    if isinstance(given[0], list | tuple | Tensor):
        return ops.reshape(x, given[0])
    return reinterpreted(x, given[0])


def view_as_complex(input: Tensor) -> Tensor:
    """`as_complex`."""
    return ops.as_complex(input)


def view_as_real(input: Tensor) -> Tensor:
    """`as_real`."""
    return ops.as_real(input)


def view_as(x: Tensor, other: Tensor, name: str | None = None) -> Tensor:
    """`view`, with the shape of `other`."""
    return ops.reshape(x, dims(other))


@aliased
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
    """Joins the axes from start_axis to stop_axis, both included, into one."""
    if not isinstance(x, Tensor):
        check_tensor("flatten", x)
    flat = ops.flatten(x, start_axis=start_axis, stop_axis=stop_axis)
    try:
        return flat if x.ndim else flat._copy()  # As reshape does.
    except _C.TracedValueError:  # The rank is unknown.
        return flat


def ravel(input: Tensor) -> Tensor:
    """All the elements, in row-major order, as a vector."""
    return flatten(input)


def unflatten(x: Tensor, axis: int, shape: Shape, name: str | None = None) -> Tensor:
    """Splits one axis into several of these sizes, of which one may be -1 for the rest."""
    axis, old = position(axis, x.ndim), dims(x)
    new = [shape] if isinstance(shape, Tensor) else shape
    return reshape(x, [*old[:axis], *new, *old[axis + 1 :]])


def transpose(
    x: Tensor | None = None,
    perm: Sequence[int] | int | None = None,
    name: str | int | None = None,
    *more: int,
    **aliases: Any,
) -> Tensor:
    """Axis i of the result is axis perm[i] of x.

    `transpose(x, i, j)` and `transpose(x, dim0=i, dim1=j)` swap two axes. Three or more separate
    axes are a `perm`.
    """
    # Models call this too often for the usual form to pay for a wrapper.
    if not aliases and not isinstance(name, int):
        return ops.transpose(x, perm=perm)  # type: ignore[arg-type]  # The op checks both.
    given: list[Any] = [each for each in (x, perm, name) if not isinstance(each, str | None)]
    if more:
        return ops.transpose(given[0], perm=[*given[1:], *more], **aliases)
    if perm is None or isinstance(perm, int):
        return swapaxes(*given, **aliases)
    if x is not None or aliases.keys() != {"input"}:
        raise TypeError(f"transpose got a perm, and so cannot take {sorted(aliases) or name}")
    return ops.transpose(aliases["input"], perm=perm)


@aliased
def swapaxes(
    x: Tensor, axis0: int | Sequence[int], axis1: int | None = None, name: str | None = None
) -> Tensor:
    """A view with two axes exchanged. As in Paddle, it also takes the `perm` of `transpose`."""
    if isinstance(axis0, Sequence):
        return ops.transpose(x, perm=axis0)
    if axis1 is None:
        raise TypeError(f"two axes or a perm are needed, but only {axis0} was given")
    perm = list(range(x.ndim))
    if perm:
        i, j = position(axis0, x.ndim), position(axis1, x.ndim)
        perm[i], perm[j] = j, i
    return ops.transpose(x, perm=perm)


swapdims = swapaxes


def moveaxis(
    x: Tensor,
    source: int | Sequence[int],
    destination: int | Sequence[int],
    name: str | None = None,
) -> Tensor:
    """A view with the source axes at the destinations, and the others in their old order."""
    try:
        old, new = ([position(i, x.ndim) for i in listed(axes)] for axes in (source, destination))
    except TypeError as error:
        raise ArgumentError(f"moveaxis: {error}") from None
    if not len(old) == len(new) == len(set(old)) == len(set(new)):
        raise ArgumentError(f"moveaxis: cannot move axes {source} to {destination}")
    perm = [i for i in range(x.ndim) if i not in old]
    for place, axis in sorted(zip(new, old, strict=True)):
        perm.insert(place, axis)
    return ops.transpose(x, perm=perm)


def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix, as a view. A tensor of lower rank is returned as it is."""
    check_rank("t", input, 0, 1, 2)
    return swapaxes(input, 0, 1) if input.ndim == 2 else input


def matrix_transpose(x: Tensor, name: str | None = None) -> Tensor:
    """A view with the last two axes exchanged."""
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose needs two axes or more, but got shape {x.shape}")
    return swapaxes(x, -2, -1)


def transfer_layout(
    x: Tensor, src_layout: int | str = -1, dst_layout: int | str = -1, name: str | None = None
) -> Tensor:
    """Moves a tensor of rank 4 between "NHWC" (or 1) and "NCHW" (or 2), permuting its dims.

    A src_layout of 0 or -1 is the layout that x has: NCHW, unless a transfer made it.
    """
    codes: list[Any] = [
        _LAYOUTS.get(v, v) if isinstance(v, str) else v for v in (src_layout, dst_layout)
    ]
    if any(isinstance(code, str) for code in codes):
        raise ValueError(f"a layout is 'NCHW' or 'NHWC', but got {src_layout!r} and {dst_layout!r}")
    return ops.transfer_layout(x, src_layout=codes[0], dst_layout=codes[1])


def _at_least(inputs: Sequence[Any], new_axes: list[list[int]]) -> list[Tensor]:
    """`new_axes` has the axes to insert for each rank that is too low."""
    tensors = [x if isinstance(x, Tensor) else to_tensor(x) for x in inputs]
    tensors = [x if x.ndim else x._copy() for x in tensors]  # As reshape does.
    return [ops.unsqueeze(x, new_axes[x.ndim]) if x.ndim < len(new_axes) else x for x in tensors]


def _each_at_least(inputs: Sequence[Any], new_axes: list[list[int]]) -> Tensor | list[Tensor]:
    """The inputs come one by one, or as one list that holds a tensor."""
    if len(inputs) == 1 and isinstance(inputs[0], list | tuple):
        inputs = inputs[0] if any(isinstance(x, Tensor) for x in inputs[0]) else inputs
    results = _at_least(inputs, new_axes)
    return results[0] if len(results) == 1 else results


_VECTORS, _ROWS, _COLUMNS = [[0]], [[0, 1], [0]], [[0, 1], [1]]
_DEPTHS = [[0, 1, 2], [0, 2], [2]]


def atleast_1d(*inputs: Any, name: str | None = None) -> Tensor | list[Tensor]:
    """Each input, as a vector if it is 0-D. Several inputs give a list."""
    return _each_at_least(inputs, _VECTORS)


def atleast_2d(*inputs: Any, name: str | None = None) -> Tensor | list[Tensor]:
    """Each input, with leading axes of size 1 up to rank 2. Several inputs give a list."""
    return _each_at_least(inputs, _ROWS)


def atleast_3d(*inputs: Any, name: str | None = None) -> Tensor | list[Tensor]:
    """Each input in rank 3 or more: [n] becomes [1, n, 1], and [n, m] becomes [n, m, 1]."""
    return _each_at_least(inputs, _DEPTHS)


def hstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Joins tensors along axis 1, or end to end if they are vectors."""
    parts = _at_least(x, _VECTORS)
    return ops.concat(parts, int(any(part.ndim > 1 for part in parts)))


def vstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Joins tensors along axis 0. A vector counts as one row."""
    return ops.concat(_at_least(x, _ROWS), 0)


def dstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Joins tensors along axis 2, after `atleast_3d`."""
    return ops.concat(_at_least(x, _DEPTHS), 2)


def column_stack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Joins tensors along axis 1. A vector counts as one column."""
    return ops.concat(_at_least(x, _COLUMNS), 1)


row_stack = vstack


def split(
    x: Tensor, num_or_sections: int | Shape, axis: Size = 0, name: str | None = None
) -> list[Tensor]:
    """Cuts x into that many equal pieces, or into pieces of those sizes, where -1 is the rest."""
    num_or_sections = plain(num_or_sections)
    if isinstance(axis, int) and axis < 0:  # Paddle cannot run a saved one that is negative.
        axis = position(axis, x.ndim)
    if isinstance(num_or_sections, int):
        return ops.split_with_num(x, axis, num=num_or_sections)
    if isinstance(num_or_sections, Sequence) and len(num_or_sections) > _MAX_SECTIONS:
        return _split_in_groups(x, num_or_sections, axis)
    return ops.split(x, num_or_sections, axis)


_MAX_SECTIONS = 4096  # Of one op.


def _split_in_groups(x: Tensor, sections: Sequence[Size], axis: Size) -> list[Tensor]:
    groups = [sections[i : i + _MAX_SECTIONS] for i in range(0, len(sections), _MAX_SECTIONS)]
    totals = [
        -1 if any(isinstance(size, int) and size == -1 for size in group) else sum(group)
        for group in groups
    ]
    parts = zip(split(x, totals, axis), groups, strict=True)
    return [piece for part, group in parts for piece in split(part, group, axis)]


@aliased
def chunk(x: Tensor, chunks: int, axis: Size = 0, name: str | None = None) -> list[Tensor]:
    """Cuts x along axis into that many equal pieces."""
    return split(x, chunks, axis)


def tensor_split(
    x: Tensor, num_or_indices: int | Sequence[int], axis: int = 0, name: str | None = None
) -> list[Tensor]:
    """Cuts x at these indices, or into that many pieces, of which the first may be one longer.

    As in Paddle, indices give views and a count gives copies.
    """
    axis = position(axis, x.ndim)
    cuts: Sequence[Size]
    if isinstance(num_or_indices, int):
        if num_or_indices < 1:
            raise ValueError(f"tensor_split: cannot make {num_or_indices} pieces")
        size, count = dim(x, axis), num_or_indices
        if isinstance(size, Tensor):  # Dealing the positions out in turn gives the same lengths.
            lengths = [dim(arange(size)[i::count], 0) for i in range(count)]
            return ops.split(x, lengths, axis)
        cuts = [size // count * i + min(size % count, i) for i in range(1, count)]
    else:
        cuts = num_or_indices
    before = (slice(None),) * axis
    pieces = [x[(*before, slice(*ends))] for ends in itertools.pairwise([0, *cuts, None])]
    return [piece._copy() for piece in pieces] if isinstance(num_or_indices, int) else pieces


def hsplit(x: Tensor, num_or_indices: int | Sequence[int], name: str | None = None) -> list[Tensor]:
    """`tensor_split` along axis 1, or along the only axis of a vector."""
    return tensor_split(x, num_or_indices, int(x.ndim > 1))


def vsplit(x: Tensor, num_or_indices: int | Sequence[int], name: str | None = None) -> list[Tensor]:
    """`tensor_split` along axis 0."""
    return tensor_split(x, num_or_indices, 0)


def dsplit(x: Tensor, num_or_indices: int | Sequence[int], name: str | None = None) -> list[Tensor]:
    """`tensor_split` along axis 2."""
    return tensor_split(x, num_or_indices, 2)


def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """As unbind, but copies. `num` gives the size of the axis where that is unknown."""
    size = x.shape[position(axis, x.ndim)] if x.ndim else -1
    if num is not None and size not in (-1, num):
        raise ValueError(f"unstack: axis {axis} of shape {x.shape} does not have size {num}")
    return ops.unstack(x, axis=axis, num=size if num is None else num)


def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` slices along `dim`, from `start` on. All of them must exist."""
    size = input.shape[position(dim, input.ndim)]
    first = start + size if start < 0 <= size else start
    if length < 0 or (size >= 0 and not 0 <= first <= size - length):
        raise ValueError(f"narrow: {length} from {start} is outside axis {dim} of {input.shape}")
    end = 2**62 if start < 0 == start + length else start + length
    part = ops.slice(input, [start], [end], axes=[dim], infer_flags=[1])
    return pinned(part, [dim])  # A slice would just be shorter.


def crop(
    x: Tensor, shape: Shape | None = None, offsets: Shape | None = None, name: str | None = None
) -> Tensor:
    """The block of x that has this shape and starts at offsets. A size of -1 reaches the end."""
    for what, values, least in (("a size", shape, -1), ("an offset", offsets, 0)):
        if not isinstance(values, list | tuple | Tensor | None):
            raise TypeError(f"crop needs lists, tuples or Tensors, but got {values!r}")
        for value in values if isinstance(values, list | tuple) else ():
            if not isinstance(value, Tensor) and operator.index(value) < least:
                raise ValueError(f"crop: {what} must be at least {least}, but is {value}")
    sizes = [-1] * x.ndim if shape is None else shape
    return ops.crop(x, sizes, [0] * x.ndim if offsets is None else offsets)


@aliased
def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """x broadcast to the shape of y."""
    return ops.expand(x, dims(y))


def broadcast_shape(x_shape: Sequence[int], y_shape: Sequence[int]) -> list[int]:
    """The shape that two shapes broadcast to. In any of the three, -1 is an unknown size."""
    result = []
    for a, b in itertools.zip_longest(reversed(x_shape), reversed(y_shape), fillvalue=1):
        if a != b and not {a, b} & {1, -1}:
            raise ValueError(f"shapes {list(x_shape)} and {list(y_shape)} do not broadcast")
        result.append(b if a == 1 or (a == -1 and b != 1) else a)
    return result[::-1]


def broadcast_shapes(*shapes: Sequence[int]) -> list[int]:
    """`broadcast_shape`, of any number of shapes."""
    return functools.reduce(broadcast_shape, shapes, list[int]())


@aliased
def repeat_interleave(
    x: Tensor,
    repeats: Size,
    axis: int | None = None,
    name: str | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each slice along axis, `repeats` times in a row. A tensor may have a count for each.

    `output_size` is the size that the axis comes to have, which a Program then knows.
    """
    if axis is None:
        x, axis = flatten(x), 0
    repeats, size = plain(repeats), -1 if output_size is None else output_size
    if isinstance(repeats, Tensor):
        counts = converted(repeats, _C.dtype.int64)
        return ops.repeat_interleave_with_tensor_index(x, counts, axis=axis, output_size=size)
    return ops.repeat_interleave(x, repeats=operator.index(repeats), axis=axis, output_size=size)


def rot90(x: Tensor, k: int = 1, axes: Sequence[int] = (0, 1), name: str | None = None) -> Tensor:
    """Turns x k times from the first of two axes toward the second."""
    first, second = axes
    if position(first, x.ndim) == position(second, x.ndim):
        raise ValueError(f"rot90 needs two axes, but got {list(axes)}")
    if k % 2 == 0:
        return flip(x, axes) if k % 4 else x
    return swapaxes(flip(x, second if k % 4 == 1 else first), first, second)


def unfold(x: Tensor, axis: int, size: int, step: int, name: str | None = None) -> Tensor:
    """Windows of `size` along an axis, `step` apart. A view, with a new last axis for them."""
    axis = position(axis, x.ndim)
    if x.ndim == 0 or step < 1 or size < 1 or 0 <= x.shape[axis] < size:
        raise ValueError(f"unfold: no windows of {size}, {step} apart, on axis {axis} of {x.shape}")
    if not is_in_program(x):
        return x._windows(axis, size, step)
    starts = arange(size - 1, dim(x, axis), step) - (size - 1)
    windows: Tensor = ops.index_select(
        x, flatten(unsqueeze(starts, 1) + arange(size))._beside(x), axis=axis
    )
    windows = moveaxis(unflatten(windows, axis, [dim(starts, 0), size]), axis + 1, -1)
    windows._mark_view(x, lambda whole: unfold(whole, axis, size, step))
    return windows
