"""to_static and Python's state: what a function reads is never stale, and what it does is done on
every call, once."""

import collections
import contextlib
import copy
import dataclasses
import functools
import itertools
import logging
import pickle
import queue
import sys
import threading
import types

import numpy as np
import pytest

import proa
from proa import nn
from proa.jit import to_static
from proa.static import InputSpec

pytestmark = pytest.mark.filterwarnings("error")
FACTOR = 1


def number(value):
    return proa.to_tensor([float(value)])


def count_traces(function):
    return sum(map(len, function._traces.values()))


class Doubling(nn.Layer):
    def forward(self, x):
        return x * 2

    @property
    def offset(self):
        return 1


class Heir(Doubling):
    def __init__(self):
        super().__init__()

    def forward(self, x):
        return super().forward(x) + super().offset if x > 0 else super(Heir, self).forward(-x)  # noqa: UP008


def test_super_is_followed_and_saved(tmp_path):
    net = to_static(Heir(), full_graph=True)
    proa.jit.save(net, tmp_path / "m", [InputSpec([1])])
    for layer in (net, proa.jit.load(tmp_path / "m")):
        assert [layer(number(3)).item(), layer(number(-3)).item()] == [7, 6]


@pytest.mark.parametrize("replaced", ["own", "base", "sublayer", "library", "code"])
def test_a_replaced_function_is_seen(replaced, monkeypatch):
    class Base(nn.Layer):
        def forward(self, x):
            return nn.functional.relu(x)

    class Net(Base):
        def __init__(self):
            super().__init__()
            self.inner = nn.Identity()

        def forward(self, x):
            return self.inner(super().forward(x))

    net = to_static(Net(), full_graph=True)
    assert net(number(1)).item() == 1
    target, name, value = {
        "own": (Net, "forward", lambda self, x: x * 5),
        "base": (Base, "forward", lambda self, x: x * 5),
        "sublayer": (nn.Identity, "forward", lambda self, x: x * 5),
        "library": (nn.functional, "relu", lambda x: x * 5),
        "code": (Base.forward, "__code__", (lambda self, x: x * 5).__code__),
    }[replaced]
    monkeypatch.setattr(target, name, value)
    assert net(number(1)).item() == 5


class Operators:
    def __init__(self):
        self.k = 1

    def __mul__(self, x):
        return x * self.k

    def __enter__(self):
        return self.k

    def __exit__(self, *error):
        return False


def through_with(state, x):
    with state as k:
        return x * k


def through_import(state, x):
    from sys import proa_test_factor

    return x * proa_test_factor


def through_match(state, x):
    match state:
        case Operators(k=k):
            return x * k


WITHOUT_SOURCE = eval("lambda state, x: x * state.k")


@pytest.mark.parametrize(
    "read",
    [
        lambda state, x: state * x,
        lambda state, x: x * vars(state)["k"],
        lambda state, x: x * object.__getattribute__(state, "k"),
        lambda state, x: x * max([state], key=lambda each: each.k).k,
        lambda state, x: functools.reduce(WITHOUT_SOURCE, [x], state),
        WITHOUT_SOURCE,
        lambda state, x: x * int("{0.k}".format(state)),  # noqa: UP030, UP032
        through_with,
        through_import,
        through_match,
    ],
)
def test_state_that_no_call_shows_is_watched(read, monkeypatch):
    state = Operators()
    function = to_static(lambda x: read(state, x), full_graph=True)
    for state.k in (1, 2, 3):
        monkeypatch.setattr(sys, "proa_test_factor", state.k, raising=False)
        assert function(number(1)).item() == state.k


def test_state_behind_compiled_code_is_watched():
    table, local, layer = {}, threading.local(), nn.Upsample(size=[1, 1])
    get, seen = table.get, []
    keep = seen.append
    function = to_static(lambda x: keep(layer(x).sum() * get("k") * local.k), full_graph=True)
    for k in (1, 2, 3):
        table["k"] = local.k = layer.size[0] = k
        function(proa.ones([1, 1, 1, 1]))
    assert [each.item() for each in seen] == [1, 8, 27]


