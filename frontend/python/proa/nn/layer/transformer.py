"""Attention and transformer layers. Inputs are [batch, length, features]."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from proa._C import Tensor, ops
from proa._refusal import require
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttr
from proa.nn.layer.container import LayerList
from proa.nn.layer.dropout import Dropout
from proa.nn.layer.layers import Layer
from proa.nn.layer.linear import Linear
from proa.nn.layer.norm import LayerNorm
from proa.tensor._arguments import converted, dim

__all__ = [
    "MultiHeadAttention", "Transformer", "TransformerDecoder", "TransformerDecoderLayer",
    "TransformerEncoder", "TransformerEncoderLayer",
]  # fmt: skip


def _convert_param_attr_to_list(param_attr: Any, n: int) -> list[Any]:
    """A ParamAttr, or False, for each of n sublayers. One name for all gets a number for each."""
    if isinstance(param_attr, list | tuple):
        require(len(param_attr) == n, f"there must be {n} attributes, not {len(param_attr)}")
        return [ParamAttr._to_attr(each) for each in param_attr]
    attrs = [copy.copy(ParamAttr._to_attr(param_attr)) for _ in range(n)]
    for i, attr in enumerate(attrs):
        if attr and attr.name:
            attr.name += f"_{i}"
    return attrs


def _convert_attention_mask(attn_mask: Any, dtype: DTypeLike) -> Any:
    """What to add to the scores, or None for None. Bools and integers are 0 where they hide."""
    if attn_mask is None:
        return None
    mask = converted(attn_mask, to_dtype(dtype))
    return mask if attn_mask.is_floating_point() else (mask - 1) * 1e9


class MultiHeadAttention(Layer):
    """A mask of floats is added to the scores. One of bools or integers is 0 where it hides."""

    class Cache(NamedTuple):
        """The keys and values so far, to which each call adds."""

        k: Tensor
        v: Tensor

    class StaticCache(NamedTuple):
        """All the keys and values, projected once."""

        k: Tensor
        v: Tensor

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        fits = min(num_heads, embed_dim) > 0 and embed_dim % num_heads == 0
        require(fits, f"{num_heads} heads do not divide embed_dim {embed_dim}")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.dropout, self.need_weights = dropout, need_weights
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            Linear(size, embed_dim, weight_attr, bias_attr)
            for size in (embed_dim, self.kdim, self.vdim, embed_dim)
        )

    def _heads(self, x: Tensor) -> Tensor:
        return ops.transpose(
            ops.reshape(x, [0, 0, self.num_heads, self.head_dim]), perm=[0, 2, 1, 3]
        )

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        return self._heads(self.k_proj(key)), self._heads(self.v_proj(value))

    def _keys_and_values(self, key: Any, value: Any, cache: Any) -> tuple[Tensor, Tensor, Any]:
        k, v = cache if isinstance(cache, self.StaticCache) else self.compute_kv(key, value)
        if isinstance(cache, self.Cache):
            k, v = cache = self.Cache(ops.concat([cache.k, k], 2), ops.concat([cache.v, v], 2))
        return k, v, cache

    def _prepare_qkv(self, query: Tensor, key: Tensor, value: Tensor, cache: Any = None) -> Any:
        """For subclasses: the projections, split into heads, and the new cache if there is one."""
        q = self._heads(self.q_proj(query))
        k, v, cache = self._keys_and_values(key, value, cache)
        return (q, k, v) if cache is None else (q, k, v, cache)

    def gen_cache(self, key: Tensor, value: Tensor | None = None, type: Any = Cache) -> Any:
        if type is self.StaticCache:
            return self.StaticCache(*self.compute_kv(key, key if value is None else value))
        if value is not None:
            return self.Cache(key, value)
        empty = ops.full_with_tensor(
            0, [dim(key, 0), self.num_heads, 0, self.head_dim], dtype=key.dtype
        )._beside(key)
        return self.Cache(empty, empty)

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        q = self._heads(self.q_proj(query) * self.head_dim**-0.5)
        key, value = (query if each is None else each for each in (key, value))
        k, v, cache = self._keys_and_values(key, value, cache)
        scores = ops.matmul(q, k, transpose_y=True)
        if attn_mask is not None:
            scores = scores + _convert_attention_mask(attn_mask, scores.dtype)
        weights = ops.softmax(scores)
        if self.training or weights._is_traced:  # Otherwise dropout would only copy them.
            weights = F.dropout(weights, self.dropout, training=self.training)
        mixed = ops.transpose(ops.matmul(weights, v), perm=[0, 2, 1, 3])
        out = self.out_proj(ops.reshape(mixed, [0, 0, self.embed_dim]))
        extras = [weights] * bool(self.need_weights) + [cache] * (cache is not None)
        return (out, *extras) if extras else out


class _Block(Layer):
    normalize_before: bool
    activation: Callable[[Tensor], Tensor]

    def _attend(
        self,
        attention: Layer,
        norm: Layer,
        dropout: Layer,
        x: Tensor,
        memory: Tensor | None,
        mask: Tensor | None,
        cache: Any,
    ) -> tuple[Tensor, Any]:
        y = attention(norm(x) if self.normalize_before else x, memory, memory, mask, cache)
        y, cache = (y, None) if cache is None else y
        y = x + dropout(y)
        return y if self.normalize_before else norm(y), cache

    def _feed_forward(self, norm: Layer, dropout: Layer, x: Tensor) -> Tensor:
        hidden = self.activation(self.linear1(norm(x) if self.normalize_before else x))
        y: Tensor = x + dropout(self.linear2(self.dropout(hidden)))
        return y if self.normalize_before else norm(y)


class TransformerEncoderLayer(_Block):
    """Self-attention and then a feed-forward network, each with a residual and a layer norm."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        config = {k: v for k, v in locals().items() if k not in ("self", "__class__")}
        super().__init__()
        self._config, self.normalize_before = config, normalize_before
        weights, biases = (
            _convert_param_attr_to_list(weight_attr, 2),
            _convert_param_attr_to_list(bias_attr, 2),
        )
        inside = dropout if attn_dropout is None else attn_dropout
        self.self_attn = MultiHeadAttention(
            d_model, nhead, inside, weight_attr=weights[0], bias_attr=biases[0]
        )
        self.linear1 = Linear(d_model, dim_feedforward, weights[1], biases[1])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[1], biases[1])
        self.norm1, self.norm2 = (LayerNorm(d_model, layer_norm_eps) for _ in range(2))
        self.dropout1, self.dropout2 = Dropout(dropout), Dropout(dropout)
        self.activation = getattr(F, activation)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        x, cache = self._attend(
            self.self_attn, self.norm1, self.dropout1, src, None, src_mask, cache
        )
        x = self._feed_forward(self.norm2, self.dropout2, x)
        return x if cache is None else (x, cache)

    def gen_cache(self, src: Tensor) -> Any:
        return self.self_attn.gen_cache(src)


