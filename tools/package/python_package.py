"""Lays out the `proa` package so that it needs nothing of the build environment.

The libraries that the extension finds through its run path are copied beside it, and they and
their symbols get new names. Otherwise the loader would take whatever the process already has under
those names, such as the system's older libstdc++, or Paddle's own libdnnl. New file names are not
enough: libstdc++'s "unique" symbols are shared by all its copies, which then crash in iostreams.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from elf import Bundler, copy_stripped, patchelf, run_path_of


def rename_symbols(binaries: list[Path], libraries: list[Path]) -> None:
    """Prefixes what the libraries define, wherever it is defined or used."""
    listing = subprocess.check_output(["gcc-nm", "-D", "--defined-only", *libraries], text=True)
    entries = [fields for line in listing.splitlines() if len(fields := line.split()) == 3]
    # Those of kind A name versions.
    names = {name.partition("@")[0] for _, kind, name in entries if kind != "A"}
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{name} proa_{name}\n" for name in sorted(names))
        table.flush()
        patchelf("--rename-dynamic-symbols", table.name, *binaries, *libraries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--extension", type=Path, required=True)
    parser.add_argument("--program", type=Path, help="the command line, to share the libraries")
    parser.add_argument("--notice", type=Path, action="append", default=[], help="LIBRARY/LICENSE")
    parser.add_argument("--suffix-file", type=Path, required=True)
    parser.add_argument("--root", type=Path, required=True, help="the folder above the package")
    parser.add_argument("--generated-root", type=Path, required=True, help="Bazel's bin folder")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()

    for source in args.sources:
        is_generated = source.is_relative_to(args.generated_root)
        root = args.generated_root / args.root if is_generated else args.root
        copy = args.output / source.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    package = args.output / "proa"
    libraries = package / "_libraries"
    binaries = [copy_stripped(args.extension, package / f"_C{args.suffix_file.read_text()}")]
    bundler = Bundler(args.extension, libraries, rename=True)
    if args.program:
        binaries.append(copy_stripped(args.program, package / "_program"))
        bundler.search += run_path_of(args.program)
    for binary in binaries:
        bundler.relink(binary, f"$ORIGIN/{libraries.name}")
    rename_symbols(binaries, sorted(libraries.iterdir()))
    for notice in args.notice:
        folder = package / "_licenses" / notice.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(notice, folder / notice.name)


if __name__ == "__main__":
    main()
