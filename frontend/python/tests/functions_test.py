"""Each everyday tensor function against NumPy: eagerly, under to_static, and in a Program."""

import math

import numpy as np
import pytest

import proa
import proa as p

RNG = np.random.default_rng(1)
A, B, STEP = RNG.uniform(-0.9, 0.9, (3, 3, 4))
ROWS = np.array([2, 0, 2])
COLUMNS = np.array([[3, 0], [1, 1], [2, 0]])
WITH_NAN = np.array([np.nan, 0, 0, 0])
t = proa.to_tensor


def same(name, *arguments, numpy=None):
    """For a function whose first argument is a matrix, and that NumPy has too."""
    return (
        lambda a, b: getattr(proa, name)(a, *arguments),
        lambda a, b: getattr(np, numpy or name)(a, *arguments),
    )


def of_both(name, numpy=None):
    return lambda a, b: getattr(proa, name)(a, b), getattr(np, numpy or name)


def replaced(a, index, values):
    a = a.copy()
    a[index] = values
    return a


def added(a, index, values):
    a = a.copy()
    np.add.at(a, index, values)
    return a


def whole(x):
    return (x * 3).astype("int64")


# Two functions of two matrices: proa's, and NumPy's.
CASES = {
    **{name: same(name) for name in ("abs", "cos", "exp", "floor", "sign", "sin", "square")},
    **{name: same(name) for name in ("tan", "tanh", "ones_like", "zeros_like")},
    **{name: same(name, -1) for name in ("argmax", "argmin", "argsort", "cumsum", "flip", "max")},
    **{name: same(name, -1) for name in ("mean", "min", "sort", "sum", "tril", "triu", "diag")},
    **{f"a{name}": same(f"a{name}", numpy=f"arc{name}") for name in ("cos", "sin", "tan")},
    **{name: of_both(name) for name in ("add", "divide", "floor_divide", "maximum", "minimum")},
    **{name: of_both(name) for name in ("multiply", "outer")},
    "add_n": (lambda a, b: p.add_n([a, b, a]), lambda a, b: 2 * a + b),
    "addmm": (
        lambda a, b: p.addmm(a[0, :3], a, b.T, 2, 3),
        lambda a, b: 2 * a[0, :3] + 3 * a @ b.T,
    ),
    "addmm unread": (lambda a, b: p.addmm(t(WITH_NAN), a.T, b, 0), lambda a, b: a.T @ b),
    "all": (lambda a, b: p.all(a > -0.5, 0), lambda a, b: np.all(a > -0.5, 0)),
    "allclose": (
        lambda a, b: p.stack([p.allclose(a, a + 0.01, atol=0.1), p.allclose(a, b)]),
        lambda a, b: np.array([True, False]),
    ),
    "any": (lambda a, b: p.any(a > 0.5, 0), lambda a, b: np.any(a > 0.5, 0)),
    "arange": (lambda a, b: p.arange(7, 0, -2), lambda a, b: np.arange(7, 0, -2)),
    "assign": (lambda a, b: p.assign(a, b * 2) + p.assign([0.1]), lambda a, b: a + 0.1),
    "bincount": (
        lambda a, b: p.bincount(t(ROWS), a[:, 0], 4),
        lambda a, b: np.bincount(ROWS, a[:, 0], 4),
    ),
    "bmm": (lambda a, b: p.bmm(a[None], b.T[None]), lambda a, b: (a @ b.T)[None]),
    "cast": (lambda a, b: p.cast(a * 3, p.int32), lambda a, b: (a * 3).astype("int32")),
    "chunk": (lambda a, b: p.chunk(a, 2, -1)[1], lambda a, b: a[:, 2:]),
    "clip": same("clip", -0.3, 0.4),
    "concat": (lambda a, b: p.cat([p.concat([a, b]), a]), lambda a, b: np.vstack([a, b, a])),
    "diag of 0-D": (lambda a, b: p.diag(a[0, 0], 1), lambda a, b: np.diag(a[0, :1], 1)),
    "einsum": (lambda a, b: p.einsum("ij,ik", a, b), lambda a, b: a.T @ b),
    "empty": (lambda a, b: p.empty([0, 2], "int8"), lambda a, b: np.empty([0, 2], "int8")),
    "empty_like": (lambda a, b: p.shape(p.empty_like(a)), lambda a, b: np.array([3, 4])),
    "equal": (lambda a, b: p.equal(whole(a), whole(b)), lambda a, b: whole(a) == whole(b)),
    "erf": (lambda a, b: p.erf(a), lambda a, b: np.vectorize(math.erf)(a)),
    "expand": (lambda a, b: p.expand(a[0], [2, -1]), lambda a, b: a[[0, 0]]),
    "expand_as": (lambda a, b: p.expand_as(a[1], b), lambda a, b: a[[1, 1, 1]]),
    "eye": (lambda a, b: p.eye(2, 3, "int32"), lambda a, b: np.eye(2, 3, dtype="int32")),
    "flatten": same("flatten", numpy="ravel"),
    "fmax": (lambda a, b: p.fmax(a, b + t(WITH_NAN)), lambda a, b: np.fmax(a, b + WITH_NAN)),
    "fmin": (lambda a, b: p.fmin(a + t(WITH_NAN), b), lambda a, b: np.fmin(a + WITH_NAN, b)),
    "full": (lambda a, b: p.full([2], 7, p.int8), lambda a, b: np.full([2], 7, "int8")),
    "full_like": same("full_like", -np.inf),
    "gather": (lambda a, b: p.gather(a, t(ROWS), -1), lambda a, b: a[:, ROWS]),
    "gather_nd": (lambda a, b: p.gather_nd(a.T, t(COLUMNS)), lambda a, b: a.T[tuple(COLUMNS.T)]),
    "greater_than": of_both("greater_than", "greater"),
    "index_put": (
        lambda a, b: p.index_put(a, [t(ROWS)], b, True),
        lambda a, b: added(a, ROWS, b),
    ),
    "index_sample": (
        lambda a, b: p.index_sample(a, t(COLUMNS)),
        lambda a, b: np.take_along_axis(a, COLUMNS, 1),
    ),
    "index_select": (lambda a, b: p.index_select(a, t(ROWS), 1), lambda a, b: a[:, ROWS]),
    "linspace": (lambda a, b: p.linspace(1, 2, 7, "float64"), lambda a, b: np.linspace(1, 2, 7)),
    "log": (lambda a, b: p.log(a + 1), lambda a, b: np.log(a + 1)),
    "log2": (lambda a, b: p.log2(a + 1), lambda a, b: np.log2(a + 1)),
    "logical_and": (lambda a, b: p.logical_and(a > 0, b > 0), lambda a, b: (a > 0) & (b > 0)),
    "logical_not": (lambda a, b: p.logical_not(a > 0), lambda a, b: a <= 0),
    "logical_or": (lambda a, b: p.logical_or(a > 0, b > 0), lambda a, b: (a > 0) | (b > 0)),
    "logsumexp": (lambda a, b: p.logsumexp(a, -1), lambda a, b: np.log(np.exp(a).sum(-1))),
    "logsumexp of none": (lambda a, b: p.logsumexp(a[:0], 0), lambda a, b: np.full(4, -np.inf)),
    "masked_select": (lambda a, b: p.masked_select(a, b > 0), lambda a, b: a[b > 0]),
    "matmul": (lambda a, b: p.matmul(a, b, True), lambda a, b: a.T @ b),
    "meshgrid": (
        lambda a, b: p.stack(p.meshgrid(a[0], b[:, 0])),
        lambda a, b: np.stack(np.meshgrid(a[0], b[:, 0], indexing="ij")),
    ),
    "mm": (lambda a, b: p.mm(a, b.T), lambda a, b: a @ b.T),
    "nonzero": (lambda a, b: p.nonzero(a > 0), lambda a, b: np.argwhere(a > 0)),
    "norm": (lambda a, b: p.norm(a, 3, -1), lambda a, b: np.linalg.norm(a, 3, -1)),
    "norm of none": (lambda a, b: p.norm(a[:0], np.inf, 0), lambda a, b: np.zeros(4)),
    **{
        f"matrix norm {order}": (
            lambda a, b, order=order: p.linalg.norm(p.stack([a, b], 1), order, [0, 2], True),
            lambda a, b, order=order: np.linalg.norm(np.stack([a, b], 1), order, (0, 2), True),
        )
        for order in ("fro", "nuc", 1, -1, 2, -2, np.inf)
    },
    "numel": (lambda a, b: p.numel(a), lambda a, b: np.array(12)),
    "ones": (lambda a, b: p.ones([2], p.bool), lambda a, b: np.ones(2, bool)),
    "pow": (lambda a, b: p.pow(a + 1, b), lambda a, b: (a + 1) ** b),
    "repeat_interleave": same("repeat_interleave", 2, -1, numpy="repeat"),
    "repeat_interleave by counts": (
        lambda a, b: p.repeat_interleave(a, t(ROWS), 0, output_size=4),
        lambda a, b: a.repeat(ROWS, 0),
    ),
    "reshape": same("reshape", [-1, 6]),
    "reshape_": (lambda a, b: p.reshape_(a + b, [2, 6]), lambda a, b: (a + b).reshape(2, 6)),
    "roll": same("roll", [1, -5], [0, -1]),
    "round": same("round", 1),
    "rsqrt": (lambda a, b: p.rsqrt(a + 1), lambda a, b: (a + 1) ** -0.5),
    "scale": (lambda a, b: p.scale(a, 2, 1, False, "tanh"), lambda a, b: np.tanh(2 * a + 2)),
    "scatter": (
        lambda a, b: p.scatter(a, t(ROWS[:2]), b),
        lambda a, b: replaced(a, ROWS[:2], b[:2]),
    ),
    "scatter_nd_add": (
        lambda a, b: p.scatter_nd_add(a, t(ROWS[:, None]), b),
        lambda a, b: added(a, ROWS, b),
    ),
    "slice": (lambda a, b: p.slice(a, [-1], [-3], [9]), lambda a, b: a[:, 1:]),
    "softmax": (lambda a, b: a.softmax(), lambda a, b: np.exp(a) / np.exp(a).sum(1)[:, None]),
    "softmax of rank 3": (
        lambda a, b: p.softmax(p.stack([a, b]))[0],
        lambda a, b: 1 / (1 + np.exp(b - a)),
    ),
    "split": (lambda a, b: p.split(a, [1, -1], 1)[1], lambda a, b: a[:, 1:]),
    "sqrt": (lambda a, b: p.sqrt(a + 1), lambda a, b: np.sqrt(a + 1)),
    "squeeze": (lambda a, b: p.squeeze(a[None, :1], 1), lambda a, b: a[:1]),
    "strided_slice": (
        lambda a, b: p.strided_slice(a, [1], [3], [0], [-2]),
        lambda a, b: a[:, ::-2],
    ),
    "t": same("t", numpy="transpose"),
    "take_along_axis": (
        lambda a, b: p.take_along_axis(a, t(COLUMNS[:1]), -1),
        lambda a, b: a[:, COLUMNS[0]],
    ),
    "tile": same("tile", [2, 1, 2]),
    "topk": (lambda a, b: p.topk(a, 2, 0, False)[0], lambda a, b: np.sort(a, 0)[:2]),
    "transpose": same("transpose", [-1, 0]),
    "unbind": (lambda a, b: p.unbind(a, -1)[2], lambda a, b: a[:, 2]),
    "unique": (
        lambda a, b: p.concat(p.unique(whole(a), True, True, True)),
        lambda a, b: np.hstack(np.unique(whole(a).ravel(), True, True, True)),
    ),
    "unique_consecutive": (
        lambda a, b: p.concat(p.unique_consecutive(t([5, 5, 7, 5]), True, True)),
        lambda a, b: np.array([5, 7, 5, 0, 0, 1, 2, 2, 1, 1]),
    ),
    "unsqueeze": same("unsqueeze", [0, -1], numpy="expand_dims"),
    "unsqueeze_": (lambda a, b: p.unsqueeze_(a + b, 1), lambda a, b: (a + b)[:, None]),
    "var": (lambda a, b: p.var(a, -1, correction=2), lambda a, b: a.var(-1, ddof=2)),
    "where": (lambda a, b: p.where(a > b, a, 2.0), lambda a, b: np.where(a > b, a, 2)),
    "zeros": (lambda a, b: p.zeros([], p.float16), lambda a, b: np.zeros([], "float16")),
    "addmm_": (lambda a, b: (a.T @ a).addmm_(a.T, b), lambda a, b: a.T @ (a + b)),
    "cast_": (lambda a, b: (a * 3).cast_("int64"), lambda a, b: whole(a)),
    "abs_ by keyword": (lambda a, b: p.abs_(x=a * 1), lambda a, b: abs(a)),
    "clip_ of integers": (lambda a, b: whole(a).clip_(0.0, 1.0), lambda a, b: whole(a).clip(0, 1)),
    "cumsum_": (lambda a, b: (a * 1).cumsum_(), lambda a, b: a.cumsum()),
    "cumsum_ with a dtype": (
        lambda a, b: whole(a).cumsum_(-1, "int32"),
        lambda a, b: whole(a).cumsum(-1, "int32"),
    ),
    "divide_ of integers": (
        lambda a, b: whole(a).divide_(t(2)),
        lambda a, b: (whole(a) / 2).astype("float32"),
    ),
    "logical_not_": (lambda a, b: whole(a).logical_not_(), lambda a, b: whole(a) == 0),
    "logical_or_": (
        lambda a, b: whole(a).logical_or_(whole(b)),
        lambda a, b: np.logical_or(whole(a), whole(b)),
    ),
    "equal_": (lambda a, b: whole(a).equal_(whole(b)), lambda a, b: whole(a) == whole(b)),
    "greater_than_": (lambda a, b: (a * 1).greater_than_(b), np.greater),
    "t_": (lambda a, b: (a + b).t_(), lambda a, b: (a + b).T),
    "where_": (lambda a, b: p.where_(a > b, a * 1, b), np.maximum),
}


