"""What the benchmarks share: a process for each measurement, and tables of ratios."""

from __future__ import annotations

import multiprocessing
import statistics
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
# For each row, each engine's figure. Less is better. An engine that failed is left out.
Figures = Mapping[str, Mapping[str, float]]


def _ignore_warnings() -> None:
    warnings.simplefilter("ignore")  # Paddle warns on each import.


def in_new_process(function: Callable[..., T], *arguments: Any) -> T:
    """So that no engine's threads, caches or libraries touch another's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _ignore_warnings) as pool:
        return pool.submit(function, *arguments).result()


def median_milliseconds(run: Callable[[], object], seconds: float) -> float:
    """Over at least five calls and `seconds`, after three calls that are not counted."""
    for _ in range(3):
        run()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def table(title: str, figures: Figures, engines: Sequence[str]) -> str:
    """In Markdown, with the best peer's figure over proa's, so that above 1 proa wins."""
    lines = [f"### {title}", "", f"| | {' | '.join(engines)} | Best peer / proa |"]
    lines.append("|---" * (len(engines) + 2) + "|")
    ratios = []
    for name, row in figures.items():
        cells = [f"{row[engine]:.4g}" if engine in row else "failed" for engine in engines]
        peers = [figure for engine, figure in row.items() if engine != "proa"]
        if comparable := bool(peers and row.get("proa")):
            ratios.append(min(peers) / row["proa"])
        lines.append(
            f"| {name} | {' | '.join(cells)} | {f'{ratios[-1]:.2f}' if comparable else ''} |"
        )
    if ratios:
        mean = statistics.geometric_mean(ratios)
        lines += ["", f"The geometric mean is **{mean:.2f}**, and the worst {min(ratios):.2f}."]
    return "\n".join(lines) + "\n"
