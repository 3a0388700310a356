"""Writes through views: their values and their gradients."""

import random

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import proa


def leaf(array):
    return proa.to_tensor(np.asarray(array, "float64"), stop_gradient=False)


def diagonal_of(x, offset):
    picked = x.diagonal(offset, 0, x.ndim - 1)
    picked.flags.writeable = True
    return picked


def draw_view(rng, x):
    """A view of x, as a function of an array and one of a tensor. It has at least one element."""
    axis = rng.randrange(x.ndim)
    size = x.shape[axis]
    at, before = rng.randrange(size), (slice(None),) * axis
    index = (*before, slice(at, None, rng.choice([1, 1, 2, -1])))
    perm = rng.sample(range(x.ndim), x.ndim)
    width, step = rng.randint(1, size), rng.randint(1, 3)
    windows = (*before, slice(None, None, step))
    choices = [
        (lambda a: a[index], lambda t: t[index]),
        (lambda a: a.transpose(perm), lambda t: t.transpose(perm)),
        (lambda a: a.reshape(-1), lambda t: t.flatten()),
        (lambda a: a.copy(), lambda t: t.cast("float64")),
    ]
    if x.ndim < 4:
        choices += [
            (lambda a: np.expand_dims(a, axis), lambda t: t.unsqueeze(axis)),
            (
                lambda a: sliding_window_view(a, width, axis, writeable=True)[windows],
                lambda t: t.unfold(axis, width, step),
            ),
        ]
    if x.ndim > 1:
        offset = rng.randint(1 - x.shape[0], x.shape[-1] - 1)
        choices += [
            (lambda a: a[(*before, at)], lambda t: t.unbind(axis)[at]),
            (lambda a: diagonal_of(a, offset), lambda t: t.diagonal(offset, 0, -1)),
        ]
    return rng.choice(choices)


def may_repeat(x):
    """Whether an axis steps no further than the finer ones reach."""
    reach = 0
    for step, size in sorted((abs(s), n) for s, n in zip(x.strides, x.shape, strict=True) if n > 1):
        if step <= reach:
            return True
        reach += step * (size - 1)
    return False


def draw_write(rng, x):
    """A write to x that may use a number s, again for an array and for a tensor."""
    at = rng.randrange(x.shape[0])
    mask = np.arange(x.size).reshape(x.shape) % 2 == 0

    def put(key, value):
        return lambda a, s: a.__setitem__(key, value(a, s))

    return rng.choice(
        [
            (put(..., lambda a, s: a + s), lambda t, s: t.add_(s)),
            (put(..., lambda a, s: a * s), lambda t, s: t.multiply_(s)),
            (put(..., lambda a, s: a * 1.5), lambda t, s: t.scale_(1.5)),
            (put(..., lambda a, s: np.tanh(a)), lambda t, s: t.tanh_()),
            (put(..., lambda a, s: 0.5), lambda t, s: t.fill_(0.5)),
            (put(..., lambda a, s: 0), lambda t, s: proa.assign(proa.zeros_like(t), t)),
            (put(mask, lambda a, s: s), lambda t, s: t.__setitem__(proa.to_tensor(mask), s)),
            (put(at, lambda a, s: s),) * 2,
            (put(slice(at, None), lambda a, s: a[at:] * a[at:] * 0.5),) * 2,
        ]
    )


def draw_program(rng, x):
    """Steps over a list of tensors. The first is computed from x, and the second is constant."""
    arrays, steps = [x.copy(), np.ones_like(x)], []
    for _ in range(rng.randint(3, 10)):
        i, j = rng.randrange(len(arrays)), rng.randrange(len(arrays))
        if rng.random() < 0.5:
            steps.append((i, None, draw_view(rng, arrays[i])))
            arrays.append(steps[-1][2][0](arrays[i]))
        elif not may_repeat(arrays[i]):
            steps.append((i, j, draw_write(rng, arrays[i])))
    return steps


def run(steps, x, ones, side):
    values = [x * 1, ones]
    for i, j, functions in steps:
        if j is None:
            values.append(functions[side](values[i]))
        else:
            functions[side](values[i], values[j].mean())
    return values


def slope(function, x, direction):
    return (function(x + 1e-6 * direction) - function(x - 1e-6 * direction)) / 2e-6


@pytest.mark.parametrize("seed", range(300))
def test_chains_of_views_and_writes_agree_with_numpy(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    start = numbers.uniform(-1, 1, [rng.randint(1, 4) for _ in range(rng.randint(1, 3))])
    steps = draw_program(rng, start)
    wanted = run(steps, start, np.ones_like(start), 0)
    weights = [numbers.normal(size=each.shape) for each in wanted]
    used = rng.sample(range(len(wanted)), 2)

    def expected_loss(x):
        arrays = run(steps, x, np.ones_like(x), 0)
        return sum((arrays[i] ** 2 * weights[i]).sum() for i in used) + (x**2).sum()

    def gradient(at):
        x = leaf(at)
        tensors = run(steps, x, proa.ones_like(x), 1)
        loss = sum((tensors[i] ** 2 * proa.to_tensor(weights[i])).sum() for i in used)
        return x, tensors, proa.grad(loss + (x**2).sum(), x, create_graph=True)[0]

    x, tensors, first = gradient(start)
    for tensor, array in zip(tensors, wanted, strict=True):
        np.testing.assert_allclose(tensor.numpy(), array, atol=1e-12)
    direction = numbers.normal(size=start.shape)
    along = (first * proa.to_tensor(direction)).sum()
    assert along.item() == pytest.approx(slope(expected_loss, start, direction), 1e-5, 1e-6)
    second = slope(lambda at: gradient(at)[2].numpy(), start, direction)
    np.testing.assert_allclose(proa.grad(along, x)[0].numpy(), second, 1e-5, 1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (2, 3)])
