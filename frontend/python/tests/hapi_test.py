"""`Model` and its callbacks, against a linear regression that is trained in NumPy; and `flops`."""

import sys
import types

import numpy as np
import pytest

import proa
from proa import callbacks, nn
from proa.static import InputSpec

X = np.random.default_rng(0).standard_normal((10, 3)).astype(np.float32)
Y = X @ np.float32([[1], [-2], [3]])
RATE = 0.1


class Samples(proa.io.Dataset):
    def __getitem__(self, i):
        return X[i], Y[i]

    def __len__(self):
        return len(X)


class Stream(proa.io.IterableDataset):
    def __iter__(self):
        return zip(X, Y, strict=True)


class Count(proa.metric.Metric):
    seen = 0

    def reset(self):
        self.seen = 0

    def update(self, outputs, labels):
        self.seen += len(labels)

    def accumulate(self):
        return self.seen

    def name(self):
        return "count"


def prepared(rate=RATE, kind=proa.optimizer.SGD, inputs=None, **options):
    net = nn.Linear(3, 1, nn.initializer.Constant(0), bias_attr=False)
    model = proa.Model(net, inputs)
    model.prepare(kind(rate, parameters=model.parameters()), nn.MSELoss(), Count(), **options)
    return model


def weights(model):
    return model.network.weight.numpy()


def descended(updates, rates=None):
    """An update is a list of the first rows of its batches of 4."""
    w = np.zeros((3, 1))
    for starts, rate in zip(updates, rates or [RATE] * len(updates), strict=True):
        batches = [(X[i : i + 4], Y[i : i + 4]) for i in starts]
        w = w - rate * sum(2 * x.T @ (x @ w - y) / len(x) for x, y in batches)
    return w


def fit(model, data=None, **options):
    model.fit(
        Samples() if data is None else data,
        **{"batch_size": 4, "shuffle": False, "verbose": 0, **options},
    )
    return model


@pytest.mark.parametrize("data", [Samples(), Stream()])
@pytest.mark.parametrize(
    ("options", "updates"),
    [
        ({"epochs": 2}, [[0], [4], [8]] * 2),
        ({"drop_last": True}, [[0], [4]]),
        ({"accumulate_grad_batches": 2, "epochs": 2}, [[0, 4], [8]] * 2),
        ({"num_iters": 4, "epochs": 9, "eval_data": Samples()}, [[0], [4], [8], [0]]),
    ],
)
def test_fit_descends(data, options, updates):
    np.testing.assert_allclose(weights(fit(prepared(), data, **options)), descended(updates), 1e-5)


@pytest.mark.filterwarnings("ignore:.*(GradScaler|auto_cast)")
@pytest.mark.parametrize("configs", ["O1", {"level": "O2", "init_loss_scaling": 8.0}])
def test_mixed_precision_changes_nothing_on_the_cpu(configs):
    np.testing.assert_allclose(
        weights(fit(prepared(amp_configs=configs))), descended([[0], [4], [8]]), 1e-5
    )


def test_it_trains_in_static_mode():
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            model = proa.Model(
                nn.Linear(3, 1, nn.initializer.Constant(0), False), InputSpec([None, 3], name="x")
            )
            model.prepare(proa.optimizer.SGD(RATE), nn.MSELoss())
            fit(model)
    finally:
        proa.disable_static()
    np.testing.assert_allclose(weights(model), descended([[0], [4], [8]]), 1e-5)


@pytest.mark.parametrize(
    ("stepping", "rates"),
    [
        (None, [0.1, 0.05, 0.025, 0.0125]),
        (callbacks.LRScheduler(False, True), [0.1, 0.1, 0.1, 0.05]),
    ],
)
def test_a_scheduler_is_stepped(stepping, rates):
    model = fit(
        prepared(proa.optimizer.lr.ExponentialDecay(0.1, 0.5)), num_iters=4, callbacks=stepping
    )
    np.testing.assert_allclose(weights(model), descended([[0], [4], [8], [0]], rates), 1e-5)


