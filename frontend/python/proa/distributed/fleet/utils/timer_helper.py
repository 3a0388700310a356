"""Named stopwatches, which a trainer reads for its log."""

import time
from collections.abc import Iterable

from proa.device import synchronize


def _now() -> float:
    synchronize()
    return time.perf_counter()


class _Timer:
    """Adds up the seconds from each `start` to its `stop`, including the device's work."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.reset()

    def reset(self) -> None:
        self.elapsed_, self.started_ = 0.0, False

    def start(self) -> None:
        if self.started_:
            raise AssertionError(f"the timer {self.name} is running already")
        self._start, self.started_ = _now(), True

    def stop(self) -> None:
        if not self.started_:
            raise AssertionError(f"the timer {self.name} is not running")
        self.elapsed_, self.started_ = self.elapsed(reset=False), False

    def elapsed(self, reset: bool = True) -> float:
        """One that is running goes on."""
        now = _now()
        total = self.elapsed_ + (now - self._start if self.started_ else 0)
        self.elapsed_, self._start = 0.0 if reset else total, now
        return total


class Timers:
    """Calling it gives the timer of a name, which is made if need be."""

    def __init__(self) -> None:
        self.timers: dict[str, _Timer] = {}

    def __call__(self, name: str, use_event: bool = False) -> _Timer:
        return self.timers.setdefault(name, _Timer(name))

    def log(self, names: Iterable[str], normalizer: float = 1.0, reset: bool = True) -> None:
        """Prints each one's milliseconds, divided by `normalizer`."""
        times = {name: 1000 * self.timers[name].elapsed(reset) / normalizer for name in names}
        print("time (ms)", *(f"{name}: {each:.2f}" for name, each in times.items()), sep=" | ")


_timers: Timers | None = None


def is_timer_initialized() -> bool:
    return _timers is not None


def set_timers() -> None:
    """Makes the process's timers afresh."""
    global _timers
    _timers = Timers()


def get_timers() -> Timers:
    """Raises AssertionError before `set_timers`, which is how trainers tell that there are none."""
    if _timers is None:
        raise AssertionError("there are no timers until set_timers is called")
    return _timers
