"""What surrounds a model: summaries, wrappers, samplers, hooks, and the options of saving."""

import io
import json

import numpy as np
import pytest

import proa
from proa import nn
from proa.static import InputSpec

X = proa.to_tensor([[1.0, 2.0]])


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.gain = self.create_parameter([3])
        self.body = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1D(3), nn.ReLU())
        self.table = nn.Embedding(5, 3)

    def forward(self, x, index):
        return self.body(x) * self.gain + self.table(index)


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(
    "inputs",
    [
        {"input_size": [(None, 2), (1,)], "dtypes": ["float32", "int64"]},
        {"input_size": [InputSpec([None, 2]), InputSpec([None], "int64")]},
    ],
)
def test_summary(capsys, inputs, static):
    net = proa.jit.to_static(Net()) if static else Net()
    net.table.eval()
    assert proa.summary(net, **inputs) == {"total_params": 39, "trainable_params": 33}
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Linear-1 [[1, 2]] [1, 3] 9", "Non-trainable params: 6"} <= set(lines)
    assert not any(line.startswith("Sequential") for line in lines)
    assert (net.training, net.table.training) == (True, False)
    assert net.body[1]._variance.tolist() == [1, 1, 1]


def test_summary_of_one_layer(capsys):
    for inputs in ({"input": X}, {"input_size": (1, 2)}):
        assert proa.summary(nn.Linear(2, 500), **inputs)["total_params"] == 1500
        assert "[1, 500]" in capsys.readouterr().out
    with pytest.raises(ValueError, match="one batch size"):
        proa.summary(nn.Linear(2, 2), (None, None))


def test_data_parallel_trains_the_layer_and_shares_its_checkpoints():
    wrapped = proa.DataParallel(inner := nn.Linear(2, 1), find_unused_parameters=True)
    state = {"weight": proa.to_tensor([[3.0], [4.0]]), "bias": proa.ones([1])}
    assert wrapped.set_state_dict(state) == ([], [])
    assert list(wrapped.state_dict()) == list(state)
    with wrapped.no_sync():
        (loss := wrapped.scale_loss(wrapped(X))).backward()
    assert (loss.item(), inner.weight.grad.tolist()) == (12, [[1], [2]])
    with pytest.raises(NotImplementedError, match="group"):
        proa.DataParallel(inner, group=object())


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        ({"num_replicas": 2}, [[[0, 1], [4]], [[2, 3], [0]]]),
        ({"num_replicas": 2, "drop_last": True}, [[[0, 1]], [[2, 3]]]),
        ({}, [[[0, 1], [2, 3], [4]]]),
    ],
)
def test_each_rank_gets_an_equal_share(options, shares):
    for rank, share in enumerate(shares):
        sampler = proa.io.DistributedBatchSampler(range(5), 2, rank=rank, **options)
        assert (list(sampler), len(sampler)) == (share, len(share))
    with pytest.raises(ValueError, match="no rank"):
        proa.io.DistributedBatchSampler(range(5), 2, rank=len(shares), **options)


def test_the_epoch_decides_a_shuffle():
    sampler = proa.io.DistributedBatchSampler(range(9), 9, shuffle=True)
    sampler.set_epoch(4)
    for epoch in (4, 5):
        assert list(sampler) == [np.random.RandomState(epoch).permutation(9).tolist()]


def test_a_loader_follows_a_sampler_of_the_users():
    class Squares(proa.io.Dataset):
        def __getitem__(self, idx):
            return idx * idx

    class Odd(proa.io.Sampler):
        def __iter__(self):
            return iter([5, 3, 1])

    batches = proa.io.BatchSampler(sampler=Odd(), batch_size=2)
    loader = proa.io.DataLoader(Squares(), batch_sampler=batches)
    assert [batch.tolist() for batch in loader] == [[25, 9], [1]]


class Square(proa.autograd.PyLayer):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return 2 * ctx.saved_tensor()[0] * grad


def test_backward_reads_what_the_hooks_give_back():
    x = proa.to_tensor([3.0], stop_gradient=False)
    hooks = proa.autograd.saved_tensors_hooks(proa.Tensor.numpy, lambda a: proa.to_tensor(a * 10))
    with hooks:
        inside, built_in = Square.apply(x), x * x
    assert proa.grad(built_in, x)[0].item() == 60
    with proa.autograd.saved_tensors_hooks(lambda t: t * 2, lambda t: t.astype("float64")):
        mistyped = x * x
    with pytest.raises(ValueError, match="the unpack hook gave a float64"):
        mistyped.backward()
    assert proa.grad(Square.apply(x), x)[0].item() == 6
    assert proa.grad(inside, x)[0].item() == 60


