import gc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from proa import inference

MODEL = """
%x = data(name="x") : f32[?,?]
%b = data(name="b") : f32[?]
%sum = add(%x, %b)
%y = relu(%sum)
fetch(%y, name="y")
"""
X = np.arange(-6, 6, dtype="float32").reshape(4, 3)
B = np.array([1, 0, -1], "float32")
Y = np.maximum(X + B, 0)


def configure(text=MODEL):
    config = inference.Config()
    config.set_model_buffer(text.encode(), len(text), b"", 0)
    return config


def identity(type_text):
    text = f'%x = data(name="x") : {type_text}\nfetch(%x, name="y")'
    return inference.create_predictor(configure(text))


def handles(predictor):
    inputs = [predictor.get_input_handle(name) for name in predictor.get_input_names()]
    return (*inputs, predictor.get_output_handle("y"))


@pytest.fixture
def predictor():
    return inference.create_predictor(configure())


def test_handles_taken_before_the_first_run_follow_shapes(predictor):
    x, b, y = handles(predictor)
    assert (x.name(), x.shape(), y.type()) == ("x", [-1, -1], inference.DataType.FLOAT32)
    b.copy_from_cpu(B)
    for rows in (4, 1, 0, 4):
        x.reshape((rows, 3))
        x.copy_from_cpu(X[:rows])
        assert predictor.run() is None
        predictor.try_shrink_memory()
        predictor.clear_intermediate_tensor()
        assert y.shape() == [rows, 3]
        np.testing.assert_array_equal(y.copy_to_cpu(), Y[:rows], strict=True)


def test_copies_are_copies_and_outlive_the_predictor():
    predictor = inference.create_predictor(configure())
    x, b, y = handles(predictor)
    scratch = X.copy()
    x.copy_from_cpu(scratch)
    b.copy_from_cpu(B)
    scratch[:] = 0
    predictor.run()
    y.copy_to_cpu()[:] = -1
    first = y.copy_to_cpu()
    x.copy_from_cpu(scratch)
    predictor.run()
    del predictor, x, b, y
    gc.collect()
    np.testing.assert_array_equal(first, Y)


def test_shared_data_is_kept_alive_and_read_by_each_run(predictor):
    x, b, y = handles(predictor)
    shared = np.zeros_like(X)
    x.share_external_data(shared)
    b.share_external_data(B.copy())
    shared[:] = X
    predictor.run()
    np.testing.assert_array_equal(y.copy_to_cpu(), Y)
    with pytest.raises(ValueError, match="C-contiguous"):
        x.share_external_data(X.T)


@pytest.mark.parametrize(
    "array",
    [
        X.T,
        X[::-1, ::2],
        X.astype(">f4"),
        np.broadcast_to(B, (5, 3)),
        np.frombuffer(b"\0" + X.tobytes(), "float32", offset=1).reshape(4, 3),
    ],
)
def test_any_layout_is_taken(array):
    predictor = identity("f32[?,?]")
    x, y = handles(predictor)
    x.copy_from_cpu(array)
    predictor.run()
    np.testing.assert_array_equal(y.copy_to_cpu(), array)
    np.testing.assert_array_equal(predictor.run([array])[0], array)


@pytest.mark.parametrize("kind", inference.DataType)
@pytest.mark.parametrize("shape", [(), (3,)])
def test_every_dtype_round_trips(kind, shape):
    name = kind.name.lower()
    array = np.full(shape, 3, "uint16" if name == "bfloat16" else name)
    predictor = identity(f"{name}{list(shape)}")
    (output,) = predictor.run([array])
    np.testing.assert_array_equal(output, array, strict=True)
    assert not np.shares_memory(output, array)
    assert predictor.get_output_handle("y").type() == kind


def test_errors_have_paddles_classes_and_leave_the_predictor_working(predictor):
    x, _, y = handles(predictor)
    for error, pattern, call in [
        (RuntimeError, "its inputs are: x, b", lambda: predictor.get_input_handle("z")),
        (RuntimeError, "input 'x' holds no data", predictor.run),
        (RuntimeError, "output 'y' holds no data", y.copy_to_cpu),
        (RuntimeError, "read-only", lambda: y.copy_from_cpu(X)),
        (TypeError, "NumPy array, but got list", lambda: x.copy_from_cpu([1.0])),
        (TypeError, "uint64", lambda: x.copy_from_cpu(np.zeros(1, "uint64"))),
        (TypeError, "object", lambda: x.copy_from_cpu(np.array([None]))),
        (TypeError, "NoneType", lambda: predictor.run([None, B])),
        (ValueError, "negative", lambda: x.reshape([-1, 3])),
        (ValueError, "float64", lambda: predictor.run([X.astype("float64"), B])),
        (ValueError, "do not broadcast", lambda: predictor.run([X, B[:2]])),
        (ValueError, "2", lambda: predictor.run([X])),
        (ValueError, "not 9", lambda: configure().set_model_buffer(b"", 9, b"", 0)),
        (RuntimeError, "absent", lambda: inference.create_predictor(inference.Config("absent"))),
        (NotImplementedError, "fly", lambda: inference.create_predictor(configure("%x = fly()"))),
    ]:
        with pytest.raises(error, match=pattern):
            call()
    np.testing.assert_array_equal(predictor.run([X, B])[0], Y)


