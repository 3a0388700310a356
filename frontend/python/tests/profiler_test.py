"""`proa.profiler`: what is recorded and when, and its files."""

import collections
import json
import re
import threading
import time

import pytest

import proa
from proa import nn, profiler

ODD_NAME = '"}]\n</script>\x1b[2J名'


def train(steps, **options):
    net, traces = nn.Linear(3, 2), []
    optimizer = proa.optimizer.SGD(parameters=net.parameters())
    loader = proa.io.DataLoader(proa.io.TensorDataset([proa.ones([steps, 3])]))
    with profiler.Profiler(
        on_trace_ready=lambda x: traces.append(x.profiler_result), **options
    ) as running:
        for (x,) in loader:
            with profiler.RecordEvent(ODD_NAME):
                loss = net(x).tanh().sum()
            loss.backward()
            optimizer.step()
            running.step(4)
    return running, traces


def rows(result):
    return [
        (x.name, x.type, x.start_ns, x.end_ns, x.thread_id, len(x.children_node))
        for x in result.events()
    ]


@pytest.mark.parametrize(
    ("scheduler", "wanted"),
    [
        ((2, 4), [[2, 3]]),
        ((0, 1), [[0]]),
        (profiler.make_scheduler(closed=1, ready=1, record=2, skip_first=1), [[3, 4], [7]]),
        (profiler.make_scheduler(closed=0, ready=0, record=1, repeat=2), [[0], [1]]),
    ],
)
def test_the_schedule_chooses_the_steps(scheduler, wanted):
    _, traces = train(7, scheduler=scheduler)
    steps = [[x.name for x in each.events() if x.type.name == "ProfileStep"] for each in traces]
    assert steps == [[f"ProfileStep#{i}" for i in each] for each in wanted]


def test_ops_are_under_their_phases_and_nothing_stays_wrapped():
    methods = nn.Layer.__call__, proa.Tensor.backward, proa.optimizer.Optimizer.step
    running, _ = train(2, scheduler=(1, 2))
    (step,) = running.profiler_result.get_data()[threading.get_native_id()].children_node
    phases = {x.name: [y.name for y, _ in x.descendants()] for x in step.children_node}
    assert list(phases) == ["Dataloader", ODD_NAME, "Gradient Backward", "Optimization Step"]
    assert (
        phases[ODD_NAME][0] == "Linear"
        and "tanh" in phases[ODD_NAME]
        and phases["Gradient Backward"]
    )
    assert methods == (nn.Layer.__call__, proa.Tensor.backward, proa.optimizer.Optimizer.step)


@pytest.mark.parametrize("export", [profiler.export_chrome_tracing, profiler.export_protobuf])
def test_a_trace_reads_back(tmp_path, export):
    running, _ = train(2)
    export(str(tmp_path / "log"), "me")(running)
    (path,) = (tmp_path / "log").iterdir()
    assert rows(profiler.load_profiler_result(path)) == rows(running.profiler_result)
    if path.suffix == ".json":
        spans = json.loads(path.read_text())["traceEvents"]
        assert collections.Counter(span["name"] for span in spans)[ODD_NAME] == 2
    for size in 0, 1, 30, -1:
        (tmp_path / "cut").write_bytes(path.read_bytes()[:size])
        with pytest.raises(ValueError, match="not a profiler's trace"):
            profiler.load_profiler_result(tmp_path / "cut")


def test_the_summary_counts_calls(capsys):
    running, _ = train(3)
    running.summary(views=profiler.SummaryView.OperatorView)
    assert re.search(r"^tanh +3 ", text := capsys.readouterr().out, re.M) and "Model" not in text
    running.summary(profiler.SortedKeys.CPUMax, thread_sep=True, time_unit="us")
    assert re.search(r"^Backward +3 ", text := capsys.readouterr().out, re.M)
    assert "\x1b" not in text and r"\n</script>\x1b" in text


def test_a_decorated_function_may_recurse_and_run_in_threads():
    @profiler.RecordEvent("nap")
    def nap(depth):
        time.sleep(0.002)
        if depth:
            nap(depth - 1)

    nap(0)
    with profiler.Profiler(on_trace_ready=id) as running:
        (thread := threading.Thread(target=nap, args=[1])).start()
        nap(0)
        thread.join()
    (outer,) = running.profiler_result.get_data()[thread.native_id].children_node
    assert outer.duration_ns >= 4e6 and outer.children_node[0].duration_ns >= 2e6


def test_to_static_is_traced_under_a_profiler():
    net, x = nn.Sequential(nn.Linear(2, 2), nn.ReLU()), proa.ones([1, 2])
    wanted = net(x).tolist()
    with profiler.Profiler(on_trace_ready=id):
        assert proa.jit.to_static(net, full_graph=True)(x).tolist() == wanted


def test_the_timer_alone_gives_the_pace(capsys):
    running, traces = train(12, timer_only=True)
    pattern = r" reader_cost: (\S+) s batch_cost: (\S+) s ips: (\S+) images/s"
    reading, whole, speed = map(float, re.fullmatch(pattern, running.step_info("images")).groups())
    assert reading <= whole == pytest.approx(4 / speed, abs=1e-5)
    assert not traces and running.step_info() == "" and "batch_cost" in capsys.readouterr().out


def test_one_records_at_a_time_and_a_failed_handler_frees_it():
    with pytest.raises(ZeroDivisionError), profiler.Profiler(on_trace_ready=lambda _: 1 / 0):
        with pytest.raises(RuntimeError, match="already"):
            profiler.Profiler().start()
        train(1, timer_only=True)
    assert len(train(1)[1]) == 1
    with pytest.warns(UserWarning, match="not profile_memory"):
        profiler.Profiler(profile_memory=True)
