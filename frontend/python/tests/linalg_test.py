"""proa.linalg and complex arithmetic: values against NumPy, and gradients against differences."""

import numpy as np
import pytest

import proa
import proa.nn.functional as F
from proa import inference
from proa import linalg as L

t = proa.to_tensor
DTYPES = ["float64", "complex128"]
SHAPES = [(3, 3), (2, 4, 2), (2, 2, 4)]


def noise(shape, dtype="float64", seed=0):
    parts = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)


def adjoint(x):
    return x.conj().mT


def positive(x):
    """A positive definite matrix that moves with x."""
    return x @ adjoint(x) + t(np.eye(x.shape[-2])).astype(x.dtype)


def assert_near(got, wanted, tolerance=1e-9):
    assert tuple(got.shape) == np.shape(wanted)
    np.testing.assert_allclose(np.asarray(got), wanted, rtol=tolerance, atol=tolerance)


def check_gradient(function, *arrays, orders=2):
    """Along a random direction, for a random mix of the outputs; and so for the gradient too."""

    def loss(inputs):
        outputs = function(*inputs)
        outputs = outputs if isinstance(outputs, tuple | list) else [outputs]
        terms = [y * t(noise(y.shape, y.numpy().dtype.name, 7)) for y in outputs]
        return sum((term.real() if term.is_complex() else term).sum() for term in terms)

    def gradients(*inputs):
        inputs = [t(x.numpy(), stop_gradient=False) if x.stop_gradient else x for x in inputs]
        return proa.grad(loss(inputs), inputs, create_graph=True)

    steps = [noise(x.shape, x.dtype.name, 11 + i) * 1e-6 for i, x in enumerate(arrays)]
    ahead, behind = (
        loss([t(x + sign * step) for x, step in zip(arrays, steps, strict=True)]).item()
        for sign in (1, -1)
    )
    found = zip(gradients(*map(t, arrays)), steps, strict=True)
    slope = sum(np.vdot(grad.numpy(), step).real for grad, step in found)
    assert slope * 1e6 == pytest.approx((ahead - behind) / 2e-6, rel=1e-5, abs=1e-6)
    if orders > 1:
        check_gradient(gradients, *arrays, orders=orders - 1)


def exponential(x):
    values, vectors = np.linalg.eig(x)
    found = vectors * np.exp(values)[..., None, :] @ np.linalg.inv(vectors)
    return found if np.iscomplexobj(x) else found.real


def hermitian(x):
    return positive(t(x)).numpy()


