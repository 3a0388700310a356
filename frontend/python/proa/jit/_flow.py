"""Python's control flow on values that may be tensors. A block is a function whose closure holds
the variables that it reads and assigns."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from types import CellType, FunctionType
from typing import Any, TypeAlias

from proa._C import Tensor, TracedValueError, dtype, is_tracing, ops
from proa._C.graph import Region
from proa.jit._conversion import Names
from proa.jit._jumps import RESULT, RETURNED
from proa.jit._places import Table, contents
from proa.jit._source import RUNTIME
from proa.jit._state import Mode, Replacement, State, active
from proa.static._numbers import Number
from proa.static._regions import MISSING, as_condition, graph, join, repeat
from proa.static._structure import leaves, map_leaves
from proa.tensor._arguments import converted, stated_dim

Thunk: TypeAlias = Callable[[], Any]

# A loop over more numbers than this, once a tensor decides when it stops, is not unrolled.
_MAX_UNROLLED = 64


def is_undecided(value: Any) -> bool:
    return isinstance(value, Tensor) and is_tracing()


@contextlib.contextmanager
def maybe_run(replaced: list[Replacement] | None = None) -> Iterator[None]:
    """Around a path that a tensor decides. Whatever Python state it changes is put back, and that
    is an error, but for a tensor that takes another's place if `replaced` is there to list it."""
    state = active.state or State(Mode.EXPORT)
    mark = state.mark()
    active.regions += 1
    try:
        yield
    except TracedValueError:
        raise
    except Exception as error:
        message = f"a path that depends on a tensor raises {error!r}"
        raise TracedValueError(message).with_traceback(error.__traceback__) from error
    finally:
        active.regions -= 1
        changed = state.undo(mark, replaced)
    if changed:
        raise TracedValueError("Python state is changed on a path that depends on a tensor")


class _Entry:
    """An attribute or an item, as if it were a closure's cell."""

    def __init__(self, table: Table, name: Any) -> None:
        self._table, self._name = table, name

    @property
    def cell_contents(self) -> Any:
        return self._table.get(self._name)

    @cell_contents.setter
    def cell_contents(self, value: Any) -> None:
        self._table.assign({self._name: value})


def _no_names() -> None:
    """Stands for an empty set of dead variables."""


