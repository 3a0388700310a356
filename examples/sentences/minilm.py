"""A BERT encoder that gives one vector for a sentence, as all-MiniLM-L6-v2 does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import proa as paddle
from proa import nn
from proa.nn import functional as F

# What transformers' BertModel calls each layer: first the embeddings, then within a block.
EMBEDDINGS = {
    "words": "word_embeddings",
    "positions": "position_embeddings",
    "segments": "token_type_embeddings",
    "norm": "LayerNorm",
}
BLOCK = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


class SentenceEncoder(nn.Layer):
    """`config` is what a BERT model's config.json holds."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.words = nn.Embedding(config["vocab_size"], width)
        self.positions = nn.Embedding(config["max_position_embeddings"], width)
        self.segments = nn.Embedding(config["type_vocab_size"], width)
        self.norm = nn.LayerNorm(width, epsilon)
        block = nn.TransformerEncoderLayer(
            width,
            config["num_attention_heads"],
            config["intermediate_size"],
            activation=config["hidden_act"],
            layer_norm_eps=epsilon,
        )
        self.encoder = nn.TransformerEncoder(block, config["num_hidden_layers"])

    def forward(self, tokens: paddle.Tensor, mask: paddle.Tensor) -> paddle.Tensor:
        """Both are [batch, length], and the mask is 0 at padding. Gives unit vectors."""
        places = paddle.arange(paddle.shape(tokens)[1], dtype="int64")
        # A sentence on its own is all in the first segment.
        x = self.norm(self.words(tokens) + self.positions(places) + self.segments.weight[0])
        x = self.encoder(x, mask.unsqueeze([1, 2]))
        # The model pools by the mean, which points the same way as the sum.
        return F.normalize((x * mask.unsqueeze(2).astype(x.dtype)).sum(1))


def bert_name(name: str) -> str:
    layer, _, role = name.rpartition(".")
    if layer in EMBEDDINGS:
        return f"embeddings.{EMBEDDINGS[layer]}.{role}"
    index, _, part = layer.removeprefix("encoder.layers.").partition(".")
    return f"encoder.layer.{index}.{BLOCK[part]}.{role}"


def from_torch(
    config: Mapping[str, Any], checkpoint: Mapping[str, NDArray[Any]]
) -> SentenceEncoder:
    """Raises ValueError unless this is a BERT model, with every weight. Its pooler is not used."""
    if (kind := config.get("model_type")) != "bert":
        raise ValueError(f"the model's type must be 'bert', but is {kind!r}")
    try:
        net = SentenceEncoder(config)
    except KeyError as error:
        raise ValueError(f"the config has no {error}") from error
    for name, weight in net.state_dict().items():
        array = checkpoint.get(bert_name(name))
        if array is not None and name.startswith("encoder."):
            array = array.T  # Torch keeps a linear weight as [out, in].
        if array is None or list(array.shape) != weight.shape:
            raise ValueError(f"the weights do not fit the config: they differ at {bert_name(name)}")
        weight.set_value(array)
    return net.eval()


def export(net: SentenceEncoder, folder: Path) -> None:
    inputs = [paddle.static.InputSpec([None, None], "int64", name) for name in ("tokens", "mask")]
    paddle.jit.save(net, folder / "model", inputs)
