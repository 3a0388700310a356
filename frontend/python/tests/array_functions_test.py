"""The less common tensor functions against NumPy: eagerly, and as a saved model of unknown size."""

import itertools

import numpy as np
import pytest

import proa
from proa import compat

RANDOM = np.random.default_rng(0)
A = RANDOM.standard_normal((4, 5))
V = RANDOM.standard_normal(4)
N = RANDOM.integers(-60, 60, (4, 5))
t = proa.to_tensor


def on_diagonal(x, y, offset):
    x = x.copy()
    rows = np.arange(len(y)) + max(-offset, 0)
    x[rows, rows + offset] = y
    return x


def areas(y, widths):
    return (y[1:] + y[:-1]) / 2 * widths


CASES = {
    "gcd": (N, lambda x: proa.gcd(x, x.flip(0)), np.gcd(N, N[::-1])),
    "lcm": (N, lambda x: proa.lcm(x, x.flip(0)), np.lcm(N, N[::-1])),
    "shifts": (N, lambda x: (x << 3) + (x >> 2) + (1 << x % 5), (N << 3) + (N >> 2) + (1 << N % 5)),
    "nextafter": (A, lambda x: (x.nextafter(-x) - x) * 1e16, (np.nextafter(A, -A) - A) * 1e16),
    "frexp": (A * 100, lambda x: proa.stack(x.frexp()), np.frexp(A * 100)),
    "crop": (A, lambda x: proa.crop(x, [-1, 2], [1, 2]), A[1:, 2:4]),
    "reduce_as": (A, lambda x: x.reduce_as(x[:, :1]), A.sum(1, keepdims=True)),
    "renorm": (
        A,
        lambda x: x.renorm(2, 1, 1.5),
        A * np.minimum(1, 1.5 / np.linalg.norm(A, axis=0)),
    ),
    "multiplex": (
        A,
        lambda x: proa.multiplex([x, -x], (x[:, :1] < 0).astype("int32")),
        A * np.sign(A[:, :1]),
    ),
    "shard_index": (
        np.array([[0], [6], [7], [13], [19]]),
        lambda x: x.shard_index(20, 3, 1),
        [[-1], [-1], [0], [6], [-1]],
    ),
    "above": (A, lambda x: x.diagonal_scatter(x[0, :3], 2), on_diagonal(A, A[0, :3], 2)),
    "below": (A, lambda x: x.diagonal_scatter(x[0, :3], 1, 1, 0), on_diagonal(A, A[0, :3], -1)),
    "block_diag": (
        A,
        lambda x: proa.block_diag([x, x[0, :2]]),
        np.block([[A, np.zeros((4, 2))], [np.zeros(5), A[0, :2]]]),
    ),
    "vander": (V, proa.vander, np.vander(V)),
    "cartesian_prod": (V, lambda x: proa.cartesian_prod([x, -x]), [*itertools.product(V, -V)]),
    "combinations": (V, lambda x: x.combinations(3), [*itertools.combinations(V, 3)]),
    "with_replacement": (
        V,
        lambda x: x.combinations(2, True),
        [*itertools.combinations_with_replacement(V, 2)],
    ),
    "trapezoid": (
        A,
        lambda x: x.trapezoid(x[:, 0], axis=0),
        areas(A, np.diff(A[:, :1], axis=0)).sum(0),
    ),
    "cumulative": (V, lambda x: x.cumulative_trapezoid(dx=0.5), areas(V, 0.5).cumsum()),
    "nanquantile": (
        np.where(A > 0.5, np.nan, A),
        lambda x: x.nanquantile([0.3, 1], 1),
        np.nanquantile(np.where(A > 0.5, np.nan, A), [0.3, 1], 1),
    ),
    "histogramdd": (
        A,
        lambda x: x[:, :2].histogramdd([2, 3], density=True)[0],
        np.histogramdd(A[:, :2], [2, 3], density=True)[0],
    ),
    "msort": (A, proa.msort, np.sort(A, 0)),
    "compat.max": (A, lambda x: compat.max(x, 1).values, A.max(1)),
    "compat.median": (A, lambda x: compat.median(x, 0)[0], np.sort(A, 0)[1]),
    "compat.split": (A, lambda x: compat.split(x, 2, 1)[2], A[:, 4:]),
}


@pytest.mark.parametrize("name", CASES)
def test_values(name, tmp_path):
    array, function, wanted = CASES[name]
    np.testing.assert_allclose(function(t(array)), wanted, rtol=1e-6)
    spec = proa.static.InputSpec([None, *array.shape[1:]], array.dtype.name)
    path = str(tmp_path / "model")
    proa.jit.save(proa.jit.to_static(lambda x: function(x), [spec], full_graph=True), path)
    np.testing.assert_allclose(proa.jit.load(path)(t(array)), wanted, rtol=1e-6)


