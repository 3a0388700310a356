doc: >-
  Convolutions. paddings is [h, w] or [top, bottom, left, right]; padding_algorithm SAME or VALID
  overrides it, and SAME also resets dilations to 1. data_format is NCHW or NHWC for the input and
  output, and never changes the filter's order.
dialect: pd_op
ops:
  - op: conv2d
    doc: Cross-correlation with a filter of [out channels, in channels / groups, h, w].
    inputs: [input, filter]
    attributes: &convolution
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      dilations: {type: "i64[]", default: [1, 1]}
      groups: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    gradient: {reads: [input, filter]}
    legacy: {op: conv2d, outputs: {out: Output}}

  - op: depthwise_conv2d
    doc: conv2d, under the name that Paddle gives it when each channel is a group.
    inputs: [input, filter]
    attributes: *convolution
    outputs: [out]
    gradient: {reads: [input, filter]}
    legacy: {op: depthwise_conv2d, outputs: {out: Output}}

  - op: conv2d_transpose
    doc: >
      The transpose of conv2d, with a filter of [in channels, out channels / groups, h, w]. Either
      output_size or output_padding, if not empty, picks among the sizes that a stride leaves open.
    inputs: [x, filter, {name: output_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      output_padding: {type: "i64[]", default: []}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1]}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    gradient: {reads: [x, filter]}
    legacy: {op: conv2d_transpose, inputs: {x: Input}, outputs: {out: Output}}
