"""to_static: it gives what eager mode gives, keeps no more than it must, and is never stale."""

import collections
import contextlib
import copy
import dataclasses
import gc
import random
import types

import numpy as np
import pytest

import proa
from proa import nn
from proa._C import live_bytes
from proa.jit import to_static
from proa.static import InputSpec

RNG = np.random.default_rng(0)


def early_return(x):
    if x.sum() > 0 and not x.min() < -9:
        return x * 2
    return x.exp() if x.shape[0] > 2 else -x


def halving(x):
    rounds = 0
    while x.abs().max() > 1:
        x, rounds = x / 2, rounds + 1
    return x * rounds


def skipping(x):
    total = proa.zeros([2])
    for i in range(len(x)):
        if x[i, 0] < 0:
            continue
        total = total + x[i] * x[i]
        if total.sum() > 20:
            break
    return total + x.sum()


def nested(x):
    y = x[0]
    for row in x:
        while y.abs().sum() > 3:
            y = y * 0.5
        y = y * row if 0 < row[0] < 4 else y + row
    return y


def filling(x):
    out = proa.zeros_like(x)
    for i in range(x.shape[0]):
        out[i] = x[: i + 1].sum(0) * x[i]
    return out


def growing(x):
    rows = x[:1]
    while rows.shape[0] < 2 * x.shape[0]:
        rows = proa.concat([rows, rows.tanh()])
    return rows


def stopping_python_loop(x):
    for factor in (2, 3, 5):
        if x.sum() > 10:
            break
        x = x * factor
    return x


def inner_gradient(x):
    (slope,) = proa.grad((x**3).sum(), x, create_graph=True)
    return slope * x.detach()


@pytest.mark.parametrize(
    "function",
    [
        early_return,
        halving,
        skipping,
        nested,
        filling,
        growing,
        stopping_python_loop,
        inner_gradient,
    ],
)
def test_one_program_gives_the_values_and_gradients_of_eager_mode(function):
    static = to_static(function, [InputSpec([None, 2], "float32")], full_graph=True)
    for rows, shift in [(1, 0), (2, -3), (3, 3), (5, -1), (6, 2)]:
        x = proa.to_tensor(RNG.standard_normal((rows, 2)) + shift, "float32", stop_gradient=False)
        found, expected = static(x), function(x)
        np.testing.assert_allclose(found, expected, rtol=1e-5)
        np.testing.assert_allclose(
            *(proa.grad(y, x)[0] for y in (found, expected)), rtol=1e-4, atol=1e-6
        )
    assert len(static._traces) == 1


def test_training_follows_eager_mode_with_its_statistics():
    eager = nn.Sequential(nn.Conv2D(1, 2, 2), nn.BatchNorm2D(2), nn.ReLU(), nn.MaxPool2D(2))
    static, x = to_static(copy.deepcopy(eager), full_graph=True), proa.randn([3, 1, 5, 5])
    for net in (eager, static):
        optimizer = proa.optimizer.SGD(0.1, net.parameters())
        for _ in range(3):
            net(x).square().mean().backward()
            optimizer.step()
            optimizer.clear_grad()
    np.testing.assert_allclose(static.eval()(x), eager.eval()(x), rtol=1e-4, atol=1e-5)


