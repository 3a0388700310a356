"""Reading and editing a Program's ops, and running passes over it."""

import gc
import random

import numpy as np
import pytest

import proa as paddle
from proa import pir, static

X = np.array([[1.0, -2.0], [3.0, 0.5]], "float32")


@pytest.fixture
def program():
    paddle.enable_static()
    main = static.Program()
    with static.program_guard(main, static.Program()), static.scope_guard(static.Scope()):
        yield main
    paddle.disable_static()


def names(block):
    return [op.name().partition(".")[2] for op in block.ops]


def run(program, *fetches):
    static.Executor().run(static.default_startup_program())
    return static.Executor().run(program, {"x": X}, list(fetches))


def run_passes(program, *passes):
    manager = pir.PassManager()
    for name in passes:
        manager.add_pass(name, {})
    assert manager.passes() == list(passes)
    manager.run(program)


def test_ops_operands_results_and_uses(program):
    x = static.data("x", [2, 2])
    y = paddle.matmul(x, x, transpose_y=True)
    z = paddle.tanh(y.detach())
    data, matmul, tanh = program.global_block().ops
    assert isinstance(y, pir.Value)
    assert y.get_defining_op() == matmul != tanh
    assert matmul.attrs() == {"transpose_x": False, "transpose_y": True, "stop_gradient": [True]}
    assert matmul.get_input_names() == ["x", "y"]
    assert data.result(0).name == "x"
    assert tanh.operand(0).source().is_same(y)
    assert not y.is_same(x)
    assert x.all_used_ops() == [matmul, matmul]
    assert y.has_one_use()
    assert y.first_use().owner() == tanh
    assert z.use_empty()
    assert z.block == program.global_block()
    with pytest.raises(ValueError, match="no operand 1"):
        tanh.operand(1)


def test_an_eager_tensor_is_no_value():
    x = paddle.ones([1])
    assert not isinstance(x, pir.Value)
    assert not hasattr(x, "id")
    with pytest.raises(ValueError, match="not a value"):
        x.get_defining_op()


def test_a_parameter_is_its_own_value(program):
    layer = paddle.nn.Linear(2, 2, bias_attr=False)
    product = layer(static.data("x", [2, 2])).get_defining_op()
    assert product.operand_source(1) is layer.weight
    assert layer.weight.get_defining_op().attrs()["parameter_name"] == layer.weight.name
    assert not product.result(0).stop_gradient


def test_replacing_an_op_in_the_middle(program):
    x = static.data("x", [2, 2])
    old = paddle.tanh(x)
    out = paddle.abs(old)
    np.testing.assert_allclose(run(program, out)[0], abs(np.tanh(X)), rtol=1e-6)
    op = old.get_defining_op()
    with pytest.raises(ValueError, match="uses its result"):
        op.erase()
    pir.set_insertion_point(op)
    old.replace_all_uses_with(paddle.sin(x))
    program.global_block().remove_op(op)
    pir.reset_insertion_point_to_end()
    assert names(program.global_block()) == ["data", "sin", "abs"]
    np.testing.assert_allclose(run(program, out)[0], abs(np.sin(X)), rtol=1e-6)
    for use in (op.name, op.results, op.erase, old.get_defining_op, old.use_empty):
        with pytest.raises(ValueError, match="removed"):
            use()
    with pytest.raises(RuntimeError, match="removed"):
        paddle.exp(old)


def test_a_use_before_its_definition_is_refused_until_it_is_mended(program):
    x = static.data("x", [2, 2])
    out = paddle.abs(x)
    later = paddle.exp(x)
    x.replace_all_uses_with(later)
    with pytest.raises(ValueError, match="invalid"):
        run(program, out)
    later.get_defining_op().operand(0).set_source(x)
    with pytest.raises(ValueError, match="invalid"):
        program.clone()
    later.get_defining_op().move_before(out.get_defining_op())
    np.testing.assert_allclose(run(program, out)[0], np.exp(X), rtol=1e-6)
    with pytest.raises(ValueError, match="cannot take the place"):
        later.replace_all_uses_with(x.astype("int32"))


def test_replacing_keeps_a_stop_of_gradients(program):
    x = static.data("x", [2, 2])
    x.stop_gradient = False
    new, old = x * 3, x * 2
    out = old.detach() * old
    old.replace_all_uses_with(new)
    np.testing.assert_allclose(run(program, *static.gradients(out, x))[0], 9 * X)


def test_setting_an_attribute(program):
    out = paddle.matmul(x := static.data("x", [2, 2]), x)
    out.get_defining_op().set_bool_attr("transpose_x", True)
    np.testing.assert_allclose(run(program, out)[0], X.T @ X)


def test_regions(program):
    x = static.data("x", [2, 2])
    out = static.nn.cond(x.sum() > 0, lambda: paddle.exp(x), lambda: paddle.sin(x))
    branch = out.get_defining_op().as_if_op()
    inner = branch.true_block().front()
    assert names(branch.true_block()) == ["exp", "yield"]
    assert inner.get_parent_block().parent_op == branch
    assert program.num_blocks == 3
    assert pir.get_used_external_value(branch)[1].is_same(x)
    with pytest.raises(ValueError, match="out of scope"):
        branch.false_block().back().operand(0).set_source(inner.result(0))
    branch.true_block().back().operand(0).set_source(x)
    np.testing.assert_array_equal(run(program, out)[0], X)
    branch.erase()
    with pytest.raises(ValueError, match="removed"):
        inner.name()


