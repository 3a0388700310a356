"""The settings of Config that choose passes, and the ways to see into a predictor."""

import numpy as np
import pytest

import proa
from proa import inference, nn

X = np.random.default_rng(0).standard_normal((2, 3, 8, 8)).astype("float32")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    proa.seed(0)
    net = nn.Sequential(
        nn.Conv2D(3, 8, 3),
        nn.BatchNorm2D(8),
        nn.ReLU(),
        nn.Conv2D(8, 8, 3, groups=8),
        nn.Conv2D(8, 4, 1),
        nn.Flatten(),
        nn.Linear(64, 5),
    )
    net.eval()
    folder = tmp_path_factory.mktemp("model")
    proa.jit.save(net, str(folder / "net"), [proa.static.InputSpec([None, 3, 8, 8], name="x")])
    return folder, net(proa.to_tensor(X)).numpy()


@pytest.fixture
def config(saved):
    return inference.Config(saved[0])


def ops_run(config, saved):
    """The op of each output that a kernel gives. The answer is checked."""
    predictor, seen = inference.create_predictor(config), []
    predictor.register_output_hook(lambda op, name, tensor: seen.append(op))
    np.testing.assert_allclose(predictor.run([X])[0], saved[1], rtol=1e-4, atol=1e-5)
    return seen


def test_model_dir(config, saved):
    assert config.model_dir() == str(saved[0])
    assert inference.Config(saved[0] / "net.json").model_dir() == ""


def test_deleting_a_pass_changes_what_runs_unless_it_is_paddles(config, saved):
    usual = ops_run(config, saved)
    config.delete_pass("conv_bn_fuse_pass")
    config.pass_builder().delete_pass("fc_fuse_pass")
    assert ops_run(config, saved) == usual
    config.delete_pass("expand-channel-ops")
    assert "expand-channel-ops" not in config.pass_builder().all_passes()
    assert "pd_op.batch_norm" in set(ops_run(config, saved)) - set(usual)


def test_any_choice_of_passes_gives_the_same_answer(config, saved):
    names, random = config.pass_builder().all_passes(), np.random.default_rng(1)
    for name in set(names):
        without = inference.Config(config)
        without.delete_pass(name)
        ops_run(without, saved)
    for _ in range(30):
        config.pass_builder().set_passes(random.permutation(names)[:15].tolist())
        ops_run(config, saved)


def test_the_list_follows_the_level_until_it_is_edited(config, saved):
    builder = config.pass_builder()
    config.set_opt_level(0)
    assert builder.all_passes() == []
    builder.append_pass("dce")
    builder.insert_pass(0, "conv_bn_fuse_pass")
    config.set_opt_level(2)
    assert builder.all_passes() == ["conv_bn_fuse_pass", "dce"]
    with pytest.warns(UserWarning, match="no pass named 'conv_bn_fuse_pass'"):
        assert "pd_op.relu" in ops_run(config, saved)


def test_the_ir_is_written_after_each_pass(config, tmp_path):
    config.set_optim_cache_dir(tmp_path / "all")
    config.switch_ir_debug()
    inference.create_predictor(config)
    files = sorted((tmp_path / "all").iterdir())
    assert [file.stem[3:] for file in files] == ["original", *config.pass_builder().all_passes()]
    assert ["batch_norm" in file.read_text() for file in (files[0], files[-1])] == [True, False]

    config.set_optim_cache_dir(tmp_path / "one")
    config.switch_ir_debug(True, ["channels-last"])
    inference.create_predictor(config)
    assert [file.stem[3:] for file in (tmp_path / "one").iterdir()] == ["channels-last"]

    config.set_optim_cache_dir(files[0])
    with pytest.raises(ValueError, match="cannot make the folder"):
        inference.create_predictor(config)


@pytest.mark.parametrize("level", [0, 2])
def test_the_optimized_model_can_be_saved_and_run(config, saved, tmp_path, level):
    config.set_opt_level(level)
    config.set_optim_cache_dir(tmp_path)
    config.enable_save_optim_model(True)
    inference.create_predictor(config)
    ops_run(inference.Config(tmp_path / "_optimized.pir"), saved)


def test_the_profile_is_printed_when_the_predictor_goes(config, capfd):
    assert inference.create_predictor(config).profile_report() == ""
    config.set_opt_level(0)
    config.enable_profile()
    predictor = inference.create_predictor(config)
    for _ in range(3):
        predictor.run([X])
    report = predictor.profile_report()
    rows = {line.split()[0]: line.split()[1:] for line in report.splitlines()[6:]}
    calls, total, least, most, mean, _ = map(float, rows["relu"])
    assert calls == 3 and least <= mean <= most <= total
    assert sum(float(row[-1]) for row in rows.values()) == pytest.approx(1, abs=1e-3)
    assert predictor.clone().profile_report() == ""
    del predictor
    assert capfd.readouterr().out == report


def test_hooks_see_each_kernels_tensors(config, saved):
    config.set_opt_level(0)
    predictor, inputs, outputs = inference.create_predictor(config), {}, {}
    predictor.register_input_hook(lambda op, name, x: inputs.setdefault(op, (name, x)))
    predictor.register_output_hook(lambda op, name, x: outputs.update({op: (name, x)}))
    predictor.clone().run([X])
    assert not outputs
    (y,) = predictor.run([X])
    assert inputs["pd_op.conv2d"][0] == "x"
    assert inputs["pd_op.relu"][0] == outputs["pd_op.batch_norm"][0]
    assert inputs["pd_op.relu"][1].min() < 0
    assert proa.equal_all(outputs["pd_op.relu"][1], inputs["pd_op.relu"][1].clip(0))
    assert outputs["pd_op.add"][0] == predictor.get_output_names()[0]
    np.testing.assert_array_equal(outputs["pd_op.add"][1].numpy(), y)


def test_a_hook_may_run_the_model_or_raise(config, saved):
    predictor, other, errors = *(inference.create_predictor(config) for _ in "ab"), [KeyError()]

    def hook(op, name, tensor):
        other.run([X])
        if errors:
            raise errors.pop()

    predictor.register_output_hook(hook)
    with pytest.raises(KeyError):
        predictor.run([X])
    np.testing.assert_array_equal(predictor.run([X])[0], other.run([X])[0])


def test_ops_that_must_keep_their_precision(config):
    config.enable_mkldnn_bfloat16()
    asked = config.summary()
    config.exp_disable_mixed_precision_ops({"feed", "fetch"})
    assert config.summary() == asked
    config.exp_disable_mixed_precision_ops({"conv2d"})
    assert "precision: float32\n" in config.summary()
    with pytest.warns(UserWarning, match="mixed precision is off"):
        inference.create_predictor(config)


@pytest.mark.parametrize(
    ("method", "backend"),
    [
        ("enable_tensorrt_engine", "TensorRT"),
        ("collect_shape_range_info", "TensorRT"),
        ("enable_xpu", "XPU"),
        ("enable_custom_device", "custom device"),
    ],
)
def test_missing_back_ends_are_refused(config, method, backend):
    getattr(config, method)(1 << 30, precision_mode=inference.PrecisionType.Half)
    with pytest.raises(NotImplementedError, match=f"no {backend} back end"):
        inference.create_predictor(config)
