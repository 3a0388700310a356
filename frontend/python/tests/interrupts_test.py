"""Signals during runs that would never end."""

import contextlib
import signal

import numpy as np
import pytest

import proa
from proa import inference
from proa.static import InputSpec


@contextlib.contextmanager
def signals(handler):
    """Calls the handler again and again. The timer counts the time that the process computes."""
    previous = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def count_down(x):
    """It never ends for a negative x."""
    while x != 0:
        x = x - 1
    return x


def in_a_predictor(path):
    predictor = inference.create_predictor(inference.Config(path))
    return lambda x: predictor.run([x])[0]


def through_handles(path):
    predictor = inference.create_predictor(inference.Config(path))

    def run(x):
        predictor.get_input_handle("x").copy_from_cpu(x)
        predictor.run()
        return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()

    return run


def in_an_executor(path):
    executor = proa.static.Executor()
    program, _, fetches = proa.static.load_inference_model(path, executor)
    return lambda x: executor.run(program, {"x": x}, fetches)[0]


def in_to_static(_):
    function = proa.jit.to_static(count_down, full_graph=True)
    return lambda x: function(proa.to_tensor(x)).numpy()


@pytest.fixture(params=[in_a_predictor, through_handles, in_an_executor, in_to_static])
def run(request, tmp_path):
    proa.jit.save(count_down, tmp_path / "loop", [InputSpec([1], "int64", "x")])
    run = request.param(tmp_path / "loop")
    assert run(np.array([3])) == 0
    return run


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_a_run_goes_on_until_a_handler_raises(run, error):
    answers = []

    def handler(*_):
        answers.append((proa.ones([2]) * 2).sum().item())
        if len(answers) == 2:
            raise error("from the handler")

    with pytest.raises(error, match="from the handler"), signals(handler):
        run(np.array([-1]))
    assert answers[:2] == [4, 4]
    assert run(np.array([5])) == 0


def test_a_handler_may_run_the_same_model(run):
    def handler(*_):
        raise LookupError(run(np.array([2])).item())

    with pytest.raises(LookupError, match="0"), signals(handler):
        run(np.array([-1]))