@pytest.mark.parametrize("index", [0, (slice(None), 0), (slice(None), slice(2)), ...])
def test_a_part_can_be_replaced_by_a_function_of_itself_at_any_size(shape, index):
    x = leaf(np.full(shape, 3))
    y = x * 1
    y[index] = y[index] * y[index]
    y.sum().backward()
    wanted = np.ones(shape)
    wanted[index] = 6
    assert x.grad.tolist() == wanted.tolist()


@pytest.mark.parametrize("batch", [1, 2])
def test_a_detached_part_is_saved_as_a_view_is(batch):
    y, gain = proa.full([batch, 3], 2, "float64"), leaf(5)
    y[:, :2] = y[:, :2].detach() * gain
    y.sum().backward()
    assert gain.grad.item() == 4 * batch


def test_a_saved_tensor_that_is_written_through_a_view_is_refused():
    y = leaf([[1, 2]]).exp()
    y[0].scale_(2)
    with pytest.raises(RuntimeError, match=r"exp.*modified by an inplace"):
        y.sum().backward()


def test_a_write_is_noticed_when_a_pack_hook_keeps_the_tensor_itself():
    with proa.autograd.saved_tensors_hooks(lambda x: x, lambda x: x):
        y = leaf([1, 2]).exp()
    y.scale_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.sum().backward()


def test_writes_pass_between_complex_numbers_and_their_parts():
    x, gain = leaf([[1, 2], [3, 4]]), leaf(5)
    pairs = x * 1
    numbers = proa.as_complex(pairs)
    numbers.imag().multiply_(gain)
    numbers[1:].multiply_(proa.to_tensor([1j], "complex128"))
    assert pairs.tolist() == proa.as_real(numbers).tolist() == [[1, 10], [-20, 3]]
    pairs.sum().backward()
    assert (x.grad.tolist(), gain.grad.item()) == ([[1, 5], [1, -5]], -2)


def test_a_parameter_can_be_set_through_a_view_and_stays_a_leaf():
    weight = leaf([[1, 2], [3, 4]])
    weight[0].zero_()
    weight[1][0] = 5
    (weight * weight).sum().backward()
    assert weight.is_leaf
    assert weight.grad.tolist() == [[0, 0], [10, 8]]


def test_a_view_that_was_given_its_own_stop_gradient_keeps_it():
    data, y = proa.zeros([2, 2], "float64"), leaf([[1, 2], [3, 4]]) * 1
    trained, stopped = data[0], y[0]
    trained.stop_gradient, stopped.stop_gradient = False, True
    data.add_(y)
    y.scale_(2)
    assert trained.is_leaf
    assert stopped.stop_gradient


def test_views_follow_a_base_that_was_reshaped_in_place():
    x = leaf([[1, 2], [3, 4]])
    y = x * 1
    row = y[0]
    y.transpose_([1, 0]).unsqueeze_(0)
    row.scale_(3)
    y[0, 1].sum().backward()
    assert x.grad.tolist() == [[0, 3], [0, 1]]


def test_a_retained_gradient_and_a_hook_outlast_a_write_to_another_row():
    y = leaf([[1, 2], [3, 4]]) * 1
    y.retain_grads()
    first, second = y.unbind()
    seen = []
    first.register_hook(lambda grad: seen.append(grad.tolist()))
    second.scale_(2)
    (3 * first.sum() + y.sum()).backward()
    assert (seen, y.grad.tolist()) == ([[3, 3]], [[4, 4], [2, 2]])


def test_an_infinite_gradient_does_not_reach_what_was_overwritten():
    x = leaf([4, 4])
    y = x * 1
    proa.assign(proa.zeros([1], "float64"), y[:1])
    y.sqrt().sum().backward()
    assert x.grad.tolist() == [0, 0.25]


def test_overlapping_windows_are_written_only_where_the_result_is_clear():
    x = proa.zeros([4])
    x.unfold(0, 2, 1)[0] = 5
    assert x.tolist() == [5, 5, 0, 0]
    y = leaf([1, 2, 3]) * 1
    with pytest.raises(ValueError, match="overlapping windows"):
        y.unfold(0, 2, 1).scale_(2)
    assert y.tolist() == [1, 2, 3]


def test_a_view_of_overlapping_windows_counts_each_element_once():
    x = leaf([1, 2, 3])
    windows = x.unfold(0, 2, 1)
    (windows.diagonal(1).sum() + 10 * windows.unfold(0, 1, 1).sum()).backward()
    assert x.grad.tolist() == [10, 21, 10]


def test_a_py_layer_that_returns_its_input_keeps_both_gradients_right():
    class Reversed(proa.autograd.PyLayer):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, grad: -grad)

    x = leaf([1])
    y = x * 1
    z = Reversed.apply(y).scale_(3)
    (10 * y + z).backward()
    assert (y.item(), x.grad.item()) == (1, 7)


def test_grad_leaves_the_graph_for_another_pass():
    x = leaf([0.5])
    y = (x * x).exp()
    slopes = [proa.grad(y, x, retain_graph=retain)[0].item() for retain in (None, False, None)]
    y.backward()
    assert slopes == [x.grad.item()] * 3