def check(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_allclose(got, want, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name, traced):
    function, reference = CASES[name]
    a, b = t(A, stop_gradient=False), t(B, stop_gradient=False)
    result = (proa.jit.to_static(function, full_graph=True) if traced else function)(a, b)
    check(result.numpy(), reference(A, B))
    if result.dtype != proa.float64 or not np.isfinite(result.numpy()).all():
        return
    weights, h = np.cos(np.arange(result.size)).reshape(result.shape), 1e-6
    ((result * t(weights)).sum() + 0 * (a + b).sum()).backward()
    change = reference(A + h * STEP, B - h * STEP) - reference(A - h * STEP, B + h * STEP)
    slope = ((a.grad - b.grad).numpy() * STEP).sum()
    assert slope == pytest.approx((change * weights).sum() / (2 * h), abs=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_values_in_a_program(name):
    function, reference = CASES[name]
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            assert not proa.in_dynamic_mode()
            result = function(*(proa.static.data(key, [3, 4], "float64") for key in "ab"))
            (got,) = proa.static.Executor().run(feed={"a": A, "b": B}, fetch_list=[result])
    finally:
        proa.disable_static()
    check(got, reference(A, B))


@pytest.mark.parametrize("rows", [0, 3])
def test_an_axis_of_unknown_size_may_turn_out_empty(rows):
    function = proa.jit.to_static(
        lambda a: (p.logsumexp(a, 0), p.norm(a, np.inf, 0)),
        [proa.static.InputSpec([None, None], "float64")],
        full_graph=True,
    )
    a = t(A[:rows], stop_gradient=False)
    total, peak = function(a)
    check(total.numpy(), np.logaddexp.reduce(A[:rows]))
    check(peak.numpy(), abs(A[:rows]).max(0, initial=0))
    total.sum().backward()
    check(a.grad.numpy(), np.exp(A[:rows] - total.numpy()))


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_every_element_has_a_precise_gradient_of_logsumexp(static, offset):
    values = (offset + np.random.default_rng(0).random((8, 50_000))).astype("float32")
    x = t(values, stop_gradient=False)

    def function(a):
        return p.logsumexp(a, 1)

    (proa.jit.to_static(function, full_graph=True) if static else function)(x).sum().backward()
    terms = np.exp(values.astype("float64") - offset)
    np.testing.assert_allclose(x.grad.numpy(), terms / terms.sum(1, keepdims=True), rtol=1e-5)


def test_addmm_does_not_broadcast_its_product():
    with pytest.raises(ValueError, match="does not broadcast"):
        p.addmm(t(A), t(A[:1, :3]), t(B))


@pytest.mark.parametrize("order", ["nuc", 2, -2])
@pytest.mark.parametrize("matrix", [np.zeros((2, 3)), np.eye(3), np.ones((3, 2)), A * 1e20])
def test_singular_values_that_are_zero_equal_or_huge(matrix, order):
    got = proa.linalg.norm(t(matrix, "float32"), order, [0, 1]).item()
    assert got == pytest.approx(np.linalg.norm(matrix, order), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("draw", "dtype", "mean", "std"),
    [
        (lambda n: p.rand([n]), "float32", 0.5, 12**-0.5),
        (lambda n: p.rand([n], "float16"), "float16", 0.5, 12**-0.5),
        (lambda n: p.uniform([n], "float64", 2, 5), "float64", 3.5, 3 * 12**-0.5),
        (lambda n: p.randn([n]), "float32", 0, 1),
        (lambda n: p.randn([n], "float16"), "float16", 0, 1),
        (lambda n: p.randn(t([n]), "complex64"), "complex64", 0, 1),
        (lambda n: p.normal(3, 0.5, [n]), "float32", 3, 0.5),
        (lambda n: p.normal(p.full([n], 3), 0.5), "float32", 3, 0.5),
        (lambda n: p.randint_like(p.zeros([n]), 1, 3), "float32", 1.5, 0.5),
        (lambda n: p.multinomial(t([1.0, 0, 4]), n, True), "int64", 1.6, 0.8),
    ],
)
def test_distributions(draw, dtype, mean, std):
    proa.seed(3)
    values = draw(20000).numpy()
    assert values.dtype == dtype
    assert values.astype(complex).mean() == pytest.approx(mean, abs=0.03)
    assert values.astype(complex).std() == pytest.approx(std, abs=0.03)
    proa.seed(3)
    np.testing.assert_array_equal(draw(20000).numpy(), values)


def test_rounding_never_brings_rand_to_one():
    assert proa.rand([20000], proa.bfloat16).astype("float32").max().item() == 1 - 2**-8


def test_randperm_has_each_number_once():
    order = proa.randperm(50).tolist()
    assert order != sorted(order) == list(range(50))
