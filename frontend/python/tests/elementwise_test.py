"""Elementwise functions that are one op each: their values, in-place forms and export."""

import json
import math
from statistics import NormalDist

import numpy as np
import pytest

import proa
import proa.nn.functional as F
from proa import inference

t = proa.to_tensor
X = np.array([[0.05, 0.3, 0.5], [0.6, 0.8, 0.95]], "float32")
Y = np.array([[0.05, -2, 0.501], [0, 0.8, -0.0]], "float32")
each = np.vectorize


def digamma(x, step=1e-5):
    x = float(x)
    return (math.lgamma(x + step) - math.lgamma(x - step)) / (2 * step)


def erfinv(x):
    return NormalDist().inv_cdf((float(x) + 1) / 2) / math.sqrt(2)


# Each op: a call of its function, and the answer.
CASES = {
    "acosh": (lambda x, y: proa.acosh(x), np.full_like(X, np.nan)),
    "allclose": (lambda x, y: proa.allclose(x, y, atol=3), True),
    "asinh": (lambda x, y: proa.asinh(y), np.arcsinh(Y)),
    "atanh": (lambda x, y: proa.atanh(x), np.arctanh(X)),
    "copysign": (proa.copysign, np.copysign(X, Y)),
    "digamma": (lambda x, y: x.digamma(), each(digamma)(X)),
    "equal_all": (proa.equal_all, False),
    "erfinv": (lambda x, y: x.erfinv(), each(erfinv)(X)),
    "fmax": (proa.fmax, np.fmax(X, Y)),
    "fmin": (proa.fmin, np.fmin(X, Y)),
    "gammaln": (lambda x, y: x.gammaln(), each(math.lgamma)(X)),
    "heaviside": (lambda x, y: proa.heaviside(y, x), np.heaviside(Y, X)),
    "isclose": (lambda x, y: proa.isclose(x, y, rtol=0.01), np.isclose(X, Y, rtol=0.01)),
    "lerp": (lambda x, y: proa.lerp(x, y, 0.25), X + (Y - X) / 4),
    "lgamma": (lambda x, y: proa.lgamma(x), each(math.lgamma)(X)),
    "logit": (lambda x, y: proa.logit(x, 0.1), -np.log(1 / X.clip(0.1, 0.9) - 1)),
    "polygamma": (
        lambda x, y: x.polygamma(2),
        -2 * sum((X + float(k)) ** -3.0 for k in range(2000)[::-1]),
    ),
    "stanh": (lambda x, y: proa.stanh(y, scale_b=2), 2 * np.tanh(0.67 * Y)),
}


@pytest.mark.parametrize("op", CASES)
def test_a_function_is_saved_as_its_op_and_gives_the_same(op, tmp_path):
    function, want = CASES[op]
    np.testing.assert_allclose(function(t(X), t(Y)).numpy(), want, rtol=1e-5, atol=1e-7)

    specs = [proa.static.InputSpec([None, 3], name=name) for name in "xy"]
    model = proa.jit.to_static(lambda x, y: (function(x, y), x, y), specs, full_graph=True)
    proa.jit.save(model, str(tmp_path / "m"))
    program = json.loads((tmp_path / "m.json").read_text())["program"]
    saved = [entry["#"] for entry in program["regions"][0]["blocks"][0]["ops"]]
    assert [name for name in saved if name not in ("1.data", "1.full", "1.fetch")] == [f"1.{op}"]
    predictor = inference.create_predictor(inference.Config(str(tmp_path / "m.json"), ""))
    np.testing.assert_allclose(predictor.run([X, Y])[0], want, rtol=1e-5, atol=1e-7)


def test_inverse_hyperbolics_keep_their_digits_at_both_ends():
    x = np.array([1e-30, 1e-5, 3, 1e30], "float32")
    np.testing.assert_allclose(t(-x).asinh().numpy(), np.arcsinh(-x), rtol=2e-7)
    np.testing.assert_allclose(t(1 + x).acosh().numpy(), np.arccosh(1 + x), rtol=2e-7)
    np.testing.assert_allclose(t(x[:2]).atanh().numpy(), np.arctanh(x[:2]), rtol=2e-7)


def test_integers_become_floats_but_not_in_place():
    assert t([3]).asinh().dtype == t([True]).lgamma().dtype == proa.float32
    whole = t([3])
    with pytest.raises((ValueError, NotImplementedError), match="int64"):
        whole.asinh_()
    assert whole.tolist() == [3]


def test_polygamma_of_order_0_is_digamma():
    assert t(X).polygamma(0).tolist() == t(X).digamma().tolist()


def test_closeness_of_nan_and_infinity():
    x, y = t([np.nan, np.inf, np.inf, 1]), t([np.nan, np.inf, -np.inf, np.inf])
    assert proa.isclose(x, y).tolist() == [False, True, False, False]
    assert proa.isclose(x, y, equal_nan=True).tolist() == [True, True, False, False]


@pytest.mark.parametrize("module", [proa.tensor._generated, F._generated])
def test_each_in_place_form_gives_its_functions_values_and_gradient(module):
    """For those that need no more than one or two tensors of floats."""
    checked = 0
    for name in (name for name in module.__all__ if f"{name}_" in module.__all__):
        results = []
        for function in (getattr(module, name), getattr(module, f"{name}_")):
            x = t(X, stop_gradient=False)
            code = getattr(function, "__wrapped__", function).__code__
            operands = [x * 1, t(X[::-1].copy())][: 1 + ("y" in code.co_varnames[:2])]
            try:
                result = function(*operands)
            except (TypeError, ValueError, NotImplementedError):
                if results:
                    raise
                break
            assert not results or result is operands[0], name
            if not result.stop_gradient:
                result.sum().backward()
            results.append((result.numpy(), x.gradient()))
        else:
            np.testing.assert_equal(*results, err_msg=name)
            checked += 1
    assert checked > len([name for name in module.__all__ if name.endswith("_")]) / 2
