"""Python's control flow on values that may be tensors. A block is a function whose closure holds
the variables that it reads and assigns."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import CellType
from typing import Any

from proa._C import Tensor, TracedValueError, dtype, is_tracing, ops
from proa._C.graph import Region
from proa.jit._jumps import RESULT, RETURNED
from proa.jit._packed_lists import Indexed, iterated, length, packs_lists, refuse
from proa.jit._source import RUNTIME
from proa.jit._state import active
from proa.jit._variables import Thunk, Variables
from proa.static._numbers import Number
from proa.static._regions import MISSING, as_condition, graph, join, repeat
from proa.static._structure import leaves, map_leaves, map_pairs
from proa.tensor._arguments import converted, stated_dim
from proa.tensor._packed import check, is_packed

# A loop over more numbers than this, once a tensor decides when it stops, is not unrolled.
_MAX_UNROLLED = 64


def is_undecided(value: Any) -> bool:
    return isinstance(value, Tensor) and is_tracing()


def _tested(value: Any) -> Any:
    """What has the truth of `value`."""
    return length(value) if is_packed(value) else value


def _may_grow(name: str) -> bool:
    return packs_lists()


def _no_names() -> None:
    """Stands for an empty set of dead variables."""


def _branches() -> tuple[Region, Region]:
    return graph().branch(), graph().branch()


def _outcomes(
    names: Variables, first: dict[str, Any], second: dict[str, Any]
) -> dict[str, tuple[Any, Any]]:
    return {
        name: (first.get(name, names.before[name]), second.get(name, names.before[name]))
        for name in first | second
    }


def _is_users(name: str) -> bool:
    return not name.startswith(RUNTIME)


def _check_assigned(was_assigned: Tensor, has_returned: Any) -> None:
    """A variable that is read later has no value on one path. Only eager mode can tell whether that
    path reads it, so a run that takes the path fails, and the call is then made eagerly."""
    if active.state:
        check(ops.logical_or(was_assigned, as_condition(has_returned)))


def if_(test: Any, then: Thunk | None, otherwise: Thunk | None, dead: Thunk) -> None:
    if not is_undecided(test := _tested(test)):
        if block := then if test else otherwise:
            block()
        return
    _branch(test, then, otherwise, Variables((then, otherwise), dead))


def _branch(
    test: Tensor,
    then: Thunk | None,
    otherwise: Thunk | None,
    names: Variables,
    is_loop: bool = False,
) -> None:
    """With `is_loop`, a variable that is None unless `then` runs counts as unassigned there."""
    condition, regions = as_condition(test), _branches()
    with regions[0]:
        first = names.run(then, {})[1]
    with regions[1]:
        second = names.run(otherwise, {})[1]
    outcomes = _outcomes(names, first, second)
    for name, (a, b) in outcomes.items() if is_loop else ():
        outcomes[name] = a, map_pairs(lambda x, y: MISSING if y is None else y, a, b)
    try:
        joined = join(condition, regions, outcomes, _may_grow)
    except TracedValueError as error:
        raise TracedValueError(str(error).replace(RESULT, "the result")) from None
    names.write(joined)
    for path in (0, 1):
        ends = [pair[path] for name, pair in outcomes.items() if _is_users(name)]
        if any(leaf is MISSING for leaf in leaves(ends)):
            took_other = condition if path else ops.logical_not(condition)
            _check_assigned(took_other, joined.get(RETURNED, False))


def choose(test: Any, then: Thunk, otherwise: Thunk) -> Any:
    if not is_undecided(test := _tested(test)):
        return then() if test else otherwise()
    condition, regions = as_condition(test), _branches()
    names = Variables((then, otherwise), _no_names)
    with regions[0]:
        first, changed = names.run(then, {})
    with regions[1]:
        second, also_changed = names.run(otherwise, {})
    outcomes = _outcomes(names, changed, also_changed) | {"the result": (first, second)}
    joined = join(condition, regions, outcomes, _may_grow)
    result = joined.pop("the result")
    names.write(joined)
    return result


def truth(value: Any) -> Any:
    value = _tested(value)
    return Number(as_condition(value)) if is_undecided(value) else bool(value)


def not_(value: Any) -> Any:
    if not is_undecided(value := _tested(value)):
        return not value
    return Number(ops.logical_not(as_condition(value)))


def and_(first: Any, rest: Thunk) -> Any:
    return choose(first, rest, lambda: first)


def or_(first: Any, rest: Thunk) -> Any:
    return choose(first, lambda: first, rest)


def extreme(is_better: Callable[[Any, Any], Any], values: Iterable[Any]) -> Any:
    """`min` or `max`, of one value or more."""

    def better(best: Any, other: Any) -> Any:
        return choose(is_better(other, best), lambda: other, lambda: best)

    return functools.reduce(better, values)


def quantified(plain: Callable[[Any], bool], values: Any) -> Any:
    """`any` or `all`. A generator must stop where Python would stop it, so it stays Python's."""
    if type(iterated(values)) not in (list, tuple) or not any(map(is_undecided, values)):
        return plain(values)
    either = ops.logical_or if plain is any else ops.logical_and
    return Number(functools.reduce(either, (as_condition(truth(value)) for value in values)))


