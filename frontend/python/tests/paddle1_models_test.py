"""Models with the ops of Paddle 1, and with sequences in a LoD."""

import struct

import numpy as np
import pytest

import proa
import proa.nn.functional as F
from proa import inference
from proa._C import ops

RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.standard_normal(shape).astype("float32")


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    """One field of a protobuf message."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def op(outputs, name, inputs, **attributes):
    """Slots are written as "X=a,b Y=c"."""
    message = field(3, name)
    for number, slots in ((1, inputs), (2, outputs)):
        for slot, variables in (each.split("=") for each in slots.split()):
            names = b"".join(field(2, each) for each in variables.split(","))
            message += field(number, field(1, slot) + names)
    for key, value in attributes.items():
        kind, place = {int: (0, 3), float: (1, 4), str: (2, 5), list: (3, 6), bool: (6, 10)}[
            type(value)
        ]
        values = b"".join(field(place, each) for each in (value if kind == 3 else [value]))
        message += field(4, field(1, key) + field(2, kind) + values)
    return field(4, message)


def load(inputs, body, with_lod=()):
    """A predictor for the output y, with its inputs set. Their first dims are unknown."""
    block = field(1, 0)
    for column, (name, x) in enumerate(inputs.items()):
        dtype = {"int32": 2, "int64": 3, "float32": 5}[x.dtype.name]
        description = field(1, dtype) + b"".join(field(2, size) for size in (-1, *x.shape[1:]))
        tensor = field(1, description) + field(2, int(name in with_lod))
        block += field(3, field(1, name) + field(2, field(1, 7) + field(3, tensor)))
        block += op(f"Out={name}", "feed", "X=feed", col=column)
    file = field(1, block + b"".join(body) + op("Out=fetch", "fetch", "X=y", col=0))
    config = inference.Config()
    config.set_model_buffer(file, len(file), b"", 0)
    predictor = inference.create_predictor(config)
    assert (predictor.get_input_names(), predictor.get_output_names()) == (list(inputs), ["y"])
    for name, x in inputs.items():
        predictor.get_input_handle(name).copy_from_cpu(x)
    return predictor


def check(predictor, wanted, lod=()):
    predictor.run()
    y = predictor.get_output_handle("y")
    assert (y.shape(), y.lod()) == (list(wanted.shape), list(lod))
    np.testing.assert_allclose(y.copy_to_cpu(), np.asarray(wanted), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
@pytest.mark.parametrize(("scale", "size"), [(2.0, [14, 18]), (1.5, [10, 13]), (0.7, [4, 6])])
def test_a_scale_decides_only_the_size(mode, scale, size):
    x = noise(2, 3, 7, 9)
    resize = op("Out=y", f"{mode}_interp", "X=x", scale=scale, align_corners=False)
    check(load({"x": x}, [resize]), F.interpolate(proa.to_tensor(x), size, mode=mode, align_mode=1))


def test_a_size_overrides_a_scale_and_corners_are_aligned_by_default():
    x, size = noise(1, 2, 3, 4), np.array([5, 9], "int32")
    resize = op("Out=y", "bilinear_interp", "X=x OutSize=size", scale=2.0)
    wanted = F.interpolate(proa.to_tensor(x), [5, 9], mode="bilinear", align_corners=True)
    check(load({"x": x, "size": size}, [resize]), wanted)


def test_older_forms_of_image_ops():
    x, v = noise(2, 6, 3, 4), noise(6)
    for step, wanted in [
        (
            op("Out=y", "pad2d", "X=x", paddings=[1, 0, 2, 3], mode="edge"),
            np.pad(x, [(0, 0), (0, 0), (1, 0), (2, 3)], "edge"),
        ),
        (op("Out=y", "shuffle_channel", "X=x", group=2), x[:, [0, 3, 1, 4, 2, 5]]),
        (
            op("Out=y", "affine_channel", "X=x Scale=v Bias=v", data_layout="NCHW"),
            (x + 1) * v[:, None, None],
        ),
        (op("Out=y", "expand", "X=x", expand_times=[1, 2, 1, 3]), np.tile(x, [1, 2, 1, 3])),
        (op("Out=most Indices=y", "top_k", "X=x", k=1), x.argmax(-1, keepdims=True)),
    ]:
        check(load({"x": x, "v": v}, [step]), wanted)


def test_one_hot_replaces_the_last_axis():
    labels = np.array([[2], [0], [3]])
    check(load({"x": labels}, [op("Out=y", "one_hot", "X=x", depth=4)]), np.eye(4)[[2, 0, 3]])


def test_random_ops():
    def drawn(step, x):
        return load({"x": np.array(x)}, [step]).run([np.array(x)])[0]

    y = drawn(op("Out=y", "uniform_random", "ShapeTensor=x", min=2.0, max=3.0, dtype=5), [4, 50])
    assert y.shape == (4, 50) and 2 <= y.min() < 2.2 and 2.8 < y.max() < 3
    y = drawn(op("Out=y", "gaussian_random", "", shape=[400], mean=9.0, std=0.5, seed=1), [0])
    assert abs(y.mean() - 9) < 0.1 and abs(y.std() - 0.5) < 0.1
    assert set(drawn(op("Out=y", "randint", "", shape=[99], low=3, high=5), [0])) == {3, 4}
    assert sorted(drawn(op("Out=y", "randperm", "", n=3), [0])) == [0, 1, 2]
    chances = np.array([1, 0, 1], "float32")
    assert drawn(op("Out=y", "bernoulli", "X=x"), chances).tolist() == [1, 0, 1]
    assert sorted(drawn(op("Out=y", "multinomial", "X=x", num_samples=2), chances)) == [0, 2]


def test_a_tagger_takes_and_gives_a_lod():
    words, table, weight = np.array([[3], [1], [0], [3], [2]]), noise(4, 6), noise(2, 6)
    transitions = noise(4, 2)
    inputs = {"words": words, "table": table, "weight": weight, "transitions": transitions}
    body = [
        op("Out=x", "lookup_table", "Ids=words W=table"),
        op("Hidden=h", "gru", "Input=x Weight=weight", is_reverse=True),
        op("Out=h", "scale", "X=h", scale=9.0),
        op("ViterbiPath=y", "crf_decoding", "Emission=h Transition=transitions"),
    ]
    predictor = load(inputs, body, with_lod=["words"])
    with pytest.raises(RuntimeError, match="'words' holds sequences, and needs a LoD"):
        predictor.run()

    def alone(sentence):
        given = (table[sentence[:, 0]], [0, len(sentence)], weight, transitions, [len(sentence)])
        x, offsets, hidden_weight, scores, length = map(proa.to_tensor, given)
        h = ops.sequence_gru(x, offsets, hidden_weight, is_reverse=True) * 9
        return ops.crf_decoding(h[None], scores, None, length).numpy().T

    handle = predictor.get_input_handle("words")
    for cut in (2, 4):
        handle.set_lod([[0, cut, 5]])
        check(predictor, np.concatenate([alone(words[:cut]), alone(words[cut:])]), [[0, cut, 5]])
    assert predictor.run([*inputs.values(), np.array([0, 1, 5])])[1].tolist() == [0, 1, 5]
    handle.set_lod([[0, 6]])
    with pytest.raises(ValueError, match="number of rows, 5"):
        predictor.run()
    assert predictor.get_output_handle("y").lod() == []


def test_a_recognizer_makes_its_own_lod():
    labels = np.array([[1, 1, 0, 2], [2, 0, 0, 0]])
    images = np.eye(3, dtype="float32")[labels].transpose(0, 2, 1)[:, None]
    body = [
        op("Out=columns", "im2sequence", "X=x", kernels=[3, 1]),
        op("Out=scores Indices=best", "top_k", "X=columns", k=1),
        op("Output=y", "ctc_align", "Input=best", blank=0),
    ]
    check(load({"x": images}, body), np.array([[1], [2], [2]]), [[0, 2, 3]])


def test_padded_sequences_go_through_an_lstm():
    x, weight, bias = noise(2, 3, 8), noise(2, 8), noise(1, 14)
    inputs = {"x": x, "length": np.array([3, 1]), "weight": weight, "bias": bias}
    body = [
        op("Out=rows", "sequence_unpad", "X=x Length=length"),
        op("Hidden=h Cell=c", "lstm", "Input=rows Weight=weight Bias=bias"),
        op("Out=y", "sequence_pool", "X=h", pooltype="LAST"),
    ]
    packed = map(proa.to_tensor, (x.reshape(6, 8)[:4], [0, 3, 4], weight, bias))
    check(load(inputs, body), ops.sequence_lstm(*packed)[2:])


def test_a_lod_that_no_op_reads_need_not_be_given():
    x = noise(3, 2)
    predictor = load({"x": x}, [op("Out=y", "relu", "X=x")], with_lod=["x"])
    check(predictor, np.maximum(x, 0))
    assert len(predictor.run([x])) == 1


def test_a_lod_that_is_lost_is_an_error():
    body = [op("Out=t", "transpose2", "X=x", axis=[1, 0]), op("Out=y", "sequence_pool", "X=t")]
    with pytest.raises(NotImplementedError, match=r"sequence_pool .*input 'X' needs a LoD"):
        load({"x": noise(2, 2)}, body, with_lod=["x"])
