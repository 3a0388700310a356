"""The forms of attention, the fused layers, and decoding."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proa
import proa.nn.functional as F
from proa import nn
from proa.incubate import nn as fused
from proa.nn.functional import flash_attention as flash
from proa.static import InputSpec


def randn(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("float32")


def tensors(*arrays):
    return [proa.to_tensor(each) for each in arrays]


def attention(q, k, v, seen=True):
    """Of one sample."""
    k, v = (np.repeat(each, q.shape[1] // k.shape[1], 1) for each in (k, v))
    weights = np.exp(np.einsum("qhd,khd->hqk", q, k) / q.shape[-1] ** 0.5) * seen
    return np.einsum("hqk,khd->qhd", weights / (weights.sum(-1, keepdims=True) + 1e-30), v)


def check(got, wanted):
    assert_allclose(got.numpy(), wanted, atol=1e-5)


@pytest.mark.parametrize("keys", [2, 3, 5])
def test_causal_attention_aligns_the_ends_and_shares_heads(keys):
    q, k = randn(1, 3, 4, 4), randn(1, keys, 2, 4)
    out, _ = flash.flash_attention(*tensors(q, k, -k), causal=True)
    check(out[0], attention(q[0], k[0], -k[0], np.tri(3, keys, keys - 3)))


def test_packed_sequences_see_only_themselves():
    qkv, starts = randn(6, 3, 2, 4), proa.to_tensor([0, 2, 5], "int32")
    q, k, v = qkv.swapaxes(0, 1)

    def alone(first, end):
        return attention(q[first:end], k[first:end], v[first:end], np.tri(end - first))

    out, _ = flash.flash_attn_unpadded(*tensors(q, k, v), starts, starts, 3, 3, 0.5, causal=True)
    check(out, [*alone(0, 2), *alone(2, 5), 0 * q[0]])
    out, _ = F.flash_attn_varlen_qkvpacked(*tensors(qkv), starts, starts, 3, 3, 0.5, causal=True)
    check(out, [*alone(0, 2), 0 * q[0], *alone(3, 6)])


def test_flashmask_hides_runs_of_queries():
    x = randn(1, 4, 1, 4)
    rows, columns = np.indices((4, 4))
    bounds = proa.to_tensor([2, 2, 4, 4], "int32").reshape([1, 1, 4, 1])
    out = F.flashmask_attention(*tensors(x, x, x), bounds, causal=True)
    check(out[0], attention(*[x[0]] * 3, (rows >= columns) & (rows // 2 == columns // 2)))
    out = F.flashmask_attention(*tensors(x, x, x), window_size=(1, 0))
    check(out[0], attention(*[x[0]] * 3, (rows - columns) // 2 == 0))


def test_sparse_attention_follows_its_pattern():
    x = randn(3, 1, 4)
    pattern = tensors(np.int32([[[0, 2, 2, 3]]]), np.int32([[[0, 2, 1]]]))
    out = F.sparse_attention(*tensors(*[x.reshape(1, 1, 3, 4)] * 3), *pattern)
    check(out[0, 0], attention(x, x, x, np.array([[1, 0, 1], [0, 0, 0], [0, 1, 0]]))[:, 0])


@pytest.mark.parametrize("before", [False, True])
def test_the_fused_encoder_layer_is_the_plain_one(before):
    plain = nn.TransformerEncoderLayer(4, 2, 6, 0.0, normalize_before=before)
    layer = fused.FusedTransformerEncoderLayer(4, 2, 6, 0.0, normalize_before=before)
    own = plain.self_attn
    qkv = proa.stack([each.weight.T for each in (own.q_proj, own.k_proj, own.v_proj)])
    layer.fused_attn.qkv_weight.set_value(qkv.reshape([3, 2, 2, 4]))
    layer.fused_attn.linear_weight.set_value(own.out_proj.weight)
    layer.ffn._linear1_weight.set_value(plain.linear1.weight)
    layer.ffn._linear2_weight.set_value(plain.linear2.weight)
    x, mask = tensors(randn(2, 3, 4), np.tri(3, dtype=bool))
    check(layer(x, mask), plain(x, mask).numpy())


def test_what_needs_special_kernels_imports_and_refuses():
    from proa.nn.quant.format import ConvertibleQuantedLayer

    for name in (nn.quant.weight_quantize, fused.functional.moe_combine, ConvertibleQuantedLayer):
        with pytest.raises(NotImplementedError, match="is not supported"):
            name()


def test_an_lstm_with_a_projection():
    layer, x = nn.LSTM(3, 4, proj_size=2), randn(1, 5, 3)
    w = {name: each.numpy() for name, each in layer[0].cell.named_parameters()}
    h, c = np.zeros(2), np.zeros(4)
    for step in x[0]:
        gates = w["weight_ih"] @ step + w["weight_hh"] @ h + w["bias_ih"] + w["bias_hh"]
        admit, keep, _, show = 1 / (1 + np.exp(-gates.reshape(4, 4)))
        c = keep * c + admit * np.tanh(gates[8:12])
        h = (show * np.tanh(c)) @ w["weight_ho"]
    out, (_, last) = layer(*tensors(x))
    check(out[0, -1], h)
    check(last[0, 0], c)


def test_a_cell_makes_a_nest_of_first_states():
    states = nn.RNNCellBase().get_initial_states(
        proa.ones([7, 3]), [[2], {"k": (-1, 4, 5)}], init_value=2, batch_dim_idx=1
    )
    assert (states[0].tolist(), states[1]["k"].shape) == ([[2, 2]] * 3, [3, 4, 5])


def test_a_beam_as_wide_as_all_sequences_finds_the_best():
    table = np.log(np.random.default_rng(1).dirichlet([1] * 3, 3)).astype("float32")

    def cell(tokens, state):
        return proa.to_tensor(table)[tokens], state

    def score(tokens):
        pairs = itertools.takewhile(lambda pair: pair[0] != 2, itertools.pairwise([0, *tokens]))
        return sum(table[pair] for pair in pairs)

    decoder = nn.BeamSearchDecoder(cell, start_token=0, end_token=2, beam_size=9)
    tokens, states = nn.dynamic_decode(decoder, proa.zeros([1, 1]), max_step_num=2)
    best = max(map(score, itertools.product(range(3), repeat=3)))
    assert_allclose([states.log_probs[0, 0], score(tokens[0, :, 0].tolist())], best, rtol=1e-5)


class Steps(nn.Layer):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 4, direction="bidirect", proj_size=2)

    def forward(self, x, lengths):
        out, (_, c) = self.lstm(x, sequence_length=lengths)
        return out, c


def test_cells_run_for_a_number_of_steps_that_a_program_does_not_know(tmp_path):
    layer = Steps()
    specs = [InputSpec([None, None, 3]), InputSpec([None], "int32")]
    proa.jit.save(layer, str(tmp_path / "m"), specs)
    loaded = proa.jit.load(str(tmp_path / "m")).train()
    for steps in (1, 4):
        results = []
        for run in (layer, loaded):
            x = proa.to_tensor(randn(2, steps, 3), stop_gradient=False)
            out, c = run(x, proa.to_tensor([steps, 1], "int32"))
            (out.square().sum() + c.sum()).backward()
            results.append([out, c, x.grad])
        for wanted, got in zip(*results, strict=True):
            check(got, wanted.numpy())


class Search(nn.Layer):
    def __init__(self):
        super().__init__()
        self.parts = nn.LayerList([nn.GRUCell(3, 4), nn.Embedding(6, 3), nn.Linear(4, 6)])

    def forward(self, state):
        decoder = nn.BeamSearchDecoder(self.parts[0], 0, 1, 2, self.parts[1], self.parts[2])
        return nn.dynamic_decode(decoder, state, max_step_num=4)[0]


def test_a_beam_search_is_saved(tmp_path):
    layer, state = Search(), proa.to_tensor(randn(3, 4))
    proa.jit.save(layer, str(tmp_path / "m"), [InputSpec([None, 4])])
    assert proa.jit.load(str(tmp_path / "m"))(state).tolist() == layer(state).tolist()
