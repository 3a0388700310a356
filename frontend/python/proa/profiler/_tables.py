"""The tables of `Profiler.summary`."""

import collections
import enum
import statistics
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from proa.profiler._events import Event
from proa.profiler._events import TracerEventType as Kind
from proa.profiler._result import ProfilerResult

_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
_PHASES = (Kind.Dataloader, Kind.Forward, Kind.Backward, Kind.Optimization)
_USERS = (Kind.PythonUserDefined, Kind.PythonOp)
_COLUMNS: Sequence[Callable[[Sequence[int]], float]] = (sum, statistics.fmean, max, min)

_Times = dict[str, list[int]]  # The duration of each call, by name.


class SortedKeys(enum.Enum):
    """The column that rows are sorted by. proa measures on the host, so a GPU key is the CPU's."""

    CPUTotal = 0
    CPUAvg = 1
    CPUMax = 2
    CPUMin = 3
    GPUTotal = 4
    GPUAvg = 5
    GPUMax = 6
    GPUMin = 7


class SummaryView(enum.Enum):
    """A table. proa has OverView, ModelView, OperatorView and UDFView; the others are empty."""

    DeviceView = 0
    OverView = 1
    ModelView = 2
    DistributedView = 3
    KernelView = 4
    OperatorView = 5
    MemoryView = 6
    MemoryManipulationView = 7
    UDFView = 8


def _outermost(roots: Iterable[Event], kinds: Collection[Kind]) -> Iterator[Event]:
    """The events of these kinds that are in no other of them, so that no time counts twice."""
    waiting = [child for root in roots for child in root.children_node]
    while waiting:
        if (event := waiting.pop()).type in kinds:
            yield event
        else:
            waiting += event.children_node


def _times(events: Iterable[Event], label: Callable[[Event], str] = lambda x: x.name) -> _Times:
    times = collections.defaultdict(list)
    for event in events:
        times[label(event)].append(event.duration_ns)
    return times


def _printable(name: str) -> str:
    """A name cannot break a row, or steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in name)


class _Tables:
    def __init__(self, key: SortedKeys, unit: str, whole: int) -> None:
        self._key, self._unit, self._whole = key, unit, max(whole, 1)
        self.texts: list[str] = []

    def _rows(self, times: _Times, indent: str = "") -> dict[str, list[str]]:
        column, rows = _COLUMNS[self._key.value % 4], {}
        for name in sorted(times, key=lambda x: column(times[x]), reverse=column is not min):
            calls = times[name]
            figures = (f"{each(calls) / _NANOSECONDS[self._unit]:.3f}" for each in _COLUMNS)
            share = f"{100 * sum(calls) / self._whole:.2f}"
            rows[name] = [indent + _printable(name), str(len(calls)), *figures, share]
        return rows

    def add(self, title: str, times: _Times, details: dict[str, _Times] | None = None) -> None:
        if not times:
            return
        rows = [["Name", "Calls", "Total", "Avg", "Max", "Min", "Ratio (%)"]]
        for name, row in self._rows(times).items():
            rows += [row, *self._rows((details or {}).get(name, {}), "  ").values()]
        first, *widths = (max(map(len, column)) + 2 for column in zip(*rows, strict=True))
        heading, *body = (
            row[0].ljust(first) + "".join(map(str.rjust, row[1:], widths)) for row in rows
        )
        rule = "-" * len(heading)
        self.texts.append("\n".join([f"{title} ({self._unit})", rule, heading, rule, *body, rule]))


def _ops_inside(events: Iterable[Event]) -> dict[str, _Times]:
    groups = collections.defaultdict(list)
    for event in events:
        groups[event.name].append(event)
    return {name: _times(_outermost(group, [Kind.Operator])) for name, group in groups.items()}


def summary(
    result: ProfilerResult,
    key: SortedKeys,
    op_detail: bool,
    thread_sep: bool,
    unit: str,
    views: Collection[SummaryView],
) -> str:
    """A ratio is of all the time that was recorded."""
    if unit not in _NANOSECONDS:
        raise ValueError(f"time_unit must be one of {tuple(_NANOSECONDS)}, but is {unit!r}")
    roots, events = list(result.get_data().values()), list(result.events())
    if not events:
        return ""
    tables = _Tables(key, unit, max(x.end_ns for x in events) - min(x.start_ns for x in events))
    if SummaryView.OverView in views:
        kinds = dict.fromkeys(event.type for event in events)
        spans = (event for kind in kinds for event in _outermost(roots, [kind]))
        tables.add("Overview Summary", _times(spans, lambda x: x.type.name))
    if SummaryView.ModelView in views:
        tables.add("Model Summary", _times(_outermost(roots, _PHASES), lambda x: x.type.name))
    groups = {f", thread {x.thread_id}": [x] for x in roots} if thread_sep else {"": roots}
    for suffix, group in groups.items():
        ops = list(_outermost(group, [Kind.Operator]))
        marks = [x for root in group for x, _ in root.descendants() if x.type in _USERS]
        for view, title, spans_of_view in (
            (SummaryView.OperatorView, "Operator Summary", ops),
            (SummaryView.UDFView, "UserDefined Summary", marks),
        ):
            if view in views:
                details = _ops_inside(spans_of_view) if op_detail else None
                tables.add(title + suffix, _times(spans_of_view), details)
    return "\n\n".join(tables.texts)
