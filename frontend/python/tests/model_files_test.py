"""Model files under the names that users have, and files that are mistaken for them."""

import io
import json
import tarfile

import numpy as np
import pytest

import proa
from proa import inference, nn
from proa.static import InputSpec

X = np.array([[1, 2]], "float32")


@pytest.fixture
def folder(tmp_path):
    """It holds the model "net", which gives 3 + 4 * 2 + 5 for X and has a frozen bias."""
    path = tmp_path / "我的 模型 [v1.2]"
    bias = proa.ParamAttr(initializer=nn.initializer.Constant(5), trainable=False)
    layer = nn.Linear(2, 1, nn.initializer.Assign([[3], [4]]), bias)
    proa.jit.save(layer, path / "net", [InputSpec([None, 2])])
    return path


def predict(path):
    return inference.create_predictor(inference.Config(path)).run([X])[0]


def call(path):
    return proa.jit.load(path)(X).numpy()


def execute(path):
    executor = proa.static.Executor()
    program, (name,), fetches = proa.static.load_inference_model(path, executor)
    return executor.run(program, {name: X}, fetches)[0]


LOADERS = [predict, call, execute]


@pytest.mark.parametrize("run", LOADERS)
@pytest.mark.parametrize(
    ("program", "parameters", "given"),
    [
        ("识别 v1.2.json", "识别 v1.2.pdiparams", "识别 v1.2"),
        ("net.json", "net.pdiparams", "net.json"),
        ("model.pdmodel", "model.pdiparams", "model"),
        ("model.pdmodel", "model.pdiparams", "model.pdmodel"),
        ("__model__", "__params__", ""),
        ("__model__", "__params__", "__model__"),
        ("model", "params", ""),
        ("net.json", "net.pdiparams", ""),
    ],
)
def test_a_model_is_found(folder, run, program, parameters, given):
    (folder / "net.json").rename(folder / program)
    (folder / "net.pdiparams").rename(folder / parameters)
    folder.chmod(0o555)
    try:
        assert run(folder / given).tolist() == [[16]]
    finally:
        folder.chmod(0o755)


@pytest.mark.parametrize("run", LOADERS)
@pytest.mark.parametrize("program", ["__model__", "__model__.json"])
def test_each_parameter_may_have_a_file_of_its_own(folder, run, program):
    names = sorted(each.name for each in proa.jit.load(folder).parameters())
    records = (folder / "net.pdiparams").read_bytes()
    weight = records.rindex(bytes(16))  # Where the second record starts; the bias sorts first.
    (folder / names[0]).write_bytes(records[:weight])
    (folder / names[1]).write_bytes(records[weight:])
    (folder / "net.pdiparams").unlink()
    (folder / "net.json").rename(folder / program)
    assert run(folder).tolist() == run(folder / program).tolist() == [[16]]
    (folder / names[1]).unlink()
    with pytest.raises(RuntimeError, match=f"parameter '{names[1]}': cannot open"):
        run(folder)


@pytest.mark.parametrize("run", LOADERS)
def test_other_json_of_the_same_name_is_passed_over(folder, run):
    (folder / "net.json").rename(folder / "net.pdmodel")
    (folder / "net.json").write_text('{"vocabulary": []}')
    (folder / "config.json").write_text("{}")
    assert run(folder / "net").tolist() == run(folder).tolist() == [[16]]


@pytest.mark.parametrize("run", LOADERS)
def test_a_folder_of_several_models_lists_them(folder, run):
    (folder / "other.json").write_bytes((folder / "net.json").read_bytes())
    with pytest.raises(ValueError, match=r"several models.*net.*other"):
        run(folder)


def test_the_prefix_of_a_checkpoint_is_not_a_models(tmp_path):
    proa.save({}, tmp_path / "best.pdparams")
    with pytest.raises(ValueError, match=r"best\.pdparams is a checkpoint"):
        proa.jit.load(tmp_path / "best")


@pytest.mark.parametrize("name", ["net.json", "net.pdmodel"])
def test_json_from_an_editor_on_windows_keeps_its_frozen_parameters(folder, name):
    text = json.dumps(json.loads((folder / "net.json").read_text()), indent="\t")
    (folder / "net.json").unlink()
    (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert [run(folder / "net").item() for run in LOADERS] == [16] * 3
    trained = [each.shape for each in proa.jit.load(folder / "net").parameters() if each.trainable]
    assert trained == [[2, 1]]


def archive():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as file:
        file.addfile(tarfile.TarInfo("net.json"))
    return stream.getvalue()


def checkpoint(**options):
    proa.save({"w": proa.ones([2])}, stream := io.BytesIO(), **options)
    return stream.getvalue()


STRANGERS = {
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
    "HTML page": b"\n<!DOCTYPE html><html><body>404</body></html>",
    "tar archive": archive(),
    "ONNX model": b"\x08\x07\x12\x07pytorch",
    "empty": b"",
}


@pytest.mark.parametrize("run", LOADERS)
@pytest.mark.parametrize("kind", [*STRANGERS, ".pdparams"])
@pytest.mark.parametrize(("name", "given"), [("net.json", "net"), ("net.bin", "net.bin")])
def test_what_is_not_a_program_is_named(folder, run, kind, name, given):
    (folder / name).write_bytes(STRANGERS.get(kind, checkpoint()))
    with pytest.raises(ValueError, match=f"the file is .*{kind}"):
        run(folder / given)


@pytest.mark.parametrize("run", LOADERS)
@pytest.mark.parametrize("kind", ["Git LFS pointer", "HTML page", "tar archive", ".pdparams"])
def test_what_is_not_parameters_is_named(folder, run, kind):
    (folder / "net.pdiparams").write_bytes(STRANGERS.get(kind, checkpoint()))
    with pytest.raises(ValueError, match=f"pdiparams.*{kind}"):
        run(folder / "net")


@pytest.mark.parametrize("safetensors", [False, True])
@pytest.mark.parametrize("kind", STRANGERS)
def test_what_is_not_a_checkpoint_is_named(kind, safetensors):
    with pytest.raises(ValueError, match=f"not a checkpoint.*it is .*{kind}"):
        proa.load(io.BytesIO(STRANGERS[kind]), safetensors=safetensors)


def test_load_tells_how_to_read_its_other_formats(folder):
    assert isinstance(proa.load(folder / "net.json"), proa.static.Program)
    with pytest.raises(ValueError, match="without the extension"):
        proa.load(folder / "net.pdiparams")
    with pytest.raises(ValueError, match="safetensors=True"):
        proa.load(io.BytesIO(checkpoint(safetensors=True)))
