"""The garbage collector frees cycles that pass through the tape, and nothing that is in use."""

import gc
import weakref

import pytest

import proa


class Watcher:
    """Something that a function on the tape refers to, and that refers to tensors."""

    calls = 0

    def hook(self, grad):
        self.calls += 1

    def same(self, tensor):
        return tensor


class Doubled(proa.autograd.PyLayer):
    @staticmethod
    def forward(ctx, x, watcher):
        ctx.save_for_backward(x)
        ctx.watcher = watcher
        return x * 2

    @staticmethod
    def backward(ctx, grad):
        ctx.watcher.hook(ctx.saved_tensor()[0])
        return grad * 2


def on_itself(watcher, x):
    watcher.y = x * 2
    watcher.y.register_hook(watcher.hook)
    return watcher.y


def on_a_leaf(watcher, x):
    x.register_hook(watcher.hook)
    watcher.x, watcher.y = x, x * 2
    return watcher.y


def behind_several_tensors(watcher, x):
    hidden = on_itself(watcher, x)
    watcher.outputs = [hidden + hidden.tanh(), hidden * 3]
    return watcher.outputs[0]


def behind_views(watcher, x):
    hidden = on_itself(watcher, x)
    watcher.views = [hidden[:1], hidden[1:].scale_(2)]
    return hidden


def in_a_py_layer(watcher, x):
    watcher.z = Doubled.apply(x, watcher)
    return watcher.z


def behind_a_saved_tensor(watcher, x):
    return in_a_py_layer(watcher, on_itself(watcher, x))


def in_an_unpack_hook(watcher, x):
    def unpack(tensor):
        watcher.hook(tensor)
        return tensor

    with proa.autograd.saved_tensors_hooks(watcher.same, unpack):
        watcher.y = Doubled.apply(x.exp(), None).detach() + x.exp()
        watcher.z = Doubled.apply(x, watcher)
    return watcher.y


CYCLES = [
    on_itself,
    on_a_leaf,
    behind_several_tensors,
    behind_views,
    in_a_py_layer,
    behind_a_saved_tensor,
    in_an_unpack_hook,
]


def build(cycle):
    watcher = Watcher()
    result = cycle(watcher, proa.to_tensor([1.0, 2.0], stop_gradient=False))
    return weakref.ref(watcher), result


@pytest.mark.parametrize("cycle", CYCLES)
@pytest.mark.parametrize("generation", [0, 2])
def test_a_cycle_is_freed(cycle, generation):
    gc.collect()
    watcher = build(cycle)[0]
    gc.collect(generation)
    assert watcher() is None


@pytest.mark.parametrize("cycle", CYCLES)
def test_a_cycle_lives_while_a_later_result_needs_it(cycle):
    watcher, result = build(cycle)
    loss = result.sum()
    del result
    for generation in (0, 1, 2):
        gc.collect(generation)
    alive = watcher()
    loss.backward()
    assert alive.calls > 0
    del loss, alive
    gc.collect()
    assert watcher() is None


def test_a_finalizer_may_put_a_cycle_back_in_use():
    rescued, seen = [], []

    class Rescuer(Watcher):
        def hook(self, grad):
            seen.append(self.y.tolist())

        def __del__(self):
            rescued.append(self.y.sum())

    on_itself(Rescuer(), proa.to_tensor([1.0], stop_gradient=False))
    gc.collect()
    rescued.pop().backward()
    assert seen == [[2]]


def test_a_long_tape_is_looked_through_without_recursion():
    watcher = Watcher()
    y = on_itself(watcher, proa.to_tensor([1.0], stop_gradient=False))
    for _ in range(50000):
        y = y + 1
    watcher.y = y
    gone = weakref.ref(watcher)
    del watcher, y
    gc.collect()
    assert gone() is None
