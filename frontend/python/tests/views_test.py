"""Which calls give their input itself, a view of it, or a copy, as Paddle 3.2.2 does."""

import inspect

import numpy as np
import pytest

import proa
from proa import nn
from proa.nn import functional as F


def evaluating(layer):
    layer.eval()
    return layer


# Each is a call on a float32 x of shape [1, 2, 2, 2]. Of a list, the first result counts.
SAME = """
    +x; x.astype("float32"); x.float(); x.type_as(x); x.to(proa.float32); x.to("cpu"); x.to(x)
    x.cpu(); x.contiguous(); x.cast_("float32"); x.reshape([1, 2, 2, 2]); x.unflatten(1, [2])
    proa.atleast_1d(x); proa.atleast_3d([x]); proa.rot90(x, 0); nn.Identity()(x); nn.Sequential()(x)
    F.dropout(x, 0.0); F.dropout(x, axis=0, training=False); evaluating(nn.Dropout2D())(x)
"""
VIEWS = """
    x[0]; x[...]; x[None]; x[:, ::-1]; x[proa.to_tensor(0)]; next(iter(x)); x.detach(); x.data
    x.reshape([-1]); x.reshape([0, 2, 2, 2]); x.view([1, 2, 2, 2]); x.view_as(x); x.flatten()
    x.ravel(); x.squeeze(); x.squeeze(1); x.unsqueeze(0); x.unflatten(1, [2, 1]); nn.Flatten()(x)
    x.T; x.mT; x[0, 0].t(); x.transpose([0, 1, 2, 3]); x.moveaxis(1, 2); x.swapaxes(1, 2)
    x.permute(0, 2, 1, 3); x.T.reshape([2, 2, 2]); x[..., 0].flatten(); proa.atleast_3d(x[0, 0])
    proa.slice(x, [1], [0], [1]); proa.strided_slice(x, [1], [0], [2], [2]); x.narrow(1, 0, 1)
    x.tensor_split([1], 1); x.hsplit([1]); x.dsplit([1]); x.unbind(); x.unbind(-1)[1]
    x.diagonal(0, 1, 2); x.diagonal(-1, 3, 1); x.unfold(1, 1, 1); x.unfold(-1, 2, 2)
    x.as_complex(); x[:, :, 0].as_complex(); x.as_complex().as_real(); x.as_complex().real()
    x.as_complex().imag(); proa.einsum("abcd->abcd", x); x[0, 0, 0, 0].unsqueeze(0)
"""
COPIES = """
    x.cast("float32"); proa.cast(x, proa.float32); x.to("float32"); x.to("cpu", "float32")
    x.clone(); proa.assign(x); proa.to_tensor(x); x + 0; x * 1; x ** 1; x.clip(); x.conj()
    x[[0]]; x[True]; x[proa.to_tensor([0])]; x.T.flatten(); x.T.reshape([8]); x.T.contiguous()
    x[0, 0, 0, 0].reshape([1]); x[0, 0, 0, 0].flatten(); proa.atleast_1d(x[0, 0, 0, 0])
    x.split(1); x.split([1]); x.chunk(1); x.tensor_split(2, 1); x.hsplit(1); x.vsplit(1)
    x.unstack(); x.unstack(num=1); proa.concat([x]); proa.stack([x]); proa.hstack([x])
    proa.add_n([x]); x.expand(x.shape); x.expand_as(x); proa.broadcast_tensors([x, x]); x.tile([1])
    x.repeat_interleave(1, 0); x.roll(0); x.flip([]); x.flip(0); proa.meshgrid(x.flatten())
    x.sum(0); x.max(0); x.cumsum(0); proa.median(x, 0); x.nan_to_num(); proa.diag(x[0, 0])
    proa.linalg.matrix_power(x, 1); proa.einsum("abcd->abdc", x); proa.einsum("abcc->abc", x)
    F.dropout(x, training=False); evaluating(nn.Dropout())(x); F.pad(x, [0] * 4); F.pad(x, [0] * 8)
    F.pad(x, [0] * 4, "reflect"); F.pad(x, [0] * 4, "circular"); F.interpolate(x, [2, 2])
    F.interpolate(x, [2, 2], mode="bilinear"); F.adaptive_avg_pool2d(x, 2); F.max_pool2d(x, 1)
    F.pixel_shuffle(x, 1); F.pixel_unshuffle(x, 2); F.channel_shuffle(x, 1); F.unfold(x, 1)
    F.pad(x, proa.zeros([4], "int32"))
    proa.signal.frame(x.flatten(), 2, 2); proa.signal.overlap_add(x.reshape([8, 1]), 1)
"""
TABLE = {
    call.strip(): kind
    for kind, calls in {"same": SAME, "view": VIEWS, "copy": COPIES}.items()
    for line in calls.strip().splitlines()
    for call in line.split(";")
}