class _Variables:
    """Those of some blocks, and the values that they had before any ran."""

    def __init__(self, blocks: Iterable[Any], dead: Thunk) -> None:
        self.cells: dict[str, Any] = {}
        self._entries: dict[tuple[int, Any], str] = {}  # Their names among the cells.
        for block in filter(None, blocks):
            self.cells.update(zip(block.__code__.co_freevars, block.__closure__ or (), strict=True))
            if Names.of(block.__code__).assigned_globals:
                raise TracedValueError("a global is assigned on a path that depends on a tensor")
        self._add_those_of_local_functions()
        self.dead = set(dead.__code__.co_freevars)
        self.before = self.read()

    def _add_those_of_local_functions(self) -> None:
        """A function that a block calls can assign variables that the block does not name."""
        pending = list(self.cells.values())
        while pending:
            function = contents(pending.pop())
            if isinstance(function, FunctionType) and RUNTIME in function.__code__.co_freevars:
                names = function.__code__.co_freevars
                for name, cell in zip(names, function.__closure__ or (), strict=True):
                    if all(cell is not known for known in self.cells.values()):
                        self.cells[f"{name} in {function.__qualname__}"] = cell
                        pending.append(cell)

    def _add_entry(self, table: Table, key: Any) -> str:
        name = self._entries.setdefault((id(table), key), f"{key!r} ({len(self._entries)})")
        if name not in self.cells:
            self.cells[name], self.before[name] = _Entry(table, key), table.get(key)
        return name

    def read(self) -> dict[str, Any]:
        return {name: contents(cell) for name, cell in self.cells.items()}

    def write(self, values: dict[str, Any]) -> None:
        for name, value in (self.before | values).items():
            self.cells[name].cell_contents = value
            if value is MISSING:
                del self.cells[name].cell_contents

    def run(self, block: Thunk | None, values: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """What the block returns, and the live variables that differ from `before` after it."""
        self.write(values)
        made = active.state.fresh if active.state else {}
        held = {}
        for name, value in self.read().items():
            own = State(Mode.EXPORT)
            own.inside(value, objects=lambda part: id(part) in made)
            if own.has_iterator and name not in self.dead:
                raise TracedValueError(
                    f"iterator {name} is used on a path that depends on a tensor"
                )
            held[name] = own, value, list(leaves(value))
        replaced: list[Replacement] = []
        with maybe_run(replaced):
            result = block() if block else None
        for name, (own, value, parts) in held.items():
            if own.undo() or list(map(id, leaves(value))) != list(map(id, parts)):
                raise TracedValueError(f"{name} is changed on a path that depends on a tensor")
        tensors = {self._add_entry(table, key): tensor for table, key, tensor in replaced}
        after = (self.read() | tensors).items()
        changed = {k: x for k, x in after if k in values or x is not self.before[k]}
        return result, {name: x for name, x in changed.items() if name not in self.dead}


def _branches() -> tuple[Region, Region]:
    return graph().branch(), graph().branch()


def _outcomes(
    names: _Variables, first: dict[str, Any], second: dict[str, Any]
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
        graph().check(ops.logical_or(was_assigned, as_condition(has_returned)))


def if_(test: Any, then: Thunk | None, otherwise: Thunk | None, dead: Thunk) -> None:
    if not is_undecided(test):
        if block := then if test else otherwise:
            block()
        return
    _branch(test, then, otherwise, _Variables((then, otherwise), dead))


def _branch(test: Tensor, then: Thunk | None, otherwise: Thunk | None, names: _Variables) -> None:
    condition, regions = as_condition(test), _branches()
    with regions[0]:
        first = names.run(then, {})[1]
    with regions[1]:
        second = names.run(otherwise, {})[1]
    outcomes = _outcomes(names, first, second)
    try:
        joined = join(condition, regions, outcomes)
    except TracedValueError as error:
        raise TracedValueError(str(error).replace(RESULT, "the result")) from None
    names.write(joined)
    for path in (0, 1):
        if any(pair[path] is MISSING and _is_users(name) for name, pair in outcomes.items()):
            took_other = condition if path else ops.logical_not(condition)
            _check_assigned(took_other, joined.get(RETURNED, False))


def choose(test: Any, then: Thunk, otherwise: Thunk) -> Any:
    if not is_undecided(test):
        return then() if test else otherwise()
    condition, regions = as_condition(test), _branches()
    names = _Variables((then, otherwise), _no_names)
    with regions[0]:
        first, changed = names.run(then, {})
    with regions[1]:
        second, also_changed = names.run(otherwise, {})
    outcomes = _outcomes(names, changed, also_changed) | {"the result": (first, second)}
    joined = join(condition, regions, outcomes)
    result = joined.pop("the result")
    names.write(joined)
    return result


def truth(value: Any) -> Any:
    return Number(as_condition(value)) if is_undecided(value) else bool(value)


def not_(value: Any) -> Any:
    if not is_undecided(value):
        return not value
    return Number(ops.logical_not(as_condition(value)))


def and_(first: Any, rest: Thunk) -> Any:
    return choose(first, rest, lambda: first)


def or_(first: Any, rest: Thunk) -> Any:
    return choose(first, lambda: first, rest)


def chained(left: Any, *links: tuple[Callable[[Any, Any], Any], Thunk]) -> Any:
    (compare, operand), rest = links[0], links[1:]
    right = operand()
    result = compare(left, right)
    return and_(result, lambda: chained(right, *rest)) if rest else result


def _loop(condition: Tensor, round_: Thunk, names: _Variables) -> None:
    """`round_` gives the next condition."""

    def step(values: dict[str, Any]) -> tuple[Any, dict[str, tuple[Any, Any]]]:
        again, changed = names.run(round_, map_leaves(lambda x: x, values))
        return again, {name: (names.before[name], x) for name, x in changed.items()}

    results = repeat(as_condition(condition), {}, step)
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
    _loop(again, round_, _Variables((test, body, stopped), dead))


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


def _count(
    numbers: Range | range, item: Callable[[Any], Any], body: Any, stopped: Thunk, dead: Thunk
) -> None:
    start, stop = (
        converted(ops.reshape(x, []), dtype.int64)
        if isinstance(x, Tensor)
        else ops.full(shape=[], value=x, dtype=dtype.int64)
        for x in (numbers.start, numbers.stop)
    )
    names = _Variables((body, stopped), dead)
    counter = names.cells["the loop's counter"] = CellType(Number(start))
    names.before = names.read()

    def goes_on() -> Any:
        inside = counter.cell_contents < stop if numbers.step > 0 else counter.cell_contents > stop
        return and_(not_(stopped()), lambda: inside)

    def round_() -> Any:
        body(item(counter.cell_contents))
        counter.cell_contents = counter.cell_contents + numbers.step
        return goes_on()

    if is_undecided(again := goes_on()):
        _loop(again, round_, names)


def for_(items: Any, body: Callable[[Any], None], stopped: Thunk, dead: Thunk) -> None:
    if isinstance(items, Range):
        return _count(items, lambda i: i, body, stopped, dead)
    if is_undecided(items) and items.shape[:1] == [-1]:
        return _count(Range(stated_dim(items, 0)), items.__getitem__, body, stopped, dead)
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
            _branch(stop, None, lambda: body(item), _Variables((body, stopped), dead))
        else:
            body(item)
    return None
