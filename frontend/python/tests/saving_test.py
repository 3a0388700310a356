"""Checkpoints and saved models."""

import io
import json
import os
import pickle

import numpy as np
import pytest

import proa
from proa import inference, nn
from proa.static import InputSpec


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_tensors_come_back_from_any_container(protocol, tmp_path):
    weight = nn.Linear(2, 3).weight
    path = tmp_path / "new folder" / "模型.pdparams"
    proa.save(
        {
            "state": {"w": weight},
            "list": [weight.T, proa.zeros([0])],
            "best": np.float32(0.5),
            "epoch": 3,
        },
        path,
        protocol,
    )
    found = proa.load(path)
    assert (found["state"]["w"].name, found["best"], found["epoch"]) == (weight.name, 0.5, 3)
    assert found["state"]["w"].tolist() == found["list"][0].T.tolist() == weight.tolist()


def test_a_state_dict_is_a_plain_pickle_of_arrays():
    net, stream = nn.Linear(2, 3), io.BytesIO()
    proa.save(net.state_dict(), stream)
    plain = pickle.loads(stream.getvalue())
    assert plain["weight"].tolist() == net.weight.tolist()
    assert plain["StructuredToParameterName@@"]["bias"] == net.bias.name


class Calls:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def test_paddles_other_forms_are_read():
    stored = {
        "static": Calls(eval, ("data", {"data": np.ones(2)})),
        "big@@.0": np.arange(3),
        "big@@.1": np.arange(3, 4),
        "UnpackBigParamInfor@@": {"big": {"OriginShape": (2, 2), "slices": ["big@@.0", "big@@.1"]}},
        "swapped": np.asfortranarray(np.array([[1, 2], [3, 4]], ">i4")),
    }
    found = {key: x.tolist() for key, x in proa.load(io.BytesIO(pickle.dumps(stored, 2))).items()}
    assert found == {"static": [1, 1], "big": [[0, 1], [2, 3]], "swapped": [[1, 2], [3, 4]]}


def test_loading_runs_no_code(tmp_path):
    mark = str(tmp_path / "mark")
    for value in (
        Calls(os.mkdir, (mark,)),
        Calls(eval, (f"open({mark!r}, 'w')", {})),
        np.array([None]),
    ):
        with pytest.raises(ValueError, match="not a checkpoint"):
            proa.load(io.BytesIO(pickle.dumps(value, 4)))
    assert not os.path.exists(mark)
    with pytest.raises(ValueError, match="not a checkpoint"):
        proa.load(io.BytesIO(pickle.dumps(np.ones(9), 4)[:-20]))


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.pdparams"
    proa.save([1], path)
    with pytest.raises(TypeError, match="lambda"):
        proa.save([proa.ones([100000]), lambda: 0], path)
    assert (proa.load(path), os.listdir(tmp_path)) == ([1], ["model.pdparams"])


class Model(nn.Layer):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2D(1, 4, 3), nn.BatchNorm2D(4), nn.Dropout(), nn.Flatten(2)
        )
        self.encoder = nn.TransformerEncoderLayer(4, 2, 8)
        self.register_buffer("shift", proa.ones([4]))

    def forward(self, image):
        y = self.encoder(self.body(image).transpose([0, 2, 1])) + self.shift
        while y.abs().max() > 0.5:
            y = y * 0.5
        return y if image.sum() > 0 else -y, proa.to_tensor([2**60 + 1, 3]) + image.shape[0]


def test_a_saved_model_runs_in_the_predictor_and_trains_again(tmp_path):
    net, prefix = Model(), tmp_path / "out" / 'a "model"'
    net(proa.randn([2, 1, 4, 4]))
    proa.jit.save(net, prefix, [InputSpec([None, 1, None, None], name='im"age')])
    assert net.training
    loaded = proa.jit.load(prefix)
    predictor = inference.create_predictor(inference.Config(prefix.parent))
    assert predictor.get_input_names() == ['im"age']
    for shift in (-1, 1):
        x = proa.randn([3, 1, 5, 6]) + shift
        expected = net.eval()(x)
        for found in (loaded(x), predictor.run([x.numpy()])):
            np.testing.assert_allclose(found[0], expected[0], rtol=1e-4, atol=1e-5)
            assert found[1].tolist() == [2**60 + 4, 6]
    loaded.train()(x)[0].square().sum().backward()
    trained = {p.name for p in loaded.parameters() if p.grad is not None}
    assert trained == {p.name for p in net.parameters() if p.trainable}


def test_a_model_that_cannot_be_saved_leaves_the_old_one(tmp_path):
    proa.jit.save(nn.Linear(2, 2), tmp_path / "m", [InputSpec([1, 2])])
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(NotImplementedError, match="sum_to"):
        proa.jit.save(lambda x: proa._C.ops.sum_to(x, [2]), tmp_path / "m", [InputSpec([3, 2])])
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_what_paddle_would_refuse_is_saved_in_another_form(tmp_path):
    def function(x):
        pooled = nn.functional.adaptive_max_pool2d(nn.functional.glu(x), 2)
        return proa.where(pooled[:, :1, :1] > 0, pooled, float("nan"))

    proa.jit.save(function, tmp_path / "m", [InputSpec([None, 2, 5, 6])])
    text = (tmp_path / "m.json").read_text()
    assert "max_pool2d_with_index" in text
    assert text.count('"1.expand"') == 3
    assert "NaN" not in text
    x = proa.randn([3, 2, 5, 6]) - 1
    np.testing.assert_allclose(proa.jit.load(tmp_path / "m")(x), function(x), rtol=1e-5)


def test_a_model_loads_as_users_keep_it(tmp_path):
    """In a read-only folder with a Chinese name, and reindented by an editor on Windows."""
    folder = tmp_path / "我的 模型"
    layer = proa.nn.Linear(2, 3)
    proa.jit.save(layer, str(folder / "识别 v2"), [proa.static.InputSpec([None, 2])])
    program = folder / "识别 v2.json"
    text = json.dumps(json.loads(program.read_text()), indent=4)
    program.write_text(text, encoding="utf-8-sig", newline="\r\n")
    folder.chmod(0o555)
    try:
        predictor = proa.inference.create_predictor(proa.inference.Config(folder))
    finally:
        folder.chmod(0o755)
    x = np.array([[1, 2]], np.float32)
    np.testing.assert_allclose(predictor.run([x])[0], layer(proa.to_tensor(x)).numpy(), atol=1e-6)
