#!/usr/bin/env python3
"""Runs clang-tidy on the given sources, or on all of them.

A file that passes is remembered in the user's cache, by a hash of the configuration, the file and
the project headers that it includes. So another checkout, anywhere, checks only what differs.
"""

import argparse
import functools
import hashlib
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "environment"))

import compile_commands
import environment

ROOT = compile_commands.ROOT
SETTINGS = [".clang-tidy", "tools/environment/build.lock", "tools/environment/lint.lock"]
INCLUDE = re.compile(rb'^\s*#\s*include "proa/([^"]+)"', re.MULTILINE)


@functools.cache
def contents(name: str) -> bytes:
    """Of a source, or else of a generated file."""
    file = ROOT / name
    return (file if file.exists() else ROOT / "bazel-bin" / name).read_bytes()


def fingerprint(source: str, command: list[str]) -> str:
    names, pending = set(SETTINGS), [source]
    while pending:
        if (name := pending.pop()) not in names:
            names.add(name)
            pending += [header.decode() for header in INCLUDE.findall(contents(name))]
    # The other flags only say where headers are, which differs from one checkout to the next.
    digest = hashlib.sha256(repr([f for f in command if f.startswith(("-D", "-std"))]).encode())
    for name in sorted(names):
        digest.update(name.encode() + hashlib.sha256(contents(name)).digest())
    return digest.hexdigest()


def tidy_command() -> list[str]:
    """With the common system headers precompiled, since parsing them is two thirds of the work."""
    build, lint = environment.prefix("build"), environment.prefix("lint")
    text = (environment.HERE / "precompiled.h").read_text()
    flags = compile_commands.toolchain_flags(build / "bin/gcc")
    flags += [f"-isystem{build}/include", "-std=c++20", "-DNDEBUG", "-fpch-instantiate-templates"]

    def make(folder: Path) -> None:
        folder.mkdir()
        (folder / "all.h").write_text(text)
        clang = next(lint.glob("bin/clang++-*"))
        subprocess.run([clang, *flags, "-xc++-header", "all.h"], cwd=folder, check=True)

    folder = environment.make_once("precompiled", f"{lint} {flags} {text}", make)
    extra = [f"--extra-arg={flag}" for flag in ("-include-pch", folder / "all.h.pch")]
    generated = "|".join(file.stem for file in (ROOT / "bazel-bin/phi/ops").glob("*.h"))
    extra += ["--header-filter=.*", rf"--exclude-header-filter=(_ops|/ops/({generated}))\.h$"]
    return [f"{lint}/bin/clang-tidy", "--quiet", "-p", ".", *extra]


def check(tidy: list[str], source: str, passed: Path) -> bool:
    start = time.monotonic()
    done = subprocess.run([*tidy, source], cwd=ROOT, capture_output=True, text=True, check=False)
    findings = re.sub(r"bazel-out/\S*/_virtual_includes/[^/]+/proa/", "", done.stdout + done.stderr)
    if done.returncode == 0:
        passed.touch()
        findings = ""
    print(f"{time.monotonic() - start:5.1f} s  {source}\n{findings}", end="", flush=True)
    return done.returncode == 0


def package_of(source: str) -> Path:
    return next(folder for folder in Path(source).parents if (ROOT / folder / "BUILD").exists())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--config", help="of Bazel, for sources that only it compiles")
    args = parser.parse_args()

    sources = [os.path.relpath(file.resolve(), ROOT) for file in args.sources]
    packages = sorted({f"//{package_of(source)}:all" for source in sources})
    if args.config:  # Its own targets are manual, which a pattern leaves out.
        packages = [package.removesuffix(":all") for package in packages]
    options = [f"--config={args.config}"] if args.config else []
    commands = compile_commands.write(packages or ["//..."], options)
    if unknown := [source for source in sources if source not in commands]:
        parser.error(f"no target compiles {', '.join(unknown)}")
    sources = sources or sorted(commands)
    cache = environment.cache() / "clang-tidy"
    cache.mkdir(exist_ok=True)
    marks = {source: cache / fingerprint(source, commands[source]) for source in sources}
    changed = [source for source in sources if not marks[source].exists()]
    tidy = tidy_command()
    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(lambda s: check(tidy, s, marks[s]), changed)).count(False)
    print(f"{len(sources)} files: {len(changed)} checked anew, {failures} with findings")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
