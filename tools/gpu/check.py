#!/usr/bin/env python3
"""Checks and benchmarks the CUDA back end, from the archive that pack.py makes."""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
Command = list[str | Path]


def library_path() -> str:
    """With the folders of NVIDIA's wheels, since PyTorch may have brought the only cuDNN."""
    wheels = importlib.util.find_spec("nvidia")
    roots = (wheels and wheels.submodule_search_locations) or []
    folders = [str(folder) for root in roots for folder in sorted(Path(root).glob("*/lib"))]
    return ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *folders]))


def steps(device: str) -> dict[str, Command | None]:
    """None for one that has to be skipped."""
    python, proa = sys.executable, HERE / "proa"
    tests = "--gtest_filter=*/gpu" if device == "gpu" else "--gtest_filter=*/emulator"
    kernels: Command = [HERE / "kernels_test", tests, "--gtest_brief=1"]
    sanitized: Command = ["compute-sanitizer", "--error-exitcode=1", *kernels]
    # The libraries' own probing shows as API errors.
    sanitized.insert(1, "--report-api-errors=no")
    suites: dict[str, Command] = {
        "conformance": ["cli", "--tier", "core"],
        "models": [],
    }
    return {
        "kernels": kernels,
        "compute-sanitizer": sanitized if device == "gpu" and shutil.which(sanitized[0]) else None,
        **{
            name: [python, script, *arguments, "--proa", proa, "--", "--device", device]
            if (script := HERE / name / "check.py").exists()
            else None
            for name, arguments in suites.items()
        },
        "training": [python, HERE / "training_steps.py", device],
        "benchmark": [python, HERE / "race.py", device],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("only", nargs="*", help=f"some of: {', '.join(steps('gpu'))}")
    args = parser.parse_args()
    chosen = {k: v for k, v in steps(args.device).items() if k in args.only or not args.only}
    if unknown := set(args.only) - set(chosen):
        parser.error(f"there is no step named {', '.join(sorted(unknown))}")

    modules = ":".join(filter(None, [str(HERE / "python"), os.environ.get("PYTHONPATH")]))
    os.environ.update(PYTHONPATH=modules, LD_LIBRARY_PATH=library_path())
    # Without a GPU the kernels' tests would only skip themselves.
    probe = f"import proa; proa.set_device({args.device!r})"
    if subprocess.run([sys.executable, "-c", probe], check=False).returncode:
        return 1
    outcomes = []
    for name, command in chosen.items():
        print(f"=== {name}", flush=True)
        start = time.monotonic()
        try:
            failed = command and subprocess.run(command, timeout=300, check=False).returncode
        except (OSError, subprocess.TimeoutExpired) as error:
            print(error)
            failed = 1
        outcomes.append("skipped" if command is None else "failed" if failed else "passed")
        print(f"=== {name}: {outcomes[-1]} after {time.monotonic() - start:.0f} s", flush=True)
    print(", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("passed", "failed", "skipped")))
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
