"""Copies the shared libraries that a binary needs, so that it runs on another machine."""

import hashlib
import subprocess
from pathlib import Path

# Threads are ended by the system's unwinder, which cannot pass frames that use another.
NOT_BUNDLED = ("libgcc_s.so.1",)
STRIP = "x86_64-conda-linux-gnu-strip"


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True).strip()


def run_path_of(binary: Path) -> list[Path]:
    return [Path(path) for path in patchelf("--print-rpath", binary).split(":") if path]


def copy_stripped(binary: Path, copy: Path) -> Path:
    copy.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([STRIP, "--strip-debug", binary, "-o", copy], check=True)
    copy.chmod(0o755)
    return copy


class Bundler:
    """Copies libraries from the run path of `binary` to `folder`, each once."""

    def __init__(self, binary: Path, folder: Path, *, rename: bool) -> None:
        self.search = run_path_of(binary)
        self.folder = folder
        self.rename = rename
        self.names: dict[Path, str] = {}

    def relink(self, binary: Path, run_path: str) -> None:
        """Bundles what `binary` needs, and points it at the copies."""
        renames: list[str] = []
        for name in patchelf("--print-needed", binary).split():
            found = next((f / name for f in self.search if (f / name).exists()), None)
            if found and name not in NOT_BUNDLED:
                renames += ["--replace-needed", name, self._add(found.resolve(), name)]
        patchelf(*(renames if self.rename else []), "--remove-rpath", binary)
        # RPATH, which unlike RUNPATH comes before LD_LIBRARY_PATH.
        patchelf("--force-rpath", "--set-rpath", run_path, binary)

    def _add(self, library: Path, name: str) -> str:
        if library not in self.names:
            if self.rename:
                digest = hashlib.sha256(library.read_bytes()).hexdigest()[:8]
                name = f"{library.name.partition('.so')[0]}-proa-{digest}.so"
            self.names[library] = name
            patchelf("--set-soname", name, copy_stripped(library, self.folder / name))
            self.relink(self.folder / name, "$ORIGIN")
        return self.names[library]
