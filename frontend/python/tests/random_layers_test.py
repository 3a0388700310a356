"""Random Python programs: a layer under to_static against its twin in eager mode, over many calls.

The layers have side effects, views, in-place writes, branches, hooks and unused outputs. Between
calls their state and mode change. PROA_RANDOM_PROGRAMS=FIRST:END picks the seeds.
"""

import contextlib
import io
import linecache
import os
import random
import re
import textwrap
import types
import warnings

import numpy as np
import pytest

import proa
from proa._C import TracedValueError

SEEDS = range(*map(int, os.environ.get("PROA_RANDOM_PROGRAMS", "0:150").split(":")))
CALLS = 7

MODULE = """
import contextlib, dataclasses, functools, itertools, types
import numpy as np
import proa
from proa import nn

log, table, seen, scale, last = [], {{"gain": 1.5}}, set(), 0.5, None
factors, ticks, options = np.ones(4), itertools.count(1), types.SimpleNamespace(shift=0.25)

@dataclasses.dataclass
class Pair:
    first: object
    second: object

class Dial:
    def __init__(self):
        self.level, self.turns = 0.75, 0
    def __mul__(self, x):
        return x * self.level
    def __getitem__(self, step):
        self.turns += step
        return self.turns
    @property
    def half(self):
        return self.level / 2
dial = Dial()

@contextlib.contextmanager
def muted():
    before, table["gain"] = table["gain"], 0.125
    try:
        yield
    finally:
        table["gain"] = before

@functools.lru_cache
def ramp(size):
    return proa.arange(size, dtype="float64") / size

@proa.no_grad()
def frozen(x):
    return x * scale

def keep(layer, inputs, output):
    table["kept"] = output

def amplify(layer, inputs, output):
    return output * table["gain"]

def shift(layer, inputs):
    log.append(inputs[0].sum())
    return inputs[0] + options.shift

class Base(nn.Layer):
    def __init__(self):
        super().__init__()
        self.one, self.two, self.three = (nn.Linear(4, 4) for _ in range(3))
        self.norm, self.drop = nn.BatchNorm1D(4), nn.Dropout(0.3)
        self.register_buffer("total", proa.zeros([4]))
        self.calls, self.first, self.history, self.extra = 0, True, [], None
    def forward(self, x):
        return self.one(x).tanh()
    def activate(self, x):
        return x.sin()

class Net(Base):
    def forward(self, a, b):
        global last
{body}
"""

# In these, X and Y are earlier values, and V is a new one. All have the shape of the arguments.
COMPUTING = [
    "V = self.one(X)",
    "V = self.two(X).tanh()",
    "V = self.three(X) * Y",
    "V = X + Y",
    "V = (X * X + 1).sqrt()",
    "V = X.sin() - Y",
    "V = super().forward(X)",
    "V = self.activate(X)",
    "V = self.norm(X)",
    "V = self.drop(X)",
    "V = X * len(Y)",
    "V = X * ramp(4)",
    "V = frozen(X) + Y",
    "V = X.clone()",
    "V = X.cast('float64')",
    "V = Pair(X, Y).second * 2",
    "with proa.no_grad():\n    V = self.two(X)",
    "with proa.enable_grad():\n    V = self.three(X)",
]
VIEWING = [
    "V = X",
    "V = X[:]",
    "V = X.detach()",
    "V = X.flatten().reshape([-1, 4])",
    "V = X.t().t()",
    "V = X.reshape([proa.shape(Y)[0], -1])",
    "V = X[:, ::-1]",
    "V = X.unsqueeze(0).unbind()[0]",
    "V = X.unfold(1, 1, 1).squeeze(-1)",
    "V = X[:, ::-1].contiguous()",
]
WRITING = [
    "X.scale_(0.5)",
    "V = X * 2\nV.add_(Y)",
    "V = X + 1\nV[:, :2] = Y[:, 2:]",
    "V = X + 1\nV[0].scale_(3.0)",
    "V = X - 1\nV.diagonal().fill_(2)",
    "X[0] = Y[-1] * 2",
    "with proa.no_grad():\n    X.add_(Y * 0.5)",
    "self.total.add_(X.detach().mean(0))",
    "self.total.set_value(np.full(4, 0.5))",
    "with proa.no_grad():\n    self.two.bias.scale_(0.9)",
]
READING = [
    "V = X * scale",
    "V = X * table['gain']",
    "V = X + options.shift",
    "V = X * proa.to_tensor(factors)",
    "V = dial * X",
    "V = X * dial.half",
    "V = X + self.total",
    "V = X * optimizer.get_lr()",
    "V = X * 2 if self.training else X - 1",
    "V = X if self.extra is None else X + self.extra",
    "V = X * (1 + len(log) % 2)",
    "with muted():\n    V = X * table['gain']",
]
EFFECTS = [
    "log.append(X.sum())",
    "log.extend([1, float(X.sum())])",
    "self.history.append((X, 'seen'))",
    "self.penalty = X.abs().mean()",
    "self.total = self.total * 0.5 + X.detach().mean(0)",
    "self.extra = X.mean(0).detach()",
    "self.calls += 1",
    "table['latest'] = [X, Y]",
    "table.setdefault('earliest', X.detach().sum())",
    "seen.add(len(seen) % 3)",
    "last = X",
    "factors[0] = 2",
    "options.shift = -options.shift",
    "print('sum', X.sum().detach().round())",
    "if self.first:\n    self.first = False\n    X = X * 0.5",
    "V = X * dial[1]",
    "self.drop.eval()",
    "assert X.sum() < 6, 'too large'",
]
BRANCHING = [
    "if X.sum() > 0.01:\n    V = self.two(Y)\nelse:\n    V = self.three(Y).tanh()",
    "V = X.tanh() if Y.mean() > 0.01 else X * 2",
    "V = X * 1\nwhile V.abs().max() > 1.01:\n    V = V * 0.5",
    "if X.sum() > 0.01:\n    self.total = self.total + 1",
    "V = X * 1\nif Y.sum() < -0.01:\n    V.scale_(2.0)",
    "V = X\nfor layer in (self.one, self.two):\n    V = layer(V).tanh()",
]
# No program can do these.
EAGER_ONLY = [
    "V = X * next(ticks)",
    "V = X * X.sum().item()",
    "if X.sum() > 0.01:\n    log.append('positive')",
    "if X.sum() > 5.01:\n    raise KeyError('far too large')",
    "self.clear_gradients()",
    "log.append(f'{X.detach().sum():.3f}')",
    "with contextlib.suppress(RuntimeError):\n    X = X * X.numpy().max()",
]
KINDS = {5: COMPUTING, 2.1: VIEWING, 1.2: WRITING, 2: READING, 2.5: EFFECTS, 1: BRANCHING}
KINDS[0.3] = EAGER_ONLY

