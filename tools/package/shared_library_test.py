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
    for library in FOLDER.glob("lib/*.so*"):
        assert subprocess.check_output(["patchelf", "--print-rpath", library]) == b"$ORIGIN\n"


def test_a_program_builds_and_runs_on_a_copy(tmp_path):
    copy = shutil.copytree(FOLDER, tmp_path / "proa")
    settings = (copy / "lib/pkgconfig/proa.pc").read_text().replace("${prefix}", str(copy))
    flags = " ".join(re.findall(r"^(?:Cflags|Libs): (.*)", settings, re.MULTILINE)).split()
    program = tmp_path / "embed"
    subprocess.run(["g++", "examples/embed/main.cc", *flags, "-o", program], check=True)
    drawing = Path("examples/shapes/triangle.txt").read_text()
    printed = subprocess.check_output([program, "examples/shapes"], input=drawing, text=True)
    scores = {name: float(score) for name, score in map(str.split, printed.splitlines())}
    assert scores["triangle"] > 0.9 > scores["square"]
