"""The eager tape."""

import threading

import numpy as np
import pytest

import proa
from proa.incubate.autograd import Hessian, jvp, vjp


def leaf(*values):
    return proa.to_tensor(values, "float32", stop_gradient=False)


def test_gradients_accumulate_until_they_are_cleared():
    x = leaf(1, 2)
    for _ in range(2):
        (x * x + x).sum().backward()
    assert x.grad.tolist() == [6, 10]
    x.clear_grad()
    assert x.grad.tolist() == [0, 0]


def test_a_graph_is_freed_unless_it_is_retained():
    y = leaf(1, 2).exp().sum()
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_higher_orders():
    x = leaf(2)
    y = x**4
    for expected in (32, 48, 48):
        (y,) = proa.grad(y, x, create_graph=True)
        assert y.item() == expected
    assert x.grad is None


def test_a_hook_replaces_a_gradient_until_it_is_removed():
    x = leaf(1)
    hook = x.register_hook(lambda grad: grad * 10)
    (x * 2).backward()
    hook.remove()
    (x * 2).backward()
    assert x.grad.item() == 22


def test_writes_in_place_are_checked():
    x = leaf(1, 2)
    with pytest.raises(ValueError, match="leaf"):
        x.add_(x)
    y = x.exp()
    y.scale_(2)
    with pytest.raises(RuntimeError, match="exp"):
        y.sum().backward()
    z = x * 3
    z[0] = 0
    z.sum().backward()
    assert x.grad.tolist() == [0, 3]


def test_no_grad_belongs_to_its_thread():
    x, found = leaf(1), []
    with proa.no_grad():
        thread = threading.Thread(target=lambda: found.append((x * 2).stop_gradient))
        thread.start()
        thread.join()
        assert (x * 2).stop_gradient
    assert found == [False]


def test_a_long_chain_is_freed_without_recursion():
    y = x = leaf(0)
    for _ in range(100000):
        y = y + 1
    y.backward()
    del y
    assert x.grad.item() == 1


class Swapped(proa.autograd.PyLayer):
    @staticmethod
    def forward(ctx, a, b):
        ctx.save_for_backward(a)
        return b * 1, a * 1

    @staticmethod
    def backward(ctx, first, second):
        return second + ctx.saved_tensor()[0], first


def test_a_py_layer_has_its_own_backward():
    a, b = leaf(5), leaf(7)
    (Swapped.apply(a, b)[0] * 2).backward()
    assert (a.grad.item(), b.grad.item()) == (5, 2)


def test_jacobian_products():
    matrix = np.array([[1, 2], [3, 4], [5, 6]], "float32")

    def function(x):
        return proa.to_tensor(matrix) @ (x * x)

    x = proa.to_tensor([1.0, -2.0])
    jacobian = matrix * 2 * x.numpy()
    assert jvp(function, x, x)[1].tolist() == (jacobian @ x.numpy()).tolist()
    assert vjp(function, x)[1].tolist() == jacobian.sum(0).tolist()
    assert Hessian(lambda x: function(x).sum(), x)[:].tolist() == [[18, 0], [0, 24]]
