family: fused
doc: >-
  What fusion makes, in float32. These ops are not stable. A chain or an epilogue is a phi::Chain as
  text. An epilogue's first input is the op's result plus bias, and the others are operands; all
  broadcast, so the output can be larger than the op's own result. The blocks, which stand for
  several ops, take images channels-last.
dialect: proa
attribute_headers: [proa/phi/ops/fused/chain.h, proa/phi/ops/fused/conv_stage.h]
ops:
  - op: fused_elementwise
    doc: A chain of elementwise steps, in one pass over memory.
    inputs: [{name: operands, kind: tensors}]
    attributes: {chain: str}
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
      epilogue: {type: str, default: ""}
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
      epilogue: {type: str, default: ""}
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
      epilogue: {type: str, default: ""}
    outputs: [out]
    decomposition: true

  - op: fused_separable_conv2d
    doc: >
      A depthwise convolution, with a 1 x 1 convolution before it, after it, or both. epilogue follows
      the last of them; the other two have no operands.
    inputs:
      - input
      - {name: expand_filter, optional: true}
      - {name: expand_bias, optional: true}
      - depthwise_filter
      - {name: depthwise_bias, optional: true}
      - {name: project_filter, optional: true}
      - {name: project_bias, optional: true}
      - {name: operands, kind: tensors, optional: true}
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      dilations: {type: "i64[]", default: [1, 1]}
      expand_epilogue: {type: str, default: ""}
      depthwise_epilogue: {type: str, default: ""}
      epilogue: {type: str, default: ""}
    outputs: [out]
    traits: [composite]

  - op: fused_squeezed_conv2d
    doc: >
      A depthwise convolution, which a 1 x 1 convolution may come before, and the mean of each channel
      of its result, as [batch, 1, 1, channels]. Its inputs are the first of fused_separable_conv2d's,
      and its epilogues have no operands.
    inputs:
      - input
      - {name: expand_filter, optional: true}
      - {name: expand_bias, optional: true}
      - depthwise_filter
      - {name: depthwise_bias, optional: true}
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      dilations: {type: "i64[]", default: [1, 1]}
      expand_epilogue: {type: str, default: ""}
      epilogue: {type: str, default: ""}
    outputs: [out, means]
    traits: [composite]

  - op: fused_gathering_conv2d
    doc: >
      An ungrouped fused_conv2d of the fused_upsampled_concat of images, times a gate of
      [batch, 1, 1, channels].
    inputs:
      - {name: images, kind: tensors}
      - filter
      - {name: bias, optional: true}
      - {name: operands, kind: tensors, optional: true}
      - {name: gate, optional: true}
    attributes:
      factors: "i64[]"
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      epilogue: {type: str, default: ""}
    outputs: [out]
    traits: [composite]

  - op: fused_upsampled_elementwise
    doc: fused_elementwise, after nearest_interp has enlarged each operand by its factor, a power of 2.
    inputs: [{name: operands, kind: tensors}]
    attributes: {factors: "i64[]", chain: str}
    outputs: [out]
    traits: [composite]

  - op: fused_upsampled_concat
    doc: The channels of images, each of which is first enlarged in the same way.
    inputs: [{name: operands, kind: tensors}]
    attributes: {factors: "i64[]"}
    outputs: [out]
    traits: [composite]

  - op: fused_attention
    doc: >
      softmax(scale * query @ key^T + mask) @ value for each head. mask has rank 4, and the other
      tensors are [batch, length, heads, features].
    inputs: [query, key, value, {name: mask, optional: true}]
    attributes: {scale: {type: f32, default: 1}}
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
