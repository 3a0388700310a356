"""The API's own functions put no declared size into a saved model."""

import numpy as np
import pytest

import proa
from proa import inference, nn, static
from proa.nn import functional

DECLARED, OTHERS = (2, 3, 4), [(5, 3, 4), (3, 6, 4), (1, 2, 4)]


def shifted(x):
    y = x * 1
    y[:, -1] = y[:, -2]
    return y


def rescaled(mode, scale, rank=4):
    return lambda x: functional.interpolate(
        x[(None,) * (rank - 3)], scale_factor=scale, mode=mode, recompute_scale_factor=True
    )


def gradient(x):
    x = x.detach()
    x.stop_gradient = False
    return proa.grad(x.sum(1).tanh().mean(), x)[0]


def first_output(layer):
    layer.eval()
    return lambda x: layer(x)[0]


FUNCTIONS = {
    "last step": lambda x: x[:, -1],
    "write to the last step": shifted,
    "narrow": lambda x: proa.narrow(x, 1, -2, 2),
    "var": lambda x: x.var([0, 1]),
    "median": lambda x: proa.median(x, 1),
    "expand_as": lambda x: x[:, :1].expand_as(x),
    "broadcast_tensors": lambda x: proa.broadcast_tensors([x, x[:1]])[1],
    "diagonal": lambda x: proa.diagonal(x, -1, 1, 2),
    "unfold": lambda x: x.unfold(1, 2, 2),
    "tensor_split": lambda x: proa.tensor_split(x, 2, 1)[1],
    "kron": lambda x: proa.kron(x[0], x[:, 0]),
    "einsum": lambda x: proa.einsum("bij,bkj->bik", x, x),
    "einsum that broadcasts": lambda x: proa.einsum("bij,bij->bj", x[:, :1], x),
    "least singular value": lambda x: proa.linalg.matrix_norm(x, -2),
    "rfft": lambda x: proa.fft.rfft(x, 4, 1).real(),
    "fftshift": lambda x: proa.fft.fftshift(x, 1),
    "dropout2d": lambda x: functional.dropout2d(x[..., None], training=False),
    "causal attention": lambda x: functional.scaled_dot_product_attention(
        *[x[:, :, None]] * 3, is_causal=True
    ),
    "LSTM": first_output(nn.LSTM(4, 5)),
    "area by a scale": rescaled("area", 0.5),
    "bilinear by a recomputed scale": rescaled("bilinear", 1.5),
    "nearest volume by a recomputed scale": rescaled("nearest", 1.25, 5),
    "equal_all": lambda x: proa.stack([proa.equal_all(x[:, :3], x), proa.equal_all(x[:1], x)]),
    "cross": lambda x: proa.cross(*[v.sum(1)[:, :3] for v in (x, x * x)]),
    "scatter": lambda x: proa.scatter(x[0].T, x[:, 0, 0].argsort()[:3], x[0].T * 2),
    "put_along_axis": lambda x: proa.put_along_axis(x, proa.zeros([1, 3, 1], "int64"), 2.0, 1),
}

# Each needs one of the declared sizes as a number, and so must refuse the shape beside it.
PINNED = {
    "rows": (lambda x: proa.stack([row.sum() for row in x]), (5, 3, 4)),
    "reversed rows": (lambda x: proa.stack(list(reversed(x))), (5, 3, 4)),
    "reshape to its own shape": (lambda x: x.reshape([2, 3, 4]), (5, 3, 4)),
    "narrow": (lambda x: x.narrow(1, 1, 2), (2, 2, 4)),
    "area by a long fraction": (rescaled("area", 0.7), (2, 4, 3)),
    "area of a volume": (rescaled("area", 0.5, 5), (2, 4, 3)),
    "adaptive max": (lambda x: functional.adaptive_max_pool2d(x[None], [None, 2]), (2, 6, 4)),
    "adaptive mask": (lambda x: functional.adaptive_max_pool1d(x, [None], True)[1], (2, 3, 6)),
    "adaptive volume": (
        lambda x: functional.adaptive_avg_pool3d(x[None, None], [1, None, None]),
        (2, 4, 3),
    ),
    "SAME mask": (lambda x: functional.max_pool1d(x, 3, 2, "SAME", True)[1], (2, 3, 5)),
    "RNN": (first_output(nn.RNN(nn.SimpleRNNCell(4, 2))), (2, 6, 4)),
    "gradient": (gradient, (2, 6, 4)),
}


def expect_right_at(shapes, function, path):
    predictor = inference.create_predictor(inference.Config(path))
    for shape in shapes:
        x = np.random.default_rng(0).normal(size=shape).astype("float32")
        wanted = function(proa.to_tensor(x)).numpy()
        np.testing.assert_allclose(predictor.run([x])[0], wanted, 1e-4, 1e-5, strict=True)


def expect_refusal(path, shape):
    predictor = inference.create_predictor(inference.Config(path))
    with pytest.raises(ValueError, match=r"declares \[2,3,4\]"):
        predictor.run([np.ones(shape, "float32")])


def jit_save(function, folder):
    proa.jit.save(function, folder / "net", [static.InputSpec(DECLARED)])


def save_a_program_which_still_knows_its_shapes(function, folder):
    program = static.Program()
    proa.enable_static()
    try:
        with static.program_guard(program):
            x = static.data("x", DECLARED)
            y = function(x)
        static.save_inference_model(folder / "net", [x], [y], None, program=program)
    finally:
        proa.disable_static()
    assert y.shape == function(proa.ones(DECLARED)).shape