class TestMemory:
    ACTIVATION = 256 * 16 * 4

    @pytest.fixture(autouse=True)
    def network(self):
        layers = [layer for _ in range(4) for layer in (nn.Linear(16, 16), nn.Tanh())]
        self.net = to_static(
            nn.Sequential(*layers, nn.Flatten(0), nn.Linear(4096, 1)), full_graph=True
        )
        self.x = proa.ones([256, 16])

    def kept(self):
        """By a call whose result is held. The first call compiles."""
        self.net(self.x)
        gc.collect()
        self.before = live_bytes()
        self.result = self.net(self.x)
        return (live_bytes() - self.before) // self.ACTIVATION

    @pytest.mark.parametrize("reason", ["eval", "no_grad", "frozen"])
    def test_nothing_is_kept_when_no_gradient_is_needed(self, reason):
        if reason == "eval":
            self.net.eval()
        for parameter in self.net.parameters():
            parameter.stop_gradient = reason == "frozen"
        with proa.no_grad() if reason == "no_grad" else contextlib.nullcontext():
            self.kept()
        assert live_bytes() - self.before <= 64
        assert self.result.stop_gradient == (reason != "eval")

    def test_training_keeps_what_backward_reads_until_then(self):
        assert self.kept() == 4
        self.result.backward()
        self.net.clear_gradients(set_to_zero=False)
        assert live_bytes() - self.before <= 64

    def test_dropping_the_result_frees_it_too(self):
        assert self.kept() == 4
        del self.result
        assert live_bytes() == self.before


FACTOR = 1


class Settings(nn.Layer):
    def __init__(self):
        super().__init__()
        self.shift, self.terms, self.activation = 0, [0], nn.LeakyReLU(1.0)
        self.weight = self.create_parameter([1], default_initializer=nn.initializer.Constant(0))
        self.limit = proa.zeros([1])

    def forward(self, x):
        return (
            self.activation(x) * FACTOR
            + self.shift
            + sum(self.terms)
            + self.weight
            + self.limit.item()
        )


def test_a_change_to_python_state_is_never_missed(monkeypatch):
    net, x = to_static(Settings(), full_graph=True), proa.to_tensor([-1.0])
    for change in [
        lambda: None,
        lambda: setattr(net, "shift", 2),
        lambda: net.terms.append(3),
        lambda: monkeypatch.setitem(globals(), "FACTOR", 7),
        lambda: setattr(net.activation, "negative_slope", 0.5),
        lambda: net.add_parameter("weight", proa.nn.Parameter(proa.ones([1]))),
        lambda: net.limit.fill_(4),
        lambda: net.activation.register_forward_post_hook(lambda layer, inputs, y: y * 3),
    ]:
        change()
        assert net(x).item() == Settings.forward(net, x).item()


@dataclasses.dataclass(slots=True)
class Slotted:
    k: float = 1


class Proxy:
    default = 1

    def __init__(self):
        self.table = {"a": {"b": {"c": {"k": 1}}}, "k": 1}

    def __getattr__(self, name):
        return self.table[name]

    def __getitem__(self, name):
        return self.table[name]

    def __call__(self):
        return self.default


class Heir(Proxy):
    pass


@pytest.mark.parametrize(
    ("make", "read", "change"),
    [
        (types.SimpleNamespace, lambda s: getattr(s, "k", 1), lambda s: setattr(s, "k", 2)),
        (types.SimpleNamespace, lambda s: 1 + hasattr(s, "k"), lambda s: setattr(s, "k", 2)),
        (Slotted, lambda s: s.k, lambda s: setattr(s, "k", 2)),
        (Proxy, lambda s: s.k, lambda s: s.table.update(k=2)),
        (Proxy, lambda s: s["k"], lambda s: s.table.update(k=2)),
        (Proxy, lambda s: s.a["b"]["c"]["k"], lambda s: s.a["b"]["c"].update(k=2)),
        (Heir, lambda s: s(), lambda s: setattr(s, "default", 2)),
        (lambda: collections.deque([1]), lambda s: s[-1], lambda s: s.append(2)),
        (
            lambda: proa.optimizer.lr.LambdaDecay(1, lambda n: n + 1),
            lambda s: s(),
            lambda s: s.step(),
        ),
    ],
)
def test_state_is_watched_however_it_is_read(make, read, change):
    state, x = make(), proa.ones([1])
    function = to_static(lambda x: x * read(state), full_graph=True)
    assert function(x).item() == 1
    change(state)
    assert function(x).item() == 2


def test_the_callers_grad_mode_is_seen():
    function = to_static(lambda x: x * 2 if proa.is_grad_enabled() else x, full_graph=True)
    with proa.no_grad():
        assert function(proa.ones([1])).item() == 1
    assert function(proa.ones([1])).item() == 2


