"""Initializers, and the functions of nn.utils."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proa
from proa import nn
from proa.nn import initializer


def made(init, *shape):
    return proa.create_parameter(shape, "float32", default_initializer=init)


def test_dirac_makes_a_convolution_the_identity():
    conv = nn.Conv2D(4, 4, 3, padding=1, groups=2, weight_attr=initializer.Dirac(2))
    x = proa.randn([1, 4, 5, 5])
    assert_allclose(conv(x).numpy(), x.numpy(), atol=1e-6)
    with pytest.raises(AssertionError, match="rank 3 to 5"):
        made(initializer.Dirac(), 3, 3)


@pytest.mark.parametrize("tent", [[1, 3, 3, 1], [4 / 3, 8 / 3, 4, 8 / 3, 4 / 3]])
def test_bilinear_is_a_tent(tent):
    weight = made(initializer.Bilinear(), 2, 1, len(tent), len(tent))
    assert_allclose(weight.numpy()[1, 0], np.outer(tent, tent) / 16, rtol=1e-6)


def test_the_functions_of_init_write_in_place():
    x = proa.empty([200, 300])
    assert nn.init.eye_(x) is None
    assert_allclose(x.numpy(), np.eye(200, 300))
    nn.init.kaiming_uniform_(x, a=1, mode="fan_out")
    assert_allclose(x.numpy().std(), 300**-0.5, rtol=0.02)
    nn.init.xavier_normal_(x, gain=2)
    assert_allclose(x.numpy().std(), 2 * 250**-0.5, rtol=0.02)


def test_the_older_initializers_take_a_seed_and_a_diagonal():
    init = initializer.UniformInitializer(0, 1, seed=3, diag_num=3, diag_step=3, diag_val=7)
    first, second = made(init, 3, 3).numpy(), made(init, 3, 3).numpy()
    assert (first == second).all()
    assert ((first == 7) == np.eye(3)).all()


def with_gradients(*grads):
    parameters = [made(None, len(grad)) for grad in grads]
    for parameter, grad in zip(parameters, grads, strict=True):
        (parameter * proa.to_tensor(grad)).sum().backward()
    return parameters


@pytest.mark.parametrize(("norm_type", "norm"), [(1, 7), (2, 5), (np.inf, 4)])
def test_clip_grad_norm_scales_all_by_one_factor(norm_type, norm):
    a, b = with_gradients([3.0], [0.0, -4.0])
    assert float(nn.utils.clip_grad_norm_(iter([a, b]), 1, norm_type)) == norm
    assert_allclose([*a.grad.numpy(), *b.grad.numpy()], np.divide([3, 0, -4], norm), rtol=1e-5)


def test_clipping_by_value_and_of_what_is_not_finite():
    (a,) = with_gradients([np.inf, -3.0, 1.0])
    with pytest.raises(RuntimeError, match="inf"):
        nn.utils.clip_grad_norm_(a, 1, error_if_nonfinite=True)
    nn.utils.clip_grad_value_(a, 2)
    assert a.grad.tolist() == [2, -2, 1]


def test_parameters_go_to_a_vector_and_back():
    layer = nn.Linear(2, 3)
    nn.utils.vector_to_parameters(proa.arange(9.0), layer.parameters())
    assert layer.bias.tolist() == [6, 7, 8]
    assert nn.utils.parameters_to_vector(layer.parameters()).tolist() == list(range(9))
    with pytest.raises(ValueError, match="9 elements"):
        nn.utils.vector_to_parameters(proa.zeros([8]), layer.parameters())


@pytest.mark.parametrize(("dim", "shape"), [(0, [3]), (1, [2]), (None, [])])
def test_weight_norm_splits_a_weight_and_joins_it_again(dim, shape):
    layer, x = nn.Linear(3, 2), proa.randn([4, 3])
    before = layer(x).numpy()
    layer = copy.deepcopy(nn.utils.weight_norm(layer, dim=dim))
    assert list(layer.state_dict()) == ["bias", "weight_v", "weight_g"]
    assert layer.weight_g.shape == shape
    layer.weight_g.set_value(layer.weight_g * 2)
    assert_allclose(layer(x).numpy(), 2 * before, atol=1e-5)
    layer(x).sum().backward()
    # A longer direction changes nothing.
    assert abs(float((layer.weight_v.grad * layer.weight_v).sum())) < 1e-4
    assert list(nn.utils.remove_weight_norm(layer).state_dict()) == ["bias", "weight"]
    assert_allclose(layer(x).numpy(), 2 * before, atol=1e-5)


def test_a_layer_with_weight_norm_is_traced_and_saved(tmp_path):
    layer, x = nn.utils.weight_norm(nn.Conv1D(2, 3, 2)), proa.randn([1, 2, 5])
    proa.jit.save(layer, str(tmp_path / "m"), [x])
    assert_allclose(proa.jit.load(str(tmp_path / "m"))(x).numpy(), layer(x).numpy(), atol=1e-5)


def test_spectral_norm_approaches_the_greatest_singular_value():
    proa.seed(0)
    layer = nn.utils.spectral_norm(nn.Conv2D(2, 3, 2), n_power_iterations=20)
    x = proa.randn([1, 2, 3, 3])
    (layer(x) + layer(x)).sum().backward()
    assert_allclose(np.linalg.norm(layer.weight.numpy().reshape(3, -1), 2), 1, rtol=1e-3)
    u = layer.weight_u.numpy()
    layer.eval()(x)
    assert (layer.weight_u.numpy() == u).all()
    weight = nn.SpectralNorm([3, 2, 2, 2], dim=1, power_iters=50)(layer.weight_orig).numpy()
    assert_allclose(np.linalg.norm(weight.swapaxes(0, 1).reshape(2, -1), 2), 1, rtol=1e-3)


@pytest.mark.parametrize("normalize", [nn.utils.weight_norm, nn.utils.spectral_norm])
def test_a_computed_weight_trains_alike_under_to_static(normalize):
    eager, x = nn.Sequential(normalize(nn.Linear(3, 2))), proa.randn([4, 3])
    static = proa.jit.to_static(copy.deepcopy(eager), full_graph=True)
    for layer in (eager, static) * 3:
        layer(x).square().sum().backward()
    for a, b in zip(eager.parameters(), static.parameters(), strict=True):
        assert_allclose(a.grad.numpy(), b.grad.numpy(), rtol=1e-4, atol=1e-5)
    assert static[0].weight.numpy().shape == (3, 2)


def test_a_computed_weight_is_read_after_the_call_under_to_static():
    layer, x = nn.utils.weight_norm(nn.Linear(3, 2)), proa.randn([4, 3])

    def penalized(x):
        return layer(x).sum() + layer.weight.square().sum()

    static = proa.jit.to_static(penalized, full_graph=True)
    for _ in range(3):
        layer.weight_g.set_value(layer.weight_g * 2)
        found = static(x)
        kept = layer.weight.numpy()
        expected = penalized(x)
        assert_allclose(kept, layer.weight.numpy(), rtol=1e-5)
        for a, b in [
            (found, expected),
            [proa.grad(y, layer.weight_g)[0] for y in (found, expected)],
        ]:
            assert_allclose(a.numpy(), b.numpy(), rtol=1e-4)


def test_a_lazy_lstm_does_not_run_on_zeros():
    with proa.LazyGuard():
        layer = nn.LSTM(2, 2)
    with pytest.raises(RuntimeError, match="has no values"):
        layer(proa.ones([1, 2, 2]))
    layer.set_state_dict(nn.LSTM(2, 2).state_dict())
    assert layer(proa.ones([1, 2, 2]))[0].abs().sum() > 0


def test_a_cast_does_not_pass_for_initializing():
    with proa.LazyGuard():
        layer = nn.Linear(2, 2)
    layer.to(dtype="float64")
    with pytest.raises(RuntimeError, match="has no values"):
        layer(proa.ones([2], "float64"))
    for parameter in layer.parameters():
        parameter.initialize()
    assert layer(proa.ones([2], "float64")).abs().sum() > 0
