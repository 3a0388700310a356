"""Ops that reach proa mostly in saved models, against NumPy."""

import json

import numpy as np
import pytest

import proa
import proa.incubate.nn.functional as fused
import proa.nn.functional as F
from proa import inference
from proa._C import ops

RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.standard_normal(shape).astype("float32")


def tensors(*arrays):
    return [proa.to_tensor(each) for each in arrays]


def assert_near(got, wanted):
    assert tuple(got.shape) == wanted.shape
    np.testing.assert_allclose(np.asarray(got), wanted, rtol=1e-5, atol=1e-5)


def predictor_of(text):
    config = inference.Config()
    config.set_model_buffer(text, len(text), b"", 0)
    return inference.create_predictor(config)


@pytest.mark.parametrize("axis", [[], [1], [-1, 0]])
@pytest.mark.parametrize("correction", [0, 1, 2.5])
def test_var_and_std(axis, correction):
    x = noise(3, 4, 5) + 3
    wanted = x.var(tuple(axis) or None, ddof=correction, keepdims=True)
    settings = {"axis": axis, "keepdim": True, "correction": correction}
    assert_near(ops.var(*tensors(x), **settings), wanted)
    assert_near(ops.std(*tensors(x), **settings), np.sqrt(wanted))


def test_linear_v2_becomes_the_kernel_that_matmul_and_add_do():
    def kernels(body):
        predictor = predictor_of(f"""%x = data(name="x") : f32[?,2]
            %w = full(shape=[2,3], value=2, dtype=float32)
            %b = full(shape=[3], value=1, dtype=float32)
            {body} %y = relu(%sum) fetch(%y, name="y")""")
        seen = []
        predictor.register_output_hook(lambda op, name, tensor: seen.append(op))
        assert_near(predictor.run([np.ones((1, 2), "float32")])[0], np.full((1, 3), 5))
        return seen

    separate = kernels("%p = matmul(%x, %w) %sum = add(%p, %b)")
    assert kernels("%sum = linear_v2(%x, %w, %b)") == separate == ["proa.fused_matmul"]


def test_depthwise_convolutions_with_a_bias():
    x, w, b = tensors(noise(2, 4, 5, 6), noise(8, 1, 3, 3), noise(8))
    wanted = F.conv2d(x, w, b, groups=4).numpy()
    assert_near(ops.depthwise_conv2d_bias(x, w, b, groups=4), wanted)
    last = ops.depthwise_conv2d_bias(x.transpose([0, 2, 3, 1]), w, b, groups=4, data_format="NHWC")
    assert_near(last, wanted.transpose(0, 2, 3, 1))
    volume = ops.depthwise_conv3d_bias(x.unsqueeze(2), w.unsqueeze(2), b, groups=4)
    assert_near(volume, wanted[:, :, None])


@pytest.mark.parametrize(("size", "new"), [(17, 5), (8, 4), (5, 12), (6, 6), (7, 1)])
def test_antialiasing_is_a_triangle_as_wide_as_the_step(size, new):
    step = size / new
    distances = np.abs(np.arange(size) + 0.5 - step * (np.arange(new)[:, None] + 0.5))
    weights = np.maximum(1 - distances / max(step, 1), 0)
    weights /= weights.sum(1, keepdims=True)
    x = noise(1, 2, size, size)
    source = proa.to_tensor(x, stop_gradient=False)
    y = F.interpolate(source, [new, new], mode="bilinear", antialias=True)
    assert_near(y.detach(), weights @ x @ weights.T)
    y.sum().backward()
    assert_near(source.grad[0, 0], np.outer(weights.sum(0), weights.sum(0)))


def test_the_antialiasing_cubic_keeps_a_parabola_as_it_enlarges():
    x = (np.arange(8, dtype="float32") ** 2).reshape(1, 1, 1, 8)
    y = F.interpolate(*tensors(x), [1, 16], mode="bicubic", antialias=True)
    assert_near(y[0, 0, 0, 4:12], (np.arange(4, 12) / 2 - 0.25) ** 2)


