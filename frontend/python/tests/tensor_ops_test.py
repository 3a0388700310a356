"""The tensor functions that are one op of Paddle's: against NumPy, and saved with unknown dims."""

import json

import numpy as np
import pytest

import proa
import proa as p
from proa import inference, static

t = proa.to_tensor
NAN, INF = np.nan, np.inf


def last_index_of_running(best, x):
    places = np.arange(len(x))[:, None]
    return np.maximum.accumulate(np.where(x == best.accumulate(x), places, 0))


def embedded(x):
    return np.stack([np.diag(row, -1) for row in x], 1)


# The op, the shapes of its inputs in letters, and proa's and NumPy's function of them.
# `c` is always 3, and the other letters take any size.
CASES = {
    "addmm": (
        "addmm",
        "m nk km",
        lambda *x: p.addmm(*x, 0.5, 3),
        lambda c, a, b: c / 2 + 3 * a @ b,
    ),
    "amax": ("amax", "nmk", lambda x: p.amax(x, [0, -1]), lambda x: x.max((0, -1))),
    "amin": ("amin", "nm", p.amin, np.min),
    "baddbmm": ("baddbmm", "ncm nck nkm", p.baddbmm, lambda c, a, b: c + a @ b),
    "bmm": ("bmm", "nck nkm", p.bmm, np.matmul),
    "broadcast_tensors": (
        "broadcast_tensors",
        "m nm",
        lambda *x: p.broadcast_tensors(x),
        np.broadcast_arrays,
    ),
    "cross": ("cross", "nc nc", lambda *x: p.cross(*x, 1), np.cross),
    "cross on the first axis of 3": (
        "cross",
        "nmc nmc",
        p.cross,
        lambda a, b: np.cross(a, b, axis=a.shape.index(3)),
    ),
    "cummax": (
        "cummax",
        "nm",
        lambda x: p.cummax(x, 0),
        lambda x: (np.maximum.accumulate(x), last_index_of_running(np.maximum, x)),
    ),
    "cummin": (
        "cummin",
        "nm",
        lambda x: p.cummin(x, -2),
        lambda x: (np.minimum.accumulate(x), last_index_of_running(np.minimum, x)),
    ),
    "diag": ("diag", "n", lambda x: p.diag(x, 2), lambda x: np.diag(x, 2)),
    "diag_embed": ("diag_embed", "nm", lambda x: p.diag_embed(x, -1, 0, 2), embedded),
    "diagonal": ("diagonal", "nmk", lambda x: x.diagonal(1, 2, 0), lambda x: x.diagonal(1, 2, 0)),
    "dist": ("dist", "nm m", lambda *x: p.dist(*x, 1), lambda a, b: abs(a - b).sum()),
    "dot": ("dot", "nm nm", p.dot, lambda a, b: (a * b).sum(1)),
    "einsum": ("einsum", "nk mk", lambda *x: p.einsum("ik,jk->ij", *x), lambda a, b: a @ b.T),
    "frobenius_norm": ("frobenius_norm", "nm", p.linalg.matrix_norm, np.linalg.norm),
    "histogram": ("histogram", "nc", lambda x: p.histogram(x, 4), lambda x: np.histogram(x, 4)[0]),
    "inverse": ("inverse", "nmm", p.linalg.inv, np.linalg.inv),
    "is_empty": ("is_empty", "nm", p.is_empty, lambda x: np.array(x.size == 0)),
    "kron": ("kron", "nm knm", p.kron, np.kron),
    "kthvalue": (
        "kthvalue",
        "nc",
        lambda x: p.kthvalue(x, 2),
        lambda x: (np.sort(x)[:, 1], np.argsort(x)[:, 1]),
    ),
    "logcumsumexp": (
        "logcumsumexp",
        "nm",
        p.logcumsumexp,
        lambda x: np.logaddexp.accumulate(x.ravel()),
    ),
    "logsumexp": ("logsumexp", "nm", lambda x: p.logsumexp(x, 0), np.logaddexp.reduce),
    **{
        f"matrix_power {n}": (
            "matrix_power",
            "nmm",
            lambda x, n=n: p.linalg.matrix_power(x, n),
            lambda x, n=n: np.linalg.matrix_power(x, n),
        )
        for n in (-2, 0, 5)
    },
    "median": ("median", "nmk", lambda x: p.median(x, 1, True), lambda x: np.median(x, 1)[:, None]),
    "meshgrid": ("meshgrid", "n m", p.meshgrid, lambda *x: np.meshgrid(*x, indexing="ij")),
    "mode": ("mode", "nm", p.mode, lambda x: (x.min(1), x.argmin(1))),
    "multi_dot": (
        "multi_dot",
        "nm mk k",
        lambda *x: p.linalg.multi_dot(x),
        lambda *x: np.linalg.multi_dot(x),
    ),
    "mv": ("mv", "nm m", p.mv, np.matmul),
    "nanmedian": (
        "nanmedian",
        "nmk",
        lambda x: p.nanmedian(x, [2, 0]),
        lambda x: np.median(x, (0, 2)),
    ),
    "p_norm": ("p_norm", "nm", lambda x: p.norm(x, 3, 0), lambda x: np.linalg.norm(x, 3, 0)),
    "svdvals": ("svdvals", "knm", p.linalg.svdvals, lambda x: np.linalg.svd(x)[1]),
    "trace": ("trace", "nmk", lambda x: p.trace(x, -1, 2, 0), lambda x: np.trace(x, -1, 2, 0)),
    "unstack": ("unstack", "nc", lambda x: p.unstack(x, 1), lambda x: list(x.T)),
}
SIZES = [{"n": 4, "m": 5, "k": 2}, {"n": 3, "m": 2, "k": 4}, {"n": 1, "m": 3, "k": 1}]


