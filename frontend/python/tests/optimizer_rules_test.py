"""The rarer optimizers and schedules, against their formulas in NumPy."""

import itertools

import numpy as np
import pytest

import proa
from proa import nn, optimizer
from proa.incubate.optimizer import LookAhead, ModelAverage
from proa.optimizer import lr

START = np.array([3.0, -0.25])


def weight():
    return proa.create_parameter(
        [2], "float64", "w", default_initializer=nn.initializer.Assign(START)
    )


def descend(w, *chosen, steps):
    for _ in range(steps):
        (w * w / 2).sum().backward()
        for each in chosen:
            each.step()
        w.clear_grad()
    return w.numpy()


def test_nadam():
    x, mean, square, product = START, 0, 0, 1
    for t in range(1, 6):
        mu, next_mu = (0.9 * (1 - 0.96 ** (each * 0.5) / 2) for each in (t, t + 1))
        mean, square, product = 0.9 * mean + 0.1 * x, 0.999 * square + 0.001 * x * x, product * mu
        ahead = next_mu * mean / (1 - product * next_mu) + (1 - mu) * x / (1 - product)
        x = x - 0.1 * ahead / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)
    w = weight()
    chosen = optimizer.NAdam(0.1, momentum_decay=0.5, parameters=[w])
    np.testing.assert_allclose(descend(w, chosen, steps=5), x, rtol=1e-9)


def test_radam_before_and_after_it_trusts_the_second_moment():
    x, mean, square, longest = START, 0, 0, 2 / 0.01 - 1
    for t in range(1, 10):
        mean, square = 0.9 * mean + 0.1 * x, 0.99 * square + 0.01 * x * x
        length, step = longest - 2 * t * 0.99**t / (1 - 0.99**t), mean / (1 - 0.9**t)
        if length > 5:
            damping = (length - 4) * (length - 2) * longest / (longest - 4) / (longest - 2) / length
            step = step * np.sqrt(damping * (1 - 0.99**t)) / (np.sqrt(square) + 1e-8)
        x = x - 0.1 * step
    w = weight()
    chosen = optimizer.RAdam(0.1, beta2=0.99, parameters=[w])
    np.testing.assert_allclose(descend(w, chosen, steps=9), x, rtol=1e-8)


def test_asgd_averages_the_last_gradients():
    seen = [START]
    for _ in range(7):
        seen.append(seen[-1] - 0.1 * np.mean(seen[-3:], 0))
    w = weight()
    np.testing.assert_allclose(descend(w, optimizer.ASGD(0.1, 3, [w]), steps=7), seen[-1])


def test_rprop_waits_a_step_after_it_overshoots():
    w = weight()
    chosen = optimizer.Rprop(0.5, (0.125, 0.75), [w], (0.25, 2))
    assert [descend(w, chosen, steps=1).tolist() for _ in range(3)] == [
        [2.5, 0.25],
        [1.75, 0.25],
        [1, 0.125],
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda w: optimizer.ASGD(batch_num=0, parameters=w),
        lambda w: optimizer.NAdam(momentum_decay=-1, parameters=w),
        lambda w: optimizer.RAdam(parameters=[{"params": w, "beta2": 1}]),
        lambda w: optimizer.Rprop(100, parameters=w),
        lambda w: optimizer.Rprop(etas=(1.2, 0.5), parameters=w),
        lambda w: optimizer.RMSProp(0.1, rho=None, parameters=w),
        lambda w: optimizer.SGD(None, w),
    ],
)
def test_a_setting_out_of_range_is_refused(make):
    with pytest.raises(ValueError, match="must"):
        make([weight()])


def rosenbrock(chosen, x, y):
    def closure():
        chosen.clear_grad()
        loss = (1 - x) ** 2 + 10 * (y[0] - x * x) ** 2
        loss.backward()
        return loss

    return closure


def valley():
    return (proa.to_tensor(each, "float64", stop_gradient=False) for each in (-1.0, [2.0]))


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs_finds_the_end_of_a_valley(search):
    x, y = valley()
    groups = [{"params": [x]}, {"params": [y]}]
    chosen = optimizer.LBFGS(max_iter=99, history_size=5, line_search_fn=search, parameters=groups)
    assert chosen.step(rosenbrock(chosen, x, y)).item() == 14
    np.testing.assert_allclose([x.item(), y.item()], 1, atol=1e-4)


