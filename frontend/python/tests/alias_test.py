"""`import paddle` gives proa when that is asked for, and only then."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import proa


@pytest.fixture(autouse=True)
def another_paddle(tmp_path, monkeypatch):
    (tmp_path / "site/paddle").mkdir(parents=True)
    (tmp_path / "site/paddle/__init__.py").touch()
    (tmp_path / "site/paddle/only_theirs.py").touch()
    paths = [tmp_path / "site", Path(proa.__file__).absolute().parents[1]]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, paths)))
    monkeypatch.chdir(tmp_path)


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_importing_proa_leaves_paddle_alone():
    assert python("-c", "import proa, paddle; print(paddle.__name__)").stdout == "paddle\n"


def test_each_form_of_import_gives_proas_own_module():
    done = python(
        "-c",
        """import proa; proa.install_as_paddle(); proa.install_as_paddle()
import paddle.nn.functional as F
from paddle.inference import Config
from paddle import optimizer
import paddle
print(paddle is proa, F is proa.nn.functional, Config is proa.inference.Config)
print(optimizer.__name__, F.__spec__.name)
import importlib.util
assert importlib.util.find_spec("paddle.only_theirs") is None
import paddle.only_theirs""",
    )
    assert done.stdout == "True True True\nproa.optimizer proa.nn.functional\n"
    assert "No module named 'paddle.only_theirs'" in done.stderr


def test_paddle_has_paddles_version_and_all_its_names():
    code = """import paddle.version
from paddle import *
print(paddle.__version__, paddle.version.major, paddle.version.cuda(), save, ParamAttr, nn)"""
    assert python("-m", "proa", "-c", code).stdout.startswith("3.2.2 3 False <function save")


def test_it_is_too_late_once_paddle_is_imported():
    assert (
        "already imported" in python("-c", "import paddle, proa; proa.install_as_paddle()").stderr
    )


SCRIPT = """
import multiprocessing, sys
import paddle.nn

def name():
    return paddle.nn.__name__

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(name(), pool.apply(name), sys.argv[1:], sys.flags.optimize)
    sys.exit(3)
"""


@pytest.mark.parametrize(
    "command",
    [
        "-O -m proa job.py",
        "-Om proa job.py",
        "-Omproa job.py",
        "-O -m proa -m job",
        "-Om proa.__main__ job.py",
    ],
)
def test_a_script_and_its_children_run_unmodified(command):
    Path("job.py").write_text(SCRIPT)
    done = python(*command.split(), "--help", "a b")
    assert (done.returncode, done.stdout) == (3, "proa.nn proa.nn ['--help', 'a b'] 1\n")


def test_usage_and_a_missing_script():
    assert python("-m", "proa", "--help").stdout == python("-m", "proa").stderr != ""
    assert "absent.py" in python("-m", "proa", "absent.py").stderr
