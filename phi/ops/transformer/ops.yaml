family: transformer
doc: >-
  Parts of transformers that Paddle's GPU builds and PaddleNLP save as single ops. Attention takes
  [batch, length, heads, features].
dialect: pd_op
ops:
  - op: linear_v2
    doc: input times the matrix weight, plus bias.
    inputs: [input, weight, bias]
    attributes: {transpose_weight: {type: bool, default: false}}
    outputs: [out]
    traits: [composite]
    amp: [white]

  - op: fused_gemm_epilogue
    doc: >
      x times the matrix y, plus bias, and then an activation: none, relu, or gelu in its tanh form.
    inputs: [x, y, bias]
    attributes:
      trans_x: {type: bool, default: false}
      trans_y: {type: bool, default: false}
      activation: {type: str, default: none}
    outputs: [out, {name: reserve_space, optional: true}]
    traits: [composite]
    legacy: fused_gemm_epilogue
    amp: [white]

  - op: rms_norm
    doc: >
      x over its root mean square along the last axes, which have normalized_shape, times scale.
      invvar is 1 over that root, for each row.
    inputs: [x, {name: scale, optional: true}]
    attributes:
      normalized_shape: "i64[]"
      epsilon: {type: f64, default: 1e-5}
    outputs: [y, {name: invvar, optional: true}]
    traits: [composite]
    c_ops: false

  - op: fused_rms_norm_quant
    doc: >
      residual_out is x + bias + residual, and out is its rms_norm over the axes from
      begin_norm_axis on, plus norm_bias. A positive quant_scale is refused. Before Paddle 3.3 its
      name was rms_norm.
    inputs:
      - x
      - {name: bias, optional: true}
      - {name: residual, optional: true}
      - norm_weight
      - {name: norm_bias, optional: true}
    attributes:
      epsilon: {type: f32, default: 1e-5}
      begin_norm_axis: {type: i32, default: 1}
      quant_scale: {type: f32, default: -1}
    outputs: [out, {name: residual_out, optional: true}, {name: inv_var, optional: true}]
    traits: [composite]
    legacy:
      op: rms_norm
      inputs: {x: x, bias: bias, residual: residual, norm_weight: norm_weight, norm_bias: norm_bias}
      outputs: {out: out, residual_out: residual_out, inv_var: inv_var}

  - op: swiglu
    doc: silu(x) * y. Without y, the two are the halves of x's last axis.
    inputs: [x, {name: y, optional: true}]
    outputs: [out]
    traits: [composite]
    legacy: {op: swiglu, inputs: {x: x, y: y}, outputs: {out: out}}

  - op: fused_rotary_position_embedding
    doc: >
      Rotates pairs of features of q, k and v by an angle for each position. A pair is two
      neighbours if use_neox_rotary_style, and otherwise one feature from each half. sin and cos
      have a row for each position; without them, features 2i and 2i + 1 turn by rotary_emb_base **
      (-2i / features) for each step.
    inputs:
      - q
      - {name: k, optional: true}
      - {name: v, optional: true}
      - {name: sin, optional: true}
      - {name: cos, optional: true}
      - {name: position_ids, optional: true}
    attributes:
      use_neox_rotary_style: {type: bool, default: true}
      time_major: {type: bool, default: false}
      rotary_emb_base: {type: f32, default: 10000}
    outputs: [out_q, {name: out_k, optional: true}, {name: out_v, optional: true}]
    traits: [composite]
    legacy:
      op: fused_rotary_position_embedding
      inputs: {q: q, k: k, v: v, sin: sin, cos: cos, position_ids: position_ids}
      outputs: {out_q: out_q, out_k: out_k, out_v: out_v}
    amp: [white]

  - op: flash_attn
    doc: >
      Scaled dot-product attention without dropout. attn_mask is added to the scores. Several heads
      of q may share one of k and v. If causal, q and k must have one length.
    inputs: [q, k, v, {name: fixed_seed_offset, optional: true}, {name: attn_mask, optional: true}]
    attributes:
      dropout: {type: f32, default: 0}
      causal: {type: bool, default: false}
      return_softmax: {type: bool, default: false}
      is_test: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    amp: [white]
    c_ops:
      arguments: [q, k, v, fixed_seed_offset, attn_mask, dropout, causal, return_softmax, is_test,
        _rng_name]
      returns: [out, _softmax, _softmax_lse, _seed_offset]

  - op: memory_efficient_attention
    doc: >
      flash_attn with a scale, of which a negative one stands for the usual. The inputs that
      describe packed sequences are refused.
    inputs:
      - query
      - key
      - value
      - {name: bias, optional: true}
      - {name: cu_seqlens_q, optional: true}
      - {name: cu_seqlens_k, optional: true}
      - {name: causal_diagonal, optional: true}
      - {name: seqlen_k, optional: true}
      - {name: max_seqlen_q, optional: true}
      - {name: max_seqlen_k, optional: true}
    attributes:
      causal: {type: bool, default: false}
      dropout_p: {type: f64, default: 0}
      scale: {type: f32, default: -1}
      is_test: {type: bool, default: false}
    outputs: [output]
    traits: [composite]
    c_ops: {returns: [output, _logsumexp, _seed_and_offset]}