def test_rms_norms():
    x, weight, bias, residual = noise(2, 3, 4), noise(4), noise(4), noise(2, 3, 4)

    def inverse(a):
        return 1 / np.sqrt((a * a).mean(-1) + 0.1)

    out, got = F.rms_norm(proa.to_tensor(x), [4], proa.to_tensor(weight), 0.1)
    assert_near(got, inverse(x))
    assert_near(out, x * inverse(x)[..., None] * weight)
    out, got = fused.fused_rms_norm(*tensors(x, weight, bias), 0.1, 2, *tensors(bias, residual))
    total = x + bias + residual
    assert_near(got, total)
    assert_near(out, total * inverse(total)[..., None] * weight + bias)


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("neighbours", [False, True])
def test_rotary_embedding_is_a_complex_product(neighbours, time_major):
    q, k, angles = noise(2, 3, 4, 6), noise(2, 3, 2, 6), noise(9, 3)
    positions = RANDOM.integers(9, size=(2, 3))
    real, imaginary = (np.s_[::2], np.s_[1::2]) if neighbours else (np.s_[:3], np.s_[3:])
    table = np.empty((9, 6), "float32")
    table[:, real] = table[:, imaginary] = angles
    order = (1, 0, 2, 3) if time_major else (0, 1, 2, 3)
    *outputs, absent = fused.fused_rotary_position_embedding(
        *tensors(q.transpose(order), k.transpose(order)),
        None,
        *tensors(np.sin(table), np.cos(table), positions),
        neighbours,
        time_major,
    )
    assert absent is None
    for x, output in zip((q, k), outputs, strict=True):
        wanted = (x[..., real] + 1j * x[..., imaginary]) * np.exp(1j * angles[positions, None])
        assert_near(output.numpy().transpose(order)[..., real], wanted.real)
        assert_near(output.numpy().transpose(order)[..., imaginary], wanted.imag)


@pytest.mark.parametrize("causal", [False, True])
def test_attention_with_shared_heads(causal):
    q, k, v, mask = noise(2, 5, 4, 9), noise(2, 5, 2, 9), noise(2, 5, 2, 9), noise(2, 1, 5, 5)
    weights = np.exp(np.einsum("bqhd,bkhd->bhqk", q, k.repeat(2, 2)) / 3 + mask)
    weights = np.tril(weights) if causal else weights
    wanted = np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(-1, keepdims=True), v.repeat(2, 2))
    q, k, v, mask = tensors(q, k, v, mask)
    assert_near(ops.flash_attn(q, k, v, None, mask, causal=causal), wanted)
    assert_near(ops.memory_efficient_attention(q, k, v, mask, causal=causal), wanted)


def test_norms_across_channels():
    x = noise(2, 5, 3, 3)
    norm = np.sqrt((x * x).sum(1, keepdims=True) + 0.5)
    assert_near(ops.norm(*tensors(x), axis=1, epsilon=0.5), x / norm)
    sums = np.stack([(x[:, max(c - 1, 0) : c + 2] ** 2).sum(1) for c in range(5)], 1)
    assert_near(ops.lrn(*tensors(x), n=3, alpha=0.5), x * (2 + 0.5 * sums) ** -0.75)


def test_maxout_and_bilinear():
    x = noise(2, 6, 3, 3)
    assert_near(F.maxout(*tensors(x), 3), x.reshape(2, 2, 3, 3, 3).max(2))
    a, b, weight, bias = noise(2, 3), noise(2, 4), noise(5, 3, 4), noise(1, 5)
    wanted = np.einsum("ni,kij,nj->nk", a, weight, b) + bias
    assert_near(F.bilinear(*tensors(a, b, weight, bias)), wanted)


def test_temporal_shift():
    clips = noise(2, 3, 10, 2, 2)
    wanted = clips.copy()
    wanted[:, :, :5] = 0
    wanted[:, 1:, :2], wanted[:, :-1, 2:5] = clips[:, :-1, :2], clips[:, 1:, 2:5]
    got = F.temporal_shift(*tensors(clips.reshape(6, 10, 2, 2)), 3)
    assert_near(got, wanted.reshape(6, 10, 2, 2))


def test_unpool_puts_each_maximum_back():
    x = noise(2, 3, 4, 6)
    pooled, indices = F.max_pool2d(*tensors(x), 2, return_mask=True)
    wanted = np.where(x == pooled.numpy().repeat(2, 2).repeat(2, 3), x, 0)
    assert_near(ops.unpool(pooled, indices, [4, 6], ksize=[2, 2]), wanted)
    with pytest.raises((ValueError, IndexError), match="out of range"):
        ops.unpool(pooled, indices, [2, 2], ksize=[2, 2])


