"""Python's control flow on values that may be tensors. A block is a function whose closure holds
the variables that it reads and assigns."""

import contextlib
import dis
import threading
from collections.abc import Callable, Iterable, Iterator
from types import CellType, FunctionType
from typing import Any, TypeAlias

from proa._C import Tensor, TracedValueError, dtype, is_tracing, ops
from proa._C.graph import Region
from proa.jit._guards import Guards, active, contents
from proa.jit._jumps import RESULT
from proa.jit._source import RUNTIME, nested_code
from proa.static._regions import MISSING, as_condition, graph, join, repeat
from proa.static._structure import leaves, map_leaves
from proa.tensor._arguments import converted, stated_dim

Thunk: TypeAlias = Callable[[], Any]

# A loop over more numbers than this, once a tensor decides when it stops, is not unrolled.
_MAX_UNROLLED = 64


class _Depth(threading.local):
    regions = 0


_depth = _Depth()


def in_region() -> bool:
    return _depth.regions > 0


def is_undecided(value: Any) -> bool:
    return isinstance(value, Tensor) and is_tracing()


@contextlib.contextmanager
def _maybe_run() -> Iterator[None]:
    undo = (active.guards or Guards()).checkpoint()
    _depth.regions += 1
    try:
        yield
    except TracedValueError:
        raise
    except Exception as error:
        message = f"a path that depends on a tensor raises {error!r}"
        raise TracedValueError(message).with_traceback(error.__traceback__) from error
    finally:
        _depth.regions -= 1
        changed = undo()
    if changed:
        raise TracedValueError("Python state is changed on a path that depends on a tensor")


class _Variables:
    """Those of some blocks, and the values that they had before any ran."""

    def __init__(self, blocks: Iterable[Any], dead: Thunk) -> None:
        self.cells: dict[str, CellType] = {}
        for block in filter(None, blocks):
            self.cells.update(zip(block.__code__.co_freevars, block.__closure__ or (), strict=True))
            steps = (s for code in nested_code(block.__code__) for s in dis.get_instructions(code))
            if any(step.opname == "STORE_GLOBAL" for step in steps):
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
        held = {}
        for name, value in self.read().items():
            guards = Guards()
            guards.inside(value)
            held[name] = guards.checkpoint(), value, list(leaves(value))
        with _maybe_run():
            result = block() if block else None
        for name, (undo, value, parts) in held.items():
            if undo() or list(map(id, leaves(value))) != list(map(id, parts)):
                raise TracedValueError(f"{name} is changed on a path that depends on a tensor")
        after = self.read().items()
        changed = {k: x for k, x in after if k in values or x is not self.before[k]}
        return result, {name: x for name, x in changed.items() if name not in self.dead}


def _branches() -> tuple[Region, Region]:
    return graph().branch(), graph().branch()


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
    outcomes = {
        name: (first.get(name, names.before[name]), second.get(name, names.before[name]))
        for name in first | second
    }
    try:
        names.write(join(condition, regions, outcomes))
    except TracedValueError as error:
        raise TracedValueError(str(error).replace(RESULT, "the result")) from None


def choose(test: Any, then: Thunk, otherwise: Thunk) -> Any:
    if not is_undecided(test):
        return then() if test else otherwise()
    condition, regions, results = as_condition(test), _branches(), []
    for region, thunk in zip(regions, (then, otherwise), strict=True):
        with region, _maybe_run():
            results.append(thunk())
    return join(condition, regions, {"the result": (results[0], results[1])})["the result"]


def truth(value: Any) -> Any:
    return as_condition(value) if is_undecided(value) else bool(value)


def not_(value: Any) -> Any:
    return ops.logical_not(as_condition(value)) if is_undecided(value) else not value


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

    names.write(repeat(as_condition(condition), {}, step))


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
    counter = names.cells["the loop's counter"] = CellType(start)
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
