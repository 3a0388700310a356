"""Lays out the `proa` package so that it needs nothing of the build environment.

The libraries that the extension finds through its run path are copied beside it, and they and
their symbols get new names. Otherwise the loader would take whatever the process already has under
those names, such as the system's older libstdc++, or Paddle's own libdnnl. New file names are not
enough: libstdc++'s "unique" symbols are shared by all its copies, which then crash in iostreams.
"""

import argparse
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

# Threads are ended by the system's unwinder, which cannot pass frames that use another.
NOT_BUNDLED = ("libgcc_s.so.1",)
STRIP = "x86_64-conda-linux-gnu-strip"


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True).strip()


class Bundler:
    """Copies libraries from the folders of `search` to `folder`, each once."""

    def __init__(self, search: list[Path], folder: Path) -> None:
        self.search = search
        self.folder = folder
        self.new_names: dict[Path, str] = {}

    def relink(self, binary: Path, run_path: str) -> None:
        """Bundles what `binary` needs, and points it at the copies."""
        renames: list[str] = []
        for name in patchelf("--print-needed", binary).split():
            found = next((f / name for f in self.search if (f / name).exists()), None)
            if found and name not in NOT_BUNDLED:
                renames += ["--replace-needed", name, self.add(found.resolve())]
        patchelf(*renames, "--remove-rpath", binary)
        # RPATH, which unlike RUNPATH comes before LD_LIBRARY_PATH.
        patchelf("--force-rpath", "--set-rpath", run_path, binary)

    def add(self, library: Path) -> str:
        if library not in self.new_names:
            digest = hashlib.sha256(library.read_bytes()).hexdigest()[:8]
            name = self.new_names[library] = f"{library.name.partition('.so')[0]}-proa-{digest}.so"
            subprocess.run([STRIP, "--strip-debug", library, "-o", self.folder / name], check=True)
            patchelf("--set-soname", name, self.folder / name)
            self.relink(self.folder / name, "$ORIGIN")
        return self.new_names[library]


def rename_symbols(extension: Path, libraries: list[Path]) -> None:
    """Prefixes what the libraries define, wherever it is defined or used."""
    listing = subprocess.check_output(["gcc-nm", "-D", "--defined-only", *libraries], text=True)
    entries = [fields for line in listing.splitlines() if len(fields := line.split()) == 3]
    # Those of kind A name versions.
    names = {name.partition("@")[0] for _, kind, name in entries if kind != "A"}
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{name} proa_{name}\n" for name in sorted(names))
        table.flush()
        patchelf("--rename-dynamic-symbols", table.name, extension, *libraries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--extension", type=Path, required=True)
    parser.add_argument("--suffix-file", type=Path, required=True)
    parser.add_argument("--root", type=Path, required=True, help="the folder above the package")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()

    for source in args.sources:
        copy = args.output / source.relative_to(args.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    extension = args.output / f"proa/_C{args.suffix_file.read_text()}"
    shutil.copyfile(args.extension, extension)
    libraries = args.output / "proa/_libraries"
    libraries.mkdir()
    search = [Path(folder) for folder in patchelf("--print-rpath", extension).split(":") if folder]
    Bundler(search, libraries).relink(extension, f"$ORIGIN/{libraries.name}")
    rename_symbols(extension, sorted(libraries.iterdir()))


if __name__ == "__main__":
    main()
