import importlib
import threading

import numpy as np
import pytest

import proa as paddle
from proa import amp, nn

F16, BF16, F32 = paddle.float16, paddle.bfloat16, paddle.float32


@pytest.fixture
def casting(monkeypatch):
    """The CPU takes part, as a GPU would."""
    module = importlib.import_module("proa.amp.auto_cast")
    monkeypatch.setattr(module, "in_static_mode", lambda: True)
    paddle.seed(0)


def test_eager_code_on_the_cpu_stays_in_float32():
    net = nn.Linear(2, 2)
    optimizer = paddle.optimizer.SGD(0.5, parameters=net.parameters())
    assert amp.decorate(net, optimizer, level="O2") == (net, optimizer)
    with pytest.warns(UserWarning, match="no effect"):
        scaler = amp.GradScaler()
    with pytest.warns(UserWarning, match="no effect"), amp.auto_cast():
        assert not amp.is_autocast_enabled()
        loss = net(paddle.ones([1, 2])).sum()
    assert loss.dtype == net.weight.dtype == F32
    assert scaler.scale(loss) is loss
    loss.backward()
    scaler.step(optimizer)
    scaler.update()
    assert net.bias.tolist() == [-0.5, -0.5]
    assert scaler.state_dict() == {}


def test_a_program_is_cast_on_any_device():
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
            x = paddle.static.data("x", [1, 1])
            with amp.auto_cast(dtype="bfloat16"):
                y = paddle.matmul(x, x)
            assert y.dtype == BF16
            fetch = [y.astype("float32")]
            (got,) = paddle.static.Executor().run(feed={"x": [[1.001]]}, fetch_list=fetch)
    finally:
        paddle.disable_static()
    assert got.item() == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [F16, F16, F32, F32, F32, F32]),
        ({"dtype": "bfloat16"}, [BF16, BF16, F32, F32, F32, F32]),
        ({"level": "O2"}, [F16, F16, F16, F32, F16, F32]),
        ({"level": "O2", "use_promote": False}, [F16, F16, F16, F16, F16, F16]),
        ({"level": "OD"}, [F16, F32, F32, F32, F32, F32]),
        ({"level": "O0"}, [F32] * 6),
        ({"enable": False}, [F32] * 6),
        ({"custom_black_list": ["matmul_v2"]}, [F32] * 6),
        ({"custom_white_list": ["elementwise_add", "softmax"]}, [F16, F16, F16, F16, F32, F32]),
    ],
)
def test_each_op_gets_its_dtype(casting, options, expected):
    x = paddle.rand([2, 2])
    with amp.auto_cast(**options):
        y = x @ x
        results = [y, nn.functional.relu(y), nn.functional.softmax(y), y + x, y**2, paddle.sin(x)]
        assert paddle.matmul(x.double(), x.double()).dtype == paddle.float64
        assert x.reshape([4]).data_ptr() == x.data_ptr()
    assert [each.dtype for each in results] == expected
    assert (x @ x).dtype == F32


def test_regions_nest_and_belong_to_their_thread(casting):
    x, seen = paddle.rand([2, 2]), []
    with amp.auto_cast(dtype=BF16):
        with pytest.raises(KeyError), amp.auto_cast(enable=False):
            seen.append((x @ x).dtype)
            raise KeyError
        thread = threading.Thread(target=lambda: seen.append((x @ x).dtype))
        thread.start()
        thread.join()
        assert amp.get_autocast_dtype() == "bfloat16"
        seen.append((x @ x).dtype)
    assert seen == [F32, F32, BF16]


def test_gradients_are_those_of_the_casts_written_out(casting):
    x, w = paddle.rand([3, 4]), paddle.create_parameter([4, 5], "float32")
    with amp.auto_cast():
        loss = paddle.exp(x @ w).sum()
        (got,) = paddle.grad(loss, w)  # Gradient rules are not cast, even in here.
    (expected,) = paddle.grad(paddle.exp((x.half() @ w.half()).float()).sum(), w)
    assert got.dtype == F32
    np.testing.assert_array_equal(got.numpy(), expected.numpy())


