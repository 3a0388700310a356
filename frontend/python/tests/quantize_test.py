import numpy as np
import pytest

import proa
from proa import inference, nn
from proa.static import InputSpec

SAMPLES = np.random.default_rng(0).standard_normal((9, 1, 40, 64), "float32")


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proa.seed(0)
    layers = nn.Sequential(nn.Linear(64, 96), nn.GELU(), nn.LayerNorm(96), nn.Linear(96, 32))
    layers.eval()
    proa.jit.save(layers, "float/net", [InputSpec([None, None, 64], name="x")])
    return layers


def test_quantizes_from_arrays_and_the_result_loads(net, capsys):
    report = inference.quantize("float", SAMPLES[:8], "int8")
    assert "calibrating" in capsys.readouterr().err
    assert [layer.weights for layer in report.layers] == [[64, 96], [96, 32]]
    assert "2 of 2 layers in int8" in str(report)
    x = proa.to_tensor(SAMPLES[8])
    exact = net(x).numpy()
    config = inference.Config(str(report.program), "int8/net.pdiparams")
    for found in [inference.create_predictor(config).run([x])[0], proa.jit.load("int8/net")(x)]:
        error = np.linalg.norm(found.numpy() - exact) / np.linalg.norm(exact)
        assert error == pytest.approx(report.error, rel=0.25)


def test_a_folder_and_a_generator_that_refills_one_buffer_agree(net, tmp_path):
    def refilled():
        buffer = np.empty_like(SAMPLES[0])
        for index, sample in enumerate(SAMPLES):
            buffer[...] = sample
            np.save(f"{index}.npy", sample)
            yield {"x": buffer}

    first = inference.quantize("float", refilled(), "first", progress=None)
    assert inference.quantize("float", tmp_path, "second", progress=None).error == first.error


def test_an_error_or_an_interrupt_leaves_nothing(net, tmp_path):
    def interrupt(stage, done, total):
        if stage == "choosing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inference.quantize("float", SAMPLES, "int8", progress=interrupt)
    with pytest.raises(ValueError, match="there are no samples"):
        inference.quantize("float", [], "int8")
    with pytest.raises(ValueError, match="sample 1: it holds NaN"):
        inference.quantize("float", [SAMPLES[0], SAMPLES[1] * np.nan], "int8")
    assert not (tmp_path / "int8").exists()