def test_an_argument_keeps_its_identity_type_and_attributes():
    def function(batch):
        x = batch["x"]
        return batch, x * getattr(x, "gain", 1) * (2 if isinstance(x, nn.Parameter) else 1)

    static, marked = to_static(function), number(1)
    batch, marked.gain = {"x": number(1)}, 5
    assert static(batch)[0] is batch
    assert static({"x": nn.Parameter(number(1))})[1].item() == 2
    with pytest.warns(UserWarning, match="gain of an argument"):
        assert static({"x": marked})[1].item() == 5
    array = np.zeros(1, "float32")
    with pytest.warns(UserWarning, match="NumPy"):
        to_static(lambda a: a.__setitem__(0, 7))(array)
    assert array[0] == 7


@pytest.mark.parametrize(
    "compute",
    [
        lambda n, x: (int(n * 0.7), n / 3, n**-1, -n // 4, n % -4, 2**n if n < 20 else 0),
        lambda n, x: ((n > 10) + (n > 0), (n > 10) is True, not n, type(n), isinstance(n, int)),
        lambda n, x: (float(x.sum()) * 0.1 + 1e9, int(x.sum()) / n),
        lambda n, x: (x * (n / 7), x.astype("int32") * n, x.astype("int64") * (n / 2), n - x),
    ],
)
def test_numbers_that_only_a_run_knows_behave_as_pythons(compute):
    static = to_static(lambda x: compute(x.shape[0], x), [InputSpec([None])], full_graph=True)
    for size in (3, 10, 90):
        x = proa.ones([size])
        assert repr(static(x)) == repr(compute(size, x))


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: {1: 5}.get(int(x), 9),
        lambda x: [0] * int(x),
        lambda x: round(float(x), 1),
    ],
)
def test_what_needs_a_numbers_value_runs_eagerly(compute):
    with pytest.warns(UserWarning, match="runs eagerly"):
        assert to_static(compute)(number(1)) == compute(number(1))


def assigns_on_one_path(x):
    if x > 0:
        y = x * 2
    return y


@pytest.mark.parametrize(
    ("function", "error"),
    [(assigns_on_one_path, UnboundLocalError), (lambda x: 1 / int(x), ZeroDivisionError)],
)
def test_pythons_own_errors_are_raised(function, error):
    static = to_static(function, full_graph=True)
    assert static(number(1)) == function(number(1))
    with pytest.raises(error):
        static(number(0))


class Sized(nn.Layer):
    @to_static(input_spec=[InputSpec([None])], full_graph=True)
    def forward(self, x):
        self.rows = x.shape[0]
        return x * self.factor


def test_a_converted_layer_can_be_copied_and_pickled():
    net = Sized()
    net.factor = 2
    assert [(net(proa.ones([n])).sum().item(), net.rows) for n in (1, 2)] == [(2, 1), (4, 2)]
    for twin in (copy.copy(net), copy.deepcopy(net), pickle.loads(pickle.dumps(net))):
        twin.factor = 5
        assert twin(number(1)).item() == 5


def test_a_function_may_freeze_weights_before_it_uses_them():
    teacher = nn.Linear(1, 1)

    @to_static(full_graph=True)
    def function(x):
        for parameter in teacher.parameters():
            parameter.stop_gradient = True
        return teacher(x)

    assert all(function(number(1)).stop_gradient for _ in range(3))
    assert not teacher.weight.trainable


def test_arguments_that_are_new_on_every_call_stop_being_traced():
    function = to_static(lambda x, step: x + step)
    assert [function(number(0), step).item() for step in range(30)] == list(range(30))
    assert count_traces(function) == 8
    function(number(0), 29)
    assert count_traces(function) == 9


def test_a_local_variable_does_not_watch_its_global_namesake(monkeypatch):
    function = to_static(lambda FACTOR: FACTOR * 2)
    for value in range(3):
        monkeypatch.setitem(globals(), "FACTOR", value)
        function(number(1))
    assert count_traces(function) == 1


def test_the_rate_of_an_optimizer_and_the_default_dtype_are_watched():
    optimizer = proa.optimizer.SGD(1.0, nn.Linear(1, 1).parameters())
    function = to_static(lambda: proa.ones([1]) * optimizer.get_lr(), full_graph=True)
    assert function().item() == 1
    optimizer.set_lr(0.5)
    assert function().item() == 0.5
    proa.set_default_dtype("float64")
    try:
        assert function().dtype == proa.float64
    finally:
        proa.set_default_dtype("float32")