def inputs(shapes, sizes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=[sizes.get(i, 3) for i in shape]) for shape in shapes.split()]


def specs(shapes):
    return [
        static.InputSpec([3 if i == "c" else None for i in shape], "float64", stop_gradient=False)
        for shape in shapes.split()
    ]


def several(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def expect_same(got, wanted):
    for one, other in zip(several(got), several(wanted), strict=True):
        np.testing.assert_allclose(np.asarray(one), other, 1e-9, 1e-12, strict=True)


def with_arity(function, count):
    return [
        lambda a: function(a),
        lambda a, b: function(a, b),
        lambda a, b, c: function(a, b, c),
    ][count - 1]


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name, traced):
    _, shapes, function, reference = CASES[name]
    if traced:
        function = with_arity(function, len(shapes.split()))
        function = proa.jit.to_static(function, specs(shapes), full_graph=True)
    for sizes in SIZES:
        arrays, steps = inputs(shapes, sizes), inputs(shapes, sizes, seed=1)
        tensors = [t(array, stop_gradient=False) for array in arrays]
        results = several(function(*tensors))
        expect_same(results, reference(*arrays))
        if not results[0].is_floating_point():
            continue
        weights = np.cos(np.arange(results[0].size)).reshape(results[0].shape)
        ((results[0] * t(weights)).sum() + 0 * sum(x.sum() for x in tensors)).backward()
        ahead, behind = (
            several(reference(*(x + h * step for x, step in zip(arrays, steps, strict=True))))[0]
            for h in (1e-7, -1e-7)
        )
        slope = sum((x.grad.numpy() * step).sum() for x, step in zip(tensors, steps, strict=True))
        assert slope == pytest.approx(((ahead - behind) * weights).sum() / 2e-7, 1e-5, 1e-5)


def saved_ops(path):
    ops = json.loads(path.read_text())["program"]["regions"][0]["blocks"][0]["ops"]
    plumbing = {"1.data", "1.fetch", "1.full", "1.full_int_array", "0.combine", "0.split"}
    return [op["#"].removeprefix("1.") for op in ops if op["#"] not in plumbing]