def test_a_viterbi_decoder_is_saved_and_loaded(tmp_path):
    # Alone, each step prefers tag 1 and then tag 0, but a change of tags costs too much.
    potentials = np.array([[[0, 1], [3, 0], [9, 9]]], "float32")
    transitions = proa.to_tensor([[0.0, -5], [-5, 0]])
    decoder = proa.text.ViterbiDecoder(transitions, include_bos_eos_tag=False)
    specs = [proa.static.InputSpec([None, None, 2]), proa.static.InputSpec([None], "int64")]
    proa.jit.save(decoder, str(tmp_path / "m"), specs)
    for model in (decoder, proa.jit.load(str(tmp_path / "m"))):
        scores, path = model(*tensors(potentials, np.array([2])))
        assert (scores.tolist(), path.tolist()) == ([3], [[0, 0]])


def test_what_only_some_paddles_run_is_saved_as_its_parts(tmp_path):
    def block(x):
        q = F.rms_norm(x, [4])[0]
        return ops.flash_attn(fused.fused_rotary_position_embedding(q)[0], x, x, causal=True)

    spec = proa.static.InputSpec([None, None, 2, 4])
    proa.jit.save(proa.jit.to_static(block, input_spec=[spec]), str(tmp_path / "m"))
    text = (tmp_path / "m.json").read_text()
    assert not any(f'"1.{name}' in text for name in ("rms_norm", "flash_attn", "fused_"))
    (x,) = tensors(noise(2, 3, 2, 4))
    assert_near(proa.jit.load(str(tmp_path / "m"))(x).detach(), block(x).numpy())


def test_sequence_mask():
    assert F.sequence_mask(proa.to_tensor([1, 2])).tolist() == [[1, 0], [1, 1]]
    assert F.sequence_mask(proa.to_tensor([1]), 2, "bool").tolist() == [[True, False]]


def pir_predictor(inputs, op, operands, result, **attributes):
    """For a file with one op. Values count from 1: the inputs, and then its result."""

    def node(name, operands, number=None, kind=None, /, **attributes):
        tags = {bool: "0.a_bool", int: "0.a_i32", float: "0.a_f32", str: "0.a_str"}
        return {
            "#": name,
            "I": [{"%": each} for each in operands],
            "O": [{"%": number, "TT": kind or {"#": "NULL"}}] if number else [],
            "A": [{"N": k, "AT": {"#": tags[type(v)], "D": v}} for k, v in attributes.items()],
        }

    nodes = []
    for number, x in enumerate(inputs, 1):
        element = {"#": "0.t_bool" if x.dtype == bool else "0.t_f32"}
        kind = {"#": "0.t_dtensor", "D": [element, list(x.shape), "NCHW", [], 0]}
        nodes.append(node("1.data", [], number, kind, name=f"x{number}"))
    nodes.append(node(op, operands, len(inputs) + 1, **attributes))
    nodes.append(node("1.fetch", [result], name="y", col=0))
    region = {"#": "region_0", "blocks": [{"#": "block_0", "args": [], "ops": nodes}]}
    header = {"magic": "pir", "version": 3, "trainable": False}
    return predictor_of(json.dumps({"base_code": header, "program": {"regions": [region]}}))


def test_ops_that_a_file_has_under_other_names():
    x, vector = noise(2, 3), np.abs(noise(3))
    settings = {"is_test": True, "epsilon": 0.0}
    synchronized = pir_predictor([x, vector], "1.sync_batch_norm_", [1, 2, 2], 3, **settings)
    assert_near(synchronized.run([x, vector])[0], (x - vector) / np.sqrt(vector))
    before_3_3 = pir_predictor([x, vector], "1.rms_norm", [1, 0, 0, 2, 0], 3, epsilon=0.0)
    wanted = x / np.sqrt((x * x).mean(1, keepdims=True)) * vector
    assert_near(before_3_3.run([x, vector])[0], wanted)


def test_an_assertion_stops_a_run():
    predictor = pir_predictor([np.array(True)], "1.assert", [1], 1)
    assert predictor.run([np.array(True)])[0]
    with pytest.raises(ValueError, match="assertion in the model"):
        predictor.run([np.array(False)])
