import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from inference import in_majority
from networks import typical
from rounds import table
from workload import make_workload, parse_shape

import proa
from proa import inference

SCRIPT = Path(__file__).with_name("inference.py")


def bench(*arguments):
    quick = ["--engines", "proa", "--rounds", "1", "--seconds", "0"]
    return subprocess.run(
        [sys.executable, SCRIPT, *arguments, *quick], capture_output=True, text=True
    )


@pytest.fixture
def model(tmp_path):
    spec = [proa.static.InputSpec([1, None, 4], name=name) for name in "ab"]
    proa.jit.save(
        lambda a, b: a * b + proa.to_tensor([1.0, 2, 3, 4]), str(tmp_path / "product"), spec
    )
    return tmp_path / "product.json"


def test_a_shape_has_sizes_and_ranges():
    assert parse_shape("1x8:24:8") == [1, range(8, 25, 8)]
    assert typical(parse_shape("1x8:24:8")) == [1, 16]


@pytest.mark.parametrize("text", ["", "1x", "0", "-1", "2:8", "8:2:1", "1:4:0", "1.5"])
def test_a_bad_shape_is_refused(text):
    with pytest.raises(ValueError, match="in the shape"):
        parse_shape(text)


def test_a_users_model_gets_every_table(model):
    done = bench(f"{model},a=1x2:40:2x4,b=1x2:40:2x4")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("| product | ") == 4
    assert "failed" not in done.stdout


def test_an_input_may_come_from_a_file(model, tmp_path):
    given = np.arange(4, dtype="float32").reshape(1, 1, 4)
    argument = f"{model},a=1x2:40:2x4,b={tmp_path}/b.npy"
    with pytest.raises(ValueError, match="there is no file"):
        make_workload(argument, tmp_path)
    np.save(tmp_path / "b.npy", given)
    workload = make_workload(argument, tmp_path)
    for feed in (workload.typical_feed(), workload.varied_feed(3)):
        np.testing.assert_array_equal(feed["b"], given)
    assert bench(argument).stdout.count("| product | ") == 4


def test_a_failure_is_shown_and_gives_no_figure(model):
    done = bench(f"{model},a=1x2x4,b=1x3x4")
    assert done.returncode == 1
    assert "proa failed on product" in done.stderr
    assert done.stdout.count("| product | failed |") == 2


def test_a_model_needs_its_shapes(model):
    assert "give the shape of each input" in bench(str(model)).stderr
    assert "nor one of" in bench("resnet51").stderr


def test_an_engine_that_disagrees_with_most_is_left_out():
    right, wrong = [np.ones(3)], [np.array([1, 1, 1.1])]
    assert in_majority({"a": right, "b": wrong, "c": right}) == {"a", "c"}
    assert in_majority({"a": right, "b": wrong}) == set()
    assert in_majority({"a": right, "b": [np.ones((1, 3))], "c": [np.full(3, np.nan)]}) == set()


def test_the_ratio_is_the_best_peers_figure_over_ours():
    figures = {"m": {"proa": 2, "x": 8, "y": 16}, "n": {"proa": 3, "y": 3}, "o": {"x": 1}}
    text = table("Time", figures, ["proa", "x", "y"])
    assert (
        "| m | 2 | 8 | 16 | 4.00 |\n| n | 3 | failed | 3 | 1.00 |\n| o | failed | 1 | failed |  |"
        in text
    )
    assert "**2.00**, and the worst 1.00" in text


@pytest.mark.parametrize("name", ["text_detector", "text_recognizer", "encoder"])
def test_generated_networks_take_their_range_of_shapes(name, tmp_path):
    workload = make_workload(name, tmp_path)
    predictor = inference.create_predictor(inference.Config(str(tmp_path)))
    outputs = [predictor.run([workload.varied_feed(seed)["x"]])[0] for seed in (1, 2)]
    assert outputs[0].shape != outputs[1].shape
    # Answers that were all alike would let a wrong engine pass.
    assert all(np.ptp(out) > 0.05 * np.abs(out).max() for out in outputs)