class Stateful(nn.Layer):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", proa.zeros([1]))
        self.first = True

    def forward(self, x):
        before = self.total
        self.total = self.total + x
        if x > 1:
            self.total = self.total * 2
        if self.first:
            self.first = False
            return x * 0
        return self.total - before


def test_a_layer_changes_its_own_state_as_in_eager_mode():
    eager, static = Stateful(), to_static(Stateful(), full_graph=True)
    for step, value in enumerate([1.0, 2.0, 1.0, 3.0, 1.0, 1.0]):
        if step == 3:
            eager.first = static.first = True
        x = proa.to_tensor([value])
        assert (static(x).item(), static.total.item()) == (eager(x).item(), eager.total.item())


def test_a_local_function_assigns_only_on_the_path_that_calls_it():
    @to_static(full_graph=True)
    def function(x):
        factor = 1.0

        def double():
            nonlocal factor
            factor *= 2

        if x > 0:
            double()
        return x * factor / float(x.abs())

    x = proa.to_tensor([-3.0], stop_gradient=False)
    function(x).backward()
    assert [function(x).item(), function(-x).item()] == [-1, 2]
    assert x.grad.item() == pytest.approx(1 / 3)


def test_a_write_to_an_argument_is_not_lost():
    def function(batch):
        batch["y"] = batch["x"] * 2

    batch = {"x": proa.ones([1])}
    with pytest.warns(UserWarning, match="runs eagerly"):
        to_static(function)(batch)
    assert batch["y"].item() == 2


def test_a_function_is_traced_once_for_each_kind_of_call():
    calls = []
    note = proa.jit.not_to_static(lambda: calls.append(1))

    @to_static(full_graph=True)
    def function(x, options):
        note()
        return {"y": x * options["factor"], "rank": x.ndim}

    for shape, factor in [([2], 2), ([2], 2), ([2], 3), ([1, 2], 3), ([2], 2)]:
        result = function(proa.ones(shape), {"factor": factor})
        assert (result["y"].max().item(), result["rank"]) == (factor, len(shape))
    assert len(calls) == 3


def test_writes_reach_the_argument():
    x = proa.zeros([2])
    static = to_static(lambda x: x.add_(proa.ones([2])) * 2, full_graph=True)
    assert [static(x).tolist(), static(x).tolist(), x.tolist()] == [[2, 2], [4, 4], [2, 2]]


def reads_elements(x):
    return x * np.asarray(x).max()


def draws_in_python(x):
    return x * 2 + 0 * random.random()


def writes_through_a_view(x):
    y = x * 1
    y[:1].scale_(2)
    return y


def changes_an_array_in_a_branch(x):
    factors = np.full(1, 2, "float32")
    if x.sum() < 0:
        factors[0] = 5
    return x * proa.to_tensor(factors)


OPTIONS = types.SimpleNamespace(table={"factor": 2})


def changes_a_setting_in_a_branch(x):
    if x.sum() < 0:
        OPTIONS.table["factor"] += 1
    return x * OPTIONS.table["factor"]


def advances_in_a_branch(x):
    factors = iter([2, 3])
    if x.sum() < 0:
        next(factors)
    return x * next(factors)


@pytest.mark.parametrize(
    "function",
    [
        reads_elements,
        draws_in_python,
        writes_through_a_view,
        changes_an_array_in_a_branch,
        changes_a_setting_in_a_branch,
        advances_in_a_branch,
    ],
)
def test_what_cannot_be_converted_is_an_error_or_runs_eagerly(function):
    x = proa.to_tensor([2.0])
    with pytest.raises(RuntimeError, match=r"jit_test\.py:\d+: to_static cannot convert"):
        to_static(function, full_graph=True)(x)
    assert OPTIONS.table == {"factor": 2}
    with pytest.warns(UserWarning, match="runs eagerly"):
        assert to_static(function)(x).item() == 4
