"""The rest of `static` and `static.nn`, against NumPy."""

import numpy as np
import pytest

import proa as paddle
from proa import pir, static
from proa.nn.initializer import Assign, Constant

RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def new_program():
    paddle.enable_static()
    with (
        static.program_guard(static.Program(), static.Program()),
        static.scope_guard(static.Scope()),
    ):
        yield
    paddle.disable_static()


def normal(*shape):
    return RNG.normal(size=shape).astype("float32")


def start():
    static.Executor().run(static.default_startup_program())


def run(*fetches, program=None, **feed):
    return static.Executor().run(program, feed, list(fetches))


def close(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)


def test_a_feed_may_lack_axes_of_size_one():
    label = static.data("label", [-1, 1], "float32")
    with pytest.warns(UserWarning, match="feed label"):
        assert run(label * 2, label=np.ones(3, "float32"))[0].shape == (3,)
    label.stop_gradient = False
    (gradient,) = static.gradients(label.square(), label)
    with pytest.warns(UserWarning, match="feed label"):
        assert run(gradient, label=np.ones(2, "float32"))[0].tolist() == [[2], [2]]
    with pytest.raises(ValueError, match="feed label"):
        run(gradient, label=np.ones((2, 2, 2), "float32"))


def test_inputs_of_one_name_and_one_that_is_reshaped_in_place():
    static.data("x", [7], "int64")
    x = static.data("x", [2, 2])
    x.reshape_([4])
    assert run(x, x=np.eye(2, dtype="float32"))[0].tolist() == [1, 0, 0, 1]


def test_print(capfd):
    x = static.data("x", [3])
    x.stop_gradient = False
    static.Print(x * 2, first_n=1, message="unused", summarize=2)
    (gradient,) = static.gradients(static.Print(x, message="back", print_phase="backward") * 3, x)
    for _ in range(2):
        run(gradient, x=np.arange(3, dtype="float32"))
    text = capfd.readouterr().out
    assert (text.count("unused"), text.count("[0 2]"), text.count("[3 3 3]")) == (1, 1, 2)
    assert "[0 1 2]" not in text


def test_static_pylayer():
    x = static.data("x", [2])
    x.stop_gradient = False
    y = static.nn.static_pylayer(paddle.exp, [x * 2], lambda dy: dy.square())
    z = static.nn.static_pylayer(paddle.sin, [y * 3], lambda dz: dz + 1)
    value, gradient = run(z, *static.gradients(z + x, x), x=np.zeros(2, "float32"))
    close(value, [np.sin(3)] * 2)
    close(gradient, [2 * 6**2 + 1] * 2)


def test_metrics():
    scores, labels = RNG.random(50).round(1), RNG.integers(0, 2, (50, 1))
    x, label = static.data("x", [-1, 2]), static.data("label", [-1, 1], "int64")
    sums = static.ctr_metric_bundle(x[:, 1:], label)
    fetches = static.auc(x, label)[0], static.accuracy(x, label), sums[1], sums[5]
    start()
    for _ in range(2):
        found = run(*fetches, x=np.stack([1.01 - scores, scores], 1).astype("f"), label=labels)
    above = scores[labels[:, 0] == 1, None] - scores[labels[:, 0] == 0]
    close(found[0], np.mean(np.sign(above) + 1) / 2)
    close(found[1], np.mean((scores > 0.505) == labels[:, 0]))
    close(found[2], [2 * abs(scores - labels[:, 0]).sum()])
    close(found[3], [100])


def test_moving_average():
    weight = static.create_parameter([1], "float32", attr=Constant(0))
    paddle.optimizer.SGD(1.0).minimize(-weight.sum())
    average = static.ExponentialMovingAverage(0.5)
    average.update()
    start()
    run()
    run()
    with average.apply(None):
        close(weight.numpy(), [(1 * 0.25 + 2 * 0.5) / 0.75])
    close(weight.numpy(), [2])


def test_weight_norm_starts_from_the_initializer():
    matrix, x = normal(3, 2), normal(4, 3)
    attr = static.WeightNormParamAttr(1, "w", Assign(matrix))
    y = static.nn.fc(static.data("x", [4, 3]), 2, weight_attr=attr, bias_attr=False)
    start()
    close(run(y, x=x)[0], x @ matrix)
    state = static.default_main_program().state_dict()
    close(state["w_g"], np.linalg.norm(matrix, axis=0, keepdims=True))
    with pytest.raises(NotImplementedError, match="weight_norm"):
        paddle.nn.Linear(3, 2, attr)


def test_layers_as_functions():
    array, taps, forms = normal(2, 4, 3, 3), normal(2, 9), normal(5, 36, 36)
    x = static.data("x", [None, 4, 3, 3])

    def standard(a):
        return (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + 1e-5)

    rows, flat = array.reshape(2, 4, 9), array.reshape(2, 36)
    later = np.pad(rows[:, 1:], [(0, 0), (0, 1), (0, 0)])
    offsets = paddle.zeros([2, 2, 3, 3])
    summed = np.repeat(array.sum(1, keepdims=True), 2, 1)
    ones = {"param_attr": Constant(1)}
    cases = [
        (static.nn.layer_norm(x), standard(flat)),
        (static.nn.group_norm(x, 2), standard(array.reshape(2, 2, 18))),
        (static.nn.instance_norm(x), standard(rows)),
        (static.nn.row_conv(x.flatten(2), 1, Assign(taps)), rows * taps[0] + later * taps[1]),
        (static.nn.conv2d_transpose(x, 2, output_size=3, **ones), summed),
        (static.nn.conv3d(x.unsqueeze(2), 2, 1, **ones), summed),
        (static.nn.conv3d_transpose(x.unsqueeze(2), 2, filter_size=1, **ones), summed),
        (static.nn.deform_conv2d(x, offsets, None, 2, 1, weight_attr=Constant(1)), summed),
        (
            static.nn.bilinear_tensor_product(*[x.flatten(1)] * 2, 5, param_attr=Assign(forms)),
            np.einsum("ni,kij,nj->nk", flat, forms, flat),
        ),
        *(
            (static.nn.prelu(x, mode), np.maximum(array, array / 4))
            for mode in ("all", "channel", "element")
        ),
        (static.nn.spectral_norm(x.reshape([2, 36]), 0, 200), flat / np.linalg.norm(flat, 2)),
    ]
    start()
    for found, (_, wanted) in zip(run(*(y for y, _ in cases), x=array), cases, strict=True):
        close(found.ravel(), wanted.ravel())
    assert static.nn.conv2d_transpose(x, 2, [8, 7], stride=2, padding=1).shape == [-1, 2, 8, 7]