def test_evaluate_and_predict():
    model = fit(prepared())
    outputs = X @ weights(model)
    scores = model.evaluate(Samples(), 4, verbose=0)
    assert scores == {"loss": [pytest.approx(np.mean((outputs - Y)[8:] ** 2), 1e-4)], "count": 10}
    assert model.evaluate(Samples(), 4, verbose=0, num_iters=2)["count"] == 8
    (stacked,) = model.predict(Samples(), 4, stack_outputs=True, verbose=0)
    np.testing.assert_allclose(stacked, outputs, 1e-5)
    (loss,), _ = model.eval_batch(X, Y)
    assert loss == pytest.approx(np.mean((outputs - Y) ** 2), 1e-4)


def test_training_resumes_from_a_checkpoint(tmp_path):
    whole = fit(prepared(kind=proa.optimizer.Adam), epochs=2, save_dir=str(tmp_path))
    assert {path.stem for path in tmp_path.iterdir()} == {"0", "1", "final"}
    resumed = prepared(kind=proa.optimizer.Adam)
    resumed.load(tmp_path / "0.pdparams")
    np.testing.assert_array_equal(weights(fit(resumed)), weights(whole))


def test_a_checkpoint_that_does_not_fit_changes_nothing_unless_asked(tmp_path):
    proa.Model(nn.Linear(2, 1, bias_attr=nn.initializer.Constant(5))).save(tmp_path / "other")
    model = proa.Model(nn.Linear(3, 1))
    with pytest.raises(ValueError, match=r"weight is \[3, 1\], but \[2, 1\]"):
        model.load(tmp_path / "other")
    assert model.network.bias.item() == 0
    with pytest.warns(UserWarning, match="weight"):
        model.load(tmp_path / "other", skip_mismatch=True)
    assert model.network.bias.item() == 5


def test_an_export_runs(tmp_path):
    with pytest.raises(RuntimeError, match="inputs"):
        prepared().save(tmp_path / "net", training=False)
    model = fit(prepared(inputs=InputSpec([None, 3], name="x")))
    model.save(tmp_path / "net", training=False)
    found = proa.jit.load(str(tmp_path / "net"))(proa.to_tensor(X))
    np.testing.assert_allclose(found.numpy(), X @ weights(model), 1e-5)


def after_each(watcher, model, losses, read):
    watcher.set_model(model)
    watcher.on_train_begin()
    return [watcher.on_eval_end({"loss": [loss]}) or read() for loss in losses]


@pytest.mark.parametrize(("patience", "first"), [(0, 2), (1, 2), (2, 5)])
def test_early_stopping_waits(patience, first):
    model, watcher = prepared(), callbacks.EarlyStopping(patience=patience, min_delta=0.1)
    assert (
        after_each(watcher, model, [5, 4, 4, 3, 2.95, 3], lambda: model.stop_training).index(True)
        == first
    )


def test_early_stopping_ends_one_fit_and_saves_its_best(tmp_path):
    model, watcher = prepared(), callbacks.EarlyStopping("count", "max", patience=2)
    fit(
        model, eval_data=Samples(), epochs=9, callbacks=watcher, save_dir=str(tmp_path), save_freq=9
    )
    fit(model, epochs=2)
    np.testing.assert_allclose(weights(model), descended([[0], [4], [8]] * 5), 1e-5)
    model.load(tmp_path / "best_model")
    np.testing.assert_allclose(weights(model), descended([[0], [4], [8]]), 1e-5)


def test_the_rate_falls_on_a_plateau():
    model = prepared(8.0)
    watcher = callbacks.ReduceLROnPlateau(factor=0.5, patience=2, cooldown=2, min_lr=3)
    assert after_each(watcher, model, [1] * 9, model._optimizer.get_lr) == [
        8,
        8,
        4,
        4,
        4,
        3,
        3,
        3,
        3,
    ]


