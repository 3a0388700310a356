"""Eager mode, to_static and static graphs on a GPU, against the CPU.

Most are skipped without one. `--config=emulator` gives them one that is made of the host.
"""

import numpy as np
import pytest

import proa
from proa import inference, nn
from proa._C import gpu_count
from proa.static import InputSpec

needs_gpu = pytest.mark.skipif(gpu_count() == 0, reason="there is no GPU")


@pytest.fixture(autouse=True)
def back_on_the_cpu():
    yield
    proa.disable_static()
    proa.set_device("cpu")


def on_both(function, tolerance=1e-4):
    results = []
    for device in ("cpu", "gpu"):
        proa.set_device(device)
        proa.seed(1)
        results.append([np.array(each) for each in function()])
    for wanted, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance)


def cnn():
    return nn.Sequential(
        nn.Conv2D(2, 4, 3, padding=1),
        nn.BatchNorm2D(4),
        nn.ReLU(),
        nn.MaxPool2D(2),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(64, 3),
    ), proa.randn([12, 2, 8, 8])


class Text(nn.Layer):
    def __init__(self):
        super().__init__()
        self.table, self.lstm = nn.Embedding(9, 8), nn.LSTM(8, 8)
        self.encoder = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, activation="gelu")

    def forward(self, x):
        return self.lstm(self.encoder(self.table(x)))[0].mean(1)[:, :3]


def text():
    return Text(), proa.randint(0, 9, [12, 5])


def test_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(ValueError, match=r"no GPU.* can be used"):
        proa.set_device("gpu:99")
    assert proa.get_device() == "cpu"


@needs_gpu
@pytest.mark.parametrize("make", [cnn, text])
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("kind", [proa.optimizer.Momentum, proa.optimizer.AdamW])
def test_training_gives_the_losses_of_the_cpu(make, compiled, kind):
    def train():
        net, x = make()
        net = proa.jit.to_static(net, full_graph=True) if compiled else net
        clip = nn.ClipGradByGlobalNorm(1)
        optimizer = kind(0.01, parameters=net.parameters(), grad_clip=clip)
        for _ in range(4):
            loss = nn.functional.cross_entropy(net(x), proa.arange(12) % 3)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            yield loss

    on_both(train, 1e-3)


@needs_gpu
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Adadelta", {}),
        ("Adagrad", {}),
        ("Adamax", {}),
        ("Adam", {"amsgrad": True, "beta2": 0.5}),
        ("RMSProp", {"centered": True, "momentum": 0.5}),
    ],
)
def test_optimizers_take_the_steps_of_the_cpu(kind, options):
    def descend():
        w = nn.Parameter(proa.linspace(-2, 3, 20))
        optimizer = getattr(proa.optimizer, kind)(0.25, parameters=[w], **options)
        for _ in range(3):
            (w * w).sum().backward()
            optimizer.step()
            optimizer.clear_grad()
            yield w * 1

    on_both(descend)


@needs_gpu
def test_views_and_writes_give_the_answers_of_the_cpu():
    def write():
        x = proa.arange(24, dtype="float32").reshape([4, 6]) * 2
        column = x[:, 1]
        column.scale_(3)
        yield x.numpy()
        x[1:3] = x[0:2]
        x.add_(x.flip(1))
        yield column
        yield x.flatten()[1:] * 2
        yield x.t().atan().sum(0)

    on_both(write)


@needs_gpu
def test_a_bad_label_raises_when_the_result_is_read():
    proa.set_device("gpu")
    loss = nn.functional.cross_entropy(proa.zeros([2, 3]), proa.to_tensor([0, 3]))
    with pytest.raises(ValueError, match="out of range"):
        loss.item()
    assert proa.ones([20]).sum().item() == 20


@needs_gpu
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_stay_on_the_cpu():
    proa.set_device("gpu")
    x = proa.ones([4, 30]) * 2
    batches = proa.io.DataLoader(proa.io.TensorDataset([x]), batch_size=2, num_workers=1)
    assert [batch.sum().item() for (batch,) in batches] == [120, 120]
    with pytest.raises(RuntimeError, match="forked process"):
        list(proa.io.DataLoader([x * 2], num_workers=1))


@needs_gpu
def test_an_executor_runs_on_its_own_place():
    proa.enable_static()
    with proa.static.program_guard(program := proa.static.Program(), proa.static.Program()):
        y = proa.static.data("x", [None, 3]).exp().sum(1)
    executor = proa.static.Executor(proa.CUDAPlace(0))
    (found,) = executor.run(program, {"x": np.zeros((2, 3), "float32")}, [y])
    assert (found.tolist(), proa.get_device()) == ([3, 3], "cpu")


@needs_gpu
def test_a_predictor_gives_the_answers_of_the_cpu(tmp_path):
    net, x = cnn()
    proa.jit.save(net, tmp_path / "net", [InputSpec([None, 2, 8, 8])])
    config = inference.Config(tmp_path)
    config.enable_use_gpu(0, 0)
    predictor = inference.create_predictor(config)
    for shift in range(4):
        (found,) = predictor.run([(x + shift).numpy()])
        np.testing.assert_allclose(found, net.eval()(x + shift), rtol=1e-4, atol=1e-4)


@needs_gpu
@pytest.mark.parametrize("level", ["O1", "O2"])
def test_mixed_precision_trains_as_float32_does(level):
    dtypes = []

    def train():
        net, x = cnn()
        optimizer = proa.optimizer.SGD(0.05, parameters=net.parameters())
        is_on = proa.amp.is_float16_supported()
        proa.amp.decorate(net, optimizer, level)
        scaler = proa.amp.GradScaler(is_on, init_loss_scaling=64.0)
        for _ in range(3):
            with proa.amp.auto_cast(is_on, level=level):
                loss = nn.functional.cross_entropy(net(x), proa.arange(12) % 3)
                dtypes.append([proa.matmul(each, each).dtype for each in (x, x.cpu())])
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.clear_grad()
            yield loss

    on_both(train, 2e-2)
    assert dtypes[0] == [proa.float32, proa.float32]
    assert dtypes[-1] == [proa.float16, proa.float32]
