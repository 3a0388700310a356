"""Results that must be exact: whole quotients, unread NaN, and the dtypes of mixed operands."""

import numpy as np
import pytest

import proa
from proa import inference

t = proa.to_tensor
WHOLE = np.arange(1, 301)


def eagerly(function, x, tmp_path):
    return function(t(x)).numpy()


def traced(function, x, tmp_path):
    return proa.jit.to_static(function, full_graph=True)(t(x)).numpy()


def saved(function, x, tmp_path):
    prefix = str(tmp_path / "model")
    specs = [proa.static.InputSpec([None, *x.shape[1:]], str(x.dtype))]
    proa.jit.save(proa.jit.to_static(function, input_spec=specs, full_graph=True), prefix)
    config = inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    return inference.create_predictor(config).run([x])[0]


each_mode = pytest.mark.parametrize("run", [eagerly, traced, saved])


def divide_in_place(x):
    x = x.astype("float32") + 0
    x /= 49
    return x


@each_mode
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize(
    "function",
    [lambda x: x / 49, lambda x: x / 7 / 7, lambda x: proa.divide(x * 2, 98.0), divide_in_place],
)
def test_a_whole_quotient_is_whole(run, dtype, function, tmp_path):
    np.testing.assert_array_equal(run(function, (49 * WHOLE).astype(dtype), tmp_path), WHOLE)


class Shares(proa.nn.Layer):
    def __init__(self):
        super().__init__()
        self.add_up = proa.nn.Linear(7, 2, weight_attr=proa.nn.initializer.Constant(1))

    def forward(self, x):
        return self.add_up(x) / 7


@each_mode
def test_a_division_is_not_folded_into_weights(run, tmp_path):
    x = np.repeat(WHOLE[:, None], 7, 1).astype("float32")
    np.testing.assert_array_equal(run(Shares(), x, tmp_path), x[:, :2])


def test_the_gradients_of_a_quotient_and_a_mean_are_quotients():
    for function in (lambda x: x / 7, lambda x: x.mean(1)):
        x = proa.ones([len(WHOLE), 7])
        x.stop_gradient = False
        y = function(x).reshape([len(WHOLE), -1])
        (y * t(7 * WHOLE[:, None], "float32")).sum().backward()
        np.testing.assert_array_equal(x.grad.numpy()[:, 0], WHOLE)


def test_a_quotient_may_be_written_to_before_its_gradient():
    x = t([7.0], stop_gradient=False)
    y = x / 7
    y += 1
    y.backward()
    assert x.grad.item() == np.float32(1) / 7


def test_the_average_of_equal_numbers_is_that_number():
    x = np.broadcast_to(WHOLE.astype("float32"), (1, 14, 14, len(WHOLE))).copy()
    pooled = proa.nn.functional.avg_pool2d(t(x), 7, data_format="NHWC")
    np.testing.assert_array_equal(pooled.numpy(), x[:, :2, :2])
    for count in range(200_001, 200_020):
        assert proa.full([count], 7.0).mean().item() == 7


@each_mode
@pytest.mark.parametrize(
    "addmm",
    [
        proa.addmm,
        proa._C.ops.addmm,  # What a model from Paddle holds.
        lambda *tensors, **factors: proa.baddbmm(*(x[None] for x in tensors), **factors)[0],
    ],
)
def test_a_factor_of_zero_leaves_its_term_unread(run, addmm, tmp_path):
    def both(odd):
        ones = proa.ones([2, 2])
        return addmm(odd, ones, ones, beta=0.0, alpha=3.0) + addmm(ones, odd, ones, alpha=0.0)

    odd = np.array([[np.nan, 1], [np.inf, -np.inf]], "float32")
    np.testing.assert_array_equal(run(both, odd, tmp_path), np.full((2, 2), 7))


@pytest.mark.parametrize(
    "name", ["maximum", "minimum", "fmax", "fmin", "floor_divide", "atan2", "logaddexp", "ldexp"]
)
def test_a_0d_float64_widens_the_result(name):
    x, wide = t([1.5, 2.5]), t(np.float64(2.1))
    function = getattr(proa, name)
    assert function(x, wide).dtype == function(wide, x).dtype == proa.float64
    assert function(x, wide).tolist() == function(x.astype("float64"), wide).tolist()


def test_a_0d_float64_widens_where_and_not_the_operators():
    x, wide = t([1.5, 2.5]), t(np.float64(2.1))
    assert proa.where(x > 2, x, wide).tolist() == [2.1, 2.5]
    assert {(x + wide).dtype, (x / wide).dtype, (x % wide).dtype} == {proa.float32}
