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
        (optimizer.Momentum, {"momentum": 0.5, "use_nesterov": True}, 1.5 * START),
        (optimizer.Momentum, {"rescale_grad": 0.5, "weight_decay": 2}, 2.5 * START),
        (optimizer.Adam, {}, [1, -1]),
        (optimizer.AdamW, {"weight_decay": 1}, [4, -5]),
        (optimizer.Lamb, {"lamb_weight_decay": 1}, np.array([4, -5]) * 5 / 41**0.5),
        (optimizer.RMSProp, {"rho": 0.75}, [2, -2]),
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


def test_a_group_has_settings_of_its_own():
    w = weight()
    chosen = optimizer.SGD(0.1, [{"params": [w], "learning_rate": 2, "weight_decay": 1.0}])
    np.testing.assert_allclose(descend(w, chosen), 0.6 * START, rtol=1e-6)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (lr.StepDecay(1, 2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
        (lr.MultiStepDecay(1, [1, 3], 0.5), [1, 0.5, 0.5, 0.25]),
        (lr.PiecewiseDecay([2], [3, 1]), [3, 3, 1]),
        (lr.CosineAnnealingDecay(1, 3), [1, 0.75, 0.25, 0, 0.25]),
        (lr.PolynomialDecay(1, 2, 0, 2), [1, 0.25, 0, 0]),
        (lr.NoamDecay(4, 1), [0, 0.5, 8**-0.5]),
        (lr.LinearWarmup(lr.ExponentialDecay(1, 0.5), 2, 0, 1), [0, 0.5, 1, 0.5]),
    ],
)
def test_schedules(schedule, rates):
    for rate in rates:
        assert schedule() == pytest.approx(rate)
        schedule.step()