def test_one_program_repeats_its_effects(capsys, caplog):
    log, table = [], {}

    class Net(nn.Layer):
        def forward(self, x):
            self.penalty, self.batch = x.sum(), {"x": x, "rows": len(x)}
            log.append(float(x.mean()))
            table["latest"] = self.penalty
            print("rows", x.shape[0])
            logging.getLogger("net").warning("mean %s", float(x.mean()))
            return x * 2

    net = to_static(Net(), [InputSpec([None])], full_graph=True)
    for rows in range(1, 6):
        x = proa.full([rows], 3.0)
        x.stop_gradient = False
        net(x)
        assert net.batch["x"] is x and net.batch["rows"] == rows
        assert table["latest"] is net.penalty and net.penalty.item() == 3 * rows
        assert proa.grad(net.penalty, x)[0].tolist() == [1] * rows
        assert capsys.readouterr().out == f"rows {rows}\n"
    assert log == [3.0] * 5 and caplog.messages == ["mean 3.0"] * 5
    assert count_traces(net.forward) == 2  # The first call adds the attributes.


def test_a_replaced_tensor_needs_no_new_trace_and_keeps_its_history():
    class Recurrent(nn.Layer):
        def forward(self, x):
            self.state = self.state * 2 + x
            return self.state

    net, x = to_static(Recurrent(), full_graph=True), number(1)
    net.state, x.stop_gradient = number(0), False
    states = [net(x) for _ in range(5)]
    assert [each.item() for each in states] == [1, 3, 7, 15, 31]
    assert proa.grad(states[-1], x)[0].item() == 31
    assert count_traces(net.forward) == 2


def test_a_tensor_is_replaced_only_on_the_path_that_replaces_it():
    best = {"loss": number(5)}

    @to_static(full_graph=True)
    def note(loss):
        if loss < best["loss"]:
            best["loss"] = loss * 1

    first, found = best["loss"], []
    for loss in (7, 3, 4, 1):
        note(number(loss))
        found.append(best["loss"].item())
    assert (found, first.item()) == ([5, 3, 3, 1], 5)


def test_a_failed_trace_leaves_nothing_behind():
    log, state = [], types.SimpleNamespace(calls=0, table=collections.OrderedDict(a=1, b=2))

    def function(x):
        log.append(x * 2)
        state.calls += 1
        state.table.move_to_end(next(iter(state.table)))
        return str(x)

    with pytest.raises(RuntimeError, match="cannot convert"):
        to_static(function, full_graph=True)(number(1))
    assert (log, state.calls, list(state.table)) == ([], 0, ["a", "b"])
    with pytest.warns(UserWarning, match="runs eagerly"):
        to_static(function)(number(1))
    assert ([x.item() for x in log], state.calls, list(state.table)) == ([2], 1, ["b", "a"])


def test_caches_hold_real_tensors():
    @functools.lru_cache
    def ramp(size):
        return proa.arange(size, dtype="float32")

    class Net(nn.Layer):
        @functools.cached_property
        def mask(self):
            return proa.ones([2])

        def forward(self, x):
            return x * ramp(2) + self.mask

    net = to_static(Net(), full_graph=True)
    assert [net(proa.ones([2])).tolist() for _ in range(2)] == [[1, 2]] * 2
    assert (ramp(2).tolist(), net.mask.tolist()) == ([0, 1], [1, 1])


def test_results_are_new_objects_on_every_call():
    @dataclasses.dataclass(slots=True)
    class Result:
        y: proa.Tensor
        notes: list

    function = to_static(lambda x: Result(x * 2, [np.zeros(1), {1}]), full_graph=True)
    first = function(number(1))
    first.notes[0][0] = 9
    first.notes[1].add(2)
    second = function(number(2))
    assert (second.y.item(), second.notes[0][0], second.notes[1]) == (4, 0, {1})


@pytest.mark.parametrize("full_graph", [False, True])
def test_a_layer_may_build_itself_on_its_first_call(full_graph):
    class Lazy(nn.Layer):
        def forward(self, x):
            if not hasattr(self, "inner"):
                self.inner = nn.Linear(x.shape[-1], 1)
            return self.inner(x)

    net, x = to_static(Lazy(), full_graph=full_graph), proa.ones([3])
    with contextlib.nullcontext() if full_graph else pytest.warns(UserWarning, match="parameter"):
        first = net(x)
    net(x).backward()
    assert net(x).item() == pytest.approx(first.item()) == net.inner(x).item()
    assert net.inner.weight.grad.tolist() == [[1]] * 3


