"""Optimizers, schedules and clipping."""

import numpy as np
import pytest

import proa
from proa import nn, optimizer
from proa.optimizer import lr

START = np.array([3, -4], "float32")
KINDS = (
    optimizer.SGD,
    optimizer.Momentum,
    optimizer.Adam,
    optimizer.AdamW,
    optimizer.Lamb,
    optimizer.RMSProp,
    optimizer.Adagrad,
    optimizer.Adadelta,
    optimizer.Adamax,
    optimizer.NAdam,
    optimizer.RAdam,
    optimizer.Rprop,
    lambda rate, **named: optimizer.ASGD(rate, 2, **named),
)


def weight():
    return proa.create_parameter(
        [2], "float32", "w", default_initializer=nn.initializer.Assign(START)
    )


def descend(w, chosen, steps=1):
    for _ in range(steps):
        (w * w / 2).sum().backward()
        chosen.step()
        chosen.clear_grad()
    return w.numpy()


@pytest.mark.parametrize(
    ("kind", "options", "step"),
    [
        (optimizer.SGD, {"weight_decay": 0.5}, 1.5 * START),
        (optimizer.SGD, {"weight_decay": proa.regularizer.L1Decay(1)}, [4, -5]),
        (optimizer.SGD, {"grad_clip": nn.ClipGradByGlobalNorm(1)}, START / 5),
        (optimizer.SGD, {"grad_clip": nn.ClipGradByValue(3.5)}, [3, -3.5]),
        (optimizer.SGD, {"weight_decay": proa.regularizer.L2Decay(2)}, 3 * START),
        (optimizer.SGD, {"grad_clip": nn.ClipGradByNorm(2.5)}, START / 2),
        (optimizer.SGD, {"grad_clip": nn.ClipGradByGlobalNorm(9, auto_skip_clip=True)}, START),
        (optimizer.Momentum, {"momentum": 0.5, "use_nesterov": True}, 1.5 * START),
        (optimizer.Momentum, {"rescale_grad": 0.5, "weight_decay": 2}, 2.5 * START),
        (optimizer.Adam, {}, [1, -1]),
        (optimizer.AdamW, {"weight_decay": 1}, [4, -5]),
        (optimizer.Lamb, {"lamb_weight_decay": 1}, np.array([4, -5]) * 5 / 41**0.5),
        (optimizer.RMSProp, {"rho": 0.75}, [2, -2]),
        (optimizer.RMSProp, {"rho": 0.5, "centered": True}, [2, -2]),
        (optimizer.Adagrad, {"initial_accumulator_value": 9}, [0.5**0.5, -0.8]),
        (optimizer.Adadelta, {"rho": 0, "epsilon": 9}, [4.5**0.5, -2.4]),
        (optimizer.Adamax, {"epsilon": 3.5}, [3 / 3.5, -1]),
    ],
)
def test_the_first_step(kind, options, step):
    w = weight()
    found = descend(w, kind(0.1, parameters=[w], **options))
    np.testing.assert_allclose(found, START - 0.1 * np.array(step), rtol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_program_takes_the_same_steps(kind):
    w = weight()
    expected = descend(w, kind(0.1, parameters=[w]), 3)
    main, startup = proa.static.Program(), proa.static.Program()
    proa.enable_static()
    try:
        with proa.static.program_guard(main, startup):
            w = weight()
            kind(0.1).minimize((w * w / 2).sum())
    finally:
        proa.disable_static()
    for program in (startup, main, main, main):
        proa.static.Executor().run(program)
    np.testing.assert_allclose(w.numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_training_resumes_from_a_state_dict(kind, tmp_path):
    w, twin = weight(), weight()
    first, second = kind(0.1, parameters=[w]), kind(0.1, parameters=[twin])
    twin.set_value(descend(w, first, 2))
    proa.save(first.state_dict(), tmp_path / "state.pdopt")
    second.set_state_dict(proa.load(tmp_path / "state.pdopt"))
    assert descend(twin, second, 2).tolist() == descend(w, first, 2).tolist()


@pytest.mark.parametrize(
    ("kind", "options", "state"),
    [
        (optimizer.Adagrad, {}, "moment"),
        (optimizer.Adadelta, {}, "_avg_squared_grad _avg_squared_update"),
        (optimizer.Adamax, {}, "moment inf_norm beta1_pow_acc"),
        (optimizer.RMSProp, {"centered": True}, "momentum mean_square mean_grad"),
        (
            optimizer.Adam,
            {"amsgrad": True, "beta1": proa.to_tensor(0.5)},
            "moment1 moment2 moment2_max beta1_pow_acc beta2_pow_acc",
        ),
    ],
)
def test_an_update_is_paddles_op_on_state_of_paddles_names(kind, options, state):
    w = weight()
    chosen = kind(0.1, parameters=[w], **options)
    descend(w, chosen)
    assert chosen.state_dict().keys() == {f"{w.name}_{each}_0" for each in state.split()}
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            added, _ = kind(0.1, **options).minimize(weight().sum())
    finally:
        proa.disable_static()
    names = {each.name() for each in added}
    assert names - {"pd_op.full", "pd_op.scale"} == {f"pd_op.{kind.__name__.lower()}"}


def test_adamax_corrects_the_bias_of_each_step():
    w = weight()
    expected, mean, norm = START, 0, 0
    for step in range(1, 5):
        mean, norm = (mean + expected) / 2, np.maximum(abs(expected), norm * 0.75)
        expected = expected - mean / (1 - 0.5**step) / norm
    found = descend(w, optimizer.Adamax(1, 0.5, 0.75, 0, [w]), 4)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_beta_that_leaves_its_range_stops_the_step():
    w, beta = weight(), proa.to_tensor(0.5)
    chosen = optimizer.Adam(0.1, beta, parameters=[w])
    before = descend(w, chosen)
    beta.set_value(np.float32(1))
    with pytest.raises(ValueError, match="beta1 must be from 0 to below 1, but is 1"):
        descend(w, chosen)
    assert w.tolist() == before.tolist()


def test_a_group_has_settings_of_its_own():
    w = weight()
    chosen = optimizer.SGD(0.1, [{"params": [w], "learning_rate": 2, "weight_decay": 1.0}])
    np.testing.assert_allclose(descend(w, chosen), 0.6 * START, rtol=1e-6)


@pytest.mark.parametrize(("kind", "left"), [(optimizer.SGD, 0.8), (optimizer.Momentum, 0.9)])
def test_a_groups_decay_of_none_means_what_it_does_in_paddle(kind, left):
    w = weight()
    chosen = kind(0.1, parameters=[{"params": [w], "weight_decay": None}], weight_decay=1.0)
    np.testing.assert_allclose(descend(w, chosen), left * START, rtol=1e-6)


def test_a_group_can_be_exempt_from_lambs_decay():
    w = weight()
    group = {"params": [w], "exclude_from_weight_decay_fn": lambda parameter: True}
    found = descend(w, optimizer.Lamb(0.1, 1.0, parameters=[group]))
    np.testing.assert_allclose(found, START - [0.1, -0.1], rtol=1e-5)


def test_a_group_keeps_a_setting_of_the_users(recwarn):
    w = weight()
    chosen = optimizer.SGD(0.1, [{"params": [w], "lr_scale": 2}])
    assert not recwarn
    assert chosen._param_groups[0]["lr_scale"] == 2
    np.testing.assert_allclose(descend(w, chosen), 0.9 * START, rtol=1e-6)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (lr.StepDecay(1, 2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
        (lr.MultiStepDecay(1, [1, 3], 0.5), [1, 0.5, 0.5, 0.25]),
        (lr.PiecewiseDecay([2], [3, 1]), [3, 3, 1]),
        (lr.PiecewiseDecay([1], [3, 2, 1]), [3, 1, 1]),
        (lr.PiecewiseDecay([3, 1], [3, 2, 1]), [3, 3, 3, 1]),
        (lr.CosineAnnealingDecay(1, 3), [1, 0.75, 0.25, 0, 0.25]),
        (lr.PolynomialDecay(1, 2, 0, 2), [1, 0.25, 0, 0]),
        (lr.NoamDecay(4, 1), [0, 0.5, 8**-0.5]),
        (lr.LinearWarmup(lr.ExponentialDecay(1, 0.5), 2, 0, 1), [0, 0.5, 1, 0.5]),
        (lr.LambdaDecay(2, lambda epoch: 1 / (1 + epoch)), [2, 1, 2 / 3]),
        (lr.CyclicLR(1, 3, 1, 2), [1, 3, 2, 1, 3, 2]),
        (lr.CyclicLR(1, 3, 1, mode="triangular2"), [1, 3, 1, 2, 1, 1.5]),
        (lr.CyclicLR(1, 3, 1, mode="exp_range", exp_gamma=0.5), [1, 2, 1, 1.25]),
        (lr.CyclicLR(0, 1, 1, scale_fn=lambda cycle: cycle), [0, 1, 0, 2]),
        (lr.CyclicLR(0, 1, 1, scale_fn=lambda step: step, scale_mode="iterations"), [0, 1, 0, 3]),
        (lr.OneCycleLR(8, 6, 4, 0, 0.5), [2, 5, 8, 6, 2, 0]),
        (lr.OneCycleLR(8, 6, 4, 1, 1 / 3, "linear", True), [2, 8, 2, 5 / 3, 4 / 3, 1]),
        (lr.OneCycleLR(8, 3, 4, 0, 1 / 3), [8, 4, 0]),
    ],
)
def test_schedules(schedule, rates):
    for rate in rates:
        assert schedule() == pytest.approx(rate)
        schedule.step()


def test_one_cycle_ends():
    assert lr.OneCycleLR(1, 5, anneal_strategy="linear", last_epoch=4)() == 0
    schedule = lr.OneCycleLR(1, 4, end_learning_rate=0.25, phase_pct=0.5, last_epoch=2)
    assert schedule() == 0.25
    schedule.step()
    assert schedule() == pytest.approx(0.625)
    with pytest.raises(ValueError, match="total_steps"):
        schedule.step()


def test_a_plateau_lowers_the_rate():
    schedule, rates = lr.ReduceOnPlateau(1, "MAX", 0.5, patience=1, cooldown=1, min_lr=0.3), []
    for metric in (1, 2, 2, 2, 2, 2, 2):
        schedule.step(proa.to_tensor(metric))
        rates.append(schedule())
    assert rates == [1, 1, 1, 0.5, 0.5, 0.5, 0.3]


def test_an_optimizer_follows_a_custom_schedule():
    class Halving(lr.LRScheduler):
        def get_lr(self):
            return self.base_lr / 2**self.last_epoch

    w, schedule = weight(), Halving(0.5)
    chosen = optimizer.SGD(schedule, [w])
    descend(w, chosen)
    schedule.step()
    np.testing.assert_allclose(descend(w, chosen), START * 0.5 * 0.75)


@pytest.mark.parametrize(("kind", "decay"), [(optimizer.Adam, 0), (optimizer.AdamW, 0.25)])
def test_amsgrad_divides_by_the_largest_second_moment(kind, decay):
    w = weight()
    chosen = kind(1, 0.5, 0.25, parameters=[w], weight_decay=decay, amsgrad=True)
    expected, mean, square, peak = START, 0, 0, 0
    for step in range(1, 5):
        mean, square = (mean + expected) / 2, (square + 3 * expected**2) / 4
        peak = np.maximum(peak, square)
        change = mean / (1 - 0.5**step) / np.sqrt(peak / (1 - 0.25**step))
        expected = expected * (1 - decay) - change
    np.testing.assert_allclose(descend(w, chosen, 4), expected, rtol=1e-4)
    np.testing.assert_allclose(chosen.state_dict()[f"{w.name}_moment2_max_0"], peak, rtol=1e-5)


@pytest.mark.parametrize("is_static", [False, True])
def test_settings_in_tensors_are_read_at_each_step(is_static):
    numbers = {"beta1": 0.5, "beta2": 0.75, "epsilon": 0.125, "weight_decay": 0.25}
    w = weight()
    chosen = optimizer.AdamW(0.1, parameters=[w], **numbers)
    descend(w, chosen, 2)
    chosen._weight_decay = 0
    expected = descend(w, chosen)

    tensors = {key: proa.to_tensor([value]) for key, value in numbers.items()}
    w, main, startup = weight(), proa.static.Program(), proa.static.Program()
    chosen = optimizer.AdamW(0.1, parameters=[w], **tensors)
    if is_static:
        proa.enable_static()
        try:
            with proa.static.program_guard(main, startup):
                chosen.minimize((w * w / 2).sum())
        finally:
            proa.disable_static()
        proa.static.Executor().run(startup)
    for decay in (0.25, 0.25, 0):
        tensors["weight_decay"].set_value(np.array([decay], "float32"))
        proa.static.Executor().run(main) if is_static else descend(w, chosen)
    np.testing.assert_allclose(w.numpy(), expected, rtol=1e-5)


def test_lazy_mode_is_refused_where_it_would_matter():
    layer = nn.Embedding(2, 1, sparse=True)
    layer(proa.to_tensor([0])).backward()
    with pytest.raises(NotImplementedError, match="lazy_mode"):
        optimizer.Adam(parameters=layer.parameters(), lazy_mode=True).step()


def test_gradients_can_be_changed_before_they_are_applied():
    w = weight()
    chosen, loss = optimizer.SGD(0.25, [w]), (w * w / 2).sum()
    loss.backward()
    chosen.apply_gradients([(each, grad * 2) for each, grad in chosen.backward(loss)])
    np.testing.assert_allclose(w.numpy(), START / 2)
