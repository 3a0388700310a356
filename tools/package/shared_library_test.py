"""The shared library, as a build that is not Bazel's would use it."""

import re
import shutil
import subprocess
from pathlib import Path

FOLDER = Path("tools/package/shared_library")


def test_it_exports_proas_symbols_alone():
    listing = ["gcc-nm", "-D", "--defined-only", "-j", FOLDER / "lib/libproa.so"]
    names = subprocess.check_output(listing, text=True).split()
    assert any("CreatePredictor" in name for name in names)
    assert [name for name in names if not re.match(r"_Z[A-Z]+4proa", name)] == []


def test_no_library_looks_outside_the_folder():
    libraries = list(FOLDER.glob("lib/*.so*"))
    assert len(libraries) > 1
    for library in libraries:
        assert subprocess.check_output(["patchelf", "--print-rpath", library]) == b"$ORIGIN\n"


def test_a_program_builds_and_runs_on_a_copy(tmp_path):
    copy = shutil.copytree(FOLDER, tmp_path / "proa")
    settings = (copy / "lib/pkgconfig/proa.pc").read_text().replace("${prefix}", str(copy))
    flags = " ".join(re.findall(r"^(?:Cflags|Libs): (.*)", settings, re.MULTILINE)).split()
    program = tmp_path / "embed"
    subprocess.run(["g++", "-MD", "examples/embed/main.cc", *flags, "-o", program], check=True)
    # This compiler knows the build environment, which must not make up for anything.
    headers = [name for name in (tmp_path / "embed.d").read_text().split() if "/absl/" in name]
    assert headers and all(name.startswith(str(copy)) for name in headers)
    subprocess.run(["patchelf", "--set-rpath", copy / "lib", program], check=True)
    drawing = Path("examples/shapes/triangle.txt").read_text()
    printed = subprocess.check_output([program, "examples/shapes"], input=drawing, text=True)
    scores = {name: float(score) for name, score in map(str.split, printed.splitlines())}
    assert scores["triangle"] > 0.9 > scores["square"]


def test_every_header_compiles():
    include = FOLDER / "include"
    source = "".join(f'#include "{h.relative_to(include)}"\n' for h in include.glob("proa/**/*.h"))
    assert "linalg_math.h" in source
    command = ["g++", "-std=c++20", "-fsyntax-only", "-I", include, "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)
