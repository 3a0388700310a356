"""Transformer layers with the parameters of Paddle's fused ones, so that its checkpoints load."""

from typing import Any

from proa._C import Tensor
from proa.incubate.nn.functional import transformer
from proa.nn._param_attr import ParamAttrLike
from proa.nn.initializer import Constant
from proa.nn.layer.layers import BuiltinLayer, Layer
from proa.nn.layer.transformer import _convert_param_attr_to_list


def _norm(layer: Layer, size: int, scale: ParamAttrLike, bias: ParamAttrLike) -> tuple[Any, Any]:
    weight = layer.create_parameter([size], scale, default_initializer=Constant(1))
    return weight, layer.create_parameter([size], bias, is_bias=True)


def _check_one_process(nranks: int, ring_id: int) -> None:
    if (nranks, ring_id) != (1, -1):
        raise NotImplementedError("nranks and ring_id need several processes")


class FusedBiasDropoutResidualLayerNorm(BuiltinLayer):
    """layer_norm(residual + dropout(x + bias))."""

    def __init__(
        self,
        embed_dim: int,
        dropout_rate: float = 0.5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        epsilon: float = 1e-5,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.embed_dim, self.dropout_rate, self._epsilon = embed_dim, dropout_rate, epsilon
        self.linear_bias = self.create_parameter([embed_dim], bias_attr, is_bias=True)
        self.ln_scale, self.ln_bias = _norm(self, embed_dim, weight_attr, bias_attr)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        weights = self.linear_bias, self.ln_scale, self.ln_bias
        return transformer.fused_bias_dropout_residual_layer_norm(
            x, residual, *weights, self.dropout_rate, self._epsilon, self.training
        )


class FusedMultiHeadAttention(BuiltinLayer):
    """Self-attention with its residual and its layer norm."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout_rate: float = 0.5,
        attn_dropout_rate: float = 0.5,
        kdim: int | None = None,
        vdim: int | None = None,
        normalize_before: bool = False,
        need_weights: bool = False,
        qkv_weight_attr: ParamAttrLike = None,
        qkv_bias_attr: ParamAttrLike = None,
        linear_weight_attr: ParamAttrLike = None,
        linear_bias_attr: ParamAttrLike = None,
        pre_ln_scale_attr: ParamAttrLike = None,
        pre_ln_bias_attr: ParamAttrLike = None,
        ln_scale_attr: ParamAttrLike = None,
        ln_bias_attr: ParamAttrLike = None,
        epsilon: float = 1e-5,
        nranks: int = 1,
        ring_id: int = -1,
        transpose_qkv_wb: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        _check_one_process(nranks, ring_id)
        if need_weights or {kdim, vdim} - {None, embed_dim}:
            raise NotImplementedError("FusedMultiHeadAttention has no need_weights, kdim or vdim")
        if num_heads < 1 or embed_dim % num_heads:
            raise ValueError(f"{num_heads} heads do not divide embed_dim {embed_dim}")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.dropout_rate, self.attn_dropout_rate = dropout_rate, attn_dropout_rate
        self.normalize_before, self.transpose_qkv_wb = normalize_before, transpose_qkv_wb
        self._epsilon = epsilon
        outputs = [3 * embed_dim] if transpose_qkv_wb else [3, num_heads, self.head_dim]
        shape = [embed_dim, *outputs] if transpose_qkv_wb else [*outputs, embed_dim]
        self.qkv_weight = self.create_parameter(shape, qkv_weight_attr)
        self.qkv_bias = self.create_parameter(outputs, qkv_bias_attr, is_bias=True)
        self.linear_weight = self.create_parameter([embed_dim, embed_dim], linear_weight_attr)
        self.linear_bias = self.create_parameter([embed_dim], linear_bias_attr, is_bias=True)
        self.pre_ln_scale = self.pre_ln_bias = self.ln_scale = self.ln_bias = None
        if normalize_before:
            norm = _norm(self, embed_dim, pre_ln_scale_attr, pre_ln_bias_attr)
            self.pre_ln_scale, self.pre_ln_bias = norm
        else:
            self.ln_scale, self.ln_bias = _norm(self, embed_dim, ln_scale_attr, ln_bias_attr)

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Tensor | None = None,
    ) -> Any:
        if any(each is not None and each is not query for each in (key, value)):
            raise NotImplementedError("FusedMultiHeadAttention attends only to its query")
        return transformer.fused_multi_head_attention(
            query,
            self.qkv_weight,
            self.linear_weight,
            self.normalize_before,
            self.pre_ln_scale,
            self.pre_ln_bias,
            self.ln_scale,
            self.ln_bias,
            self._epsilon,
            self.qkv_bias,
            self.linear_bias,
            cache,
            attn_mask,
            self.dropout_rate,
            self.attn_dropout_rate,
            self._epsilon,
            self.training,
            num_heads=self.num_heads,
            transpose_qkv_wb=self.transpose_qkv_wb,
        )


class FusedFeedForward(BuiltinLayer):
    """Two linear maps with their residual and their layer norm."""

    def __init__(
        self,
        d_model: int,
        dim_feedforward: int,
        dropout_rate: float = 0.1,
        epsilon: float = 1e-5,
        activation: str = "relu",
        act_dropout_rate: float | None = None,
        normalize_before: bool = False,
        linear1_weight_attr: ParamAttrLike = None,
        linear1_bias_attr: ParamAttrLike = None,
        linear2_weight_attr: ParamAttrLike = None,
        linear2_bias_attr: ParamAttrLike = None,
        ln1_scale_attr: ParamAttrLike = None,
        ln1_bias_attr: ParamAttrLike = None,
        ln2_scale_attr: ParamAttrLike = None,
        ln2_bias_attr: ParamAttrLike = None,
        nranks: int = 1,
        ring_id: int = -1,
        name: str | None = None,
    ) -> None:
        super().__init__()
        _check_one_process(nranks, ring_id)
        self._dropout_rate, self._epsilon, self._act_method = dropout_rate, epsilon, activation
        self._act_dropout_rate = dropout_rate if act_dropout_rate is None else act_dropout_rate
        self._normalize_before = normalize_before
        make = self.create_parameter
        self._linear1_weight = make([d_model, dim_feedforward], linear1_weight_attr)
        self._linear1_bias = make([dim_feedforward], linear1_bias_attr, is_bias=True)
        self._linear2_weight = make([dim_feedforward, d_model], linear2_weight_attr)
        self._linear2_bias = make([d_model], linear2_bias_attr, is_bias=True)
        self._ln1_scale = self._ln1_bias = self._ln2_scale = self._ln2_bias = None
        if normalize_before:
            self._ln1_scale, self._ln1_bias = _norm(self, d_model, ln1_scale_attr, ln1_bias_attr)
        else:
            self._ln2_scale, self._ln2_bias = _norm(self, d_model, ln2_scale_attr, ln2_bias_attr)

    def forward(self, src: Tensor, cache: Any = None) -> Tensor:
        return transformer.fused_feedforward(
            src,
            self._linear1_weight,
            self._linear2_weight,
            self._linear1_bias,
            self._linear2_bias,
            self._ln1_scale,
            self._ln1_bias,
            self._ln2_scale,
            self._ln2_bias,
            self._act_dropout_rate,
            self._dropout_rate,
            self._act_method,
            self._epsilon,
            self._epsilon,
            self._normalize_before,
            self.training,
        )


class FusedTransformerEncoderLayer(Layer):
    """A `FusedMultiHeadAttention`, and then a `FusedFeedForward`."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout_rate: float = 0.1,
        activation: str = "relu",
        attn_dropout_rate: float | None = None,
        act_dropout_rate: float | None = None,
        normalize_before: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        self.normalize_before = normalize_before
        weights = _convert_param_attr_to_list(weight_attr, 2)
        biases = _convert_param_attr_to_list(bias_attr, 2)
        self.fused_attn = FusedMultiHeadAttention(
            d_model,
            nhead,
            dropout_rate,
            dropout_rate if attn_dropout_rate is None else attn_dropout_rate,
            normalize_before=normalize_before,
            qkv_weight_attr=weights[0],
            qkv_bias_attr=biases[0],
            linear_weight_attr=weights[0],
            linear_bias_attr=biases[0],
            pre_ln_scale_attr=weights[0],
            pre_ln_bias_attr=biases[0],
            ln_scale_attr=weights[0],
            ln_bias_attr=biases[0],
        )
        self.ffn = FusedFeedForward(
            d_model,
            dim_feedforward,
            dropout_rate,
            activation=activation,
            act_dropout_rate=act_dropout_rate,
            normalize_before=normalize_before,
            linear1_weight_attr=weights[1],
            linear1_bias_attr=biases[1],
            linear2_weight_attr=weights[1],
            linear2_bias_attr=biases[1],
        )

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Any = None) -> Any:
        attended = self.fused_attn(src, attn_mask=src_mask, cache=cache)
        return self.ffn(attended) if cache is None else (self.ffn(attended[0]), attended[1])
