"""The methods and attributes through which Paddle's users extend and inspect an optimizer."""

import numpy as np
import pytest

import proa
from proa import nn, optimizer
from proa.optimizer.adamw import AdamW

START = np.array([3, -4], "float32")


def weight(name="w"):
    return proa.nn.Parameter(proa.to_tensor(START), name=name)


def descend(w, chosen, steps=1):
    for _ in range(steps):
        (w * w / 2).sum().backward()
        chosen.step()
        chosen.clear_grad()
    return w.astype("float32").numpy()


class Lagging(optimizer.Optimizer):
    """Steps by the gradient of the step before."""

    def _create_accumulators(self, block, parameters):
        if isinstance(parameters, dict):
            parameters = self._update_param_group(parameters)
        for p in parameters:
            if p.name not in self._already_create_accumulator:
                self._add_accumulator("last", p, fill_value=1)
                self._already_create_accumulator.add(p.name)

    def _append_optimize_op(self, block, param_and_grad):
        if isinstance(param_and_grad, dict):
            param_and_grad = self._update_param_group(param_and_grad)
        p, grad = param_and_grad
        last = self._get_accumulator_master("last", p)
        proa.assign(p - self._create_param_lr(param_and_grad) * last, p)
        proa.assign(grad, last)


class Improvising(Lagging):
    """Makes its state as it goes."""

    _create_accumulators = optimizer.Optimizer._create_accumulators

    def _append_optimize_op(self, block, param_and_grad):
        self._add_accumulator("last", param_and_grad[0], fill_value=1)
        super()._append_optimize_op(block, param_and_grad)


def test_a_new_optimizer_gets_groups_clipping_and_decay():
    w = weight()
    group = {"params": [w], "learning_rate": 0.5, "weight_decay": 1.0}
    chosen = Lagging(1.0, [group], grad_clip=nn.ClipGradByValue(1))
    assert descend(w, chosen, 2).tolist() == [3 - 0.5 - 2, -4 - 0.5 + 2.5]


@pytest.mark.parametrize("kind", [Lagging, Improvising])
def test_a_new_optimizer_resumes(kind):
    w, twin = weight(), weight()
    first, second = kind(0.5, [w]), kind(0.5, [twin])
    twin.set_value(descend(w, first))
    assert list(first.state_dict()) == ["w_last_0"]
    second.set_state_dict(first.state_dict())
    assert descend(twin, second).tolist() == descend(w, first).tolist()


def test_a_new_optimizer_works_in_a_program_in_two_halves():
    main, startup = proa.static.Program(), proa.static.Program()
    proa.enable_static()
    try:
        with proa.static.program_guard(main, startup):
            w = proa.create_parameter(
                [2], "float32", default_initializer=nn.initializer.Assign(START)
            )
            chosen = Lagging(0.5)
            chosen.apply_gradients(chosen.backward((w * w / 2).sum()))
    finally:
        proa.disable_static()
    for program in (startup, main, main, startup, main, main):
        proa.static.Executor().run(program)
    assert w.tolist() == [1, -2.5]


def test_a_subclass_changes_the_rate_around_the_update():
    class Halved(AdamW):
        def _append_optimize_op(self, block, param_and_grad):
            settings = param_and_grad[0].optimize_attr
            settings["learning_rate"] /= 2
            super()._append_optimize_op(block, param_and_grad)
            settings["learning_rate"] *= 2

    w, twin = weight(), weight()
    found = descend(w, Halved(1.0, parameters=[w]), 2)
    assert found.tolist() == descend(twin, AdamW(0.5, parameters=[twin]), 2).tolist()


def test_attributes_are_read_at_each_step():
    w = weight()
    chosen = optimizer.Momentum(0.5, parameters=[w])
    chosen._momentum, chosen._grad_clip = 0, nn.ClipGradByValue(1)
    assert descend(w, chosen, 2).tolist() == [2, -3]
    assert chosen._parameter_list == chosen._param_groups == [w]
    chosen._momentum, chosen._accumulators["velocity"]["w"] = 1, proa.to_tensor([1.0, -1.0]) * 3
    assert descend(w, chosen).tolist() == [0, -1]
    chosen._set_auxiliary_var("found_inf", proa.to_tensor(True))
    assert descend(w, chosen).tolist() == [0, -1]


def test_a_clip_of_the_users():
    class Signs(nn.clip.ClipGradBase):
        def _dygraph_clip(self, params_grads):
            return [(p, grad.sign()) for p, grad in params_grads]

    w = weight()
    assert descend(w, optimizer.SGD(1.0, [w], grad_clip=Signs())).tolist() == [2, -3]


def test_clip_by_norm_and_its_gradient():
    x = proa.to_tensor(START, stop_gradient=False)
    assert nn.clip.clip_by_norm(x, 6).tolist() == [3, -4]
    clipped = nn.clip.clip_by_norm(x, 2.5)
    assert clipped.tolist() == [1.5, -2]
    np.testing.assert_allclose(proa.grad(clipped[0], x)[0], [0.32, 0.24], rtol=1e-6)


def halved(chosen, w):
    original = w.detach().clone()
    w.data = w.astype("float16")
    chosen._use_master_weights({id(w): original})
    return chosen


def test_masters_start_from_the_values_before_the_cast():
    w = weight()
    w.set_value(START + 2**-12)
    chosen = halved(optimizer.Momentum(2**-14, 0.0, [w]), w)
    assert descend(w, chosen).tolist() == [3, -4]
    state = chosen.state_dict()
    assert list(state) == ["w_fp32_master_0_velocity_0", "master_weights"]
    assert state["master_weights"]["w"].name == "w_fp32_master_0"
    assert state["master_weights"]["w"].tolist() == (START + 2**-12 - START * 2**-14).tolist()


@pytest.mark.parametrize("key", ["w_velocity_0", "w_fp32_master_0_velocity_0"])
def test_a_checkpoint_may_come_before_the_cast_and_with_either_key(key):
    w = weight()
    chosen = optimizer.Momentum(2**-14, 1.0, [w])
    chosen.set_state_dict({key: -START, "master_weights": {"w": START + 2**-12}})
    descend(w, halved(chosen, w))
    assert chosen._master_weights["w"].tolist() == (START + 2**-12).tolist()
