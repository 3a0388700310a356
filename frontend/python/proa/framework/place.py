"""Where ops run. A tensor has no place of its own: it moves to where it is used."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator

from proa import _C


class Place:
    def is_cpu_place(self) -> bool:
        return isinstance(self, CPUPlace)

    def is_gpu_place(self) -> bool:
        return isinstance(self, CUDAPlace)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))


class CPUPlace(Place):
    def __repr__(self) -> str:
        return "Place(cpu)"


class CUDAPlace(Place):
    def __init__(self, device_id: int = 0) -> None:
        if not _C.is_compiled_with_cuda():
            raise ValueError("no GPU can be used: this proa was built without --config=cuda")
        if not 0 <= device_id < _C.gpu_count():
            raise ValueError(f"no GPU {device_id} can be used: CUDA finds {_C.gpu_count()}")
        self._id = device_id

    def get_device_id(self) -> int:
        return self._id

    gpu_device_id = get_device_id

    def __repr__(self) -> str:
        return f"Place(gpu:{self._id})"


_current: Place = CPUPlace()
# While the place is borrowed, other threads wait to borrow it.
_lock = threading.RLock()
_borrowers: list[Place] = []


def _renew_lock() -> None:
    """In a forked child, which lacks the thread that may have held it."""
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


def current_place() -> Place:
    return _current


def to_place(place: object) -> Place:
    """None is the current one."""
    if place is None or isinstance(place, Place):
        return place or _current
    name = re.fullmatch(r"(cpu|gpu|cuda)(?::(\d+))?", str(place).lower())
    if name is None:
        raise ValueError(f"cannot use {place!r}: the devices are 'cpu', 'gpu' and 'gpu:N'")
    return CPUPlace() if name[1] == "cpu" else CUDAPlace(int(name[2] or 0))


def set_place(place: Place) -> None:
    global _current
    if isinstance(place, CUDAPlace):
        _C.use_gpu(place.get_device_id())
    else:
        _C.use_cpu()
    _current = place


@contextlib.contextmanager
def running_on(place: Place) -> Iterator[None]:
    if place == _current and not _borrowers:
        yield
        return
    with _lock:
        previous = _current
        _borrowers.append(place)
        try:
            set_place(place)
            yield
        finally:
            set_place(previous)
            _borrowers.pop()


def check_place(place: object) -> None:
    """For a place that is asked of a tensor. The host can always read one."""
    if place is not None and (wanted := to_place(place)).is_gpu_place() and wanted != _current:
        raise ValueError(f"to use {wanted}, call set_device: it decides where all ops run")
