"""The random functions whose parameters are tensors, against their distributions' moments."""

import math

import numpy as np
import pytest

import proa
from proa._C import ops

COUNT = 20_000


@pytest.fixture(autouse=True)
def seeded():
    proa.seed(0)


def filled(value, dtype="float64"):
    return proa.full([COUNT], value, dtype)


def assert_moments(draws, mean, variance):
    values = draws.numpy().astype("float64")
    assert abs(values.mean() - mean) <= 4 * math.sqrt(variance / len(values))
    assert values.var() == pytest.approx(variance, rel=0.12)


@pytest.mark.parametrize("rate", [0, 0.3, 5, 17, 300, 1e9])
def test_poisson(rate):
    draws = proa.poisson(filled(rate))
    assert_moments(draws, rate, rate)
    assert (draws == draws.round()).all()


def test_poisson_has_its_probabilities_and_a_zero_gradient():
    rates = filled(20, "float32").requires_grad_()
    draws = proa.poisson(rates)
    wanted = [math.exp(-20) * 20**k / math.factorial(k) for k in range(60)]
    found = np.bincount(draws.numpy().astype(int), minlength=60) / COUNT
    np.testing.assert_allclose(found, wanted, atol=0.008)
    draws.sum().backward()
    assert not rates.grad.any()


@pytest.mark.parametrize(
    ("n", "p"), [(0, 0.5), (9, 0.3), (50, 0), (50, 1), (40, 0.9), (10**10, 0.2)]
)
def test_binomial(n, p):
    draws = proa.binomial(proa.to_tensor(n), filled(p))
    assert draws.dtype == proa.int64
    assert_moments(draws, n * p, n * p * (1 - p))


@pytest.mark.parametrize("shape", [0.4, 1, 7.5, 1e6])
def test_standard_gamma(shape):
    assert_moments(proa.standard_gamma(filled(shape, "float32")), shape, shape)


def test_dirichlet_rows_sum_to_one_however_small_the_concentrations():
    draws = ops.dirichlet(proa.to_tensor([1.0, 2, 5]).tile([COUNT, 1]))
    assert_moments(draws[:, 1], 2 / 8, 2 * 6 / (64 * 9))
    np.testing.assert_allclose(ops.dirichlet(proa.full([50, 3], 1e-6)).sum(1), 1, rtol=1e-6)


@pytest.mark.parametrize("bad", [-1e20, math.nan, math.inf])
def test_a_parameter_out_of_range_is_refused(bad):
    x = proa.to_tensor([float(bad)])
    for draw in (proa.poisson, proa.standard_gamma, ops.dirichlet, lambda p: proa.binomial(p, p)):
        with pytest.raises(ValueError, match="must be from"):
            draw(x)


def test_the_functions_that_fill_a_tensor():
    assert_moments(filled(0).log_normal_(0.5, 2).log(), 0.5, 4)
    assert_moments(proa.log_normal(filled(1), 0.5).log(), 1, 0.25)
    assert_moments(filled(0).geometric_(0.25).ceil(), 4, 12)
    assert_moments(filled(0).exponential_(lambd=2), 0.5, 0.25)
    quartiles = filled(0).cauchy_(1, 2).quantile([0.25, 0.5, 0.75])
    np.testing.assert_allclose(quartiles, [-1, 1, 3], atol=0.15)
    assert_moments(proa.normal(1 + 2j, 2.0, [COUNT]).imag(), 2, 2)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, [0, 5 / 6, 1 / 6]),
        ({"mode": "non-truncated"}, [0, 5 / 8, 3 / 8]),
        ({"threshold": proa.full([COUNT, 1], 0.4)}, [0, 1, 0]),
    ],
)
def test_top_p_sampling(options, wanted):
    rows = proa.to_tensor([0.2, 0.5, 0.3]).tile([COUNT, 1])
    scores, ids = rows.top_p_sampling(proa.full([COUNT, 1], 0.6), **options)
    np.testing.assert_allclose(
        np.bincount(ids.numpy()[:, 0], minlength=3) / COUNT, wanted, atol=0.02
    )
    assert (scores == rows.take_along_axis(ids, 1)).all()