def trained():
    net = nn.Linear(1, 1, weight_attr=nn.initializer.Constant(1.0))
    net(number(2)).backward()
    return types.SimpleNamespace(
        net=net,
        optimizer=proa.optimizer.SGD(0.5, net.parameters()),
        ticks=itertools.count(),
        queue=queue.SimpleQueue(),
        generator=np.random.default_rng(0),
        seen=[],
    )


def swallows_the_refusal(s, x):
    try:
        return np.asarray(x)
    finally:
        return x  # noqa: B012, SIM107


@pytest.mark.parametrize(
    "act",
    [
        lambda s, x: s.optimizer.step(),
        lambda s, x: s.optimizer.clear_grad(),
        lambda s, x: s.net.clear_gradients(),
        lambda s, x: s.net.weight.grad * 2,
        lambda s, x: s.net.set_state_dict({"weight": s.net.weight * 2, "bias": s.net.bias}),
        lambda s, x: [s.net(x), setattr(s.net.bias, "stop_gradient", True)],
        lambda s, x: s.net.bias.detach_(),
        lambda s, x: next(s.ticks),
        lambda s, x: [tick for tick, _ in zip(s.ticks, "ab", strict=False)],
        lambda s, x: s.queue.put(1),
        lambda s, x: s.generator.random(),
        lambda s, x: s.seen.append(str(x)),
        lambda s, x: proa.seed(1) and x,
        lambda s, x: proa.static.nn.cond(x > 0, lambda: s.seen.append(1), lambda: s.seen.append(2)),
        swallows_the_refusal,
    ],
)
def test_what_a_program_cannot_repeat_runs_eagerly_or_is_refused(act):
    def outcome(state, function):
        results = [function(number(1)) for _ in range(3)]
        weight, bias = state.net.parameters()
        return repr([results, weight.item(), weight.gradient(), bias.stop_gradient, state.seen])

    eager, static, refused = trained(), trained(), trained()
    wanted = outcome(eager, lambda x: act(eager, x))
    with pytest.warns(UserWarning, match="runs eagerly"):
        assert outcome(static, to_static(lambda x: act(static, x))) == wanted
    assert (next(static.ticks), static.queue.qsize()) == (next(eager.ticks), eager.queue.qsize())
    with pytest.raises(RuntimeError, match=r"jit_effects_test\.py:\d+: to_static cannot convert"):
        to_static(lambda x: act(refused, x), full_graph=True)(number(1))
    assert outcome(refused, abs) == outcome(trained(), abs)


@pytest.mark.parametrize("full_graph", [False, True])
def test_an_error_comes_after_the_effects_before_it_and_no_others(full_graph):
    log, total = [], number(0)

    @to_static(full_graph=full_graph)
    def function(x, index):
        log.append("start")
        total.add_(number(1))
        while x != 0:
            assert x > 0, "it would never end"
            x = x - 1
        log.append(proa.gather(x, index))

    function(number(2), proa.to_tensor([0]))
    with pytest.raises(AssertionError, match="never end"):
        function(number(2.5), proa.to_tensor([0]))
    with pytest.raises((IndexError, ValueError)):
        function(number(2), proa.to_tensor([7]))
    assert (len(log), total.item()) == (4, 3)


def test_an_assert_on_a_random_number_gets_no_second_try():
    def function():
        assert proa.rand([]) < 0.5

    def failures(call):
        for seed in range(20):
            proa.seed(seed)
            try:
                call()
            except AssertionError:
                yield seed

    assert list(failures(to_static(function))) == list(failures(function)) != []


def test_an_error_that_the_function_handles_is_handled():
    @to_static
    def function(x, index):
        try:
            return proa.gather(x, index)
        except (IndexError, ValueError):
            return -x

    assert function(number(2), proa.to_tensor([0])).item() == 2
    with pytest.warns(UserWarning, match="runs eagerly"):
        assert function(number(2), proa.to_tensor([7])).item() == -2