class TransformerDecoderLayer(_Block):
    """An encoder layer that also attends to the encoder's output, after its self-attention."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        config = {k: v for k, v in locals().items() if k not in ("self", "__class__")}
        super().__init__()
        self._config, self.normalize_before = config, normalize_before
        weights, biases = (
            _convert_param_attr_to_list(weight_attr, 3),
            _convert_param_attr_to_list(bias_attr, 3),
        )
        inside = dropout if attn_dropout is None else attn_dropout
        self.self_attn, self.cross_attn = (
            MultiHeadAttention(d_model, nhead, inside, weight_attr=weights[i], bias_attr=biases[i])
            for i in range(2)
        )
        self.linear1 = Linear(d_model, dim_feedforward, weights[2], biases[2])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[2], biases[2])
        self.norm1, self.norm2, self.norm3 = (LayerNorm(d_model, layer_norm_eps) for _ in range(3))
        self.dropout1, self.dropout2, self.dropout3 = (Dropout(dropout) for _ in range(3))
        self.activation = getattr(F, activation)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        own, of_memory = cache or (None, None)
        x, own = self._attend(self.self_attn, self.norm1, self.dropout1, tgt, None, tgt_mask, own)
        x, _ = self._attend(
            self.cross_attn, self.norm2, self.dropout2, x, memory, memory_mask, of_memory
        )
        x = self._feed_forward(self.norm3, self.dropout3, x)
        return x if cache is None else (x, (own, of_memory))

    def gen_cache(self, memory: Tensor) -> tuple[Any, Any]:
        return self.self_attn.gen_cache(memory), self.cross_attn.gen_cache(
            memory, memory, MultiHeadAttention.StaticCache
        )


class _Stack(Layer):
    """The given layer, and then others with its settings and weights of their own."""

    def __init__(self, first: Layer, num_layers: int, norm: Layer | None) -> None:
        super().__init__()
        # A subclass with a constructor of its own may not take those settings.
        plain: list[object] = [TransformerEncoderLayer.__init__, TransformerDecoderLayer.__init__]
        is_plain = type(first).__init__ in plain
        others = (
            type(first)(**first._config) if is_plain else copy.deepcopy(first)
            for _ in range(num_layers - 1)
        )
        self.layers = LayerList([first, *others])
        self.num_layers, self.norm = num_layers, norm

    def _run(self, x: Tensor, others: tuple[Any, ...], cache: Any) -> Any:
        caches = []
        for i, layer in enumerate(self.layers):
            if cache is None:
                x = layer(x, *others)
            else:
                x, updated = layer(x, *others, cache[i])
                caches.append(updated)
        x = x if self.norm is None else self.norm(x)
        return x if cache is None else (x, caches)


class TransformerEncoder(_Stack):
    """`num_layers` layers like `encoder_layer`, and then `norm` if there is one."""

    def __init__(self, encoder_layer: Layer, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        return self._run(src, (src_mask,), cache)

    def gen_cache(self, src: Tensor) -> list[Any]:
        return [layer.gen_cache(src) for layer in self.layers]


class TransformerDecoder(_Stack):
    """`num_layers` layers like `decoder_layer`, and then `norm` if there is one."""

    def __init__(self, decoder_layer: Layer, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Any = None,
    ) -> Any:
        return self._run(tgt, (memory, tgt_mask, memory_mask), cache)

    def gen_cache(self, memory: Tensor, do_zip: bool = False) -> list[Any]:
        caches = [layer.gen_cache(memory) for layer in self.layers]
        return list(zip(*caches, strict=True)) if do_zip else caches


def _for_each_half(attr: Any) -> tuple[Any, Any]:
    """The encoder's and the decoder's. A list is for the self-attention, perhaps the attention to
    the encoder, and the feed-forward network."""
    if not isinstance(attr, list | tuple):
        return attr, attr
    require(1 <= len(attr) <= 3, f"there must be 1 to 3 parameter attributes, not {len(attr)}")
    return [attr[0], attr[-1]], [attr[0], attr[len(attr) == 3], attr[-1]]


class Transformer(Layer):
    """An encoder of the source, and a decoder of the target that attends to its output."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
        custom_encoder: Layer | None = None,
        custom_decoder: Layer | None = None,
    ) -> None:
        super().__init__()
        settings = (
            d_model,
            nhead,
            dim_feedforward,
            dropout,
            activation,
            attn_dropout,
            act_dropout,
            normalize_before,
        )
        weights, biases = _for_each_half(weight_attr), _for_each_half(bias_attr)
        self.d_model, self.nhead = d_model, nhead
        self.encoder = custom_encoder or TransformerEncoder(
            TransformerEncoderLayer(*settings, weights[0], biases[0]),
            num_encoder_layers,
            LayerNorm(d_model),
        )
        self.decoder = custom_decoder or TransformerDecoder(
            TransformerDecoderLayer(*settings, weights[1], biases[1]),
            num_decoder_layers,
            LayerNorm(d_model),
        )

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Any:
        return self.decoder(tgt, self.encoder(src, src_mask), tgt_mask, memory_mask)

    def generate_square_subsequent_mask(self, length: int) -> Tensor:
        return ops.triu(ops.full_with_tensor(float("-inf"), [length, length]), diagonal=1)
