"""Solves and installs conda packages. environment.py runs this where py-rattler is installed.

install.py lock SPECS LOCK
install.py install LOCK PREFIX PACKAGE_CACHE
"""

from __future__ import annotations

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def solve(specs: Path) -> list[rattler.RepoDataRecord]:
    lines = [line for line in specs.read_text().splitlines() if line and line[0] != "#"]
    packages = rattler.VirtualPackage.detect()
    return list(await rattler.solve(["conda-forge"], lines, virtual_packages=packages))


async def main(action: str, source: Path, target: Path, cache: Path | None = None) -> None:
    records = await solve(source)
    if action == "lock":
        # Names, versions and builds rather than URLs, so that any mirror will do.
        pins = sorted(f"{r.name.normalized} =={r.version} {r.build}\n" for r in records)
        target.write_text(f"# Written from {source.name} by environment.py.\n{''.join(pins)}")
    else:
        await rattler.install(records, target, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(Path, sys.argv[2:])))
    os._exit(0)  # Rattler's threads can outlive the interpreter, and then crash it.
