"""Which device each tensor is on.

Most are skipped without two GPUs. `--config=emulator` gives them two that are made of the host.
"""

import copy
import pickle

import numpy as np
import pytest

import proa
from proa import nn
from proa._C import gpu_count
from proa.static import InputSpec
from proa.utils.dlpack import from_dlpack, to_dlpack

needs_gpus = pytest.mark.skipif(gpu_count() < 2, reason="there are not two GPUs")


@pytest.fixture(autouse=True)
def back_on_the_cpu():
    yield
    proa.disable_static()
    proa.set_device("cpu")


def where(*tensors):
    """The name of the one device that they are all on."""
    (place,) = {x.place for x in tensors}
    return repr(place).removeprefix("Place(").removesuffix(")")


def trainable(values, place="cpu"):
    return proa.to_tensor(values, place=place, stop_gradient=False)


def test_a_tensor_on_the_cpu_is_its_own_copy_there():
    x = proa.ones([2])
    assert x.cpu() is x
    assert x.to("cpu") is x
    assert x.place == proa.CPUPlace()
    assert not any((x.place.is_gpu_place(), x.place.is_xpu_place(), x.place.is_custom_place()))


@pytest.mark.parametrize(
    "ask",
    [
        lambda: proa.ones([2]).cuda(99),
        lambda: proa.ones([2]).cuda(-1),
        lambda: proa.ones([2]).to("gpu:99"),
        lambda: proa.to_tensor([1], place="gpu:99"),
        lambda: proa.zeros([2], device="gpu:99"),
        lambda: nn.Linear(1, 1).to("gpu:99"),
    ],
)
def test_a_gpu_that_is_not_there_is_an_error(ask):
    with pytest.raises(ValueError, match=r"no GPU.* can be used"):
        ask()


@needs_gpus
def test_the_current_device_decides_only_where_new_tensors_are():
    old = proa.ones([3])
    proa.set_device("gpu:1")
    new = proa.to_tensor([1.0, 2, 3])
    made = proa.arange(3), proa.randn([2]), proa.Tensor(np.ones(2)), proa.to_tensor(old)
    assert where(new, *made, nn.Linear(1, 1).weight, old.cuda()) == "gpu:1"
    assert where(old, old * 2, old.sum(), old[1:], old + np.ones(3, "float32")) == "cpu"
    assert where(proa.to_tensor(1, place="cpu"), proa.ones([1], device="cpu")) == "cpu"
    proa.set_device("cpu")
    beside = new.exp(), proa.zeros_like(new), new.new_ones([2]), copy.deepcopy(new), new > 1
    assert where(*beside, new[new > 1], new.astype("int64") + 1, new.sort()) == "gpu:1"
    assert "place=Place(gpu:1)" in repr(new)
    assert (new.tolist(), where(new)) == ([1, 2, 3], "gpu:1")


@needs_gpus
@pytest.mark.parametrize(
    ("own", "current"), [("cpu", "gpu:0"), ("gpu:1", "gpu:0"), ("gpu:0", "cpu")]
)
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[[1, 0]],
        lambda x: x.clone().fill_diagonal_(1),
        lambda x: x.clip(0, 1) + proa.randn_like(x),
        nn.functional.normalize,
        lambda x: nn.functional.dropout(x, axis=0),
        lambda x: nn.functional.scaled_dot_product_attention(
            *[x[None, :, None]] * 3, is_causal=True
        ),
        lambda x: nn.LSTM(3, 2).to(x.place)(x[None])[0],
        lambda x: nn.GRUCell(3, 2).to(x.place)(x)[0],
    ],
)
def test_what_a_function_makes_for_itself_is_beside_its_input(function, own, current):
    proa.set_device(current)
    x = trainable(np.ones((2, 3), "float32"), own)
    result = function(x)
    result.sum().backward()
    assert where(result, x.grad) == own


