"""Branches and loops over Python values. What differs between paths becomes a tensor."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np

from proa._C import Tensor, TracedValueError, dtype, ops
from proa._C.graph import Graph, Region, current_graph
from proa.framework.dtypes import FLOATING, to_dtype_or_default
from proa.framework.mode import conversion
from proa.static._numbers import PLAIN_NUMBERS, Number, exact, kind_of
from proa.static._structure import leaves, map_leaves, map_pairs, parts_of, same_leaf
from proa.tensor._arguments import converted
from proa.tensor._packed import common_member, is_packed, pack

# The value of a variable that has none.
MISSING: Final = object()
# That of one whose values on different paths have nothing in common. Reading it is an error.
UNDECIDED: Final = object()

# Error messages show a key by str().
_Key = TypeVar("_Key", bound=Hashable)
# Traces one round on these values. Gives the next condition, and what each variable that it was
# given or has changed was before the loop and is after the round.
Round: TypeAlias = Callable[[dict[_Key, Any]], tuple[Any, dict[_Key, tuple[Any, Any]]]]

_MAX_TRACES = 32


def graph() -> Graph:
    found = current_graph()
    if found is None:
        raise RuntimeError("this needs static mode: call enable_static() first")
    return found


def as_condition(value: Any) -> Tensor:
    """A 0-D bool that is true where Python would find `value` so."""
    if not isinstance(value, Tensor):
        return ops.full(shape=[], value=int(bool(value)), dtype=dtype.bool)
    if any(size not in (1, -1) for size in value.shape):
        raise ValueError(f"a condition must have one element, but its shape is {value.shape}")
    if isinstance(value, Number):
        value = value.exact
    flag = value if value.dtype == dtype.bool else value != 0
    return flag if flag.ndim == 0 else ops.reshape(flag, [])


def join(
    condition: Tensor,
    regions: tuple[Region, Region],
    outcomes: dict[_Key, tuple[Any, Any]],
    may_grow: Callable[[_Key], bool],
) -> dict[_Key, Any]:
    """Adds a branch. `outcomes` has the value of each variable after either of its regions. In
    those that `may_grow` picks, a list may have another length after each."""
    outcomes = dict(outcomes)
    for key in filter(may_grow, outcomes):
        a, b = outcomes[key]
        with regions[0]:
            first = _packed_to_meet(a, b)[0]
        with regions[1]:
            outcomes[key] = first, _packed_to_meet(b, a)[0]
    pairs: list[tuple[Tensor, Tensor]] = []

    def meet(key: _Key, a: Any, b: Any) -> Any:
        if same_leaf(a, b):
            return a
        if a is UNDECIDED or b is UNDECIDED:
            return UNDECIDED
        if a is MISSING:
            return map_leaves(lambda x: meet(key, _stand_in(x), x), b)
        if b is MISSING:
            return map_leaves(lambda x: meet(key, x, _stand_in(x)), a)
        first, second = _as_tensor(a, b), _as_tensor(b, a)
        if first is None or second is None or first.dtype != second.dtype:
            raise TracedValueError(
                f"{key} is {describe(a)} in one branch and {describe(b)} in the other"
            )
        pairs.append((first, second))
        return _Result(len(pairs) - 1, _are_numbers(a, b))

    def template(key: _Key, a: Any, b: Any) -> Any:
        return map_pairs(lambda x, y: meet(key, x, y), a, b)

    templates = {key: template(key, a, b) for key, (a, b) in outcomes.items()}
    firsts, seconds = [a for a, _ in pairs], [b for _, b in pairs]
    results = graph().add_if(condition, regions[0], firsts, regions[1], seconds)
    return {key: _fill(value, results) for key, value in templates.items()}


def repeat(
    condition: Tensor, initial: dict[_Key, Any], step: Round[_Key], may_grow: Callable[[_Key], bool]
) -> dict[_Key, Any]:
    """Adds a loop. `step` is traced anew until it is known what changes, and how its dims do.
    In the variables that `may_grow` picks, a list may change its length."""
    body = None
    for _ in range(_MAX_TRACES):
        if body is None:
            carried = _Carried()
            templates = {key: map_leaves(carried.add_tensor, x) for key, x in initial.items()}
            body = graph().loop(carried.initial)
        carried.start_round()
        with body:
            arguments = body.arguments
            again, ends = step({key: _fill(x, arguments) for key, x in templates.items()})
            again = as_condition(again)
        starts = {key: initial.get(key, ends[key][0]) for key in filter(may_grow, ends)}
        met = {key: _packed_to_meet(x, ends[key][1]) for key, x in starts.items()}
        if packed := {key: x for key, (x, is_new) in met.items() if is_new}:
            initial, body = initial | packed, None
            continue
        with body:
            ends |= {k: (ends[k][0], _packed_to_meet(ends[k][1], x)[0]) for k, x in starts.items()}
        for key, (before, after) in ends.items():
            templates[key] = carried.follow(key, templates.get(key, before), after)
        following = [carried.following.get(i, x) for i, x in enumerate(arguments)]
        wider = body.widened(following) if carried.settled else graph().loop(carried.initial)
        if wider is None:
            results = graph().add_while(condition, body, again, following)
            return {key: _fill(x, results) for key, x in templates.items()}
        body = wider
    raise TracedValueError("the types of this loop's variables change in every round")


def _packed_to_meet(value: Any, other: Any) -> tuple[Any, bool]:
    """`value`, with each list packed whose counterpart in `other` may have another length, so that
    the two come to have one structure. It also says whether that has changed anything."""
    changed = False

    def meet(a: Any, b: Any) -> Any:
        nonlocal changed
        if not (type(a) in (list, tuple) and type(b) in (list, tuple)):
            return a
        member = common_member([*a, *b])
        if member is None or (len(a) == 1 and is_packed(a) and a[0].member == member):
            return a
        changed = True
        return type(a)([pack(a, member)])

    met = map_pairs(meet, value, other, lambda x: None if is_packed(x) else parts_of(x))
    return (met, True) if changed else (value, False)


def describe(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"a tensor of {value.dtype.name}{value.shape}"
    if isinstance(value, (tuple, list, dict, set)):
        return f"a {type(value).__name__} of {len(value)}"
    if value is None or isinstance(value, (str, *PLAIN_NUMBERS)):
        return repr(value)
    return "undefined" if value is MISSING else f"a {type(value).__name__}"


class _Result:
    """In a template, a result of the branch or a value that the loop carries."""

    __slots__ = ("index", "is_number")

    def __init__(self, index: int, is_number: bool) -> None:
        self.index, self.is_number = index, is_number


def _fill(template: Any, values: list[Tensor]) -> Any:
    def fill(leaf: Any) -> Any:
        if not isinstance(leaf, _Result):
            return leaf
        return Number(values[leaf.index]) if leaf.is_number else values[leaf.index]

    if not any(isinstance(leaf, _Result) for leaf in leaves(template)):
        return template
    return map_leaves(fill, template)


def _stand_in(value: Any) -> Any:
    """For a variable on a path that does not define it. No correct program reads it."""
    if not isinstance(value, Tensor):
        return value
    shape = [1 if size < 0 else size for size in value.shape]
    filler = math.nan if value.dtype in FLOATING else 0
    made: Tensor = ops.full(shape=shape, value=filler, dtype=value.dtype)
    return Number(made) if isinstance(value, Number) else made


def _are_numbers(*values: Any) -> bool:
    """Under to_static, a variable that is a number on every path stays one."""
    return bool(conversion.apply) and all(isinstance(x, (Number, *PLAIN_NUMBERS)) for x in values)


def _as_tensor(value: Any, other: Any) -> Tensor | None:
    """`value` as a tensor that can take the place of `other`, if both are tensors or numbers."""
    if not all(isinstance(x, (Tensor, *PLAIN_NUMBERS)) for x in (value, other)):
        return None
    if _are_numbers(value, other):
        return exact(value, kind_of(other))
    if isinstance(value, Number) and kind_of(value) <= kind_of(other):
        return converted(value.exact, other.dtype)
    if isinstance(value, Tensor):
        return value
    number = value.item() if isinstance(value, np.generic) else value
    if isinstance(other, Tensor) and kind_of(number) <= kind_of(other):
        return ops.full(shape=[1] * other.ndim, value=number + 0, dtype=other.dtype)
    kind = (dtype.bool, dtype.int64, to_dtype_or_default(None))[
        max(kind_of(number), kind_of(other))
    ]
    return ops.full(shape=[], value=number + 0, dtype=kind)


@dataclass
class _Start:
    tensor: Tensor
    is_loose: bool  # Whether it was made from a number, which has no dtype to keep.


class _Carried:
    """The values that a loop carries, as far as they are known."""

    def __init__(self) -> None:
        self._starts: list[_Start] = []
        self.following: dict[int, Tensor] = {}
        self.settled = True

    @property
    def initial(self) -> list[Tensor]:
        return [start.tensor for start in self._starts]

    def start_round(self) -> None:
        self.following, self.settled = {}, True

    def add_tensor(self, value: Any, is_loose: bool = False, is_number: bool = False) -> Any:
        if not isinstance(value, Tensor):
            return value
        if isinstance(value, Number):
            value, is_loose, is_number = value.exact, True, True
        self._starts.append(_Start(value, is_loose))
        self.settled = False
        return _Result(len(self._starts) - 1, is_number)

    def follow(self, key: object, template: Any, after: Any) -> Any:
        """Notes where a round leaves a variable, and gives its new template."""
        return map_pairs(lambda a, b: self._meet(key, a, b), template, after)

    def _meet(self, key: object, before: Any, after: Any) -> Any:
        if same_leaf(before, after):
            return before
        if before is UNDECIDED or after is UNDECIDED:
            self.settled &= before is UNDECIDED
            return UNDECIDED
        if before is MISSING:
            self.settled = False
            return map_leaves(lambda x: self.add_tensor(_stand_in(x)), after)
        if isinstance(before, _Result):
            if self._advance(before, after):
                return before
            before = self._starts[before.index].tensor
        elif (tensor := _as_tensor(before, after)) is not None:
            is_loose = isinstance(before, (Number, *PLAIN_NUMBERS))
            return self.add_tensor(tensor, is_loose, _are_numbers(before, after))
        raise TracedValueError(
            f"{key} is {describe(before)} before a round of the loop and {describe(after)} after it"
        )

    def _advance(self, carried: _Result, after: Any) -> bool:
        index, start = carried.index, self._starts[carried.index]
        if carried.is_number and not _are_numbers(after):
            carried.is_number = self.settled = False
        following = (
            exact(after, kind_of(start.tensor))
            if carried.is_number
            else _as_tensor(after, start.tensor)
        )
        if following is None:
            return False
        if following.dtype != start.tensor.dtype:
            widens = start.is_loose and kind_of(following) >= kind_of(start.tensor)
            if not widens:
                return False
            start.tensor, self.settled = ops.cast(start.tensor, dtype=following.dtype), False
        if following.ndim != start.tensor.ndim:
            # One element, as a sum starts from, may broadcast to more in the first round.
            if following.ndim < start.tensor.ndim or set(start.tensor.shape) - {1}:
                return False
            start.tensor, self.settled = ops.reshape(start.tensor, [1] * following.ndim), False
        self.following[index] = following
        return True