def _have_unknown_numbers(a: Any, b: Any) -> bool:
    """As two shapes may. Python would ask each pair of members for its truth."""
    if not all(isinstance(x, (list, tuple)) for x in (a, b)):
        return False
    if is_packed(a) or is_packed(b):
        raise refuse("a comparison")
    is_alike = len(a) == len(b) and isinstance(a, list) == isinstance(b, list)
    members = (*a, *b)
    are_numbers = all(isinstance(x, (Number, int)) for x in members)
    return is_alike and are_numbers and any(map(is_undecided, members))


def equal(a: Any, b: Any) -> Any:
    if _have_unknown_numbers(a, b):
        return quantified(all, [x == y for x, y in zip(a, b, strict=True)])
    return a == b


def unequal(a: Any, b: Any) -> Any:
    return not_(equal(a, b)) if _have_unknown_numbers(a, b) else a != b


def chained(left: Any, *links: tuple[Callable[[Any, Any], Any], Thunk]) -> Any:
    (compare, operand), rest = links[0], links[1:]
    right = operand()
    result = compare(left, right)
    return and_(result, lambda: chained(right, *rest)) if rest else result


def _loop(
    condition: Tensor, round_: Thunk, variables: Callable[[], Variables], first: Thunk | None = None
) -> None:
    """`round_` gives the next condition. `first` may stand in for it in the first round."""
    names, state = variables(), active.state
    refusal = state and state.refusal
    try:
        return _repeat(condition, round_, names)
    except TracedValueError as error:
        if state is None or not packs_lists():
            raise
        failure = error
    # Variables such as a cache may take their types in the first round. So that goes before.
    state.refusal = refusal or None
    names.write({})

    def rounds() -> None:
        if is_undecided(again := (first or round_)()):
            _repeat(again, round_, variables())
        elif again:
            raise failure

    try:
        _branch(condition, rounds, None, variables(), is_loop=True)
    except TracedValueError:
        raise failure from None


def _repeat(condition: Tensor, round_: Thunk, names: Variables) -> None:
    def step(values: dict[str, Any]) -> tuple[Any, dict[str, tuple[Any, Any]]]:
        again, changed = names.run(round_, map_leaves(lambda x: x, values))
        return again, {name: (names.before[name], x) for name, x in changed.items()}

    results = repeat(as_condition(condition), {}, step, _may_grow)
    names.write(results)
    if any(names.before[name] is MISSING and _is_users(name) for name in results):
        _check_assigned(as_condition(condition), False)


def while_(test: Thunk, body: Thunk, stopped: Thunk, dead: Thunk) -> None:
    def goes_on() -> Any:
        return and_(not_(stopped()), lambda: truth(test()))

    def round_() -> Any:
        body()
        return goes_on()

    again = goes_on()
    while not is_undecided(again):
        if not again:
            return
        again = round_()
    _loop(again, round_, lambda: Variables((test, body, stopped), dead))


class Range:
    """`range`, where a bound is a tensor."""

    def __init__(self, *bounds: Any) -> None:
        start, self.stop, self.step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        self.start = start
        if isinstance(self.step, Tensor):
            raise TracedValueError("the step of a range must be a Python number")
        if self.step == 0:
            raise ValueError("range() arg 3 must not be zero")

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.start, self.stop, self.step))


@dataclass
class Counted:
    """A sequence whose length only a run knows, for a `for` to go through."""

    count: Any
    item: Callable[[Any], Any]

    def __iter__(self) -> Iterator[Any]:
        raise TracedValueError("only a for loop can go through as many items as a tensor says")


