import math

import minilm
import numpy as np
import pytest

import proa as paddle
from proa import inference

WIDTH, HEADS, INNER, BLOCKS, WORDS, LONGEST = 16, 4, 24, 2, 50, 20
CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "layer_norm_eps": 1e-12,
    "max_position_embeddings": LONGEST,
    "num_attention_heads": HEADS,
    "num_hidden_layers": BLOCKS,
    "type_vocab_size": 2,
    "vocab_size": WORDS,
}


@pytest.fixture(scope="module")
def checkpoint():
    """Random weights, with the names and shapes that transformers gives them."""
    block = {
        **{f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")},
        "attention.output.dense": (WIDTH, WIDTH),
        "attention.output.LayerNorm": (WIDTH,),
        "intermediate.dense": (INNER, WIDTH),
        "output.dense": (WIDTH, INNER),
        "output.LayerNorm": (WIDTH,),
    }
    layers = {f"encoder.layer.{i}.{name}": block[name] for i in range(BLOCKS) for name in block}
    layers |= {"embeddings.LayerNorm": (WIDTH,), "pooler.dense": (WIDTH, WIDTH)}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    for name, rows in (("word", WORDS), ("position", LONGEST), ("token_type", 2)):
        shapes[f"embeddings.{name}_embeddings.weight"] = (rows, WIDTH)
    random = np.random.default_rng(0)
    return {name: random.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()}


def by_numpy(checkpoint, tokens):
    """The vector of one sentence, with no padding."""

    def linear(name, x):
        return x @ checkpoint[f"{name}.weight"].T + checkpoint[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * checkpoint[f"{name}.LayerNorm.weight"] + checkpoint[f"{name}.LayerNorm.bias"]

    rows = {"word": tokens, "position": np.arange(len(tokens)), "token_type": 0}
    x = sum(checkpoint[f"embeddings.{name}_embeddings.weight"][rows[name]] for name in rows)
    x = norm("embeddings", x.astype(np.float64))
    for block in (f"encoder.layer.{i}" for i in range(BLOCKS)):
        q, k, v = (
            linear(f"{block}.attention.self.{name}", x).reshape(len(x), HEADS, -1)
            for name in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("qhd,khd->hqk", q, k) / math.sqrt(WIDTH / HEADS))
        y = np.einsum("hqk,khd->qhd", scores / scores.sum(2, keepdims=True), v).reshape(x.shape)
        x = norm(f"{block}.attention.output", x + linear(f"{block}.attention.output.dense", y))
        y = linear(f"{block}.intermediate.dense", x)
        y *= (1 + np.vectorize(math.erf)(y / math.sqrt(2))) / 2
        x = norm(f"{block}.output", x + linear(f"{block}.output.dense", y))
    return x.mean(0) / np.linalg.norm(x.mean(0))


def test_one_export_serves_any_batch_and_length_and_ignores_padding(checkpoint, tmp_path):
    net = minilm.from_torch(CONFIG, checkpoint)
    minilm.export(net, tmp_path)
    predictor = inference.create_predictor(inference.Config(tmp_path))
    for lengths in ([1], [7, 2, 5], [3, LONGEST]):
        tokens = np.random.default_rng(1).integers(WORDS, size=(len(lengths), max(lengths)))
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
        expected = [by_numpy(checkpoint, row[:n]) for row, n in zip(tokens, lengths, strict=True)]
        eager = net(paddle.to_tensor(tokens), paddle.to_tensor(mask))
        np.testing.assert_allclose(eager.numpy(), expected, atol=1e-5)
        np.testing.assert_allclose(predictor.run([tokens, mask])[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "mpnet"}, "is 'mpnet'"),
        ({"num_hidden_layers": 3}, "differ at encoder.layer.2.attention"),
        ({"vocab_size": 9}, "differ at embeddings.word_embeddings.weight"),
    ],
)
def test_another_model_is_refused(checkpoint, change, message):
    with pytest.raises(ValueError, match=message):
        minilm.from_torch(CONFIG | change, checkpoint)


def test_an_incomplete_config_is_refused(checkpoint):
    with pytest.raises(ValueError, match="the config has no 'hidden_size'"):
        minilm.from_torch({"model_type": "bert"}, checkpoint)
