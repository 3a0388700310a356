"""The check of the Python package's imports, on small packages."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("imports.py")


@pytest.fixture
def check(tmp_path):
    """Takes each module's source, by its path with `__` for a slash, and gives what is reported."""

    def run(**modules):
        for name, source in modules.items():
            file = tmp_path / "proa" / f"{name.replace('__', '/').replace('init', '__init__')}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            (file.parent / "__init__.py").touch()
            file.write_text(source)
        done = subprocess.run(
            [sys.executable, SCRIPT, tmp_path / "proa"], capture_output=True, text=True
        )
        assert done.returncode == bool(done.stderr)
        return done.stderr.splitlines()

    return run


def test_imports_that_point_down_pass(check):
    assert not check(
        init="from proa import jit, nn",
        framework__mode="import os",
        nn__init="from proa.nn import layer",
        nn__layer="from proa.framework.mode import x\nfrom proa.nn import clip",
        nn__clip="",
        jit__trace="from proa.nn import layer",
    )


@pytest.mark.parametrize(
    "source",
    [
        "import proa.nn.a",
        "from proa.nn import a",
        "from proa.nn.a import *",
        "from . import a",
        "from ..nn.a import name",
        "def f():\n  from proa.nn.a import name",
        "if TYPE_CHECKING:\n  from proa.nn.a import name",
        "def f():\n  _lazy.load('proa.nn.a')",
        "def f():\n  importlib.import_module('proa.nn.a')",
    ],
)
def test_a_loop_is_found_however_it_is_spelt(check, source):
    assert check(nn__a="from proa.nn import b", nn__b=source) == [
        "import loop: proa.nn.a -> proa.nn.b -> proa.nn.a"
    ]


def test_importing_a_module_runs_its_package(check):
    (report,) = check(a="import proa.b.leaf", b__leaf="", b__init="import proa.a")
    assert report == "import loop: proa.a -> proa.b -> proa.a"


@pytest.mark.parametrize("root", ["def seed(): ...", "from proa.random import *"])
def test_a_name_of_the_root_is_an_import_of_the_root(check, root):
    (report,) = check(init=f"import proa.a\n{root}", a="from proa import seed")
    assert report == "import loop: proa -> proa.a -> proa"


def test_an_import_of_a_later_layer_is_found_without_a_loop(check):
    assert check(optimizer__base="def f():\n  from proa import static", static__init="") == [
        "optimizer must not import static: proa.optimizer.base -> proa.static"
    ]


def test_it_is_found_through_a_module_of_no_layer(check):
    assert check(tensor__a="import proa.signal", signal="import proa.nn", nn__init="") == [
        "tensor must not import nn: proa.tensor.a -> proa.signal -> proa.nn"
    ]


def test_generated_modules_may_be_absent(check):
    assert not check(
        init="from proa import _C\nfrom proa.tensor.math import *",
        tensor__init="from proa.tensor import generated, math",
        tensor__math="from proa import _C\nfrom proa.tensor import generated",
    )


def test_an_absent_module_keeps_its_place_in_the_order(check):
    reports = check(tensor__math="from proa.nn.generated import relu")
    assert "tensor must not import nn: proa.tensor.math -> proa.nn.generated" in reports


def test_a_folder_without_modules_fails(check):
    (report,) = check()
    assert report.endswith("holds no Python module")