def test_progress_is_printed(capsys):
    fit(prepared(), verbose=2, log_freq=2, eval_data=Samples())
    lines = capsys.readouterr().out.splitlines()
    heads = [
        "Epoch 1/1",
        "step 2/3",
        "step 3/3",
        "Eval begin...",
        "step 2/3",
        "step 3/3",
        "Eval samples: 10",
    ]
    assert [line.split(" - ")[0] for line in lines] == heads
    assert " - count: 8 - " in lines[1]
    fit(prepared(), verbose=1, log_freq=1)
    bar = capsys.readouterr().out.split("\n")[1].split("\r")
    assert len(bar) == 3 and ">." in bar[0] and "ETA" in bar[0] and "=] - loss" in bar[2]


def test_dashboards_get_each_step_and_epoch(monkeypatch):
    seen = []
    writer = types.SimpleNamespace(
        add_scalar=lambda **x: seen.append(x), close=lambda: seen.append("end")
    )
    run = types.SimpleNamespace(
        log=seen.append, finish=writer.close, define_metric=lambda *_, **__: None
    )
    monkeypatch.setitem(sys.modules, "visualdl", types.SimpleNamespace(LogWriter=lambda _: writer))
    monkeypatch.setitem(sys.modules, "wandb", types.SimpleNamespace(run=None, init=lambda **_: run))
    fit(prepared(), eval_data=Samples(), callbacks=callbacks.VisualDL("log"))
    assert seen[3] == {"tag": "train/count", "step": 2, "value": 8}
    assert seen[-2:] == [{"tag": "eval/count", "step": 0, "value": 10}, "end"]
    fit(prepared(), callbacks=callbacks.WandbCallback())
    assert (seen[-2]["train/step"], seen[-2]["train/count"], seen[-1]) == (3, 10, "end")


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (AssertionError, lambda: fit(proa.Model(nn.Linear(3, 1)))),
        (AssertionError, lambda: prepared().load("absent")),
        (ValueError, lambda: fit(prepared(), [])),
        (ValueError, lambda: prepared(amp_configs="O3")),
        (ValueError, lambda: prepared(amp_configs={"speed": 1})),
        (ValueError, lambda: prepared(inputs=InputSpec([3]))),
        (ValueError, lambda: prepared().save("folder/")),
    ],
)
def test_bad_input_is_refused(error, call):
    with pytest.raises(error):
        call()


def test_flops_counts_multiply_adds_and_leaves_no_trace(capsys):
    net = nn.Sequential(
        nn.Conv2D(4, 6, 3, groups=2), nn.BatchNorm2D(6), nn.Tanh(), nn.Flatten(), nn.Linear(54, 2)
    )
    keys, by_hand = list(net.state_dict()), 54 * (2 * 9 + 1) + 2 * 54 + 54 * 2
    assert proa.flops(net, [1, 4, 5, 5], print_detail=True) == by_hand
    assert "Flatten, Tanh" in capsys.readouterr().out

    def count_tanh(layer, inputs, output):
        layer.total_ops += int(output.numel())

    assert proa.flops(net, [1, 4, 5, 5], {nn.Tanh: count_tanh}) == by_hand + 54
    assert net.training and list(net.state_dict()) == keys and not net[0].buffers()


def test_hub_runs_a_local_folder(tmp_path):
    from proa import hub

    (tmp_path / "hubconf.py").write_text(
        "def net(width=1):\n    'A net.'\n    return width\n_x = net"
    )
    assert hub.list(tmp_path, "local") == ["net"]
    assert (hub.help(tmp_path, "net", "local"), hub.load(tmp_path, "net", "local", width=3)) == (
        "A net.",
        3,
    )
    with pytest.raises(RuntimeError, match="no function other"):
        hub.load(tmp_path, "other", "local")
    with pytest.raises(NotImplementedError, match="clone"):
        hub.list("owner/name")


def test_a_reader_is_batched():
    assert list(proa.batch(lambda: range(5), 2)()) == [[0, 1], [2, 3], [4]]
