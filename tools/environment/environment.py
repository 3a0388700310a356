#!/usr/bin/env python3
"""Makes the pinned conda-forge environments that proa builds with, in the user's cache.

    environment.py NAME           installs NAME if need be, and prints its prefix
    environment.py NAME --relock  solves NAME.in again, and rewrites NAME.lock

An environment's folder is named by its lock file's hash, so checkouts share what they can.
"""

from __future__ import annotations

import argparse
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
INSTALLER = "py-rattler==0.30.0"


def cache() -> Path:
    """The folder that holds the environments and Bazel's disk cache."""
    if chosen := os.environ.get("PROA_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "proa"


def make_once(name: str, recipe: str, make: Callable[[Path], None]) -> Path:
    """A folder in the cache that `make` has filled, once for each distinct recipe."""
    folder = cache() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    complete = folder / ".complete"
    if complete.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Setting up {folder}", file=sys.stderr)
            if folder.exists():  # Left by an interrupted attempt.
                shutil.rmtree(folder)
            make(folder)
            complete.touch()
    return folder


def _run_installer(*arguments: str | Path) -> None:
    def make(folder: Path) -> None:
        venv.create(folder, with_pip=True, symlinks=True)
        _run_isolated(folder, "-m", "pip", "install", "--quiet", INSTALLER)

    folder = make_once("installer", INSTALLER + sys.version, make)
    _run_isolated(folder, HERE / "install.py", *arguments)


def _run_isolated(folder: Path, *arguments: str | Path) -> None:
    # Isolated, because pip's build isolation hides a virtual environment's own packages.
    command = [folder / "bin/python", "-I", *arguments]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        sys.exit("proa: could not set up the build environment, which needs PyPI and conda-forge")


def prefix(name: str) -> Path:
    """The folder of the environment that NAME.lock pins, installed on first use."""
    lock = HERE / f"{name}.lock"
    return make_once(
        name,
        lock.read_text(),
        lambda folder: _run_installer("install", lock, folder, cache() / "packages"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=sorted(lock.stem for lock in HERE.glob("*.in")))
    parser.add_argument("--relock", action="store_true")
    args = parser.parse_args()
    if args.relock:
        _run_installer("lock", HERE / f"{args.name}.in", HERE / f"{args.name}.lock")
    else:
        print(prefix(args.name))


if __name__ == "__main__":
    main()
