"""The tensor API against NumPy, in both modes."""

import copy
import pickle

import numpy as np
import pytest

import proa

RNG = np.random.default_rng(0)
A, B = RNG.standard_normal((2, 3, 4)).astype("float32")
ROWS = np.array([2, 0, 2])

# Each takes the module and two matrices. The second function is NumPy's, where it differs.
CASES = {
    "arithmetic": (lambda m, a, b: (a + b) * 2 - 1 / (b * b + 1) + a // 0.5 + a % 0.7,),
    "comparison": (lambda m, a, b: (a < b) & ~(a >= 0.5) | (b == b[0]),),
    "power": (lambda m, a, b: abs(a) ** b + 2**a + a**3,),
    "matmul": (lambda m, a, b: a @ b.T,),
    "slices": (lambda m, a, b: a[::-1, None, 1:] + b[-1, ..., :3],),
    "gather": (lambda m, a, b: a[ROWS, [1, 1, 3]] + b[ROWS][:, 0],),
    "mask": (lambda m, a, b: a[b > 0],),
    "where": (lambda m, a, b: m.where(a > b, a, b * 2),),
    "stack": (lambda m, a, b: m.stack([a, b], 1).reshape([-1, 2]).transpose([1, 0]),),
    "tile": (lambda m, a, b: m.tile(m.roll(m.flip(a, [0]), 1, 1), [2, 1]),),
    "reductions": (
        lambda m, a, b: a.sum(0) + b.mean() + a.max(0) * b.prod(0) + a.cumsum(0).min(0),
    ),
    "argsort": (lambda m, a, b: m.argsort(a, 1) + a.argmax(0),),
    "triangles": (lambda m, a, b: m.tril(a) - m.triu(b, 1) + m.trace(a),),
    "functions": (
        lambda m, a, b: m.exp(a) * m.sin(b) + m.log1p(a * a) + m.floor(b) + m.hypot(a, b),
    ),
    "atan2": (lambda m, a, b: m.atan2(a, b), lambda m, a, b: np.arctan2(a, b)),
    "einsum": (lambda m, a, b: m.einsum("ij,kj->ki", a, b),),
    "kron": (lambda m, a, b: m.kron(a[:2], b[:2]),),
    "variance": (lambda m, a, b: a.var(0), lambda m, a, b: a.var(0, ddof=1)),
    "median": (lambda m, a, b: m.median(a, 1) + m.quantile(b, 0.25, 1),),
    "norm": (lambda m, a, b: m.linalg.norm(a) + m.linalg.norm(b, 1, 1),),
    "cumprod": (lambda m, a, b: m.cumprod(a, 1) + m.diff(b, axis=1).sum(),),
    "split": (
        lambda m, a, b: m.concat(a.split([1, -1], 1)[::-1], 1),
        lambda m, a, b: np.roll(a, -1, 1),
    ),
    "searchsorted": (lambda m, a, b: m.searchsorted(m.sort(a[0]), b),),
}


def wanted(name):
    return np.asarray(CASES[name][-1](np, A, B))


def assert_like(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_eager_mode_agrees_with_numpy(name):
    assert_like(CASES[name][0](proa, proa.to_tensor(A), proa.to_tensor(B)).numpy(), wanted(name))


@pytest.mark.parametrize("name", CASES)
def test_a_program_agrees_with_numpy(name):
    function = proa.jit.to_static(lambda a, b: CASES[name][0](proa, a, b), full_graph=True)
    assert_like(function(A, B).numpy(), wanted(name))


def test_types_are_promoted_as_in_paddle():
    whole, real = proa.to_tensor([1, 2]), proa.to_tensor([1.0, 2.0])
    assert (whole.dtype, real.dtype) == (proa.int64, proa.float32)
    assert (whole / whole).dtype == (whole * 0.5).dtype == proa.float32
    assert (real + real.astype("float64")).dtype == proa.float64
    assert (real + proa.to_tensor(1.0, "float64")).dtype == proa.float32
    with pytest.raises(TypeError, match="int64"):
        whole + real


def test_views_share_their_writes():
    x = proa.zeros([2, 3])
    x.T[1:].add_(proa.ones([2, 2]))
    x[0, ::2] = proa.to_tensor([5.0, 7.0])
    x[x == 0] = -1
    assert x.tolist() == [[5, 1, 7], [-1, 1, 1]]


def test_a_wrong_call_names_the_op_and_both_shapes():
    with pytest.raises(ValueError, match=r"matmul.*\[3,4\].*\[3,4\]"):
        proa.matmul(proa.to_tensor(A), proa.to_tensor(B))
    with pytest.raises(IndexError):
        proa.to_tensor(A)[3]
    with pytest.raises((ValueError, IndexError)):
        proa.gather(proa.to_tensor(A), proa.to_tensor([9]))


def test_misuse_is_an_exception_and_never_a_crash():
    x = proa.to_tensor(A)
    odd = [None, "x", -7, 2**40, 1.5, [], [x, None], x, x[:0], x > 0, proa.to_tensor([[9]])]
    choose = np.random.default_rng(1).choice
    names = [name for name in dir(proa._C.ops) if name.islower() and name[0] != "_"]
    refused = 0
    for name in names:
        for count in [*range(5)] * 8:
            try:
                getattr(proa._C.ops, name).all(*(odd[i] for i in choose(len(odd), count)))
            except (TypeError, ValueError, IndexError, RuntimeError, MemoryError):
                refused += 1
    assert refused > 20 * len(names)


def test_dlpack_shares_memory_and_copies_do_not():
    array = np.zeros(3, "float32")
    shared = proa.from_dlpack(array)
    copies = [proa.to_tensor(array), copy.deepcopy(shared), pickle.loads(pickle.dumps(shared))]
    array[0] = 1
    assert shared.tolist() == np.from_dlpack(shared).tolist() == [1, 0, 0]
    assert [each.tolist() for each in copies] == [[0, 0, 0]] * 3


def test_printing_shows_the_shape_and_the_elements():
    text = repr(proa.to_tensor([[1, 2], [3, 4]]))
    assert "shape=[2, 2]" in text and "dtype=int64" in text and "[3, 4]" in text


@pytest.mark.parametrize("static", [False, True])
def test_transfer_layout_goes_both_ways(static):
    def there_and_back(x):
        last = proa.transfer_layout(x, dst_layout=1)
        return last, proa.transfer_layout(last, dst_layout=2)

    image = RNG.standard_normal((1, 2, 3, 4)).astype("float32")
    function = proa.jit.to_static(there_and_back, full_graph=True) if static else there_and_back
    last, first = function(proa.to_tensor(image))
    assert_like(last.numpy(), image.transpose(0, 2, 3, 1))
    assert_like(first.numpy(), image)


def test_float_bounds_make_a_clip_of_integers_float():
    assert proa.to_tensor([0, 3]).clip(0.5, 2).tolist() == [0.5, 2]


def test_the_constructor_makes_float32_from_lists_and_sizes():
    assert proa.Tensor([1, 2]).dtype == proa.float32
    assert proa.Tensor([1, 2]).tolist() == [1, 2]
    assert proa.Tensor(2, 3).shape == [2, 3]
    assert proa.Tensor(np.arange(2)).dtype == proa.int64
