"""Solves and installs conda packages. environment.py runs this where py-rattler is installed.

install.py lock SPECS LOCK
install.py install LOCK PREFIX PACKAGE_CACHE

SPECS and LOCK have a package on each line. The line --no-deps leaves out what those depend on.
"""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import rattler

NO_DEPS = "--no-deps"


async def solve(lines: list[str]) -> list[rattler.RepoDataRecord]:
    specs = [line for line in lines if line != NO_DEPS]
    packages = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=packages)
    named = {spec.split()[0] for spec in specs}
    return [r for r in records if NO_DEPS not in lines or r.name.normalized in named]


def copy_licenses(prefix: Path) -> None:
    """To licenses/PACKAGE. Packages keep them in their metadata, which is not installed."""
    for file in prefix.glob("conda-meta/*.json"):
        record = json.loads(file.read_text())
        licenses = Path(record["extracted_package_dir"], "info/licenses")
        if licenses.is_dir():
            shutil.copytree(licenses, prefix / "licenses" / record["name"])


async def main(action: str, source: Path, target: Path, cache: Path | None = None) -> None:
    lines = [line for line in source.read_text().splitlines() if line and line[0] != "#"]
    records = await solve(lines)
    if action == "lock":
        # Names, versions and builds rather than URLs, so that any mirror will do.
        pins = sorted(f"{r.name.normalized} =={r.version} {r.build}\n" for r in records)
        if NO_DEPS in lines:
            pins.insert(0, f"{NO_DEPS}\n")
        target.write_text(f"# Written from {source.name} by environment.py.\n{''.join(pins)}")
    else:
        await rattler.install(records, target, cache_dir=cache, show_progress=False)
        copy_licenses(target)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(Path, sys.argv[2:])))
    os._exit(0)  # Rattler's threads can outlive the interpreter, and then crash it.
