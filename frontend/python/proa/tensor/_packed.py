"""Lists of tensors whose length only a run knows, such as one that grows in a tensor's loop.

Such a list stays a Python list, with a `Packed` in place of that stretch of its members. A Packed
is two ordinary tensors, so branches and loops carry it, gradients flow through it, and Paddle runs
a model that holds it. The price is that each append copies the elements so far.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from proa._C import Tensor, TracedValueError, dtype, ops
from proa._C.graph import current_graph
from proa.framework.mode import conversion, export
from proa.tensor._arguments import converted, dims, product

_NUMBERS = {bool: dtype.bool, int: dtype.int64, float: dtype.float64}


class Member(NamedTuple):
    """What is true of every member."""

    dtype: dtype
    shape: tuple[int, ...]  # With -1 for a dim that may differ.
    is_number: bool


def _integer(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return converted(ops.reshape(value, []), dtype.int64)
    made: Tensor = ops.full(shape=[], value=value, dtype=dtype.int64)
    return made


def check(condition: Tensor) -> None:
    """A run in which it is false fails. A saved model could only cut its loops short, and so give a
    wrong answer; there the ops themselves must refuse what they can."""
    if not export.is_active and (graph := current_graph()):
        graph.check(condition)


@dataclass(eq=False)
class Packed:
    """Both tensors start with a filler, so that neither is ever empty."""

    elements: Tensor  # Those of each member in turn.
    table: Tensor  # An int64 row for each member: its number of elements, and then its dims.
    member: Member

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise TracedValueError("a list whose length only a run knows cannot be used in this way")

    def __eq__(self, other: object) -> bool:
        raise TracedValueError("a list whose length only a run knows cannot be searched")

    __hash__ = object.__hash__

    def length(self) -> Tensor:
        return ops.shape64(self.table)[0] - 1

    def _dims_in(self, row: Tensor) -> list[Any]:
        return [row[i + 1] if size < 0 else size for i, size in enumerate(self.member.shape)]

    def _row(self, place: Tensor) -> Tensor:
        return ops.gather(self.table, ops.reshape(place + 1, [1]), 0)[0]

    def _offset(self, place: Tensor) -> Tensor:
        return self.table[: place + 1, 0].sum()

    def from_front(self, index: Any) -> Tensor:
        place = _integer(index)
        return ops.where(place < 0, place + self.length(), place)

    def checked(self, index: Any) -> Tensor:
        """From the front. A run fails if there is no such member."""
        place = self.from_front(index)
        check((place >= 0) & (place < self.length()))
        return place

    def item(self, index: Any) -> Tensor:
        place = self.checked(index)
        row, start = self._row(place), self._offset(place)
        flat = self.elements[start : start + row[0]]
        return ops.reshape(flat, self._dims_in(row))

    def part(self, start: Any, stop: Any) -> Packed:
        """The bounds are those of a slice."""
        zero, count = _integer(0), self.length()
        first = zero if start is None else self.from_front(start).maximum(zero).minimum(count)
        last = count if stop is None else self.from_front(stop).minimum(count).maximum(first)
        elements = self.elements[self._offset(first) : self._offset(last)]
        return Packed(
            ops.concat([self.elements[:1], elements], 0),
            ops.concat([self.table[:1], self.table[first + 1 : last + 1]], 0),
            self.member,
        )

    def _common_dims(self, but: int | None = None) -> list[Any]:
        """The first member's, which all must have but along one axis."""
        check(self.length() > 0)
        shape = self.member.shape
        for axis in (axis for axis, size in enumerate(shape) if size < 0 and axis != but):
            sizes = self.table[1:, axis + 1]
            check((sizes == sizes[:1]).all())
        return self._dims_in(self._row(_integer(0))) if -1 in shape else list(shape)

    def stacked(self, axis: int = 0) -> Tensor:
        whole = ops.reshape(self.elements[1:], [self.length(), *self._common_dims()])
        return whole.moveaxis(0, axis) if axis else whole

    def joined(self, axis: int = 0) -> Tensor:
        rank = len(self.member.shape)
        if not -rank <= axis < rank:
            raise ValueError(f"concat: there is no axis {axis} in members of {rank} dims")
        axis %= rank
        if self.member.shape[axis] >= 0:
            return self.stacked(axis).flatten(axis, axis + 1)
        shape = self._common_dims(but=axis)
        shape[axis] = self.table[1:, axis + 1].sum()
        if axis == 0:
            return ops.reshape(self.elements[1:], shape)
        # Seen as a matrix whose rows are the axes before this one, each member is some columns.
        rows, sizes = _integer(product(shape[:axis])), self.table[1:, 0]
        widths = sizes // rows.clip(min=1)
        shifts = (sizes.cumsum(0) - sizes + 1) - (widths.cumsum(0) - widths)
        zero, one = _integer(0), _integer(1)
        count = functools.partial(ops.arange, dtype=dtype.int64)
        starts = shifts.repeat_interleave(widths, 0) + count(zero, widths.sum(), one)
        places = starts + count(zero, rows, one).unsqueeze(1) * widths.repeat_interleave(widths, 0)
        return ops.reshape(ops.gather(self.elements, places.flatten(), 0), shape)