# What the caller may do between calls.
CHANGES = [
    "net.eval()",
    "net.eval()",
    "net.train()",
    "log.clear()",
    "scale = 1.25",
    "table['gain'] += 0.5",
    "options.shift = 1.0",
    "factors[1] += 1",
    "dial.level -= 0.5",
    "optimizer.set_lr(optimizer.get_lr() / 2)",
    "optimizer.step()",
    "optimizer.clear_grad(False)",
    "net.first = True",
    "net.extra = proa.full([4], 0.5, 'float64')",
    "net.total = net.total + 1",
    "net.two.weight.stop_gradient ^= True",
    "net.one.register_forward_post_hook(keep)",
    "net.two.register_forward_post_hook(amplify)",
    "net.three.register_forward_pre_hook(shift)",
    "Base.activate = lambda self, x: x.cos()",
    "Base.forward = lambda self, x: self.two(x)",
]


def make_source(dice):
    values, lines = ["a", "b"], []
    for _ in range(dice.randint(2, 9)):
        (kind,) = dice.choices(list(KINDS.values()), list(KINDS))
        names = {"V": f"v{len(values)}", "Y": dice.choice(values)}
        names["X"] = values[-1] if dice.random() < 0.6 else dice.choice(values)
        text = dice.choice(kind)
        lines.append(re.sub(r"\b[VXY]\b", lambda found, names=names: names[found[0]], text))
        values += [names["V"]] if re.search(r"\bV\b", text) else []
    outputs = [values[-1], *dice.sample(values, dice.randint(0, 2))]
    dice.shuffle(outputs)
    lines.append(f"return [{', '.join(outputs)}], len(a)")
    return MODULE.format(body=textwrap.indent("\n".join(lines), " " * 8))


def load(source, seed):
    name = f"<random layer {seed}>"
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    module = types.ModuleType(__name__)
    exec(compile(source, name, "exec", dont_inherit=True), vars(module))
    proa.seed(seed)
    module.net = module.Net().astype("float64")
    module.optimizer = proa.optimizer.SGD(0.25, module.net.parameters(), weight_decay=0.1)
    return module


def described(value):
    if isinstance(value, proa.Tensor):
        return {"elements": value.numpy(), "stop_gradient": value.stop_gradient}
    if isinstance(value, dict):
        return {key: described(part) for key, part in value.items()}
    return [described(part) for part in value] if isinstance(value, (list, tuple)) else value


def state_of(module):
    net = module.net
    return described(
        {
            "globals": [module.log, module.table, module.seen, module.last, module.factors.copy()],
            "objects": [vars(module.options), vars(module.dial), repr(module.ticks)],
            "attributes": [net.calls, net.first, net.history, net.extra, net.drop.training],
            "tensors": dict(net.to_static_state_dict()),
            "gradients": [parameter.grad for parameter in net.parameters()],
        }
    )


