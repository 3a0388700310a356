"""Jacobians, PyLayers, hooks, retained gradients, and gradients of integers."""

import gc
import weakref

import numpy as np
import pytest

import proa
from proa.autograd import PyLayer, hessian, ir_backward, jacobian
from proa.autograd.backward_utils import ValueDict, ValueSet
from proa.incubate.autograd import forward_grad

MATRIX = np.arange(6.0).reshape(2, 3)


def leaf(values, dtype="float64"):
    return proa.to_tensor(values, dtype, stop_gradient=False)


def layer(forward, backward):
    return type(
        "Custom", (PyLayer,), {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    )


@pytest.mark.parametrize(
    "index",
    [np.s_[:], np.s_[-1], np.s_[:, 1], np.s_[::-1, 1:], np.s_[..., 0], np.s_[2, 1], np.s_[3:]],
)
def test_a_jacobian_is_indexed_as_its_matrix(index):
    x = leaf([1, -2])
    found = jacobian((x * x) @ proa.to_tensor(MATRIX), x)
    assert found.shape == [3, 2]
    np.testing.assert_array_equal(found[index].numpy(), (MATRIX.T * [2, -4])[index], strict=True)


def test_a_jacobian_computes_only_the_rows_that_are_read():
    x, passes = leaf([1, 2, 3]), []
    y = x * x
    y.register_hook(lambda grad: passes.append(grad.tolist()))
    found = jacobian(y, x)
    assert (found[1, 1].item(), found[1].tolist(), passes) == (4, [0, 4, 0], [[0, 1, 0]])
    assert (1 + found @ found).diagonal().tolist() == [5, 17, 37]


def test_jacobians_and_hessians_of_a_batch_and_of_several_tensors():
    x, y, unused = leaf(MATRIX), leaf([1, 2]), leaf([0, 0])
    z = (x**3).sum(1) * y
    by_x, by_y, by_unused = jacobian(z, (x, y, unused), batch_axis=0)
    assert by_x[:].tolist() == (3 * MATRIX**2 * [[1], [2]]).tolist()
    assert (by_y.tolist(), by_unused.tolist()) == ((MATRIX**3).sum(1).tolist(), [0, 0])
    (xx, xy), (yx, yy) = hessian(z, (x, y), batch_axis=0)
    assert xx[1].tolist() == np.diag(12 * MATRIX[1]).tolist()
    assert xy.tolist() == yx.tolist() == (3 * MATRIX**2).tolist()
    assert yy.tolist() == [0, 0]
    with pytest.raises(ValueError, match="one number"):
        hessian(z, y)
    with pytest.raises(ValueError, match="rank 0 or 1"):
        jacobian(z, x)


def test_a_constant_gradient_can_be_differentiated():
    x = leaf([1])
    (slope,) = proa.grad(x * 3, x, create_graph=True)
    assert not slope.stop_gradient
    assert proa.grad(slope, x, allow_unused=True) == [None]


def test_gradients_in_a_program():
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            x = proa.static.data("x", [2], "float64")
            x.stop_gradient = False
            y = x * x
            (backward,) = ir_backward.grad(y, x)
            ((mapped,),) = ir_backward.calc_gradient_helper([y], [])[x]
            forward = forward_grad(y, x, x)
            assert len(ValueSet([x, y]) | ValueSet([x])) == 2
            assert y not in ValueDict({x: 1})
            feed = {"x": np.array([1.0, 3])}
            found = proa.static.Executor().run(feed=feed, fetch_list=[backward, mapped, forward])
    finally:
        proa.disable_static()
    assert [each.tolist() for each in found] == [[2, 6], [2, 6], [2, 18]]


def test_integers_get_a_gradient_in_a_program_too():
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            x, unasked = (proa.static.data(name, [2], "int32") for name in ("x", "unasked"))
            real = proa.static.data("real", [2], "float32")
            x.stop_gradient = real.stop_gradient = False
            y = (x * unasked * real.astype("int32") + (x & x)).astype("float32")
            by_x, *others = proa.static.gradients(y, [x, unasked, real])
            assert others == [None, None]
            ones = np.ones(2, "int32")
            feed = {"x": ones, "unasked": ones * 3, "real": np.array([1.5, 2.5], "float32")}
            (found,) = proa.static.Executor().run(feed=feed, fetch_list=[by_x])
    finally:
        proa.disable_static()
    np.testing.assert_array_equal(found, np.array([3, 6], "int32"), strict=True)


def test_append_backward_takes_persistable_values_for_parameters():
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            x = proa.static.data("x", [2], "float64")
            x.stop_gradient = False
            y = x * 2
            y.persistable = True
            ((found, gradient),) = proa.static.append_backward((y * y).sum())
            (value,) = proa.static.Executor().run(
                feed={"x": np.ones_like(x)}, fetch_list=[gradient]
            )
    finally:
        proa.disable_static()
    assert (found is y, value.tolist()) == (True, [4, 4])


def test_numpy_takes_tensors_beside_arrays():
    x = proa.to_tensor([1, 2])
    assert np.concatenate([np.zeros_like(x), x, np.ones_like(x)]).tolist() == [0, 0, 1, 2, 1, 1]


def test_a_seed_of_one_element_may_have_another_rank():
    x = leaf([2])
    (x * x).sum().backward(leaf([3]))
    assert x.grad.tolist() == [12]


def exp_forward(ctx, x):
    y = x.exp()
    ctx.save_for_backward(y)
    return y


Exp = layer(exp_forward, lambda ctx, grad: grad * ctx.saved_tensor()[0])


def test_a_saved_output_has_its_history():
    x = leaf([1])
    y = Exp.apply(x)
    for _ in range(3):
        (y,) = proa.grad(y, x, create_graph=True)
        assert y.item() == pytest.approx(np.e)


def test_a_saved_output_makes_no_cycle():
    contexts = []

    def forward(ctx, x):
        contexts.append(weakref.ref(ctx))
        return exp_forward(ctx, x)

    gc.disable()
    try:
        layer(forward, Exp.backward).apply(leaf([1]))
        assert contexts[0]() is None
    finally:
        gc.enable()


def test_an_input_that_forward_writes_is_the_output():
    def forward(ctx, x):
        ctx.save_for_backward(x.scale_(5))
        return x

    x = leaf([1])
    y = x * 1
    assert layer(forward, lambda ctx, grad: grad * ctx.container[0] * 2).apply(y) is y
    y.backward()
    assert x.grad.item() == 10


def test_lists_of_tensors_keep_their_nesting():
    def backward(ctx, pair, last):
        return [pair[1], last.astype("float32")], None

    Nested = layer(lambda ctx, xs, others: ([xs[0] * 1, xs[0] * 1], "text", xs[1] * 1), backward)
    a, b = leaf([1]), leaf([1])
    (_, second), text, last = Nested.apply([a, b], others=[a, b])
    (2 * second + 3 * last).backward()
    assert (text, a.grad.item(), b.grad.item()) == ("text", 2, 3)


def test_a_py_layer_may_give_integers_a_gradient():
    x = leaf([1.5])
    rounded = layer(lambda ctx, x: x.astype("int32"), lambda ctx, grad: grad).apply(x)
    (rounded.astype("float32") * 3).backward()
    assert x.grad.item() == 3


def test_what_a_py_layer_returns_is_checked():
    with pytest.raises(ValueError, match="at least one Tensor"):
        layer(lambda ctx, x: 1, None).apply(leaf([1]))
    for given, message in (
        (1, "Tensors or None"),
        ((None, None), "1 gradients"),
        (leaf([1, 2]), "gives"),
    ):
        with pytest.raises(ValueError, match=message):
            layer(lambda ctx, x: x * 2, lambda ctx, grad, given=given: given).apply(
                leaf([1])
            ).backward()


def test_a_py_layer_is_traced_where_its_backward_is_not_needed(tmp_path):
    class Net(proa.nn.Linear):
        def forward(self, x):
            return Exp.apply(super().forward(x))

    net, x = Net(2, 1), proa.ones([1, 2])
    expected = net(x).item()
    with pytest.warns(UserWarning, match="saved without its backward"):
        proa.jit.save(net, str(tmp_path / "net"), [proa.static.InputSpec([None, 2])])
    assert proa.jit.load(str(tmp_path / "net"))(x).item() == pytest.approx(expected)
    net = proa.jit.to_static(net, full_graph=True)
    with proa.no_grad():
        assert net(x).item() == pytest.approx(expected)
    with pytest.raises(RuntimeError, match="backward cannot be traced"):
        net(x)


def test_a_gradient_is_retained_in_its_turn_among_the_hooks():
    x = leaf([1])
    y = x * 1
    y.register_hook(lambda grad: grad * 2)
    y.retain_grads()
    y.register_hook(lambda grad: grad * 3)
    y.retain_grads()
    y.scale_(5).backward()
    assert (y.grad.item(), x.grad.item()) == (10, 30)


def test_an_unused_part_of_a_split_retains_zeros():
    first, second = leaf([1, 2]).split(2)
    second.retain_grads()
    first.backward()
    assert second.grad.tolist() == [0]


def test_hooks_after_accumulation_and_at_the_end():
    x, seen = leaf([1]), []
    x.register_hook(lambda grad: grad * 2)
    x._register_backward_hook(lambda: seen.append(x.grad.item()))
    proa._C.add_backward_final_hook(lambda: seen.append("end"))
    assert proa.grad(x * 3, x)[0].item() == 3
    for _ in range(2):
        (x * 3 + x).backward()
    assert seen == [8, "end", 16]
    with pytest.raises(ValueError, match="only a leaf"):
        (x * 2)._register_backward_hook(print)


def test_the_tape_can_be_walked():
    x = leaf([1])
    node = (x.exp() * x.detach()).grad_fn
    assert (node.name(), [each.name() for each in node.next_functions]) == ("multiply", ["exp"])
    assert x.detach().grad_fn is None


def test_integers_get_a_gradient_only_on_request():
    x, constant, real = leaf([1, 2, 3], "int64"), proa.to_tensor([4, 5]), leaf([1.5, 2.5])
    assert (constant * 2).stop_gradient
    assert real.astype("int64").stop_gradient
    assert (x > 1).stop_gradient
    (x[1:] * constant).sum().backward()
    assert (x.grad.tolist(), x.grad.dtype) == ([0, 4, 5], proa.int64)
    index = leaf([1], "int64")
    (
        real[index] * proa.nn.functional.one_hot(index, 2) * (index & index).astype("float64")
    ).sum().backward()
    assert (real.grad.tolist(), index.grad) == ([0, 1], None)
