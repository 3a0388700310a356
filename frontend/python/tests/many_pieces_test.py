"""Lists of more tensors, and sequences of more steps, than one operand can give sizes for."""

import numpy as np
import pytest

import proa
from proa import inference

COUNT = 4200
each_mode = pytest.mark.parametrize(
    "convert",
    [lambda f: f, lambda f: proa.jit.to_static(f, full_graph=True)],
    ids=["eager", "static"],
)


def leaf(array):
    return proa.to_tensor(array, "float32", stop_gradient=False)


@each_mode
@pytest.mark.parametrize(
    "reverse",
    [
        lambda x: proa.stack(proa.unbind(x)[::-1]),
        lambda x: proa.concat(proa.split(x, COUNT)[::-1]),
        lambda x: proa.concat(proa.split(x, [1] * (COUNT - 1) + [-1])[::-1]),
    ],
)
def test_pieces_and_their_gradients_keep_their_places(convert, reverse):
    numbers = np.arange(2 * COUNT).reshape(COUNT, 2)
    x = leaf(numbers)
    y = convert(reverse)(x)
    (y * leaf(numbers)).sum().backward()
    np.testing.assert_array_equal(y.numpy(), numbers[::-1])
    np.testing.assert_array_equal(x.grad.numpy(), numbers[::-1])


def test_the_gradient_of_a_concat_whose_sizes_are_not_known():
    spec = proa.static.InputSpec([None], "float32")
    repeat = proa.jit.to_static(lambda x: proa.concat([x] * COUNT), [spec], full_graph=True)
    x = leaf([1, 2])
    (repeat(x).reshape([-1, 2]) * leaf([1, 3])).sum().backward()
    assert x.grad.tolist() == [COUNT, 3 * COUNT]


@each_mode
@pytest.mark.parametrize("kind", [proa.nn.LSTM, proa.nn.GRU])
def test_a_long_sequence_has_the_gradient_of_its_halves(convert, kind):
    proa.seed(0)
    layer = kind(2, 2)
    x = leaf(np.random.default_rng(0).normal(size=(1, COUNT, 2)))
    first, state = layer(x[:, : COUNT // 2])
    halves = first.sum() + layer(x[:, COUNT // 2 :], state)[0].sum()
    (wanted,) = proa.grad(halves, x)
    (found,) = proa.grad(convert(lambda x: layer(x)[0].sum())(x), x)
    np.testing.assert_allclose(found.numpy(), wanted.numpy(), atol=1e-5)


def test_a_saved_model_may_have_many_pieces(tmp_path):
    spec = proa.static.InputSpec([COUNT], "float32")
    reverse = proa.jit.to_static(
        lambda x: proa.stack(proa.unbind(x)[::-1]), [spec], full_graph=True
    )
    proa.jit.save(reverse, str(tmp_path / "model"))
    x = np.arange(COUNT, dtype="float32")
    (found,) = inference.create_predictor(inference.Config(str(tmp_path))).run([x])
    np.testing.assert_array_equal(found, x[::-1])


def test_a_small_file_may_not_ask_for_many_pieces(tmp_path):
    (tmp_path / "model.pir").write_text('%x = data(name="x") : f32[4000000]\n%y = unbind(%x)\n')
    with pytest.raises(ValueError, match="past the limit for a file of this size"):
        inference.create_predictor(inference.Config(str(tmp_path / "model.pir")))