def assert_same(found, wanted, path=""):
    assert type(found) is type(wanted), f"{path}: {found!r} for {wanted!r}"
    if isinstance(wanted, (dict, list)):
        keys = list(wanted) if isinstance(wanted, dict) else range(len(wanted))
        assert len(found) == len(wanted) and (isinstance(wanted, list) or list(found) == keys), path
        for key in keys:
            assert_same(found[key], wanted[key], f"{path}/{key}")
    elif isinstance(wanted, (np.ndarray, float)):
        np.testing.assert_allclose(found, wanted, 1e-6, 1e-6, err_msg=path, strict=True)
    else:
        assert found == wanted, path


def make_arguments(dice):
    numbers, rows = np.random.default_rng(dice.getrandbits(32)), dice.choice([1, 3, 3, 3])
    leaves = [proa.to_tensor(numbers.standard_normal((rows + 1, 4))) for _ in range(2)]
    for leaf in leaves:
        leaf.stop_gradient = dice.random() < 0.4
    first, second = (leaf * 1 for leaf in leaves)
    plain = [(first[1:] * 1, second[1:] * 1)] * 6
    return leaves, dice.choice([*plain, (first[1:], first[:-1]), (first, first), tuple(leaves)])


def differentiate(dice, outputs, leaves):
    """In one of the ways that a caller may. Gives what it is told."""
    used = [y for y in outputs if dice.random() < 0.7] or outputs[:1]
    loss = sum((y * proa.arange(4, dtype="float64").cos()).sin().sum() for y in used)
    way, told = dice.random(), []
    if loss.stop_gradient:
        return told
    if way < 0.15:
        return proa.grad(loss, [*outputs, *leaves], allow_unused=True)
    if way < 0.3:
        slopes = proa.grad(loss, leaves, create_graph=True, allow_unused=True)
        loss = loss + sum(slope.square().sum() for slope in slopes if slope is not None)
    elif way < 0.4 and not outputs[-1].stop_gradient:
        outputs[-1].register_hook(lambda grad: told.append(grad.clone()) or grad * 2)
    loss.backward()
    return told


def play(module, seed):
    """Yields everything that the caller can see of one call, a stage at a time."""
    dice = random.Random(seed)
    for change in dice.sample(CHANGES, dice.choice([0, 0, 0, 1, 2])):
        exec(change, vars(module))
    leaves, arguments = make_arguments(dice)
    proa.seed(seed)
    outputs, printed = [], io.StringIO()
    with contextlib.redirect_stdout(printed), proa.set_grad_enabled(dice.random() < 0.85):
        try:
            outputs, result = module.net(*arguments)
        except (AssertionError, KeyError, ValueError) as error:
            result = repr(error)
    yield described([outputs, result, arguments, printed.getvalue()]), state_of(module)
    if not outputs:
        return
    yield (
        described([differentiate(dice, outputs, leaves), [x.grad for x in leaves]]),
        state_of(module),
    )
    with proa.no_grad():
        dice.choice(outputs).scale_(-2.0)
    yield described([outputs, arguments]), state_of(module)


def compare(seed):
    """Gives the number of calls that were compared and did not fall back to eager mode."""
    dice = random.Random(seed)
    source = make_source(dice)
    eager, static = load(source, seed), load(source, seed)
    specs = [proa.static.InputSpec([None, 4], "float64")] * 2 if dice.random() < 0.3 else None
    full_graph = dice.random() < 0.3
    proa.jit.to_static(static.net, specs, full_graph=full_graph)
    compared = 0
    with warnings.catch_warnings(record=True) as fallbacks:
        warnings.simplefilter("always")
        for call in range(CALLS):
            wanted = []
            try:
                wanted.extend(play(eager, seed * CALLS + call))
            except (RuntimeError, NotImplementedError) as error:
                # Eager mode has refused the backward pass, so there is no answer to compare with.
                assert len(wanted) == 1, error
            found = play(static, seed * CALLS + call)
            try:
                for stage, (seen, state) in enumerate(wanted):
                    assert_same(list(next(found)), [seen, state], f"call {call}, stage {stage}")
            except TracedValueError as error:
                assert full_graph and f"<random layer {seed}>:" in str(error)
                break
            except Exception as error:
                raise AssertionError(source[source.index("class Net") :]) from error
            compared += not fallbacks
            if len(wanted) == 1 and wanted[0][0][0]:
                break
    return compared


@pytest.mark.parametrize("seed", SEEDS)
def test_to_static_gives_what_eager_mode_gives(seed):
    compare(seed)


def test_most_calls_run_as_programs():
    assert sum(map(compare, range(40))) > 40 * CALLS / 2