def is_packed(value: Any) -> bool:
    """Whether it is a list or a tuple whose length only a run knows."""
    return type(value) in (list, tuple) and any(type(each) is Packed for each in value)


def _member_of(value: Any) -> Member | None:
    if isinstance(value, Packed):
        return value.member
    if isinstance(value, Tensor):
        x = _as_tensor(value)
        return Member(x.dtype, tuple(x.shape), value._is_number)
    kind = _NUMBERS.get(type(value.item() if isinstance(value, np.generic) else value))
    return None if kind is None else Member(kind, (), True)


def _as_tensor(value: Any) -> Tensor:
    """A number of either sort keeps Python's precision."""
    if isinstance(value, Tensor):
        return vars(value)["exact"] if value._is_number else value
    plain = value.item() if isinstance(value, np.generic) else value
    made: Tensor = ops.full(shape=[], value=plain + 0, dtype=_NUMBERS[type(plain)])
    return made


def _either(a: Member | None, b: Member | None) -> Member | None:
    if a is None or b is None or (a.dtype, len(a.shape)) != (b.dtype, len(b.shape)):
        return None
    shape = tuple(x if x == y else -1 for x, y in zip(a.shape, b.shape, strict=True))
    return Member(a.dtype, shape, a.is_number and b.is_number)


def common_member(values: Sequence[Any]) -> Member | None:
    """None unless they are tensors or numbers of one dtype and rank."""
    return functools.reduce(_either, map(_member_of, values)) if values else None


def pack(values: Sequence[Any], member: Member | None = None) -> Packed:
    member = member or common_member(values)
    if member is None:
        raise TracedValueError(
            "a list that a tensor indexes, or whose length only a run knows, must hold tensors or "
            "numbers of one dtype and rank"
        )
    width = len(member.shape) + 1
    if values and isinstance(values[0], Packed):
        elements, rows, values = [values[0].elements], [values[0].table], values[1:]
    else:
        elements = [ops.full(shape=[1], value=0, dtype=member.dtype)]
        rows = [ops.full(shape=[1, width], value=1, dtype=dtype.int64)]
    for value in values:
        if isinstance(value, Packed):
            elements.append(value.elements[1:])
            rows.append(value.table[1:])
            continue
        x = _as_tensor(value)
        conversion.packing(x)
        sizes = list(map(_integer, dims(x)))
        elements.append(ops.reshape(x, [-1]))
        rows.append(ops.stack([_integer(product(sizes)), *sizes], axis=0).unsqueeze(0))
    if len(rows) == 1:
        return Packed(elements[0], rows[0], member)
    return Packed(ops.concat(elements, 0), ops.concat(rows, 0), member)


def pack_rows(x: Tensor, counts: Tensor) -> Packed:
    """The pieces of x that have these numbers of rows."""
    empty = pack([], Member(x.dtype, (-1, *x.shape[1:]), False))
    counts = converted(ops.reshape(counts, [-1, 1]), dtype.int64)
    height, *others = map(_integer, dims(x))
    check((counts.sum() == height) & (counts >= 0).all())
    columns = [counts * product(others), counts, *(counts * 0 + size for size in others)]
    return Packed(
        ops.concat([empty.elements, ops.reshape(x, [-1])], 0),
        ops.concat([empty.table, ops.concat(columns, 1)], 0),
        empty.member,
    )


def unpack(packed: Packed) -> list[Any]:
    """The members of one whose tensors are eager."""
    members, start = [], 1
    for size, *shape in packed.table.numpy().tolist()[1:]:
        x = ops.reshape(packed.elements[start : start + size], shape)
        members.append(x.item() if packed.member.is_number else x.clone())
        start += size
    return members