@pytest.mark.parametrize(
    "name",
    ["crop", "reduce_as", "renorm", "multiplex", "above", "block_diag", "vander", "trapezoid"],
)
def test_gradients_match_differences(name):
    array, function, wanted = CASES[name]
    weights, direction = RANDOM.random(np.shape(wanted)), RANDOM.random(array.shape)
    x = t(array, stop_gradient=False)
    function(x).backward(t(weights))
    ahead, behind = (function(t(array + step * direction)).numpy() for step in (1e-6, -1e-6))
    slope = ((ahead - behind) * weights).sum() / 2e-6
    assert (x.grad.numpy() * direction).sum() == pytest.approx(slope, rel=1e-5)


def test_shifts_past_the_width():
    x, places = t([1, -1, -8, -8], "int8"), t([8, -1, 1, 7], "int8")
    assert (x << places).tolist() == [0, 0, -16, 0]
    assert (x >> places).tolist() == [0, -1, -4, -1]
    assert x.bitwise_right_shift(places, is_arithmetic=False).tolist() == [0, 0, 124, 1]


def test_the_ends_of_the_floats():
    x = np.array([0, -0.0, 1, -2, 65504, np.nan], "float16")
    for toward in np.array([-np.inf, 0, np.inf], "float16"):
        with np.errstate(over="ignore"):
            np.testing.assert_array_equal(t(x).nextafter(t(toward)), np.nextafter(x, toward))
    x = np.array([0, 1e-42, 8, 3.4e38, np.nextafter(np.float32(8), 0), np.inf], "float32")
    np.testing.assert_array_equal(proa.stack(t(x).frexp()), np.frexp(x))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16"])
def test_narrow_integers(dtype):
    array = N.astype(dtype)
    x = t(array)
    pairs = [
        (x // 7, array // 7),
        (x % 7, array % 7),
        (x**2, array**2),
        (x.sign() + x.abs(), np.sign(array) + abs(array)),
        (x.clip(3, 9), array.clip(3, 9)),
        (x.maximum(x[0]), np.maximum(array, array[0])),
        (x.sort(), np.sort(array)),
        (x.max(0), array.max(0)),
    ]
    for found, wanted in pairs:
        np.testing.assert_array_equal(found.numpy(), wanted, strict=True)


def test_ranges_and_edges():
    assert proa.range(0, 0.3, 0.1).shape == [4]
    assert proa.range(5, 0, -2, "int32").tolist() == [5, 3, 1]
    assert t([1, 3]).histogram_bin_edges(2).tolist() == [1, 2, 3]
    assert t([2]).histogram_bin_edges(1).tolist() == [1.5, 2.5]
    assert proa.broadcast_shapes([2, 1], [3], [1, 1, 1]) == [1, 2, 3]


def test_a_wider_operand_widens_the_target_of_an_in_place_op():
    x = t([1.0, 8.0])
    with pytest.raises(ValueError, match="cannot write"):
        x.add_(proa.ones([3], "float64"))
    assert x.dtype == proa.float32
    assert x.add_(t([2.0**-40, 0], "float64")).tolist() == [1 + 2.0**-40, 8]
    assert x.multiply_(t([1j, 1j])).dtype == proa.complex128


def test_each_in_place_op_counts_as_one_version():
    x = t(A)
    writes = [x.t_, x.flatten_, lambda: x.unsqueeze_(0), x.squeeze_, x.abs_, lambda: x.less_(x)]
    for count, write in enumerate(writes, 1):
        assert write().inplace_version == count


def test_sizes_that_were_computed_in_floats_are_truncated():
    assert t(A).reshape([t(2.0), -1]).shape == [2, 10]
    with pytest.raises(TypeError, match="integers"):
        proa.zeros([t(2.0)])


@pytest.mark.parametrize("error", [IndexError, ValueError])
def test_an_index_out_of_range_is_either_error(error):
    with pytest.raises(error, match="out of range"):
        t(A).gather(t([4]))


def test_a_row_of_nan_has_no_median_and_no_gradient():
    x = t([[np.nan, np.nan], [1, np.nan]], stop_gradient=False)
    x.nanmedian(1).backward()
    assert x.grad.tolist() == [[0, 0], [1, 0]]


@pytest.mark.parametrize(
    "call",
    [
        lambda: proa.crop(t(A), [4, 2], [1, 0]),
        lambda: proa.crop(t(A), [1, 1], [-1, 0]),
        lambda: proa.shard_index(t([[20]]), 20, 2, 0),
        lambda: proa.shard_index(t([[1]]), 20, 2, 2),
        lambda: proa.reduce_as(t(A), t(V)),
        lambda: proa.diagonal_scatter(t(A), t(V), 2),
        lambda: proa.gcd(t(A), t(A)),
        lambda: proa.renorm(t(A), 2, 2, 1),
        lambda: proa.trapezoid(t(V), t(V), 1.0),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError):
        call()


def test_a_predictor_takes_the_next_half_and_not_the_next_float32(tmp_path):
    spec = proa.static.InputSpec([1], "float16")
    step = proa.jit.to_static(lambda x: proa.nextafter(x, x + x), [spec])
    proa.jit.save(step, str(tmp_path / "step"))
    predictor = proa.inference.create_predictor(proa.inference.Config(str(tmp_path)))
    assert predictor.run([np.ones(1, np.float16)])[0].item() == 1 + 2**-10
