import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path("examples/shapes")
NAMES = ["circle", "cross", "square", "triangle"]


def run(image, *options):
    command = ["tools/proa/proa", "run", HERE, "--input", f"image={image}", *options]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {line.split()[0]: line.split()[-1] for line in lines}


@pytest.mark.parametrize("name", NAMES)
def test_each_drawing_is_recognized(name):
    ink = [[mark == "#" for mark in line] for line in (HERE / f"{name}.txt").read_text().split()]
    np.testing.assert_array_equal(np.load(HERE / f"{name}.npy"), [[ink]])
    printed = run(HERE / f"{name}.npy")
    assert list(printed) == NAMES
    assert float(printed[name].strip("[]")) > 0.95


@pytest.mark.parametrize("level", "012")
def test_new_outlines_are_recognized(level, tmp_path):
    images, labels = runpy.run_path(str(HERE / "train.py"))["examples"](
        201, np.random.default_rng(1)
    )
    np.save(tmp_path / "images.npy", images)
    run(tmp_path / "images.npy", "--opt-level", level, "--output-dir", tmp_path)
    probabilities = np.hstack([np.load(tmp_path / f"{i}.npy") for i in range(len(NAMES))])
    assert (probabilities.argmax(axis=1) == labels).mean() > 0.97
