"""The pace of a loop: how long its steps take, and how much of that is waiting for data."""

import dataclasses
import math
import time

_WARM_UP_STEPS = 10  # The summary leaves these out.


@dataclasses.dataclass
class _Tally:
    count: int = 0
    total: float = 0.0
    most: float = 0.0
    least: float = math.inf

    def add(self, value: float) -> None:
        self.count, self.total = self.count + 1, self.total + value
        self.most, self.least = max(self.most, value), min(self.least, value)

    @property
    def mean(self) -> float:
        return self.total / self.count


class _Costs:
    """Of some steps. A step whose samples are not counted has one."""

    def __init__(self) -> None:
        self.reading, self.steps, self.speeds, self.samples = _Tally(), _Tally(), _Tally(), 0

    def add(self, reading: float, whole: float, samples: int) -> None:
        self.reading.add(reading)
        self.steps.add(whole)
        self.speeds.add(samples / whole)
        self.samples += samples

    @property
    def speed(self) -> float:
        return self.samples / self.steps.total


class Timer:
    def __init__(self) -> None:
        self._recent, self._settled = _Costs(), _Costs()
        self._steps, self._has_samples, self._unit = 0, False, "samples"
        self._reading, self._mark = 0.0, time.perf_counter()

    def note_reading(self, seconds: float) -> None:
        self._reading += seconds

    def step(self, samples: int | None) -> None:
        last, self._mark = self._mark, time.perf_counter()
        self._steps, self._has_samples = self._steps + 1, samples is not None
        for costs in [self._recent, self._settled][: 1 + (self._steps > _WARM_UP_STEPS)]:
            costs.add(self._reading, self._mark - last, 1 if samples is None else int(samples))
        self._reading = 0.0

    def _rate(self) -> str:
        return f"{self._unit if self._has_samples else 'steps'}/s"

    def recent(self, unit: str) -> str:
        """The means since it was last called, in the words that Paddle's log readers look for."""
        costs, self._recent, self._unit = self._recent, _Costs(), unit
        if not costs.steps.count:
            return ""
        reading = f" reader_cost: {costs.reading.mean:.5f} s" if costs.reading.total else ""
        return (
            f"{reading} batch_cost: {costs.steps.mean:.5f} s ips: {costs.speed:.3f} {self._rate()}"
        )

    def print_summary(self) -> None:
        costs = self._settled
        if not costs.steps.count:
            return
        rows = [("batch_cost (s)", costs.steps.mean, costs.steps)]
        if costs.reading.total:
            rows.insert(0, ("reader_cost (s)", costs.reading.mean, costs.reading))
        rows.append((f"ips ({self._rate()})", costs.speed, costs.speeds))
        print(f"{f'After {_WARM_UP_STEPS} steps':24}{'avg':>16}{'max':>16}{'min':>16}")
        for name, mean, tally in rows:
            print(f"{name:24}{mean:16.5f}{tally.most:16.5f}{tally.least:16.5f}")