def test_lbfgs_resumes_from_a_file(tmp_path):
    found = []
    for is_resumed in (False, True):
        x, y = valley()
        chosen = optimizer.LBFGS(max_iter=3, line_search_fn="strong_wolfe", parameters=[x, y])
        chosen.step(rosenbrock(chosen, x, y))
        if is_resumed:
            proa.save(chosen.state_dict(), tmp_path / "state")
            chosen = optimizer.LBFGS(max_iter=3, line_search_fn="strong_wolfe", parameters=[x, y])
            chosen.set_state_dict(proa.load(tmp_path / "state"))
        chosen.step(rosenbrock(chosen, x, y))
        found.append((x.item(), y.item()))
    assert found[0] == found[1]


def test_a_line_search_backs_away_from_nan():
    x = proa.to_tensor([0.5], stop_gradient=False)
    chosen = optimizer.LBFGS(8, line_search_fn="strong_wolfe", parameters=[x])

    def closure():
        chosen.clear_grad()
        loss = (8 * x - x.log()).sum()
        loss.backward()
        return loss

    chosen.step(closure)
    assert x.item() == pytest.approx(0.125, abs=1e-3)


def run_program(build, steps):
    main, startup = proa.static.Program(), proa.static.Program()
    proa.enable_static()
    try:
        with proa.static.program_guard(main, startup):
            w = weight()
            built = build((w * w / 2).sum())
    finally:
        proa.disable_static()
    for program in (startup, *[main] * steps):
        proa.static.Executor().run(program)
    return w, built


def test_look_ahead():
    # After the first step, of which the slow weights are a copy, come 2, and then 3 more and 1.
    expected = START * 0.5 * (0.75 + 0.25 * 0.5**2) * (0.75 + 0.25 * 0.5**3) * 0.5
    w = weight()
    np.testing.assert_allclose(
        descend(w, LookAhead(optimizer.SGD(0.5, [w]), 0.25, 3), steps=7), expected
    )
    w, _ = run_program(lambda loss: LookAhead(optimizer.SGD(0.5), 0.25, 3).minimize(loss), 7)
    np.testing.assert_allclose(w.numpy(), expected)


@pytest.mark.parametrize("is_static", [False, True])
def test_a_model_average_is_of_the_last_two_windows(is_static):
    def build(loss):
        optimizer.SGD(0.5).minimize(loss)
        return ModelAverage(1, None, 2, 2)

    if is_static:
        w, average = run_program(build, 5)
    else:
        w = weight()
        average = ModelAverage(1, [w], 2, 2)
        descend(w, optimizer.SGD(0.5, [w]), average, steps=5)
    with average.apply():
        np.testing.assert_allclose(w.numpy(), START * np.mean([0.5**3, 0.5**4, 0.5**5]))
    np.testing.assert_allclose(w.numpy(), START * 0.5**5)


def rates(schedule):
    while True:
        yield schedule()
        schedule.step()


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: lr.LinearLR(8, 3, 0.25), [2, 4, 6, 8, 8]),
        (lambda: lr.CosineAnnealingWarmRestarts(4, 3), [4, 3, 1, 4, 3]),
        (lambda: lr.CosineAnnealingWarmRestarts(5, 1, 3, 1), [5, 5, 4, 2, 5]),
    ],
)
def test_a_schedule_and_its_resumption(make, expected):
    assert list(itertools.islice(rates(make()), 5)) == pytest.approx(expected)
    first, second = make(), make()
    first.step(2)
    second.set_state_dict(first.state_dict())
    assert list(itertools.islice(rates(second), 3)) == pytest.approx(expected[2:])


def test_warm_restarts_take_a_fraction_of_an_epoch():
    schedule = lr.CosineAnnealingWarmRestarts(2, 1)
    schedule.step(7.5)
    assert (schedule(), schedule.last_epoch) == (pytest.approx(1), 7)
