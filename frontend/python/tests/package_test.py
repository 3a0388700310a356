"""What lets the package be installed anywhere, beside anything."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import proa
import proa._C

PACKAGE = Path(proa.__file__).parent
EXTENSION = Path(proa._C.__file__)
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s))\.so\.\d")


def output(*command):
    return subprocess.check_output(command, text=True).split()


def test_every_library_is_the_systems_or_bundled_under_a_new_name():
    bundled = {file.name: file for file in (PACKAGE / "_libraries").iterdir()}
    assert any(name.startswith("libstdc++-proa-") for name in bundled)
    for binary in [EXTENSION, *bundled.values()]:
        assert re.fullmatch(r"\$ORIGIN(/_libraries)?", *output("patchelf", "--print-rpath", binary))
        for name in output("patchelf", "--print-needed", binary):
            assert name in bundled or SYSTEM.fullmatch(name)


def test_only_the_init_function_is_exported():
    assert output("gcc-nm", "-D", "--defined-only", "-j", EXTENSION) == ["PyInit__C"]


def test_no_bundled_symbol_keeps_its_name():
    for library in (PACKAGE / "_libraries").iterdir():
        for name in output("gcc-nm", "-D", "--defined-only", "-j", library):
            assert name.startswith("proa_") or re.fullmatch(r"[A-Z_]+[\d._]+|CXXABI_\w+", name)


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_it_works_after_the_systems_libstdcxx_is_loaded(mode):
    system = next(Path("/usr").glob("lib/*-linux-gnu/libstdc++.so.6"), "libstdc++.so.6")
    script = f"""
import ctypes, pytest
ctypes.CDLL("{system}", ctypes.{mode})
from proa import inference
with pytest.raises(RuntimeError, match="absent"):
    inference.create_predictor(inference.Config("absent"))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_version_is_the_projects():
    for file in ("pyproject.toml", "MODULE.bazel"):
        assert f'version = "{proa.__version__}"' in Path(file).read_text()


def declared(node):
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield child.name, child
        elif isinstance(child, ast.AnnAssign | ast.Assign):
            yield (getattr(child, "target", None) or child.targets[0]).id, child


def compare(stub, real):
    members = {name: node for name, node in declared(stub) if name[0] != "_"}
    actual = {name for name in getattr(real, "__members__", vars(real)) if name[0] != "_"}
    # Python gives Tensor more methods.
    assert set(members) <= actual if real is proa.Tensor else set(members) == actual
    for name, node in members.items():
        if isinstance(node, ast.ClassDef):
            compare(node, getattr(real, name))
        elif isinstance(node, ast.Assign):
            value = getattr(real, name)
            assert getattr(value, "value", value) == ast.literal_eval(node.value)


def test_the_stubs_name_what_the_extension_has():
    for area in ("eager", "files", "graph", "inference", "random"):
        compare(ast.parse((PACKAGE / f"_C/{area}.pyi").read_text()), getattr(proa._C, area))


def test_the_large_parts_load_on_first_use():
    loaded = output(sys.executable, "-c", "import sys, proa; print(*sys.modules)")
    assert not {"proa.nn", "proa.static", "proa.jit", "proa.io"} & set(loaded)