@pytest.mark.filterwarnings("error")
def test_to_static_casts_as_eager_mode_does(casting):
    def outside(x):
        return x @ x

    def inside(x):
        with amp.auto_cast(dtype="bfloat16"):
            return x @ x

    x = paddle.rand([4, 4])
    compiled = paddle.jit.to_static(outside, full_graph=True)
    for _ in range(2):
        assert compiled(x).dtype == F32
        with amp.auto_cast():
            np.testing.assert_array_equal(compiled(x).numpy(), outside(x).numpy(), strict=True)
    got = paddle.jit.to_static(inside, full_graph=True)(x)
    np.testing.assert_array_equal(got.numpy(), inside(x).numpy(), strict=True)


def test_decorate_spares_norms_and_keeps_master_weights(casting):
    net = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1D(4), nn.LayerNorm(4), nn.Linear(4, 1))
    net[0].bias.set_value(np.full(4, 1.0004, np.float32))
    optimizer = paddle.optimizer.SGD(1e-4, parameters=net.parameters())
    amp.decorate(net, optimizer, level="O2", save_dtype="float32", excluded_layers=net[3])
    assert [layer.weight.dtype for layer in net] == [F16, F32, F32, F32]
    assert {each.dtype for each in net.state_dict().values()} == {F32}
    with amp.auto_cast(level="O2"):
        assert net[:3](paddle.rand([8, 4])).dtype == F16
    assert net[0].bias.tolist() == [1] * 4
    # Only from 1.0004 does this step pass the midpoint between two float16 numbers.
    (-net[0].bias).sum().backward()
    optimizer.step()
    assert net[0].bias.tolist() == [1 + 2**-10] * 4


def test_the_scaler_skips_overflows_and_adapts(casting):
    w = paddle.create_parameter([1], "float32", default_initializer=nn.initializer.Constant(0))
    optimizer = paddle.optimizer.SGD(1.0, parameters=[{"params": [w]}])
    scaler = amp.GradScaler(init_loss_scaling=2.0**17, incr_every_n_steps=2)
    history = []
    for _ in range(6):
        with amp.auto_cast():
            loss = paddle.matmul(w, paddle.ones([1]))
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        with pytest.raises(RuntimeError, match="already been called"):
            scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
        history.append((w.item(), np.log2(scaler.state_dict()["scale"].item())))
    # float16 ends just below 2 ** 16.
    assert history == [(0, 16), (0, 15), (-1, 15), (-2, 16), (-2, 15), (-3, 15)]
    resumed = amp.GradScaler()
    resumed.load_state_dict(scaler.state_dict())
    assert resumed.state_dict() == scaler.state_dict()


def test_an_overflow_in_any_optimizer_lowers_the_scale(casting):
    weights = [paddle.create_parameter([1], "float32") for _ in range(2)]
    optimizers = [paddle.optimizer.SGD(1.0, parameters=[w]) for w in weights]
    before = [w.item() for w in weights]
    scaler = amp.GradScaler(init_loss_scaling=4.0)
    with amp.auto_cast():
        loss = weights[0] * np.inf + weights[1]
    scaler.scale(loss).backward()
    scaler.unscale_(optimizers[1])
    assert weights[1].grad.item() == 1
    for optimizer in optimizers:
        scaler.step(optimizer)
    scaler.update()
    assert [w.item() for w in weights] == pytest.approx([before[0], before[1] - 1])
    assert scaler.state_dict()["scale"] == 2


@pytest.mark.parametrize(
    "options",
    [
        {"level": "O3"},
        {"dtype": "float64"},
        {"custom_white_list": ["matmul"], "custom_black_list": ["matmul_v2"]},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ValueError, match=r"must be|both have"), amp.auto_cast(**options):
        pass