def test_nce_with_noise_of_one_class():
    table, x = normal(3, 2), normal(4, 2)
    label = static.data("label", [None, 1], "int64")
    options = {"num_neg_samples": 2, "sampler": "custom_dist", "custom_dist": [0, 1, 0]}
    loss = static.nn.nce(static.data("x", [None, 2]), label, 3, None, Assign(table), **options)
    start()
    hit = 1 / (1 + np.exp(-x @ table[1:2].T))
    wanted = -(np.log(hit / (hit + 2)) + 2 * np.log(2 / (hit + 2))) / 3
    close(run(loss, x=x, label=np.ones((4, 1), "int64"))[0], wanted)


def test_programs_and_state_as_bytes(tmp_path):
    x, array = static.data("x", [None, 3]), normal(2, 3)
    y = static.nn.fc(x, 2)
    (y + static.data("unneeded", [2])).sum()
    start()
    (wanted,) = run(y, x=array)
    main = static.default_main_program()
    pruned = static.normalize_program(main, [x], [y])
    assert [op.name() for op in pruned.global_block().ops].count("pd_op.data") == 1
    static.save_to_file(tmp_path / "program", static.serialize_program([x], [y]))
    weights = static.serialize_persistables([x], [y], None)
    static.save(main, tmp_path / "state")
    pir.serialize_pir_program(main, tmp_path / "whole.json")
    pir.deserialize_pir_program(tmp_path / "whole.json", whole := static.Program())
    assert sorted(op.name() for op in whole.global_block().ops) == sorted(
        op.name() for op in main.global_block().ops
    )
    with static.scope_guard(static.Scope()):
        read = static.deserialize_program(static.load_from_file(tmp_path / "program"))
        static.deserialize_persistables(read, weights, None)
        close(run("fetch_name_0", program=read, x=array)[0], wanted)
    with static.scope_guard(static.Scope()):
        static.deserialize_persistables(main, weights, None)
        close(run(y, program=pruned, x=array)[0], wanted)
    with static.scope_guard(static.Scope()):
        state = static.load_program_state(tmp_path / "state")
        with pytest.warns(UserWarning, match="stray"):
            static.set_program_state(main, {**state, "stray": array})
        close(run(y, x=array)[0], wanted)


def test_hints_check_their_arguments():
    with static.device_guard("gpu:0"), static.name_scope("head"), static.amp.fp16_guard():
        static.CompiledProgram(static.Program(), static.BuildStrategy())
    with pytest.raises(ValueError, match="cpu:0"), static.device_guard("cpu:0"):
        pass
    assert static.cpu_places(2) == [paddle.CPUPlace()] * 2


def test_tensor_arrays_in_a_loop_and_a_branch():
    arrays = paddle.tensor
    x, count = static.data("x", [2]), static.data("count", [1], "int64")
    x.stop_gradient = False
    zero = paddle.zeros([1], "int64")
    powers, large = arrays.array_write(x, zero), arrays.create_array("float32")

    def body(i):
        power = arrays.array_read(powers, i) * x
        arrays.array_write(power, i + 1, powers)
        static.nn.cond(power[0] > 4, lambda: large.append(power))
        return i + 1

    static.nn.while_loop(lambda i: i < count, body, [zero])
    stacked, _ = arrays.tensor_array_to_tensor(powers[1:], 0, use_stack=True)
    fetches = stacked, arrays.array_length(large), *static.gradients(powers[-1], x)
    found = run(*fetches, x=np.array([2, -1], "float32"), count=np.array([3]))
    assert [each.tolist() for each in found] == [[[4, 1], [8, -1], [16, 1]], [2], [32, -4]]


def test_assert(capfd):
    x = static.data("x", [1])
    static.nn.control_flow.Assert(x > 0, [x])
    run(x=np.ones(1, "float32"))
    assert not capfd.readouterr().out
    with pytest.raises(ValueError, match="assert"):
        run(x=-np.ones(1, "float32"))
    assert "[-1]" in capfd.readouterr().out


def test_a_write_to_a_loops_variable_reaches_the_callers_tensor():
    counted, copied = paddle.zeros([1]), paddle.zeros([1])

    def body(i, j):
        return static.nn.while_loop(lambda k: k < j + 2, paddle.increment, [i])[0], j + 1

    static.nn.while_loop(lambda i, j: j < 3, body, [counted, copied])
    assert run(counted, copied) == [4, 0]


def test_the_gradient_of_an_input_is_for_what_was_fed():
    x = static.data("x", [1])
    x.stop_gradient = False
    x.scale_(3)
    assert run(*static.gradients(x * 2, x), x=np.ones(1, "float32")) == [6]
