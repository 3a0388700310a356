"""Lines that show how far a loop is."""

import datetime
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from typing import IO, Any

import numpy as np


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_shown, value))
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, float | np.floating):
        return f"{value:.4f}" if abs(float(value)) > 1e-3 else f"{value:.4e}"
    return str(value)


def _duration(seconds: float) -> str:
    if seconds >= 1 or seconds == 0:
        return f"{seconds:.0f}s"
    return f"{seconds * 1e3:.0f}ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f}us"


class ProgressBar:
    """For a loop of `num` steps, if that is known. `verbose` 1 draws a bar over and over on one
    line, 2 or 3 prints a line for each update, and 0 prints nothing."""

    def __init__(
        self,
        num: int | None = None,
        width: int = 30,
        verbose: int = 1,
        start: bool = True,
        file: IO[str] | None = None,
        name: str = "step",
    ) -> None:
        if num is not None and num <= 0:
            raise TypeError(f"num must be None or positive, but is {num}")
        self._num, self._verbose, self.file, self.name = num, verbose, file, name
        self._width = max(min(width, shutil.get_terminal_size().columns - 50), 1)
        self._start = time.perf_counter() if start else None
        self._drawn = 0  # The length of a line that the next one is to cover.

    def start(self) -> None:
        """Times the steps from now."""
        self._start = time.perf_counter()

    def update(self, current_num: float, values: Iterable[Sequence[Any]] = ()) -> None:
        """Shows that so many steps are done, with pairs of a name and a value."""
        if self._verbose not in (1, 2, 3):
            return
        if self._start is None:
            self._start = time.perf_counter()
        pace = (time.perf_counter() - self._start) / current_num if current_num else 0
        total, done = self._num, int(current_num)
        count = f"{done:3}" if total is None else f"{done:{len(str(total))}}/{total}"
        parts = [f"{self.name} {count}", *(f"{name}: {_shown(value)}" for name, value in values)]
        is_midway = False
        if self._verbose == 1 and total is not None:
            filled, is_midway = min(int(self._width * done / total), self._width), done < total
            bar = "=" * (filled - 1) + ">" if is_midway and filled else "=" * filled
            parts[0] += f" [{bar:.<{self._width}}]"
            if is_midway:
                parts.append(f"ETA: {datetime.timedelta(seconds=round(pace * (total - done)))}")
        line = " - ".join([*parts, f"{_duration(pace)}/{self.name}"])
        text = "\r" + line.ljust(self._drawn) if self._drawn else line
        print(text, end="" if is_midway else "\n", file=self.file or sys.stdout, flush=True)
        self._drawn = len(line) if is_midway else 0
