doc: >-
  Several ops that fusion makes into one, in float32, with images channels-last. These ops are not
  stable. Chains and epilogues are as for the other fused ops.
dialect: proa
includes:
  - proa/phi/ops/blocks_rules.h
  - proa/phi/ops/composite/inference.h
ops:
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
