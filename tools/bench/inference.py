#!/usr/bin/env python3
"""Compares proa's speed and memory with Paddle's, ONNX Runtime's and OpenVINO's, in float32.

A MODEL is one of the generated networks, or your own: its .json or .pdmodel file, and for each
input a .npy file, or a shape to fill with float32 noise. A size may be FIRST:LAST:STEP, to vary
from call to call:

    inference.py resnet50 rec/inference.json,x=1x3x48x64:576:8 det/model.json,image=photo.npy

ONNX Runtime and OpenVINO get the .onnx file beside yours, or else paddle2onnx's conversion. An
engine that fails, or whose answers are not those of most engines, is left out of the ratios.
"""

from __future__ import annotations

import argparse
import dataclasses
import re
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from engines import ENGINES, NEED_ONNX, import_engine
from rounds import in_new_process, median_milliseconds, table
from workload import GENERATED, Workload, make_workload

SHAPES = 25
ONE_SHAPE = "One shape, repeated (median ms)"
NEW_SHAPES = "A new shape on every call (mean ms)"
LOAD = "Load and first answer (ms)"
MEMORY = f"Peak memory over {SHAPES} shapes (MiB above the imported engine)"


@dataclasses.dataclass
class Measured:
    figures: dict[str, float]  # By table.
    answers: list[np.ndarray]


def _mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def one_shape(engine: str, workload: Workload, threads: int, seconds: float) -> Measured:
    load, feed = import_engine(engine), workload.typical_feed()
    start = time.perf_counter()
    predict = load(workload, threads, False)
    answers = predict(feed)
    first = 1000 * (time.perf_counter() - start)
    median = median_milliseconds(lambda: predict(feed), seconds)
    return Measured({LOAD: first, ONE_SHAPE: median}, answers + predict(feed))


def new_shapes(engine: str, workload: Workload, threads: int, seconds: float) -> Measured:
    load = import_engine(engine)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before = _mebibytes("VmRSS")
    predict = load(workload, threads, True)
    predict(workload.typical_feed())
    total = 0.0
    for seed in range(SHAPES):
        feed = workload.varied_feed(seed)
        start = time.perf_counter()
        answers = predict(feed)
        total += time.perf_counter() - start
    return Measured(
        {NEW_SHAPES: 1000 * total / SHAPES, MEMORY: _mebibytes("VmHWM") - before}, answers
    )


def _agree(ours: list[np.ndarray], theirs: list[np.ndarray]) -> bool:
    return [x.shape for x in ours] == [x.shape for x in theirs] and all(
        np.allclose(x, y, 0, 1e-5 + 2e-3 * np.abs(y[np.isfinite(y)], dtype=float).max(initial=0))
        for x, y in zip(ours, theirs, strict=True)
    )


def in_majority(answers: dict[str, list[np.ndarray]]) -> set[str]:
    """The engines that agree with more than half of all, themselves included."""
    return {
        engine
        for engine, own in answers.items()
        if 2 * sum(_agree(own, other) for other in answers.values()) > len(answers)
    }


def race(workload: Workload, args: argparse.Namespace) -> dict[str, dict[str, float]]:
    """For each table, the best figure of each engine that is right. The engines take turns."""
    best: dict[str, dict[str, float]] = defaultdict(dict)
    for measure in (one_shape, new_shapes) if workload.varies else (one_shape,):
        engines = list(args.engines)
        runs: dict[str, list[Measured]] = defaultdict(list)
        for _ in range(args.rounds):
            for engine in list(engines):
                try:
                    measured = in_new_process(measure, engine, workload, args.threads, args.seconds)
                except Exception as error:
                    print(f"{engine} failed on {workload.name}: {error}", file=sys.stderr)
                    engines.remove(engine)
                else:
                    runs[engine].append(measured)
        right = in_majority({engine: runs[engine][-1].answers for engine in engines})
        for engine in engines:
            if engine not in right:
                print(f"{engine} gave other answers for {workload.name}", file=sys.stderr)
        for title in (ONE_SHAPE, LOAD) if measure is one_shape else (NEW_SHAPES, MEMORY):
            best[title] = {e: min(run.figures[title] for run in runs[e]) for e in right}
    return best


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "models",
        nargs="*",
        default=GENERATED,
        metavar="MODEL",
        help=f"by default {' '.join(GENERATED)}",
    )
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="each engine keeps its best")
    parser.add_argument("--seconds", type=float, default=1, help="to repeat one shape for")
    args = parser.parse_args()
    if args.threads < 1 or args.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")

    tables: dict[str, dict[str, dict[str, float]]] = {
        title: {} for title in (ONE_SHAPE, NEW_SHAPES, LOAD, MEMORY)
    }
    with tempfile.TemporaryDirectory() as scratch:
        try:
            workloads = [
                make_workload(model, Path(tempfile.mkdtemp(dir=scratch))) for model in args.models
            ]
        except ValueError as error:
            parser.error(str(error))
        for model, workload in zip(args.models, workloads, strict=True):
            print(f"Measuring {workload.name}", file=sys.stderr)
            if NEED_ONNX & set(args.engines):
                workload.convert()
            name = model if workload.name in tables[ONE_SHAPE] else workload.name
            for title, row in race(workload, args).items():
                tables[title][name] = row
    print("\n".join(table(title, rows, args.engines) for title, rows in tables.items() if rows))
    rows = [row for rows in tables.values() for row in rows.values()]
    return int("proa" in args.engines and any("proa" not in row for row in rows))


if __name__ == "__main__":
    sys.exit(main())