def test_a_handle_outlives_its_program():
    paddle.enable_static()
    with static.program_guard(static.Program()):
        op = paddle.tanh(static.data("x", [1])).get_defining_op()
    paddle.disable_static()
    gc.collect()
    assert op.operand_source(0).get_defining_op().name() == "pd_op.data"


def test_passes(program):
    x = static.data("x", [2, 2])
    out = paddle.exp(x) + paddle.exp(x.transpose([1, 0]).transpose([1, 0]))
    run_passes(program, "identity_op_clean_pass", "common_subexpression_elimination_pass")
    assert names(program.global_block()) == ["data", "exp", "add"]
    exp = program.global_block().ops[1]
    run_passes(program, "fuse-elementwise")
    assert names(program.global_block()) == ["data", "combine", "fused_elementwise"]
    np.testing.assert_allclose(run(program, out)[0], 2 * np.exp(X), rtol=1e-6)
    with pytest.raises(ValueError, match="removed"):
        exp.attrs()
    run_passes(program, "dead_code_elimination_pass")
    assert names(program.global_block()) == ["data"]
    with pytest.raises(ValueError, match="no pass named"):
        pir.PassManager().add_pass("polish", {})


def test_passes_keep_updates(program):
    weight = static.create_parameter([2, 2], "float32", attr=paddle.nn.initializer.Constant(1))
    paddle.optimizer.SGD(1.0).minimize((weight * static.data("x", [2, 2])).sum())
    run_passes(program, "cse", "dce", "canonicalize")
    run(program)
    np.testing.assert_allclose(weight.numpy(), 1 - X)


def test_the_program_of_a_function():
    paddle.seed(1)
    net = paddle.nn.Sequential(paddle.nn.Conv2D(2, 3, 1), paddle.nn.BatchNorm2D(3))
    net.eval()
    net[1]._variance.set_value(np.array([1, 2, 3], "float32"))
    x = paddle.randn([1, 2, 4, 4])
    expected = net(x).numpy()
    function = paddle.jit.to_static(net, [static.InputSpec([None, 2, 4, 4], name="x")]).forward
    main = function.main_program
    assert function.inputs[0].shape == [-1, 2, 4, 4]
    assert {*map(id, main.all_parameters())} == {*map(id, net.parameters())}
    assert "batch_norm" in names(main.global_block())
    run_passes(main, "conv2d_bn_fuse_pass", "dce")
    assert "batch_norm" not in names(main.global_block())
    (found,) = static.Executor().run(main, {"x": x.numpy()}, function.outputs)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(net(x).numpy(), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_give_errors_and_no_crash(program, seed):
    choose = random.Random(seed).choice
    x = static.data("x", [2, 2])
    x.stop_gradient = False
    y = paddle.nn.Linear(2, 2)(paddle.concat(paddle.split(x, 2))).detach() + x
    y = static.nn.cond(y.sum() > 0, lambda: y.exp(), lambda: y * x)
    static.nn.while_loop(lambda i, y: i < 2, lambda i, y: [i + 1, y + x], [paddle.zeros([]), y])
    ops = [op for block in program.blocks for op in block.ops]
    values = [value for op in ops for value in op.results()]
    edits = [
        lambda: choose(ops).erase(),
        lambda: choose(ops).move_before(choose(ops)),
        lambda: choose(ops).operand(0).set_source(choose(values)),
        lambda: choose(values).replace_all_uses_with(choose(values)),
        lambda: pir.set_insertion_point(choose(ops)),
        pir.reset_insertion_point_to_end,
        lambda: values.append(choose(values) * 2),
        lambda: static.gradients(choose(values), x),
        lambda: run_passes(program, choose(list(paddle._C.graph.passes()))),
        lambda: program._graph.compile([x], [choose(values)]),
        lambda: (str(program.clone()), str(choose(ops))),
    ]
    for _ in range(150):
        try:
            choose(edits)()
        except (ValueError, RuntimeError, TypeError):
            continue


def test_pruning_and_saving_with_the_specs_that_are_left(tmp_path):
    specs = [{name: static.InputSpec([2], name=name) for name in "xyz"}]
    function = paddle.jit.to_static(lambda d: (d["x"].exp(), d["y"] + d["z"]), specs)
    main, outputs = function.main_program, function.outputs
    assert not main.clone()._prune(outputs).global_block().ops
    assert names(main._prune(outputs[:1]).global_block()) == ["data", "exp"]
    paddle.jit.save(function, tmp_path / "all", [{}], output_spec=outputs[1:])
    paddle.jit.save(function, tmp_path / "one", [{"x": specs[0]["x"]}], output_spec=outputs[:1])
    for name, count in [("all", 2), ("one", 1)]:
        loaded = paddle.jit.load(tmp_path / name).program()
        assert names(loaded.global_block()).count("data") == count