def test_models_are_found_as_in_paddle(tmp_path):
    program = tmp_path / "net.pir"
    program.write_text(MODEL)
    for arguments in [(tmp_path,), (tmp_path, "net"), (str(program), f"{tmp_path}/net.pdiparams")]:
        config = inference.Config(inference.Config(*arguments))
        assert inference.create_predictor(config).get_output_names() == ["y"]


def test_paddles_switches_change_no_setting():
    config = configure()
    config.disable_mkldnn()
    config.switch_ir_optim(0)
    config.set_optimization_level(0)
    config.enable_new_ir(False)
    config.enable_memory_optim()
    config.delete_pass("any_pass")
    assert config.summary() == configure().summary()
    assert not config.mkldnn_enabled() and not config.ir_optim()


def test_a_missing_gpu_is_an_error_and_bfloat16_a_warning():
    config = configure()
    config.enable_use_gpu(100, 99, inference.Config.Precision.Half)
    with pytest.raises(RuntimeError, match=r"no GPU.* can be used"):
        inference.create_predictor(config)
    config.disable_gpu()
    config.enable_mkldnn_bfloat16()
    config.set_opt_level(1)
    with pytest.warns(UserWarning, match="in float32"):
        inference.create_predictor(config)


def test_threads_use_a_pool_or_one_predictor(predictor):
    pool = inference.PredictorPool(configure(), 4)

    def serve(number):
        own = pool.retrieve(number)
        x, b, y = handles(own)
        b.copy_from_cpu(B)
        for turn in range(100):
            rows = 1 + (number + turn) % 4
            x.copy_from_cpu(X[:rows])
            own.run()
            np.testing.assert_array_equal(y.copy_to_cpu(), Y[:rows])
            np.testing.assert_array_equal(predictor.run([X[:rows], B])[0], Y[:rows])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(serve, range(4)))
    with pytest.raises(ValueError, match="4 predictors"):
        pool.retrieve(4)


@pytest.mark.parametrize("call", ["load", "run", "run_list"])
def test_the_gil_is_released(predictor, call):
    """With forced switches off, another thread gets to run only if the call lets it."""
    x, b, _ = handles(predictor)
    large = np.ones((1 << 16, 3), "float32")
    x.copy_from_cpu(large)
    b.copy_from_cpu(B)
    config = configure()
    action = {
        "load": lambda: inference.create_predictor(config),
        "run": predictor.run,
        "run_list": lambda: predictor.run([large, B]),
    }[call]
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        assert any(ran for _ in range(20000) if action() or True)
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_daemon_thread_in_a_run_does_not_abort_the_exit():
    script = f"""
import threading, numpy as np
from proa import inference
config = inference.Config()
config.set_model_buffer({MODEL!r}, {len(MODEL)}, "", 0)
predictor, started = inference.create_predictor(config), threading.Event()
def serve():
    while True:
        predictor.run([np.ones((64, 3), "float32"), np.ones(3, "float32")])
        started.set()
threading.Thread(target=serve, daemon=True).start()
started.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


ENDLESS = """
%go = data(name="go") : bool[1]
%last = while(%go, %go) { (%again: bool[1]) yield(%again, %again) }
%ones = full(shape=[1000000], value=1, dtype=f32)
%y = where(%last, %ones, %ones)
fetch(%y, name="y")
"""


def endless(**settings):
    config = inference.Config()
    config.set_model_buffer(ENDLESS, len(ENDLESS), "", 0)
    for name, value in settings.items():
        getattr(config, f"set_{name}")(value)
    return inference.create_predictor(config)


def test_limits_raise_and_leave_the_predictor_working():
    go, stop = [np.array([True])], [np.array([False])]
    with pytest.raises(MemoryError, match="budget is 100000"):
        endless(memory_budget=100_000).run(stop)
    timed = endless(time_limit=1)
    with pytest.raises(TimeoutError, match="time limit of 1 s"):
        timed.run(go)
    assert timed.run(stop)[0].sum() == 1_000_000

    predictor = endless()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(predictor.run, go)
        while not run.done():
            predictor.cancel()
    with pytest.raises(RuntimeError, match="cancelled"):
        run.result()
    assert predictor.run(stop)[0].sum() == 1_000_000