@needs_gpus
def test_transfers_copy_and_gradients_come_back():
    x = trainable([1.0, 2])
    there = x.cuda()
    assert there.cuda() is there
    far = there.to("gpu:1", "float64")
    assert (where(far), far.dtype, where(x.to(far))) == ("gpu:1", proa.float64, "gpu:1")
    (far * far).sum().cpu().backward()
    assert (x.grad.tolist(), where(x.grad), where(there.grad)) == ([2, 4], "cpu", "gpu:0")
    there.detach().zero_()
    assert x.tolist() == [1, 2]
    with proa.no_grad():
        assert not x.cuda().stop_gradient


@needs_gpus
@pytest.mark.parametrize("move", [proa.Tensor.cuda, lambda x: x.to("gpu:1", "float64")])
def test_a_copy_on_another_device_can_be_trained(move):
    w = move(trainable([1.0, 2]))
    optimizer = proa.optimizer.SGD(0.25, parameters=[w])
    for _ in range(2):
        (w * w).sum().backward()
        optimizer.step()
        optimizer.clear_grad()
    assert w.tolist() == [0.25, 0.5]


@needs_gpus
def test_an_op_runs_on_the_gpu_of_any_input():
    x, y = trainable([1.0, 2]), trainable([3.0, 4], "gpu:1")
    assert where(x * y, proa.concat([x, y]), x[proa.to_tensor([0]).cuda(1)]) == "gpu:1"
    (x * y).sum().backward()
    assert (where(x.grad), where(y.grad)) == ("cpu", "gpu:1")
    with pytest.raises(ValueError, match="on both gpu:0 and gpu:1"):
        x.cuda(0) + y


@needs_gpus
@pytest.mark.parametrize(("own", "other"), [("cpu", "gpu:0"), ("gpu:0", "cpu"), ("gpu:1", "gpu:0")])
def test_a_write_leaves_the_target_where_it_is(own, other):
    x = proa.zeros([2, 2], device=own)
    column = x[:, 1]
    proa.set_device(other)
    x.set_value(np.ones((2, 2), "float32"))
    assert column.tolist() == [1, 1]
    x.set_value(proa.full([2, 2], 2.0))
    column.copy_(proa.to_tensor([5.0, 6]))
    assert (x.tolist(), where(x)) == ([[2, 5], [2, 6]], own)


@needs_gpus
@pytest.mark.parametrize("kind", [proa.optimizer.Momentum, proa.optimizer.AdamW])
def test_a_layer_that_moves_goes_on_training(kind):
    def train(devices):
        proa.seed(1)
        net = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1D(4), nn.Linear(4, 1))
        optimizer = kind(0.1, parameters=net.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1))
        x, hooked = proa.randn([5, 3]), []
        net[0].weight.register_hook(lambda grad: hooked.append(where(grad)))
        for device in devices:
            net.to(device)
            loss = (net(x) - 1).square().mean()
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            assert where(*net.state_dict().values(), net[0].weight.grad) == device
            assert where(*optimizer.state_dict().values()) == device
        assert hooked == devices
        return net[2].weight.numpy()

    moved = train(["cpu", "gpu:1", "gpu:0", "cpu"])
    np.testing.assert_allclose(moved, train(["cpu"] * 4), rtol=1e-3, atol=1e-4)


@needs_gpus
def test_a_layer_trains_on_a_gpu_that_is_not_the_current_one():
    proa.set_device("gpu:0")
    net = nn.Linear(3, 2).to("gpu:1")
    optimizer = proa.optimizer.Adam(0.1, parameters=net.parameters(), weight_decay=0.1)
    x, label = proa.randn([4, 3], device="gpu:1"), proa.to_tensor([0, 1, 1, 0], place="gpu:1")
    losses = []
    for _ in range(3):
        losses.append(nn.functional.cross_entropy(net(x), label))
        losses[-1].backward()
        optimizer.step()
        optimizer.clear_grad()
    assert where(*losses) == "gpu:1"
    assert losses[-1] < losses[0]


