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
    "rfft": lambda x: proa.fft.rfft(x, 4, 1).real(),
    "fftshift": lambda x: proa.fft.fftshift(x, 1),
    "dropout2d": lambda x: functional.dropout2d(x[..., None], training=False),
    "causal attention": lambda x: functional.scaled_dot_product_attention(
        *[x[:, :, None]] * 3, is_causal=True
    ),
    "LSTM": first_output(nn.LSTM(4, 5)),
}


def expect_right_at_every_size(function, path):
    predictor = inference.create_predictor(inference.Config(path))
    for shape in [DECLARED, *OTHERS]:
        x = np.random.default_rng(0).normal(size=shape).astype("float32")
        wanted = function(proa.to_tensor(x)).numpy()
        np.testing.assert_allclose(predictor.run([x])[0], wanted, 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_jit_save(tmp_path, name):
    proa.jit.save(FUNCTIONS[name], tmp_path / "net", [static.InputSpec(DECLARED)])
    expect_right_at_every_size(FUNCTIONS[name], tmp_path)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_program_which_still_knows_its_shapes(tmp_path, name):
    function, program = FUNCTIONS[name], static.Program()
    proa.enable_static()
    try:
        with static.program_guard(program):
            x = static.data("x", DECLARED)
            y = function(x)
        static.save_inference_model(tmp_path / "net", [x], [y], None, program=program)
    finally:
        proa.disable_static()
    assert y.shape == function(proa.ones(DECLARED)).shape
    expect_right_at_every_size(function, tmp_path)


def test_the_users_code_sees_declared_sizes_as_numbers(tmp_path):
    def model(x):
        sizes = [*x.shape, len(x), x.size]
        assert all(type(size) is int for size in sizes)
        return proa.stack([row.sum() for row in x]) * sum(sizes)

    proa.jit.save(model, tmp_path / "net", [static.InputSpec([2, 3])])
    predictor = inference.create_predictor(inference.Config(tmp_path))
    assert predictor.run([np.ones((2, 3), "float32")])[0].tolist() == [39, 39]