def sample(shape=(1, 2, 2, 2), dtype="float32"):
    return proa.to_tensor(np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(dtype))


def first(result):
    return result[0] if isinstance(result, list | tuple) else result


def compiled(call):
    function = eval(f"lambda x: {call}", {**globals(), "F": F, "nn": nn})
    return lambda x: first(function(x))


def kind_of(result, x):
    """By whether a write to the result changes x."""
    if result is x:
        return "same"
    before = x.numpy()
    result.set_value(np.zeros_like(result.numpy()))
    return "copy" if np.array_equal(x.numpy(), before) else "view"


@pytest.mark.parametrize("call", TABLE)
def test_the_table(call):
    x = sample()
    assert kind_of(compiled(call)(x), x) == TABLE[call]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", [call for call in TABLE if "nn." not in call])
@pytest.mark.parametrize("written", ["result", "input"])
def test_to_static_shares_what_eager_mode_shares(call, written):
    function = compiled(call)

    def forward(x):
        hidden = x * 1
        result = function(hidden)
        target = result if written == "result" else hidden
        target.add_(target)
        return hidden * 1, result * 1

    def outcome(run):
        x = sample()
        x.stop_gradient = False
        hidden, result = run(x)
        (hidden.sum() + result.abs().sum()).backward()
        return hidden.tolist(), result.tolist(), x.grad.tolist()

    try:
        wanted = outcome(forward)
    except RuntimeError as error:  # The call saved the tensor, and so has no gradient to compare.
        assert "modified by an inplace" in str(error)
        with proa.no_grad():
            pairs = zip(forward(sample()), proa.jit.to_static(forward)(sample()), strict=True)
            assert all(a.tolist() == b.tolist() for a, b in pairs)
    else:
        assert outcome(proa.jit.to_static(forward)) == wanted


def test_a_copy_that_to_static_returns_is_its_own():
    x = sample()
    a, b = proa.jit.to_static(lambda x: (x.cast("float32"), x.cast("float32")), full_graph=True)(x)
    assert kind_of(a, x) == kind_of(b, x) == "copy"
    a.fill_(1)
    assert not b.any()


def test_copies_cost_a_saved_model_no_op(tmp_path):
    class Copying(nn.Layer):
        def forward(self, x):
            return x.cast("float32").to("float32").unstack(1)[0].tensor_split(2, 1)[0].tanh()

    proa.jit.save(Copying(), str(tmp_path / "m"), [proa.static.InputSpec([None, 2, 4])])
    text = (tmp_path / "m.json").read_text()
    assert ".tanh" in text
    assert '.assign"' not in text
    assert ".cast" not in text


# The functions that can give their argument, or a view of it, apart from those that work in place.
SHARING = {
    "as_complex", "as_real", "atleast_1d", "atleast_2d", "atleast_3d", "diagonal", "dropout",
    "dropout2d", "dsplit", "flatten", "hsplit", "imag", "increment", "matrix_transpose", "moveaxis",
    "narrow", "permute", "ravel", "real", "reshape", "rot90", "silu", "squeeze", "swapaxes", "t",
    "tensor_split", "transpose", "unbind", "unflatten", "unfold", "unsqueeze", "view", "vsplit",
    "alpha_dropout", "dropout1d", "feature_alpha_dropout",
    "cartesian_prod", "positive", "view_as_complex", "view_as_real",
}  # fmt: skip