@pytest.mark.parametrize("name", CASES)
def test_it_is_saved_as_one_op_that_runs_at_every_size(tmp_path, name):
    op, shapes, function, reference = CASES[name]
    proa.jit.save(with_arity(function, len(shapes.split())), tmp_path / "net", specs(shapes))
    assert saved_ops(tmp_path / "net.json") == [op]
    predictor = inference.create_predictor(inference.Config(tmp_path))
    for sizes in SIZES:
        arrays = inputs(shapes, sizes)
        expect_same(predictor.run(arrays), reference(*arrays))


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("addmm", lambda a, b: p.addmm(a, a, b.T @ b)),
        ("addmm", lambda a, b: p.addmm(a[0, 0], a, b.T)),
        ("allclose", lambda a, b: p.allclose(a, b[0])),
        ("baddbmm", lambda a, b: p.baddbmm(a @ b.T, a[None], b.T[None])),
        ("bmm", lambda a, b: p.bmm(a[None].long(), b.T[None].long())),
        ("cross", lambda a, b: p.cross(a[:, :3], b[0, :3][None], 1)),
        ("einsum", lambda a, b: p.einsum("ij,kj", a, b)),
        ("einsum", lambda a, b: p.einsum("iI,jI->ij", a, b)),
        ("einsum", lambda a, b: p.einsum("...j,...j->...", a, b)),
        ("einsum", lambda a, b: p.einsum("ij,kj,kl->il", a, b, a)),
        ("isclose", lambda a, b: p.isclose(a.long(), b.long())),
        ("label_smooth", lambda a, b: p.nn.functional.label_smooth(a[0, 0] * b[0, 0])),
        ("logsumexp", lambda a, b: p.logsumexp((a * b)[None, None, None], -1)),
        ("multi_dot", lambda a, b: p.linalg.multi_dot([a[None], b.T])),
        ("multi_dot", lambda a, b: p.linalg.multi_dot([a, b[0], b])),
        ("p_norm", lambda a, b: p.norm(p.complex(a, b), 2, 1)),
    ],
)
def test_what_paddles_kernel_cannot_take_is_saved_decomposed(tmp_path, op, function):
    proa.jit.save(function, tmp_path / "net", specs("nm nm"))
    assert op not in saved_ops(tmp_path / "net.json")
    arrays = inputs("nm nm", SIZES[0])
    predictor = inference.create_predictor(inference.Config(tmp_path))
    expect_same(predictor.run(arrays), function(*map(t, arrays)).numpy())


def test_a_saved_addmm_does_not_read_what_it_multiplies_by_zero(tmp_path):
    proa.jit.save(lambda a, b: p.addmm(a, b, b, beta=0), tmp_path / "net", specs("nn nn"))
    (x,) = inputs("nn", SIZES[0])
    predictor = inference.create_predictor(inference.Config(tmp_path))
    expect_same(predictor.run([np.full_like(x, NAN), x]), x @ x)


def test_factors_keep_double_precision():
    (x,) = inputs("nn", SIZES[0])
    expect_same(p.addmm(t(x), t(x), t(x), 0.1, 0.3), 0.1 * x + 0.3 * x @ x)
    expect_same(p.norm(t(x), 1.1, 0), np.linalg.norm(x, 1.1, 0))


@pytest.mark.parametrize(
    ("function", "x", "value", "index"),
    [
        (p.cummax, [1, 3, 3, NAN, 2, NAN], [1, 3, 3, NAN, NAN, NAN], [0, 1, 2, 3, 3, 5]),
        (p.cummin, [3, 1, 1, 2, 0], [3, 1, 1, 1, 0], [0, 1, 2, 2, 4]),
        (p.mode, [2, 1, 2, 1, 3, 3, 0], 1, 3),
        (p.mode, [NAN, 1, NAN, 2], 1, 1),
        (lambda x: p.median(x, 0, mode="min"), [2, 1, 2, 1, 3, 3], 2, 0),
        (lambda x: p.median(x, 0, mode="min"), [2, NAN, 2, NAN, 3], NAN, 1),
        (lambda x: p.nanmedian(x, 0, mode="min"), [2, NAN, 2, 1, 3, 3], 2, 2),
        (lambda x: p.nanmedian(x, 0, mode="min"), [NAN, NAN], NAN, 0),
    ],
)
def test_which_element_is_picked_among_ties_and_nan(function, x, value, index):
    expect_same(function(t(x, "float64")), [np.array(value, "float64"), np.array(index)])


