"""Runs `proa quantize`, and then what it wrote, as a user would."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROA = Path("tools/proa/proa").absolute()
MODEL = """
%x = data(name="x") : f32[?,8,?,?]
%gain = data(name="gain") : f32[1]
%w0 = parameter(name="w0") : f32[32,8,3,3]
%w1 = parameter(name="w1") : f32[32,1,3,3]
%w2 = parameter(name="w2") : f32[16,32,1,1]
%scaled = multiply(%x, %gain)
%a = conv2d(%scaled, %w0, paddings=[1, 1])
%b = relu(%a)
%c = conv2d(%b, %w1, paddings=[1, 1], groups=32)
%d = hardswish(%c)
%y = conv2d(%d, %w2)
fetch(%y, name="y")
"""
SHAPES = [(32, 8, 3, 3), (32, 1, 3, 3), (16, 32, 1, 1)]
QUANTIZE = ["quantize", "net.pir", "--samples", "samples", "--output-dir", "int8"]
GAIN = np.ones(1, "float32")


def record(array):
    description = bytes([8, 5, *(byte for size in array.shape for byte in (16, size))])
    return bytes(16) + len(description).to_bytes(4, "little") + description + array.tobytes()


def noise(seed, shape=(1, 8, 20, 24)):
    return np.random.default_rng(seed).standard_normal(shape, "float32")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.pir").write_text(MODEL)
    Path("net.pdiparams").write_bytes(b"".join(record(noise(0, shape) / 4) for shape in SHAPES))
    Path("samples").mkdir()
    for seed in range(1, 9):
        save = np.savez if seed % 2 else np.savez_compressed
        save(f"samples/{seed}.npz", x=noise(seed), gain=GAIN)
    np.save("x.npy", noise(99, (2, 8, 17, 13)))
    np.save("gain.npy", GAIN)


def proa(*arguments):
    done = subprocess.run([PROA, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def refusal(*arguments):
    before = sorted(Path().rglob("*"))
    done = subprocess.run([PROA, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert sorted(Path().rglob("*")) == before
    return done.stderr.splitlines()[-1]


INPUTS = ["--input", "x=x.npy", "--input", "gain=gain.npy"]


def output(model, *options):
    proa("run", model, *INPUTS, "--output-dir", "out", *options)
    return np.load("out/0.npy")


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def test_the_model_has_the_reported_error_on_a_new_input():
    report = json.loads(proa(*QUANTIZE, "--json").stdout)
    assert [layer["weights"] for layer in report["layers"]] == [list(shape) for shape in SHAPES]
    assert all(layer["quantized"] for layer in report["layers"])
    assert sorted(os.listdir("int8")) == ["net.json", "net.pdiparams"]
    assert os.path.getsize("int8/net.pdiparams") < os.path.getsize("net.pdiparams") * 0.6
    assert 0 < report["error"] < 0.04
    found = output("int8")
    assert error(found, output("net.pir")) == pytest.approx(report["error"], rel=0.25)
    assert error(found, output("int8", "--opt-level", "0")) < 0.002
    assert "int8" in proa("bench", "int8/net.json", *INPUTS, "--runs", "1", "--profile").stdout


def test_a_tighter_bound_leaves_layers_in_float():
    bound = json.loads(proa(*QUANTIZE, "--json").stdout)["error"] * 0.9
    report = json.loads(proa(*QUANTIZE, "--json", "--max-error", str(bound)).stdout)
    assert 0 < report["error"] <= bound
    assert {layer["quantized"] for layer in report["layers"]} == {True, False}


def test_it_shows_its_progress_and_says_what_it_did():
    Path("net.yml").write_text("PreProcess: {}")
    Path("samples/._1.npz").write_text("the twin that macOS makes")
    done = proa(*QUANTIZE)
    assert "calibrating" in done.stderr and "8/8" in done.stderr
    assert "3 of 3 layers" in done.stdout
    assert Path("int8/net.yml").read_text() == "PreProcess: {}"


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": noise(0)}, "no array named 'gain'"),
        ({"x": noise(0), "gain": GAIN, "bias": GAIN}, "an array named 'bias'"),
        ({"x": noise(0, (1, 7, 4, 4)), "gain": GAIN}, "[1,7,4,4]"),
        ({"x": noise(0, (0, 8, 4, 4)), "gain": GAIN}, "'x' is empty"),
        ({"x": noise(0), "gain": GAIN * np.nan}, "'gain' holds NaN or infinity"),
        ({"x": noise(0), "gain": GAIN * 3e38}, "the model itself reaches NaN or infinity"),
    ],
)
def test_a_bad_sample_is_named(arrays, cause):
    np.savez("samples/5.npz", **arrays)
    message = refusal(*QUANTIZE)
    assert "5.npz" in message and cause in message


def test_other_refusals_write_nothing():
    assert "no layer can be quantized" in refusal(*QUANTIZE, "--max-error", "1e-6")
    assert "would replace the files of a float model" in refusal(*QUANTIZE[:-1], ".")
    proa(*QUANTIZE[:-1], "once")
    assert "quantized already" in refusal("quantize", "once", *QUANTIZE[2:])
    np.save("samples/0.npy", noise(0))
    assert "one array with no name" in refusal(*QUANTIZE)
    Path("samples").rename("elsewhere")
    assert "samples" in refusal(*QUANTIZE)
    Path("samples").mkdir()
    assert "there are no samples" in refusal(*QUANTIZE)


def test_it_replaces_no_float_model_and_leaves_no_part_of_its_own():
    Path("int8").mkdir()
    Path("int8/net.json").write_text("another model")
    assert "would replace the files of a float model" in refusal(*QUANTIZE)
    Path("int8/net.json").unlink()
    Path("net.yml").write_text("PreProcess: {}")
    Path("int8/net.yml").mkdir()
    assert "net.yml" in refusal(*QUANTIZE)


def use_one_matmul(outputs, samples):
    Path("net.pir").write_text(f"""
        %x = data(name="x") : f32[?,?,120]
        %gain = data(name="gain") : f32[1]
        %w = parameter(name="w") : f32[120,100]
        %a = multiply(%x, %gain)
        %product = matmul(%a, %w)
        {outputs}
        fetch(%product, name="product")""")
    Path("net.pdiparams").write_bytes(record(noise(0, (120, 100))))
    for file in Path("samples").iterdir():
        file.unlink()
    for index, x in enumerate(samples):
        np.savez(f"samples/{index}.npz", x=x, gain=GAIN)
    np.save("x.npy", noise(99, (1, 50, 120)))


def test_an_output_that_no_layer_feeds_stays_exact(monkeypatch):
    use_one_matmul('%y = tanh(%a)  fetch(%y, name="y")', noise(1, (4, 1, 9, 120)))
    proa(*QUANTIZE)
    exact = output("net.pir")
    monkeypatch.setenv("PROA_EMULATE_BFLOAT16", "1")
    assert error(output("int8"), exact) < 1e-6
    assert error(output("net.pir", "--precision", "bf16"), exact) < 1e-6


@pytest.mark.parametrize("count", [1, 2, 3])
def test_few_samples_of_one_row_give_ranges_for_other_rows(count):
    use_one_matmul("", noise(1, (count, 1, 1, 120)))
    proa(*QUANTIZE)
    assert error(output("int8"), output("net.pir")) < 0.08


def test_two_images_give_each_channel_its_own_range():
    gains = np.geomspace(0.01, 1, 8, dtype="float32").reshape(8, 1, 1)
    weights = [noise(0, SHAPES[0]) / gains, *(noise(0, shape) for shape in SHAPES[1:])]
    Path("net.pdiparams").write_bytes(b"".join(record(each / 4) for each in weights))
    for file in sorted(Path("samples").iterdir())[2:]:
        file.unlink()
    for seed in (1, 2):
        np.savez(f"samples/{seed}.npz", x=noise(seed) * gains, gain=GAIN)
    np.save("x.npy", noise(99) * gains)
    assert "3 of 3 layers" in proa(*QUANTIZE).stdout
    assert error(output("int8"), output("net.pir")) < 0.04


def test_samples_of_zeros_are_refused():
    for seed in range(1, 9):
        np.savez(f"samples/{seed}.npz", x=noise(0) * 0, gain=GAIN * 0)
    assert "only zeros" in refusal(*QUANTIZE)


def test_a_result_of_unknown_rank_is_written():
    Path("net.pir").write_text(MODEL.replace("fetch(%y", "%z = squeeze(%y, [0])\nfetch(%z"))
    proa(*QUANTIZE)
    assert error(output("int8"), output("net.pir")) < 0.04


def test_weights_avoid_the_op_that_paddles_predictor_deletes():
    proa(*QUANTIZE)
    ops = json.loads(Path("int8/net.json").read_text())["program"]["regions"][0]["blocks"][0]["ops"]
    levels = [op["O"][0]["%"] for op in ops if op["#"] == "1.quantize_linear"]
    assert [op["I"][0]["%"] for op in ops if op["#"] == "1.dequantize_linear"] == levels != []


def test_bfloat16_is_near_float32(monkeypatch):
    monkeypatch.setenv("PROA_EMULATE_BFLOAT16", "1")
    assert 1e-4 < error(output("net.pir", "--precision", "bf16"), output("net.pir")) < 0.01
