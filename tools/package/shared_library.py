"""Lays out libproa.so, its headers and a pkg-config file in a folder that can be moved anywhere."""

import argparse
import re
import shutil
from pathlib import Path

import tomllib
from elf import Bundler, copy_stripped

# abseil is part of the interface. The other dependencies' headers stay out of ours.
INCLUDE = re.compile(r'^\s*#\s*include\s*"((?:proa|absl)/[^"]+)"', re.MULTILINE)

PKG_CONFIG = """\
prefix=${{pcfiledir}}/../..

Name: {name}
Description: {description}
Version: {version}
Cflags: -std=c++20 -isystem ${{prefix}}/include
Libs: -L${{prefix}}/lib -Wl,-rpath,${{prefix}}/lib -lproa {libraries}
"""


def copy_headers(names: list[str], search: list[Path], folder: Path) -> None:
    pending = list(names)
    while pending:
        name = pending.pop()
        if (folder / name).exists():
            continue
        source = next((place / name for place in search if (place / name).exists()), None)
        if source is None:
            raise SystemExit(f"no dependency of the shared library has {name}")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
        pending += INCLUDE.findall(source.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--project", type=Path, required=True, help="pyproject.toml")
    parser.add_argument("--search", type=Path, nargs="+", help="the folders of the include path")
    parser.add_argument("--headers", nargs="+")
    args = parser.parse_args()

    copy_headers(args.headers, args.search, args.output / "include")
    lib = args.output / "lib"
    bundler = Bundler(args.library, lib, rename=False)
    bundler.relink(copy_stripped(args.library, lib / "libproa.so"), "$ORIGIN")
    # The caller's inline code needs these. Its compiler's own libstdc++ may be too old for ours.
    shared = sorted(n for n in bundler.names.values() if n.startswith(("libabsl_", "libstdc++")))
    project = tomllib.loads(args.project.read_text())["project"]
    (lib / "pkgconfig").mkdir()
    (lib / "pkgconfig/proa.pc").write_text(
        PKG_CONFIG.format(**project, libraries=" ".join(f"-l:{name}" for name in shared))
    )


if __name__ == "__main__":
    main()
