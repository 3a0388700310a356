"""Spans of time, and the trees that they nest in."""

import dataclasses
import enum
from collections.abc import Iterable, Iterator


class TracerEventType(enum.Enum):
    """The kind of an event. The numbers are those of Paddle's files."""

    Operator = 0
    Dataloader = 1
    ProfileStep = 2
    CudaRuntime = 3
    Kernel = 4
    Memcpy = 5
    Memset = 6
    UserDefined = 7
    OperatorInner = 8
    Forward = 9
    Backward = 10
    Optimization = 11
    Communication = 12
    PythonOp = 13
    PythonUserDefined = 14
    DygraphKernelLaunch = 15
    StaticKernelLaunch = 16


@dataclasses.dataclass(eq=False, repr=False, slots=True)
class Event:
    """A span of one thread's time, with those that lie directly inside it."""

    name: str
    type: TracerEventType
    start_ns: int
    end_ns: int
    process_id: int
    thread_id: int
    children_node: list["Event"] = dataclasses.field(default_factory=list)

    @property
    def duration_ns(self) -> int:
        return self.end_ns - self.start_ns

    def descendants(self) -> Iterator[tuple["Event", "Event"]]:
        """Each event inside it with its parent, in the order in which they start."""
        waiting = [(child, self) for child in reversed(self.children_node)]
        while waiting:
            event, parent = waiting.pop()
            yield event, parent
            waiting += ((child, event) for child in reversed(event.children_node))

    def __repr__(self) -> str:
        return f"Event({self.name!r}, {self.type.name}, {self.duration_ns} ns)"


def nested(events: Iterable[Event]) -> dict[int, Event]:
    """For each thread, a root that stands for all time. An event is under the innermost that
    covers it."""
    stacks: dict[int, list[Event]] = {}
    for event in sorted(events, key=lambda x: (x.start_ns, -x.end_ns)):
        if event.thread_id not in stacks:
            ids = event.process_id, event.thread_id
            root = Event("root node", TracerEventType.UserDefined, 0, 2**64 - 1, *ids)
            stacks[event.thread_id] = [root]
        stack = stacks[event.thread_id]
        while event.end_ns > stack[-1].end_ns:
            stack.pop()
        stack[-1].children_node.append(event)
        stack.append(event)
    return {thread: stack[0] for thread, stack in stacks.items()}
