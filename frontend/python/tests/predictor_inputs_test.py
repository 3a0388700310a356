"""Saved models on inputs that are not quite what they declare."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import proa
from proa import inference, nn
from proa.nn import functional
from proa.static import InputSpec


def predictor_of(path, level=2):
    config = inference.Config(path)
    config.set_opt_level(level)
    predictor = inference.create_predictor(config)
    return lambda *arrays: predictor.run(list(arrays))


def unoptimized(path):
    return predictor_of(path, 0)


def executor_of(path):
    executor, scope = proa.static.Executor(), proa.static.Scope()
    with proa.static.scope_guard(scope):
        program, names, fetches = proa.static.load_inference_model(path, executor)
    program = program.clone(for_test=True)
    return lambda *arrays: executor.run(
        program, dict(zip(names, arrays, strict=True)), fetches, scope=scope
    )


LOADERS = [predictor_of, unoptimized, executor_of]


@pytest.fixture
def export(tmp_path):
    def save(model, *shapes, dtype="float32"):
        specs = [InputSpec(shape, dtype, f"x{i}") for i, shape in enumerate(shapes)]
        proa.jit.save(model, tmp_path / "model" / "net", specs)
        return tmp_path / "model" / "net"

    return save


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("float32")


def expect_eager(run, model, *arrays):
    wanted = model(*map(proa.to_tensor, arrays))
    np.testing.assert_allclose(run(*arrays)[0], wanted.numpy(), 1e-4, 1e-5, strict=True)


def by_own_shape(x):
    return x.reshape([proa.shape(x)[0], -1]) / proa.numel(x).astype("float32")


def doubling(x):
    while x.abs().sum() < 100:
        x = x * 2
    return x


def convolutions():
    return nn.Sequential(
        nn.Conv2D(3, 8, 3, padding=1),
        nn.BatchNorm2D(8),
        nn.ReLU(),
        nn.Upsample(scale_factor=2),
        nn.AdaptiveAvgPool2D(2),
        nn.Flatten(),
        nn.Linear(32, 5),
    )


MODELS = {
    "shape": (lambda: by_own_shape, [(2, 3), (4, 3), (4, 5), (1, 1)]),
    "loop": (lambda: doubling, [(2, 3), (5, 3), (2, 1)]),
    "mean": (lambda: lambda x: x - x.mean(0), [(1, 3), (4, 3), (2, 6)]),
    "convolutions": (convolutions, [(1, 3, 8, 8), (3, 3, 8, 8), (2, 3, 5, 11)]),
    "linear": (lambda: nn.Linear(4, 3), [(2, 2, 4), (0, 2, 4), (3, 7, 4)]),
}


@pytest.mark.parametrize("load", LOADERS)
@pytest.mark.parametrize("name", MODELS)
def test_other_sizes_give_what_eager_mode_gives(export, load, name):
    make, shapes = MODELS[name]
    model = make()
    if isinstance(model, nn.Layer):
        model.eval()
    run = load(export(model, shapes[0]))
    for shape in [*shapes, *reversed(shapes)]:
        expect_eager(run, model, normal(*shape))


@pytest.mark.parametrize("load", LOADERS)
def test_inputs_that_were_declared_alike_may_broadcast(export, load):
    def model(x, y):
        return functional.relu(x * y + x)

    run = load(export(model, [2, 3], [2, 3]))
    for first, second in [((2, 3), (1, 3)), ((4, 1), (4, 5)), ((2, 3), (2, 3))]:
        expect_eager(run, model, normal(*first), normal(*second))


@pytest.mark.parametrize("load", LOADERS)
def test_what_the_ops_do_not_allow_is_refused(export, load):
    layer = nn.Linear(4, 3)
    run = load(export(layer, [2, 4]))
    for wrong, pattern in [
        (normal(2, 5), "matmul"),
        (normal(3, 2, 4), "x0"),
        (normal(3, 4).astype("float64"), "float64"),
        (normal(3, 4).astype("int32"), "int32"),
    ]:
        with pytest.raises(ValueError, match=pattern):
            run(wrong)
        expect_eager(run, layer, normal(7, 4))


def test_text_ir_takes_only_its_declared_sizes(tmp_path):
    (tmp_path / "net.pir").write_text('%x = data(name="x") : f32[2]\nfetch(%x, name="y")')
    with pytest.raises(ValueError, match=r"'x' has shape \[3\].*declares \[2\].*text IR"):
        predictor_of(tmp_path)(normal(3))


def test_a_program_that_was_built_or_extended_here_keeps_to_its_sizes(export):
    path, executor = export(nn.Linear(4, 3), [2, 4]), proa.static.Executor()
    program, _, (output,) = proa.static.load_inference_model(path, executor)
    mean = output.sum() / output.shape[0]
    with pytest.raises(ValueError, match=r"x0 must be float32\[2, 4\]"):
        executor.run(program, {"x0": normal(3, 4)}, [mean])


def test_a_parameter_cannot_be_fed_and_a_stranger_is_passed_over(export):
    path, executor = export(nn.Linear(4, 3), [2, 4]), proa.static.Executor()
    program, _, fetches = proa.static.load_inference_model(path, executor)
    weight = program.all_parameters()[0]
    with pytest.raises(ValueError, match="cannot be fed"):
        executor.run(program, {"x0": normal(2, 4), weight.name: normal(*weight.shape)}, fetches)
    with pytest.warns(UserWarning, match="label"):
        executor.run(program, {"x0": normal(2, 4), "label": normal(2)}, fetches)


@pytest.mark.parametrize("width", [4, 512], ids=["copied", "kept open"])
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_other_sizes_use_the_files_as_they_were_loaded(export, monkeypatch, width, fate):
    layer = nn.Linear(width, width)
    path = export(layer, [1, width])
    monkeypatch.chdir(path.parent)
    run = predictor_of("net")
    monkeypatch.chdir(path.parent.parent)
    shutil.rmtree(path.parent)
    if fate == "replaced":
        export(nn.Linear(width, width), [1, width])
    expect_eager(run, layer, normal(3, width))


def test_weights_that_were_overwritten_in_place_are_not_used(export):
    layer = nn.Linear(512, 512)
    weights = export(layer, [1, 512]).with_suffix(".pdiparams")
    os.utime(weights, (0, 0))
    run = predictor_of(weights.parent)
    weights.write_bytes(weights.read_bytes()[:-64] + bytes(range(64)))
    with pytest.raises(RuntimeError, match="has been overwritten"):
        run(normal(3, 512))
    expect_eager(run, layer, normal(1, 512))


def test_a_model_in_memory_takes_other_sizes_from_many_threads(export):
    layer = nn.Linear(4, 3)
    path, config = export(layer, [1, 1, 4]), inference.Config()
    program, weights = (path.with_suffix(end).read_bytes() for end in (".json", ".pdiparams"))
    config.set_model_buffer(program, len(program), weights, len(weights))
    predictor = inference.create_predictor(config)
    inputs = [normal(1 + i % 3, 1 + i // 6, 4) for i in range(24)]
    with ThreadPoolExecutor(4) as threads:
        outputs = list(threads.map(lambda x: predictor.clone().run([x])[0], inputs))
    for x, output in zip(inputs, outputs, strict=True):
        np.testing.assert_allclose(output, layer(proa.to_tensor(x)).numpy(), 1e-4, 1e-5)


@pytest.mark.parametrize("load", LOADERS)
@pytest.mark.parametrize(("declared", "given"), [("int64", "int32"), ("int32", "int64")])
def test_indices_of_the_other_width_are_converted(export, load, declared, given):
    run = load(export(lambda x: x + 0, [2], dtype=declared))
    for values in [[2**31 - 1, -(2**31)], [5, -1, 0], []]:
        (output,) = run(np.array(values, given))
        np.testing.assert_array_equal(output, np.array(values, declared), strict=True)


@pytest.mark.parametrize("load", LOADERS)
@pytest.mark.parametrize("index", [2**31, -(2**31) - 1, 2**32 + 1])
def test_an_index_that_does_not_fit_is_not_wrapped(export, load, index):
    run = load(export(nn.Embedding(4, 2), [None], dtype="int32"))
    with pytest.raises(ValueError, match=r"'x0' holds .* does not fit"):
        run(np.array([0, index], "int64"))


def test_a_dropout_is_saved_as_switched_off(export):
    (output,) = predictor_of(export(lambda x: functional.dropout(x, 0.5), [64]))(normal(64))
    np.testing.assert_array_equal(output, normal(64))
