#!/usr/bin/env python3
"""Builds an archive that checks the CUDA back end on a machine with no Bazel and no network.

tools/gpu/pack.py --suites ../shared proa-gpu.tar.xz
tar xf proa-gpu.tar.xz && python3 proa-gpu/check.py     # There, with Python 3.12 and numpy.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path += [str(ROOT / "tools/environment"), str(ROOT / "tools/package")]

import elf
import environment
import python_package

PROGRAMS = {"tools/proa": "proa", "phi/kernels/cuda": "kernels_test"}


def copy(source: Path, target: Path) -> None:
    """The copy is writable, whatever the source is."""
    for file in source.rglob("*") if source.is_dir() else [source]:
        if file.is_file() and "__pycache__" not in file.parts:
            destination = target / file.relative_to(source)
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, destination)


def add_program(source: Path, pack: Path) -> None:
    """It shares the Python package's libraries, and adds those that it alone needs."""
    program = pack / source.name
    subprocess.run([elf.STRIP, source, "-o", program], check=True)
    program.chmod(0o755)
    shared = Path("python/proa/_libraries")
    with tempfile.TemporaryDirectory() as folder:
        elf.Bundler(source, Path(folder), rename=True).relink(program, f"$ORIGIN/{shared}")
        python_package.rename_symbols([program], sorted(Path(folder).iterdir()))
        for library in Path(folder).iterdir():
            if not (pack / shared / library.name).exists():
                shutil.copyfile(library, pack / shared / library.name)


def add_suites(suites: Path, pack: Path) -> None:
    models = suites / "models"
    chosen = [models / "check.py", *models.glob("ocr_v5_*"), *models.glob("recorded/ocr_v5_*")]
    for source in [suites / "conformance", *chosen]:
        copy(source, pack / source.relative_to(suites))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archive", type=Path)
    parser.add_argument("--suites", type=Path, help="a folder with conformance/ and models/")
    args = parser.parse_args()

    targets = ["//frontend/python:package", *(f"//{p}:{name}" for p, name in PROGRAMS.items())]
    subprocess.run([ROOT / "tools/bazel", "build", "--config=cuda", *targets], cwd=ROOT, check=True)
    os.environ["PATH"] = f"{environment.prefix('build')}/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        pack = Path(folder, "proa-gpu")
        copy(ROOT / "bazel-bin/frontend/python/package", pack / "python")
        for package, name in PROGRAMS.items():
            add_program(ROOT / "bazel-bin" / package / name, pack)
        for name in ("gpu/check.py", "gpu/race.py", "gpu/training_steps.py", "bench/networks.py"):
            copy(ROOT / "tools" / name, pack / Path(name).name)
        if args.suites:
            add_suites(args.suites, pack)
        archive = shutil.make_archive(f"{folder}/pack", "xztar", folder, pack.name)
        shutil.move(archive, args.archive)
    print(f"{args.archive}: {args.archive.stat().st_size / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