# Functions of square matrices, and NumPy's answers.
SQUARE = {
    "inv": (L.inv, np.linalg.inv),
    "det": (L.det, np.linalg.det),
    "slogdet": (L.slogdet, lambda x: np.stack(np.linalg.slogdet(x))),
    "matrix_power": (lambda x: L.matrix_power(x, -3), lambda x: np.linalg.matrix_power(x, -3)),
    "matrix_exp": (L.matrix_exp, exponential),
    "cholesky": (lambda x: positive(x).cholesky(), lambda x: np.linalg.cholesky(hermitian(x))),
    "upper": (
        lambda x: proa.cholesky(positive(x), upper=True),
        lambda x: adjoint(np.linalg.cholesky(hermitian(x))),
    ),
    "eigvalsh": (lambda x: L.eigvalsh(positive(x)), lambda x: np.linalg.eigvalsh(hermitian(x))),
    "eigh": (
        lambda x: L.eigh(positive(x), "U")[1].abs(),
        lambda x: np.abs(np.linalg.eigh(hermitian(x))[1]),
    ),
    "eigvals": (
        lambda x: L.eigvals(x).exp().sum(-1),
        lambda x: np.exp(np.linalg.eigvals(x)).sum(-1),
    ),
    "eig": (
        lambda x: L.eig(x)[1].abs().sum(-1),
        lambda x: np.abs(np.linalg.eig(x)[1]).sum(-1),
    ),
    "cond": (L.cond, np.linalg.cond),
    "cond_1": (lambda x: x.cond(1), lambda x: np.linalg.cond(x, 1)),
    "cond_nuc": (lambda x: L.cond(x, "nuc"), lambda x: np.linalg.cond(x, "nuc")),
    "pinv": (
        lambda x: L.pinv(positive(x), hermitian=True),
        lambda x: np.linalg.inv(hermitian(x)),
    ),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", SQUARE)
def test_functions_of_square_matrices(name, dtype):
    function, oracle = SQUARE[name]
    x = noise((2, 3, 3), dtype)
    assert_near(function(t(x)), oracle(x))
    single = x.astype("complex64" if "complex" in dtype else "float32")
    assert function(t(single)).numpy().real.dtype == np.float32
    check_gradient(function, x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [*SHAPES, (40, 33), (0, 2, 2), (2, 0, 3), (3, 0)])
def test_factors_multiply_back(shape, dtype):
    x = noise(shape, dtype)
    for mode in ("reduced", "complete"):
        for got, wanted in zip(L.qr(t(x), mode), np.linalg.qr(x, mode), strict=True):
            assert_near(got, wanted)
    assert_near(L.qr(t(x), "r"), np.linalg.qr(x, "r"))
    p, lower, upper = L.lu_unpack(*L.lu(t(x)))
    assert_near(p @ lower @ upper, x)
    count = min(shape[-2:])
    for full in (False, True):
        u, s, vh = (each.numpy() for each in L.svd(t(x), full))
        assert_near(s, np.linalg.svd(x, compute_uv=False))
        assert_near(u[..., :count] * s[..., None, :] @ vh[..., :count, :], x)
        for gram in (adjoint(u) @ u, vh @ adjoint(vh)):
            assert_near(gram, np.broadcast_to(np.eye(gram.shape[-1]), gram.shape))
    assert_near(L.pinv(t(x)), np.linalg.pinv(x))
    assert_near(L.matrix_rank(t(x)), np.full(shape[:-2], count))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_gradients_of_factors(shape, dtype):
    x = noise(shape, dtype)
    check_gradient(L.qr, x)
    check_gradient(lambda x: L.qr(x, "r"), x)
    check_gradient(lambda x: L.qr(x, "complete")[1], x)
    check_gradient(lambda x: L.lu_unpack(*L.lu(x))[1:], x)
    check_gradient(L.pinv, x)
    check_gradient(L.svdvals, x)


@pytest.mark.parametrize("dtype", DTYPES)
def test_solves(dtype):
    a, b = noise((2, 1, 3, 3), dtype), noise((4, 3, 2), dtype)
    cases = [
        (L.solve, lambda a: a),
        (lambda a, b: L.solve(a.mT, b.mT, left=False).mT, lambda a: a),
        (L.triangular_solve, np.triu),
        (lambda a, b: L.triangular_solve(a, b, False, True), lambda a: np.tril(a).mT),
        (
            lambda a, b: L.triangular_solve(a, b, unitriangular=True),
            lambda a: np.triu(a, 1) + np.eye(3),
        ),
        (lambda a, b: L.cholesky_solve(b, a), lambda a: np.tril(a) @ adjoint(np.tril(a))),
        (lambda a, b: L.cholesky_solve(b, a, True), lambda a: adjoint(np.triu(a)) @ np.triu(a)),
    ]
    cases += [
        (lambda a, b, trans=trans: L.lu_solve(b, *L.lu(a), trans), matrix)
        for trans, matrix in {"N": np.asarray, "T": np.matrix_transpose, "C": adjoint}.items()
    ]
    for function, matrix in cases:
        assert_near(function(t(a), t(b)), np.linalg.solve(matrix(a), b))
        check_gradient(function, a, b)


def test_solve_takes_vectors():
    a, b = noise((3, 3, 3)), noise((3, 3))
    assert_near(L.solve(t(a), t(b)), np.linalg.solve(a, b[..., None])[..., 0])
    assert_near(L.solve(t(a), t(b[0])), np.linalg.solve(a, b[0]))
    assert_near(L.solve(t(a), t(b), left=False), b @ np.linalg.inv(a))


def test_singular_matrices():
    x = t([[1.0, 2], [2, 4]], stop_gradient=False)
    assert proa.grad(L.det(x), x)[0].numpy() == pytest.approx(np.array([[4, -2], [-2, 1]]))
    assert L.slogdet(x).tolist() == [0, -np.inf]
    _, pivots, info = L.lu(x, get_infos=True)
    assert (pivots.tolist(), info.item()) == ([2, 2], 2)
    assert L.matrix_rank(x).item() == L.matrix_rank(x, hermitian=True).item() == 1
    assert L.det(proa.zeros([2, 0, 0])).tolist() == [1, 1]
    for function in (L.inv, lambda x: L.solve(x, x), L.cholesky):
        with pytest.raises(ValueError, match=r"matrix 0 is (singular|not positive)"):
            function(x)


def test_matrices_that_are_not_finite_give_nan():
    x = t([[1, np.nan], [np.inf, 2]])
    for function in (L.svdvals, L.eigvals, L.eigvalsh, L.matrix_exp):
        assert function(x).isnan().all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_eigenvectors_of_a_defective_matrix(dtype):
    x = (np.eye(30) + np.eye(30, k=1)).astype(dtype)
    values, vectors = (each.numpy() for each in L.eig(t(x)))
    assert_near(x @ vectors, vectors * values)
    assert_near(np.linalg.norm(vectors, axis=0), np.ones(30))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_squares_neither_overflow_nor_vanish(scale, dtype):
    x = noise((3, 3), dtype)
    for function in (lambda x: L.qr(x, "r"), L.svdvals, lambda x: L.eigvals(x).sum()):
        assert_near(function(t(x * scale)).numpy() / scale, function(t(x)).numpy())


def test_matrix_rank_tolerances():
    x = t(np.diag([10.0, 1, 0.1]))
    assert L.matrix_rank(x, 0.5).item() == 2
    assert L.matrix_rank(x, t([0.01, 5, 50])).tolist() == [3, 1, 0]
    assert L.matrix_rank(x, atol=0.5).item() == 2
    assert L.matrix_rank(x, atol=0.01, rtol=0.5).item() == 1


@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
@pytest.mark.parametrize("deficient", [False, True])
def test_lstsq(shape, deficient):
    a, b = noise(shape), noise((shape[0], 2))
    if deficient:
        a = np.outer(a[:, 0], a[0])
    got = L.lstsq(t(a), t(b), driver="gelsd")
    for each, wanted in zip(got, np.linalg.lstsq(a, b), strict=True):
        assert_near(each, wanted)
    assert [each.size for each in L.lstsq(t(a), t(b))[1:]] == [0, 1, 0]


@pytest.mark.parametrize("dtype", DTYPES)
def test_products_of_reflections(dtype):
    x, y = noise((2, 4, 3), dtype), noise((2, 3, 5), dtype)
    packed, tau = np.linalg.qr(x, "raw")
    q = np.linalg.qr(x).Q
    assert_near(L.householder_product(t(packed.mT), t(tau)), q)
    assert_near(L.ormqr(t(packed.mT), t(tau), t(y)), q @ y)
    assert_near(L.ormqr(t(packed.mT), t(tau), t(y.mT), False, True), y.mT @ q.mT)
    check_gradient(L.householder_product, x, tau[:, :2])


def test_low_rank_factors_recover_a_matrix_of_that_rank():
    proa.seed(0)
    x = noise((2, 9, 3)) @ noise((2, 3, 7))
    u, s, v = L.svd_lowrank(t(x), 3)
    assert_near(u * s.unsqueeze(-2) @ v.mT, x)
    centered = x - x.mean(-2, keepdims=True)
    assert_near(L.pca_lowrank(t(x), 3)[1], np.linalg.svdvals(centered)[:, :3])


@pytest.mark.parametrize("dtype", DTYPES)
def test_covariances_and_products(dtype):
    x, counts, weights = noise((3, 4), dtype), np.array([1, 2, 0, 3]), np.array([0.5, 1, 2, 1])
    assert_near(L.cov(t(x)), np.cov(x))
    assert_near(L.cov(t(x[0]), ddof=False), np.cov(x[0], ddof=0))
    got = L.cov(t(x.T), False, True, t(counts), t(weights))
    assert_near(got, np.cov(x, fweights=counts, aweights=weights))
    assert_near(t(x).corrcoef(), np.corrcoef(x))
    assert_near(proa.vecdot(t(x), t(x[0])), np.vecdot(x, x[0]))
    assert_near(proa.pdist(t(x)), np.linalg.norm(x[[0, 0, 1]] - x[[1, 2, 2]], axis=1))
    square = hermitian(x)
    assert_near(L.cholesky_inverse(L.cholesky(t(square))), np.linalg.inv(square))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: L.det(x[:2]), "square"),
        (lambda x: L.eig(x[0]), "matrices"),
        (lambda x: L.qr(x.astype("int32")), "floats"),
        (lambda x: L.qr(x, "thin"), "mode"),
        (lambda x: L.eigh(x, "X"), "UPLO"),
        (lambda x: L.solve(x, x[:2]), "rows"),
        (lambda x: L.lu_unpack(x, t([1, 2, 4], "int32")), "from 1 to 3"),
        (lambda x: L.lu_unpack(x, t([1, 2], "int32")), "shape"),
        (lambda x: L.lstsq(x, x, driver="qr"), "driver"),
        (lambda x: L.cond(x, 3), "order"),
        (lambda x: L.cov(x, fweights=t([1, 0.5, 1])), "whole"),
        (lambda x: L.svd_lowrank(x, 4), "q must"),
        (lambda x: L.matrix_rank(x, 1.0, atol=1.0), "either"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(proa.eye(3))


PROGRAMS = {
    **{
        name: function
        for name, (function, _) in SQUARE.items()
        if name in ("det", "slogdet", "eig")
    },
    "matrix_exp": L.matrix_exp,
    "qr": lambda x: L.qr(x[:, 1:])[1],
    "lu": lambda x: L.lu_unpack(*L.lu(x[..., 1:]))[1],
    "solve": lambda x: L.solve(x, x.sum(-1).exp()),
    "lstsq": lambda x: L.lstsq(x[..., 1:], x)[0],
    "pinv": L.pinv,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_of_unknown_sizes_is_differentiated_and_saved(name, tmp_path):
    function, x = PROGRAMS[name], t(noise((2, 3, 3)), stop_gradient=False)
    spec = proa.static.InputSpec([None, None, None], "float64", stop_gradient=False)
    traced = proa.jit.to_static(function, input_spec=[spec], full_graph=True)
    assert_near(proa.grad(traced(x).sum(), x)[0], proa.grad(function(x).sum(), x)[0].numpy())
    proa.jit.save(traced, str(tmp_path / "model"))
    predictor = inference.create_predictor(inference.Config(str(tmp_path)))
    assert_near(predictor.run([x.numpy()])[0], function(x).numpy())


ELEMENTARY = """
    square sqrt reciprocal exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh
""".split()  # noqa: SIM905
OF_COMPLEX = {
    **{name: (getattr(proa, name), getattr(np, name)) for name in ELEMENTARY},
    "rsqrt": (proa.rsqrt, lambda z: z**-0.5),
    "pow": (lambda z: z**2.5 + z**-3, lambda z: z**2.5 + z**-3),
    "power": (lambda z: z ** z[0] + z ** (1 + 2j), lambda z: z ** z[0] + z ** (1 + 2j)),
    "sigmoid": (F.sigmoid, lambda z: 1 / (1 + np.exp(-z))),
    "silu": (F.silu, lambda z: z / (1 + np.exp(-z))),
    "softplus": (F.softplus, lambda z: np.log1p(np.exp(z))),
    "hardswish": (lambda z: F.hardswish(z / 4), lambda z: z / 4 * (z / 4 + 3) / 6),
    "remainder": (lambda z: z % (z[0] * 0.3), lambda z: z - z[0] * 0.3 * np.round(z / z[0] / 0.3)),
    "prod": (lambda z: z.prod(1), lambda z: z.prod(1)),
    "matmul": (lambda z: proa.matmul(z, z, True), lambda z: z.T @ z),
    "mv": (lambda z: z @ z[0], lambda z: z @ z[0]),
    "kron": (lambda z: proa.kron(z, z), lambda z: np.kron(z, z)),
    "einsum": (lambda z: proa.einsum("ij,kj->ik", z, z), lambda z: z @ z.T),
    "diagonal": (lambda z: proa.einsum("ij,kj->ii", z, z), lambda z: np.diag((z @ z.T).sum(1))),
    "by_real": (lambda z: proa.matmul(z.real(), z.T), lambda z: z.real @ z.T),
    "norm": (L.norm, np.linalg.norm),
}


@pytest.mark.parametrize("name", OF_COMPLEX)
def test_functions_of_complex_numbers(name):
    function, oracle = OF_COMPLEX[name]
    z = noise((2, 3), "complex128")
    assert_near(function(t(z)), oracle(z))
    assert_near(function(t(z.astype("complex64"))), oracle(z), 1e-4)
    check_gradient(function, z)


def test_complex_numbers_at_the_edges():
    z = np.array([0, 1j, 1 + 2j, 1 + 3j, 2, complex(1, np.inf), complex(0, np.nan)])
    for name in ("isnan", "isinf", "isfinite", "logical_not"):
        assert getattr(proa, name)(t(z)).tolist() == getattr(np, name)(z).tolist()
    z = z[:5]
    assert (t(z) < t(z[2])).tolist() == [True, True, False, False, False]
    assert (t(z) >= t(z[2])).tolist() == [False, False, True, True, True]
    assert (t(z) ** 2).tolist() == [0, -1, -3 + 4j, -8 + 6j, 4]
    assert (t(z) ** 0).tolist() == [1] * 5
    assert_near(proa.sign(t(z)), np.sign(z))
    assert_near(proa.round(t(z * 0.77), 1), np.round(z * 0.77, 1))
    for function in (proa.log1p, proa.expm1):
        assert function(t(z * 1e-20)).numpy() == pytest.approx(z * 1e-20, rel=1e-12, abs=0)


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_lstsq_has_residuals_only_for_a_tall_matrix_whose_size_a_run_gives(rows):
    x, y = (proa.to_tensor(np.random.default_rng(0).random((rows, n))) for n in (3, 2))
    specs = [proa.static.InputSpec([None, n], "float64") for n in (3, 2)]
    solve = proa.jit.to_static(
        lambda x, y: proa.linalg.lstsq(x, y, driver="gelsd")[1], specs, full_graph=True
    )
    expected = np.linalg.lstsq(x.numpy(), y.numpy())[1]
    np.testing.assert_allclose(solve(x, y).numpy(), expected, atol=1e-12, strict=True)
