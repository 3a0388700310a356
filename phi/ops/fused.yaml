doc: >-
  What fusion makes, in float32. These ops are not stable. A chain or an epilogue is a phi::Chain as
  text. An epilogue's first input is the op's result plus bias, and the others are operands; all
  broadcast, so the output can be larger than the op's own result.
dialect: proa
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