def test_not_to_static_leaves_a_branch_unconverted():
    def sign(x):
        return x if x.sum() > 0 else -x

    assert proa.jit.to_static(lambda x: sign(x), full_graph=True)(-X).tolist() == X.tolist()
    proa.jit.not_to_static(sign)
    with pytest.raises(RuntimeError, match="cannot convert"):
        proa.jit.to_static(lambda x: sign(x), full_graph=True)(X)


SPECS = [InputSpec([None, 2], name="x"), InputSpec([None, 2], name="y")]


class TwoWays(nn.Layer):
    def __init__(self):
        super().__init__()
        self.gain = self.create_parameter([1], proa.nn.initializer.Constant(3))

    @proa.jit.to_static(input_spec=SPECS)
    def forward(self, x, y):
        return x + y, y * self.gain

    @proa.jit.to_static(input_spec=SPECS[:1])
    def shift(self, x):
        return x + self.gain


@pytest.mark.parametrize("inputs", [{"input_names_after_prune": ["y"]}, {"input_spec": SPECS[1:]}])
def test_a_saved_model_is_pruned(tmp_path, inputs):
    proa.jit.save(TwoWays(), tmp_path / "m", output_spec=[1], skip_prune_program=True, **inputs)
    assert proa.jit.load(tmp_path / "m")(X).tolist() == [[3, 6]]


def test_other_static_methods_are_loaded_and_share_the_parameters(tmp_path):
    proa.jit.save(TwoWays(), tmp_path / "m")
    (tmp_path / "m.broken.json").write_text("{}")
    (tmp_path / "m.broken.pdiparams").touch()
    with pytest.warns(UserWarning, match="method broken"):
        loaded = proa.jit.load(tmp_path / "m").train()
    (gain,) = loaded.parameters()
    gain.set_value(proa.full([1], 10))
    (shifted := loaded.shift(X)).sum().backward()
    assert (shifted.tolist(), gain.grad.item()) == ([[11, 12]], 2)


def test_a_plain_forward_can_be_skipped(tmp_path):
    class Plain(TwoWays):
        def forward(self, x):
            return x

    proa.jit.save(net := Plain(), tmp_path / "m", skip_forward=True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["m.shift.json", "m.shift.pdiparams"]
    assert proa.jit.load(tmp_path / "m.shift")(X).tolist() == [[4, 5]]
    for state in (proa.load(tmp_path / "m.shift"), proa.load(tmp_path, model_filename="m.shift")):
        assert {name: x.tolist() for name, x in state.items()} == {net.gain.name: [3]}


@pytest.mark.parametrize(
    ("error", "message", "options"),
    [
        (NotImplementedError, "separate_parameters", {"separate_parameters": True}),
        (NotImplementedError, "combine_params", {"combine_params": True}),
        (NotImplementedError, "positions", {"output_spec": [X]}),
        (ValueError, "2 outputs", {"output_spec": [2]}),
        (ValueError, "no input named 'z'", {"input_names_after_prune": ["z"]}),
        (ValueError, r"\bx\b", {"input_names_after_prune": ["y"]}),
    ],
)
def test_saving_refuses(tmp_path, error, message, options):
    with pytest.raises(error, match=message):
        proa.jit.save(TwoWays(), tmp_path / "m", **options)


def test_checkpoint_options(tmp_path):
    weight = proa.create_parameter([1], "float32", "kept")
    proa.save({"w": weight}, path := tmp_path / "a.pdparams", pickle_protocol=2)
    assert path.read_bytes()[:2] == b"\x80\x02"
    assert proa.load(path, keep_name_table=True)["StructuredToParameterName@@"] == {"w": "kept"}
    with pytest.raises(NotImplementedError, match="use_binary_format"):
        proa.save(weight, path, use_binary_format=True)


def safetensors(shape, offsets, dtype="I16"):
    header = json.dumps({"a": {"dtype": dtype, "shape": shape, "data_offsets": offsets}}).encode()
    return io.BytesIO(len(header).to_bytes(8, "little") + header + b"\x01\x00\x00\x01")


def test_safetensors(tmp_path):
    assert proa.load(safetensors([2], [0, 4]), safetensors=True)["a"].tolist() == [1, 256]
    state = {"mask": X > 1, "x": X, "half": X.bfloat16(), "sum": X.sum(), "none": X[:0]}
    proa.save(state, tmp_path / "a", safetensors=True)
    loaded = proa.load(tmp_path / "a", safetensors=True)
    assert [(key, x.dtype, x.shape, x.tolist()) for key, x in loaded.items()] == [
        (key, x.dtype, x.shape, x.tolist()) for key, x in state.items()
    ]


@pytest.mark.parametrize(
    "entry", [([2**40], [0, 4]), ([3], [0, 6]), ([-1], [0, 4]), ([1], [-2, 4]), ([4], [0, 4], "F8")]
)
def test_a_damaged_safetensors_file_is_refused(entry):
    with pytest.raises(ValueError, match="not a checkpoint"):
        proa.load(safetensors(*entry), safetensors=True)