def is_uncounted(items: Any) -> bool:
    is_open = is_undecided(items) and items.shape[:1] == [-1]
    return is_open or isinstance(items, (Counted, Range)) or is_packed(items)


def counted(items: Any) -> Counted:
    if isinstance(items, Counted):
        return items
    if isinstance(items, Tensor):
        size = stated_dim(items, 0)
        return Counted(Number(size) if isinstance(size, Tensor) else size, items.__getitem__)
    if isinstance(items, (Range, range)):
        start, stop = (Number(_bound(x)) for x in (items.start, items.stop))
        return Counted(-((start - stop) // items.step), lambda i: start + i * items.step)
    if type(items) not in (list, tuple):
        raise TracedValueError(f"a tensor cannot say how far to go in a {type(items).__name__}")
    return Counted(length(items) if is_packed(items) else len(items), Indexed(items).__getitem__)


def enumerate_(iterable: Any, start: Any = 0) -> Any:
    if not is_uncounted(iterable):
        return enumerate(iterable, start)
    rounds = counted(iterable)
    return Counted(rounds.count, lambda i: (i + start, rounds.item(i)))


def zip_(*iterables: Any, strict: bool = False) -> Any:
    if not any(map(is_uncounted, iterables)):
        return zip(*iterables, strict=strict)
    parts = list(map(counted, iterables))
    counts = ops.stack([_bound(part.count) for part in parts], axis=0)
    if strict:
        check(counts.min() == counts.max())
    return Counted(Number(counts.min()), lambda i: tuple(part.item(i) for part in parts))


def reversed_(sequence: Any) -> Any:
    if not is_uncounted(sequence):
        return reversed(sequence)
    rounds = counted(sequence)
    return Counted(rounds.count, lambda i: rounds.item(rounds.count - 1 - i))


def _bound(x: Any) -> Tensor:
    if isinstance(x, Tensor):
        return converted(ops.reshape(x, []), dtype.int64)
    made: Tensor = ops.full(shape=[], value=x, dtype=dtype.int64)
    return made


def _count(
    numbers: Range | range, item: Callable[[Any], Any], body: Any, stopped: Thunk, dead: Thunk
) -> None:
    start, stop = _bound(numbers.start), _bound(numbers.stop)
    counter = CellType(Number(start))

    def variables() -> Variables:
        names = Variables((body, stopped), dead)
        names.cells["the loop's counter"] = counter
        names.before = names.read()
        return names

    def goes_on() -> Any:
        inside = counter.cell_contents < stop if numbers.step > 0 else counter.cell_contents > stop
        return and_(not_(stopped()), lambda: inside)

    def round_(index: Any = None) -> Any:
        body(item(counter.cell_contents if index is None else index))
        counter.cell_contents = counter.cell_contents + numbers.step
        return goes_on()

    if is_undecided(again := goes_on()):
        known = None if isinstance(numbers.start, Tensor) else numbers.start
        _loop(again, round_, variables, lambda: round_(known))


def for_(items: Any, body: Callable[[Any], None], stopped: Thunk, dead: Thunk) -> None:
    if isinstance(items, Range):
        return _count(items, lambda i: i, body, stopped, dead)
    if is_uncounted(items):
        rounds = counted(items)
        return _count(Range(rounds.count), rounds.item, body, stopped, dead)
    remaining = iter(items)
    done = 0
    # The flag is tested first, so that a loop that has stopped takes no more from its iterator.
    while is_undecided(stop := stopped()) or not stop:
        if is_undecided(stop) and isinstance(items, range) and len(items[done:]) > _MAX_UNROLLED:
            return _count(items[done:], lambda i: i, body, stopped, dead)
        if (item := next(remaining, MISSING)) is MISSING:
            return None
        done += 1
        if is_undecided(stop):
            _branch(stop, None, lambda: body(item), Variables((body, stopped), dead))
        else:
            body(item)
    return None


def listed(items: Any, comprehension: Callable[[Any], list[Any]]) -> list[Any]:
    """A list comprehension, which is given as a function of what it goes through."""
    if not is_uncounted(items):
        return comprehension(items)
    made: list[Any] = []
    for_(items, lambda item: made.extend(comprehension([item])), lambda: False, _no_names)
    return made
