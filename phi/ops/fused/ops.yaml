family: fused
doc: >-
  What fusion makes. These ops are not stable. A chain or an epilogue is a phi::Chain, which reads
  float32, bfloat16 or uint8, computes in float32, and may end by narrowing. An epilogue's first
  input is the op's result plus bias, and the others are operands; all broadcast, so the output can
  be larger than the op's own result. The two factors of a product are both float32, or both
  bfloat16, or uint8 and int8. In that last case zero_points has what to subtract from each input
  channel, and filter_scales what to multiply each output channel's sum by. The blocks, which stand
  for several ops, take images channels-last.
dialect: proa
attribute_headers: [proa/phi/ops/fused/chain.h, proa/phi/ops/fused/conv_stage.h]
ops:
  - op: fused_elementwise
    doc: A chain of elementwise steps, in one pass over memory.
    inputs: [{name: operands, kind: tensors}]
    attributes: {chain: Chain}
    outputs: [out]
    traits: [elementwise]
    decomposition: true

  - op: fused_conv2d
    doc: conv2d, a bias for each output channel, and an epilogue.
    inputs:
      - input
      - filter
      - {name: bias, optional: true}
      - {name: operands, kind: tensors, optional: true}
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      dilations: {type: "i64[]", default: [1, 1]}
      groups: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
      epilogue: {type: Chain, default: {}}
      zero_points: {type: "i64[]", default: []}
      filter_scales: {type: "f64[]", default: []}
    outputs: [out]
    layout: {images: [input, operands], format: data_format, preferred: true}
    decomposition: true

  - op: fused_conv2d_transpose
    doc: conv2d_transpose, a bias for each output channel, and an epilogue.
    inputs:
      - x
      - filter
      - {name: output_size, kind: int_array}
      - {name: bias, optional: true}
      - {name: operands, kind: tensors, optional: true}
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      output_padding: {type: "i64[]", default: []}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1]}
      data_format: {type: str, default: NCHW}
      epilogue: {type: Chain, default: {}}
      zero_points: {type: "i64[]", default: []}
      filter_scales: {type: "f64[]", default: []}
    outputs: [out]
    layout: {images: [x, operands], format: data_format, preferred: true}
    decomposition: true

  - op: fused_matmul
    doc: matmul, a bias for each column, and an epilogue.
    inputs:
      - x
      - y
      - {name: bias, optional: true}
      - {name: operands, kind: tensors, optional: true}
    attributes:
      transpose_x: {type: bool, default: false}
      transpose_y: {type: bool, default: false}
      epilogue: {type: Chain, default: {}}
      zero_points: {type: "i64[]", default: []}
      filter_scales: {type: "f64[]", default: []}
    outputs: [out]
    decomposition: true

  - op: fused_conv_block
    doc: >
      A source, then stages, then sinks. The source enlarges each piece by its scale, a power of 2,
      as nearest_interp does. It joins the pieces with the chain `join`, or along their channels if
      that has no steps, and multiplies them by a gate of [batch, 1, 1, channels]. Each stage is a
      fused_conv2d of what comes before it; there may be none. One sink stores the result in out.
      With sums_channels, another gives the mean of each channel, as [batch, 1, 1, channels].
    inputs:
      - {name: pieces, kind: tensors}
      - {name: filters, kind: tensors, optional: true}
      - {name: biases, kind: tensors, optional: true}
      - {name: operands, kind: tensors, optional: true}
      - {name: gate, optional: true}
    attributes:
      scales: {type: "i64[]", default: [1]}
      join: {type: Chain, default: {}}
      stages: {type: "ConvStage[]", default: []}
      sums_channels: {type: bool, default: false}
    outputs: [out, {name: means, optional: true}]
    traits: [composite]

  - op: pad_image
    doc: pad3d, of an image. paddings is [left, right, top, bottom].
    inputs: [x]
    attributes:
      paddings: {type: "i64[]"}
      mode: {type: str, default: constant}
      value: {type: f64, default: 0}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    layout: {images: [x], format: data_format}

  - op: fused_attention
    doc: >
      softmax(scale * query @ key^T + mask) @ value for each head. mask has rank 4, and the other
      tensors are [batch, length, heads, features]. Neighbouring heads of query may share one of key
      or value. A bool mask is not added: where it is false, the score is `hidden`. If causal, query i
      sees only the keys up to i. With heads_first, key and value are [batch, heads, length,
      features], as a decoder's cache is.
    inputs: [query, key, value, {name: mask, optional: true}]
    attributes:
      scale: {type: f32, default: 1}
      causal: {type: bool, default: false}
      hidden: {type: f32, default: 0}
      heads_first: {type: bool, default: false}
    outputs: [out]
    traits: [composite]

  - op: fused_add_layer_norm
    doc: sum is x + residual, which have one shape, and out is its layer_norm.
    inputs: [x, residual, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      begin_norm_axis: {type: i32, default: 1}
    outputs: [out, {name: sum, optional: true}]
    traits: [composite]
