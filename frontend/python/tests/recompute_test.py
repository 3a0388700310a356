"""`recompute` gives the gradients of a plain call, and keeps less for them."""

import random

import numpy as np
import pytest

import proa
from proa import _C, nn
from proa.distributed.fleet.meta_parallel import get_rng_state_tracker
from proa.distributed.fleet.recompute import recompute_sequential
from proa.distributed.fleet.utils import recompute


def plain(function, *args, **kwargs):
    return function(*args, **kwargs)


def network():
    proa.seed(1)
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Dropout(0.5), nn.Linear(8, 4), nn.GELU())


def gradients(call, needs_grad=True):
    """With the next random numbers, which the second run must not disturb."""
    net = network()
    x = proa.randn([3, 4])
    x.stop_gradient = not needs_grad
    loss = call(net, x).square().sum() * proa.rand([])
    loss.backward()
    found = [p.grad for p in net.parameters()] + [x.grad] * needs_grad
    return np.concatenate([each.numpy().ravel() for each in (*found, proa.rand([2]))])


@pytest.mark.parametrize("needs_grad", [True, False])
@pytest.mark.parametrize(
    "call",
    [
        recompute,
        lambda net, x: recompute(net, x, use_reentrant=False),
        lambda net, x: recompute(lambda *, given: {"y": [net(given[0])]}, given=[x])["y"][0],
        lambda net, x: recompute(lambda y: net[3:](recompute(net[:3], y)), x),
        lambda net, x: recompute_sequential({"segments": 2}, net, x),
    ],
)
def test_the_gradients_are_those_of_a_plain_call(call, needs_grad):
    np.testing.assert_array_equal(gradients(call, needs_grad), gradients(plain, needs_grad))


def test_without_the_random_state_dropout_differs():
    other = gradients(lambda net, x: recompute(net, x, preserve_rng_state=False))
    assert not np.allclose(other[:-2], gradients(plain)[:-2])


def test_every_generator_repeats_and_then_goes_on():
    tracker, draws = get_rng_state_tracker(), []
    tracker.add("mine", 77)

    def draw(x):
        with tracker.rng_state("mine"):
            draws.append((proa.rand([]).item(), np.random.rand(), random.random()))
        return x * x

    try:
        x = proa.to_tensor(1.0, stop_gradient=False)
        y = recompute(draw, x)
        draw(x)
        y.backward()
        draw(x)
    finally:
        tracker.reset()
    assert draws[0] == draws[2]
    assert all(len(set(column)) == 3 for column in zip(*draws, strict=True))


def test_only_the_input_and_the_output_are_kept():
    x, calls = proa.randn([1 << 16]), []
    x.stop_gradient = False

    def deep(x):
        calls.append(None)
        for _ in range(10):
            x = x.sin()
        return x

    before = _C.live_bytes()
    y = recompute(deep, x)
    assert _C.live_bytes() - before <= 4 << 16
    y.sum().backward()
    assert len(calls) == 2
    assert _C.live_bytes() - before <= 8 << 16


def test_second_derivatives_and_a_retained_graph():
    x = proa.to_tensor(2.0, stop_gradient=False)
    y = recompute(lambda x: x * x * x, x)
    (first,) = proa.grad(y, x, create_graph=True)
    assert (first.item(), proa.grad(first, x)[0].item(), proa.grad(y, x)[0].item()) == (12, 12, 12)


def test_batch_norm_in_training():
    found = []
    for call in (plain, recompute):
        proa.seed(0)
        norm, x = nn.BatchNorm1D(2), proa.randn([5, 2])
        call(norm, x).exp().sum().backward()
        found.append(norm.weight.grad.numpy())
    np.testing.assert_array_equal(*found)


def test_a_second_run_that_would_differ_is_an_error():
    weight, x, counts = proa.to_tensor(1.0, stop_gradient=False), proa.ones([2]), iter([2, 1])
    y = recompute(lambda x: (x * weight).sin(), x)
    x.scale_(2)
    with pytest.raises(RuntimeError, match="input was written"):
        y.sum().backward()
    y = recompute(lambda: (x[: next(counts)] * weight).sin())
    with pytest.raises(RuntimeError, match="other ops"):
        y.sum().backward()


def test_under_to_static():
    def traced(net, x):
        return proa.jit.to_static(lambda x: recompute(net, x), full_graph=True)(x)

    np.testing.assert_allclose(gradients(traced), gradients(plain), rtol=1e-5, atol=1e-6)