SAVERS = [jit_save, save_a_program_which_still_knows_its_shapes]


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_is_right_at_every_size(tmp_path, name, save):
    save(FUNCTIONS[name], tmp_path)
    expect_right_at([DECLARED, *OTHERS], FUNCTIONS[name], tmp_path)


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize("name", PINNED)
def test_a_size_that_was_taken_as_a_number_is_the_only_one(tmp_path, name, save):
    function, other = PINNED[name]
    save(function, tmp_path)
    expect_right_at([DECLARED], function, tmp_path)
    expect_refusal(tmp_path, other)


@pytest.mark.parametrize("name", ["area by a long fraction", "adaptive max", "SAME mask", "RNN"])
def test_the_other_axes_stay_free(tmp_path, name):
    jit_save(PINNED[name][0], tmp_path)
    expect_right_at([(5, 3, 4)], PINNED[name][0], tmp_path)


@pytest.mark.parametrize("save", SAVERS)
def test_a_model_with_a_gradient_keeps_its_weights(tmp_path, save):
    first, second = nn.Linear(4, 4), nn.Linear(4, 4)

    def function(x):
        return second(gradient(first(x)))

    save(function, tmp_path)
    expect_right_at([DECLARED], function, tmp_path)
    expect_refusal(tmp_path, (1, 3, 4))


def test_a_program_that_trains_is_saved_for_every_size(tmp_path):
    layer = nn.Linear(4, 2)

    def function(x):
        y = layer(x)
        if not proa.in_dynamic_mode():
            static.append_backward(y.mean(), layer.parameters())
        return y

    save_a_program_which_still_knows_its_shapes(function, tmp_path)
    expect_right_at(OTHERS, function, tmp_path)


def test_only_the_predictor_takes_text_ir_since_sizes_may_be_folded_into_it(tmp_path):
    path = tmp_path / "net.pir"
    path.write_text('%x = data(name="x") : f32[2]\nfetch(%x, name="y")')
    for load in proa.jit.load, lambda path: static.load_inference_model(path, None):
        with pytest.raises(NotImplementedError, match="is text IR"):
            load(path)


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
@pytest.mark.parametrize(
    "target",
    [lambda x: [0, -1, 2], lambda x: [-1, 0], lambda x: [0, 0, -1], lambda x: [-1, x.shape[0]]],
)
@pytest.mark.parametrize("shape", [[2, 0, 4], [0, 2, 4], [2, 2, 4]])
def test_to_static_reshapes_an_empty_tensor_as_eager_mode_does(target, shape):
    def function(x):
        return x.reshape(target(x)) + 1

    converted = proa.jit.to_static(function, [static.InputSpec([None, None, 4])])
    assert converted(proa.ones(shape)).shape == function(proa.ones(shape)).shape


def test_that_check_lets_other_tensors_through_loops_and_gradients():
    def function(x):
        for _ in range(x.shape[0]):
            x = x.reshape([x.shape[0], x.shape[1], -1, 2]).tanh().flatten(2)
        return x.reshape([x.shape[0], x.shape[1], -1]).sum()

    spec = static.InputSpec([None, None, 4], stop_gradient=False)
    x = proa.to_tensor(np.random.default_rng(0).normal(size=(2, 3, 4)), "float32", None, False)
    converted = proa.jit.to_static(function, [spec], full_graph=True)
    np.testing.assert_allclose(proa.grad(converted(x), x)[0], proa.grad(function(x), x)[0], 1e-5)


def flattens_by_unpacked_dims(x):
    _, _rows, width = x.tanh().shape
    return x.reshape([-1, width]) * len(x.shape)


@pytest.mark.parametrize(
    ("function", "free", "fixed"),
    [
        (lambda x: x.sum(0) / x.shape[0], [2, 5, 6], [4, 3, 4]),
        (lambda x: x.reshape([len(x), -1]), [2, 5, 6], [4, 3, 4]),
        (lambda x: x.sum() / x[:, ::2].transpose([1, 0, 2]).shape[0], [7, 3, 1], [2, 5, 4]),
        (lambda x: x[:, :3].sum(1) / x[:, :3].shape[1], [5, 3, 6], [2, 2, 4]),
        (lambda x: x.sum() / x.size, [2, 3, 4], [2, 3, 5]),
        (lambda x: x * x.shape[1:][0] if x.sum() > 0 else x, [2, 3, 4], [2, 5, 4]),
        (flattens_by_unpacked_dims, [5, 7, 4], [2, 3, 8]),
    ],
)
def test_a_dim_that_the_users_code_reads_stays_as_declared(tmp_path, function, free, fixed):
    jit_save(function, tmp_path)
    expect_right_at([DECLARED, free], function, tmp_path)
    with pytest.raises(ValueError, match="cannot reshape"):
        inference.create_predictor(inference.Config(tmp_path)).run([np.ones(fixed, "float32")])


def test_the_users_code_sees_declared_sizes_as_numbers(tmp_path):
    def model(x):
        sizes = [*x.shape, len(x), x.size]
        assert all(type(size) is int for size in sizes)
        return proa.stack([row.sum() for row in x]) * sum(sizes)

    proa.jit.save(model, tmp_path / "net", [static.InputSpec([2, 3])])
    predictor = inference.create_predictor(inference.Config(tmp_path))
    assert predictor.run([np.ones((2, 3), "float32")])[0].tolist() == [39, 39]