def test_the_median_of_nothing_is_nan():
    expect_same(p.median(p.zeros([2, 0], "float64"), 1), np.full(2, NAN))


def test_logcumsumexp_is_exact_far_from_zero():
    x = t([-INF, -INF, -1000, 0, 1000], "float64", stop_gradient=False)
    sums = p.logcumsumexp(x)
    expect_same(sums, x.numpy())
    expect_same(p.grad(sums, x), np.array([0.0, 0, 1, 1, 1]))


def test_logcumsumexp_takes_integers_as_float32():
    expect_same(p.logcumsumexp(t([1, 2])), p.logcumsumexp(t([1.0, 2])).numpy())


def test_histogram_weighs_and_scales():
    x, weight = inputs("nm nm", SIZES[0])
    for density in False, True:
        got = p.histogram(t(x), 3, -1, 1, t(abs(weight)), density)
        np.testing.assert_allclose(got, np.histogram(x, 3, (-1, 1), density, abs(weight))[0], 1e-6)
    assert p.histogram(t([2, NAN, 2]), 3).tolist() == [0, 2, 0]
    assert p.histogram(p.zeros([0]), 2).tolist() == [0, 0]


@pytest.mark.parametrize("name", ["tril_indices", "triu_indices"])
def test_triangles_of_every_small_size(name):
    for rows, columns, offset in np.ndindex(4, 4, 11):
        wanted = np.stack(getattr(np, name)(rows, offset - 5, columns))
        expect_same(getattr(p, name)(rows, columns, offset - 5), wanted)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(2, 3, 5), (4, 1), (40, 33), (3, 0), (0, 2, 2)])
def test_svd_gives_orthonormal_factors_of_the_matrix(shape, full):
    x = np.random.default_rng(0).normal(size=shape)
    u, s, vh = (part.numpy() for part in p.linalg.svd(t(x), full))
    assert [u.shape, s.shape, vh.shape] == [part.shape for part in np.linalg.svd(x, full)]
    count = s.shape[-1]
    expect_same(u[..., :count] * s[..., None, :] @ vh[..., :count, :], x)
    for gram in u.swapaxes(-1, -2) @ u, vh @ vh.swapaxes(-1, -2):
        expect_same(gram, np.broadcast_to(np.eye(gram.shape[-1]), gram.shape))


@pytest.mark.parametrize("sizes", [(3, 3), (1, 3), (3, 1), (0, 1), (0, 0)])
def test_einsum_sums_over_unknown_dims_that_turn_out_to_broadcast(sizes):
    function = proa.jit.to_static(lambda a, b: p.einsum("i,i", a, b), specs("n m"), full_graph=True)
    a, b = inputs("n m", dict(zip("nm", sizes, strict=True)))
    expect_same(function(t(a), t(b)), np.asarray((a * b).sum()))


def test_einsum_takes_a_partner_that_shares_a_label():
    a, b = p.ones([2000, 2], "float64"), p.ones([2, 2000], "float64")
    # From left to right, a product would have 2000 ** 3 elements.
    assert p.einsum("ia,bj,kc,ij,jk->", a, b, a, a @ b, a @ b).item() == pytest.approx(32 * 2000**3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: p.linalg.inv(t([[1.0, 2], [2, 4]])), "singular"),
        (lambda: p.linalg.matrix_power(p.ones([2, 3]), 2), r"\[2,2\]"),
        (lambda: p.linalg.svd(p.ones([2])), "needs matrices"),
        (lambda: p.cross(p.ones([2, 4]), p.ones([2, 4])), "axis of size 3"),
        (lambda: p.cross(p.ones([2, 3]), p.ones([2, 3]), 0), "must have size 3"),
        (lambda: p.trace(p.ones([2, 2]), 0, 1, -1), "two axes"),
        (lambda: p.median(p.ones([2]), mode="max"), "mode must be"),
        (lambda: p.histogram(p.ones([2]), 0), "cannot make 0 bins"),
        (lambda: p.tril_indices(-1, 2), "must not be negative"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
