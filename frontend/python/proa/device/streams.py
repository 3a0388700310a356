"""Streams and events. All work on a GPU goes to one stream, and so is in order: every Stream of a
GPU stands for that one, and none ever has to wait for another."""

import contextlib
import time
from collections.abc import Iterator
from typing import TypeAlias

from proa import _C
from proa.framework.place import CUDAPlace, Place, gpu_of

Device: TypeAlias = Place | str | int | None


def _place(user: str, device: Device) -> CUDAPlace:
    gpu = device if isinstance(device, int) else gpu_of(device)
    if gpu is None:
        raise TypeError(f"{user} is for a GPU, and the CPU has none")
    return CUDAPlace(gpu)


class Event:
    """A point in a GPU's work. Recording one waits for the work before it."""

    def __init__(
        self,
        device: Device = None,
        enable_timing: bool = False,
        blocking: bool = False,
        interprocess: bool = False,
    ) -> None:
        if interprocess:
            raise NotImplementedError("an Event cannot be shared between processes")
        self.device = _place("an Event", device)
        self._seconds: float | None = None

    def record(self, stream: "Stream | None" = None) -> None:
        (stream or current_stream(self.device)).synchronize()
        self._seconds = time.perf_counter()

    def query(self) -> bool:
        """Whether the work before it is done, which `record` has seen to."""
        return True

    def synchronize(self) -> None:
        """Returns once the work before it is done, which `record` has seen to."""

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds."""
        if self._seconds is None or end_event._seconds is None:
            raise RuntimeError("elapsed_time needs two events that were recorded")
        return (end_event._seconds - self._seconds) * 1000


class Stream:
    """A GPU's queue of work."""

    def __init__(self, device: Device = None, priority: int = 2) -> None:
        if priority not in (1, 2):
            raise ValueError(f"a stream's priority is 1 or 2, but is {priority}")
        self.device = self.place = _place("a Stream", device)

    def synchronize(self) -> None:
        _C.synchronize(self.device.get_device_id())

    def query(self) -> bool:
        """Waits until the queued work is done, and so is always true."""
        self.synchronize()
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event(self.device)
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        event.synchronize()

    def wait_stream(self, stream: "Stream") -> None:
        if stream.device != self.device:
            stream.synchronize()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.device == self.device

    def __hash__(self) -> int:
        return hash(self.device)


def current_stream(device: Device = None) -> Stream:
    """The stream of a GPU, by default of the current one."""
    return Stream(device)


def set_stream(stream: Stream) -> Stream:
    """Returns the stream that its GPU used before, which is the same one."""
    return current_stream(stream.device)


@contextlib.contextmanager
def stream_guard(stream: Stream | None = None) -> Iterator[None]:
    """Makes the stream's GPU the current device, until the end of a `with` block."""
    previous = _C.current_gpu()
    _C.set_current_gpu(previous if stream is None else stream.device.get_device_id())
    try:
        yield
    finally:
        _C.set_current_gpu(previous)
