"""What a profiler recorded, and its files."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from proa._writing import writing
from proa.profiler import _protobuf
from proa.profiler._events import Event, TracerEventType, nested


class ProfilerResult:
    """The events of one stretch of recording."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._roots = nested(events)

    def get_data(self) -> dict[int, Event]:
        """The root of each thread's tree, by its id."""
        return self._roots

    def get_extra_info(self) -> dict[str, str]:
        """Paddle's has the load of the CPU, which proa does not measure."""
        return {}

    def events(self) -> Iterator[Event]:
        return (event for root in self._roots.values() for event, _ in root.descendants())

    def save(self, file_name: str | os.PathLike[str], format: str = "json") -> None:
        """As a Chrome trace ("json"), or as Paddle's protocol buffer ("pb")."""
        if format not in ("json", "pb"):
            raise ValueError(f'format must be "json" or "pb", but is {format!r}')
        with writing(file_name) as file:
            if format == "pb":
                file.write(_protobuf.encoded(self._roots))
            else:
                trace = {"displayTimeUnit": "ms", "traceEvents": list(map(_span, self.events()))}
                file.write(json.dumps(trace).encode())


def _span(event: Event) -> dict[str, Any]:
    """Chrome's "complete" event, whose times are in microseconds."""
    return {
        "name": event.name,
        "cat": event.type.name,
        "ph": "X",
        "pid": event.process_id,
        "tid": event.thread_id,
        "ts": event.start_ns / 1000,
        "dur": event.duration_ns / 1000,
        "args": {"start_ns": event.start_ns},  # A float loses the last digits of a late time.
    }


def _event(span: dict[str, Any]) -> Event:
    start = int(span.get("args", {}).get("start_ns", float(span["ts"]) * 1000))
    duration = round(float(span["dur"]) * 1000)
    if not 0 <= start <= start + duration < 2**64:
        raise ValueError(f"the times of {span['name']!r} are out of range")
    thread = int(str(span["tid"]).partition("(")[0])  # Paddle writes such as "12(C++)".
    kind = TracerEventType[span["cat"]]
    return Event(str(span["name"]), kind, start, start + duration, int(span["pid"]), thread)


def load_profiler_result(filename: str | os.PathLike[str]) -> ProfilerResult:
    """Reads a trace that proa or Paddle exported, in either format."""
    with open(filename, "rb") as file:
        data = file.read()
    try:
        if not data.lstrip().startswith(b"{"):
            return ProfilerResult(_protobuf.decoded(data))
        spans = json.loads(data)["traceEvents"]
        return ProfilerResult(_event(span) for span in spans if span.get("ph") == "X")
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise ValueError(f"{filename} is not a profiler's trace: {error!r}") from error