@needs_gpus
def test_what_is_loaded_is_on_the_current_device(tmp_path):
    net = nn.Linear(2, 2).to("gpu:1")
    proa.save(net.state_dict(), str(tmp_path / "net.pdparams"))
    proa.set_device("gpu:0")
    loaded = proa.load(str(tmp_path / "net.pdparams"))
    assert where(*loaded.values(), pickle.loads(pickle.dumps(net.weight))) == "gpu:0"
    assert loaded["weight"].tolist() == net.weight.tolist()
    net.set_state_dict(loaded)
    assert where(*net.parameters(), *copy.deepcopy(net).parameters()) == "gpu:1"


@needs_gpus
def test_a_loader_leaves_its_batches_on_its_place():
    data = proa.io.TensorDataset([proa.ones([4, 2])])
    assert where(*next(iter(proa.io.DataLoader(data, places="gpu:1")))) == "gpu:1"
    proa.set_device("gpu")
    assert where(next(iter(proa.io.DataLoader([np.ones(2)])))) == "gpu:0"


@needs_gpus
def test_dlpack_shares_a_gpus_memory():
    x = proa.ones([2, 3], device="gpu:1")
    assert x.__dlpack_device__() == (2, 1)
    shared = from_dlpack(to_dlpack(x[:, 1]))
    shared.scale_(5)
    assert (where(shared), x.tolist()) == ("gpu:1", [[1, 5, 1]] * 2)
    assert from_dlpack(x.__dlpack__(dl_device=(1, 0))).place.is_cpu_place()
    with pytest.raises(BufferError, match="copy is False"):
        from_dlpack(x, device="cpu", copy=False)
    array = np.ones(3, "float32")
    borrowed = from_dlpack(array)
    array[:] = 2
    assert (where(borrowed), (borrowed + x).sum().item()) == ("cpu", 26)


@needs_gpus
@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("device", ["cpu", "gpu:0", "gpu:1"])
def test_to_static_puts_results_and_gradients_where_eager_mode_does(device, loops):
    def function(x):
        y = x.cuda(1) * 2
        while loops and y.sum() < 20:
            y = y * 2
        offset = proa.to_tensor([1.0, 2], place=x.place)
        return y, y.sum().cpu(), x + offset, x.argmax(), proa.ones([2]), proa.shape(x)

    def run(f):
        for current in ("cpu", "gpu:0"):
            proa.set_device(current)
            for place in ("cpu", device):
                x = trainable([1.0, 2], place)
                results = f(x)
                (results[1] + results[2].sum().cpu()).backward()
                yield [(where(each), each.tolist()) for each in (*results, x.grad)]

    assert list(run(proa.jit.to_static(function, full_graph=True))) == list(run(function))


@needs_gpus
def test_a_compiled_layer_follows_its_parameters():
    net = proa.jit.to_static(nn.Linear(2, 2), full_graph=True)
    x = proa.ones([1, 2])
    wanted = net(x).numpy()
    for device in ("gpu:1", "gpu:0", "cpu"):
        found = net.to(device)(x)
        assert where(found) == device
        np.testing.assert_allclose(found, wanted, rtol=1e-6)


@needs_gpus
def test_a_saved_model_holds_no_transfer(tmp_path):
    class Split(nn.Layer):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.Linear(2, 3).to("gpu:0"), nn.Linear(3, 1).to("gpu:1")

        def forward(self, x):
            return self.second(self.first(x).cuda(1)).cpu()

    net, x = Split(), proa.ones([1, 2])
    proa.jit.save(net, tmp_path / "net", [InputSpec([None, 2])])
    assert "copy_to" not in (tmp_path / "net.json").read_text()
    for device in ("cpu", "gpu:1"):
        proa.set_device(device)
        found = proa.jit.load(tmp_path / "net")(x)
        assert where(found) == device
        np.testing.assert_allclose(found, net(x), rtol=1e-5)