def test_no_other_function_shares_its_argument():
    """Tries each on sizes and arguments that leave it little to do."""
    modules = [each for each in vars(proa.tensor).values() if inspect.ismodule(each)]
    modules.remove(proa.tensor.array)  # Lists hold the very tensors that they are given.
    functions = {
        getattr(module, name)
        for module in [*modules, F, proa.fft]
        for name in getattr(module, "__all__", dir(module) if module is F else ())
        if "_" not in (name[0], name[-1]) and inspect.isfunction(getattr(module, name))
    }
    arguments = [(), (0,), (1,), ([],), ([0],), ([1],), ([1, 0],), (0, 1), (0, [1]), (0, 0, 1)]
    arguments += [(0, 1, 1)]
    inputs = [sample([1]), sample([1, 2]), sample([1, 1, 1, 1]), sample([1, 1], "int64")]
    inputs += [sample([1, 1], "complex64"), sample([1, 1, 2]), sample([1, 1], "bool")]
    found = set()
    for function in functions:
        if next(iter(inspect.signature(function).parameters), "") not in ("x", "input", "inputs"):
            continue
        for x in inputs:
            for rest in arguments:
                try:
                    result = first(function(x, *rest))
                except Exception:  # Most of these calls make no sense.
                    continue
                if isinstance(result, proa.Tensor) and 0 <= result.data_ptr() - x.data_ptr() < 8:
                    found.add(function.__name__)
    assert found == SHARING


def test_contiguous_makes_a_view_dense_and_keeps_its_gradient():
    x = sample([2, 2])
    x.stop_gradient = False
    y = x * 1
    column = y[:, 0]
    assert column.contiguous() is column
    assert column.is_contiguous()
    (column.scale_(5).sum() + y.sum()).backward()
    assert (y.tolist(), x.grad.tolist()) == ([[1, 2], [3, 4]], [[6, 1], [6, 1]])


@pytest.mark.parametrize(
    ("value", "dtype", "wanted"),
    [
        (np.array([1.5, 2]), proa.float64, [1.5, 2]),
        (np.ones(3, "float32"), proa.float32, [1, 1, 1]),
        (3, proa.int64, [3]),
        (np.array(True), proa.bool, True),
    ],
)
def test_an_output_takes_the_dtype_and_shape_of_what_is_assigned(value, dtype, wanted):
    output = proa.zeros([2])
    assert proa.assign(value, output) is output
    assert (output.dtype, output.tolist()) == (dtype, wanted)


@pytest.mark.parametrize("size", [2, 3])
def test_assign_sets_a_parameter(size):
    weight = proa.create_parameter([2], "float32")
    proa.assign(proa.ones([size]), weight)
    (weight * weight).sum().backward()
    assert weight.grad.tolist() == [2] * size


@pytest.mark.parametrize(
    ("shape", "asked", "wanted"),
    [
        ([0, 4], [1, 0, -1], [1, 0, 4]),
        ([0, 3, 4], [0, -1], [0, 12]),
        ([0, 3, 4], [-1, 0, 4], [3, 0, 4]),
        ([2, 0], [0, -1], [0, 2]),
        ([2, 0, 4], [0, 0, -1], [2, 0, 4]),  # Paddle refuses this one.
    ],
)
def test_a_zero_is_a_size_in_the_new_shape_of_an_empty_tensor(shape, asked, wanted):
    x = proa.zeros(shape)
    x.stop_gradient = False
    y = x.reshape(asked)
    assert y.shape == wanted
    assert proa.grad(y, x)[0].shape == shape


@pytest.mark.parametrize("shape", [[0, 3], [3, 0], [2, 3]])
def test_views_may_be_empty(shape):
    x = proa.ones(shape)
    x.stop_gradient = False
    y = x * 1
    y.diagonal(5).scale_(2)
    assert [list(row.shape) for row in y.unbind(1)] == [shape[:1]] * shape[1]
    y.sum().backward()
    assert x.grad.tolist() == np.ones(shape).tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("wrap", [lambda function: function, proa.jit.to_static])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_weight_that_is_converted_under_no_grad_still_trains(dtype, wrap):
    @wrap
    def convert(x):
        with proa.no_grad():
            return x.to(dtype)

    weight = proa.to_tensor([1.0, 2.0], stop_gradient=False)
    assert convert(weight.detach()).stop_gradient
    twin = convert(weight)
    (twin * twin).sum().backward()
    assert (twin.grad.tolist(), weight.grad) == ([2, 4], None)
