#!/usr/bin/env python3
"""Measures how loading, compiling and running once grow from 10,000 ops to 100,000."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

START = """
%axis = full(shape=[1], value=1, dtype=i32)
%half = constant(value=f32[1]{0.5})
%w = full(shape=[4,4,1,1], value=0.25, dtype=f32)
%v0 = data(name="x") : f32[?,4,2,2]
%total = sum(%v0, [])
%go = greater_than(%total, %half)
"""
# The ops in a step, and the step. It reads %a, makes %b, and has # in the names of its own.
KINDS = {
    "chain": (2, "%t# = multiply(%a, %half) %b = tanh(%t#)"),
    "residual blocks": (3, "%t# = conv2d(%a, %w) %u# = add(%t#, %a) %b = sigmoid(%u#)"),
    "one value, many uses": (3, "%t# = relu(%v0) %u# = add(%t#, %v0) %b = maximum(%a, %u#)"),
    "constants": (2, "%t# = full(shape=[1], value=#, dtype=f32) %b = minimum(%a, %t#)"),
    "shape arithmetic": (3, "%s# = shape64(%a) %t# = reshape(%a, %s#) %b = tanh(%t#)"),
    "transposes": (1, "%b = transpose(%a, perm=[0,1,3,2])"),
    "branches": (4, "%b = if(%go) { %t# = tanh(%a) yield(%t#) } { yield(%a) }"),
    "outputs": (2, '%b = tanh(%a) fetch(%b, name="y#")'),
    "dead code": (1, "%b = tanh(%a)"),
}


def program(kind: str, ops: int) -> str:
    size, step = KINDS[kind]
    steps = [
        step.replace("%a", f"%v{i}").replace("%b", f"%v{i + 1}").replace("#", str(i))
        for i in range(ops // size)
    ]
    last = 0 if kind == "dead code" else len(steps)
    return "\n".join([START, *steps, f'fetch(%v{last}, name="y")'])


def measure(proa: str, model: Path) -> tuple[float, float]:
    """Seconds, and MiB at the peak."""
    command = [proa, "bench", str(model), "--threads=1", "--shape=x=1x4x2x2", "--warmup=0"]
    start = time.monotonic()
    report = subprocess.check_output([*command, "--runs=1"], text=True)
    return time.monotonic() - start, float(re.findall(r"([\d.]+) MiB resident", report)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proa", help="the command line's program")
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    args = parser.parse_args()
    print(f"{'':22}{'10,000 ops':>20}{'100,000 ops':>20}{'time':>8}{'memory':>8}")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.pir")
        for kind in args.kinds:
            figures = []
            for ops in (10_000, 100_000):
                model.write_text(program(kind, ops))
                figures.append(min(measure(args.proa, model) for _ in range(3)))
            sizes = "".join(f"{seconds:9.2f} s{peak:5.0f} MiB" for seconds, peak in figures)
            ratios = "".join(
                f"{large / small:7.1f}x" for small, large in zip(*figures, strict=True)
            )
            print(f"{kind:22}{sizes}{ratios}", flush=True)


if __name__ == "__main__":
    main()
