family: conv
doc: >-
  Convolutions. paddings is [h, w] or [top, bottom, left, right]; padding_algorithm SAME or VALID
  overrides it, and SAME also resets dilations to 1. data_format is NCHW or NHWC for the input and
  output, and never changes the filter's order. Deformable convolution is in NCHW. The channels of
  its x fall into deformable_groups. For each of those and each tap of the filter, offset has a
  channel of shifts down and one of shifts to the right, and mask has a channel of factors. Both
  have the output's height and width.
dialect: pd_op
ops:
  - op: conv2d
    doc: Cross-correlation with a filter of [out channels, in channels / groups, h, w].
    inputs: [input, filter]
    attributes: &convolution
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      padding_algorithm: {type: str, default: EXPLICIT}
      dilations: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      groups: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    layout: {images: [input], format: data_format, preferred: true}
    gradient: {reads: [input, filter]}
    legacy: {op: conv2d, outputs: {out: Output}}
    amp: [white]

  - op: depthwise_conv2d
    doc: conv2d, under the name that Paddle gives it when each channel is a group.
    inputs: [input, filter]
    attributes: *convolution
    outputs: [out]
    layout: {images: [input], format: data_format, preferred: true}
    gradient: {reads: [input, filter]}
    legacy: {op: depthwise_conv2d, outputs: {out: Output}}
    amp: [white]
    c_ops:
      arguments: [input, filter, strides, paddings, padding_algorithm, groups, dilations,
        data_format]

  - op: depthwise_conv2d_bias
    doc: depthwise_conv2d, plus a bias for each channel.
    inputs: [input, filter, {name: bias, optional: true}]
    attributes: *convolution
    outputs: [out]
    traits: [composite]

  - op: conv2d_transpose
    doc: >
      The transpose of conv2d, with a filter of [in channels, out channels / groups, h, w]. Either
      output_size or output_padding, if not empty, picks among the sizes that a stride leaves open.
    inputs: [x, filter, {name: output_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      output_padding: {type: "i64[]", default: [], saved: "i32[]"}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    layout: {images: [x], format: data_format, preferred: true}
    gradient: {reads: [x, filter]}
    legacy: {op: conv2d_transpose, inputs: {x: Input}, outputs: {out: Output}}
    c_ops:
      arguments: [x, filter, strides, paddings, output_padding, output_size, padding_algorithm,
        groups, dilations, data_format]

  - op: depthwise_conv2d_transpose
    doc: conv2d_transpose, under the name that Paddle gives it when each channel is a group.
    inputs: [x, filter, {name: output_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      output_padding: {type: "i64[]", default: [], saved: "i32[]"}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    c_ops:
      arguments: [x, filter, strides, paddings, output_padding, output_size, padding_algorithm,
        groups, dilations, data_format]

  - op: conv3d
    doc: conv2d, of a volume in NCDHW or NDHWC.
    inputs: [input, filter]
    attributes: &of_volumes
      strides: {type: "i64[]", default: [1, 1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0, 0], saved: "i32[]"}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1, 1], saved: "i32[]"}
      data_format: {type: str, default: NCDHW}
    outputs: [out]
    traits: [composite]
    legacy: {op: conv3d, outputs: {out: Output}}

  - op: depthwise_conv3d_bias
    doc: conv3d in which each channel is a group, plus a bias for each channel.
    inputs: [input, filter, {name: bias, optional: true}]
    attributes: *of_volumes
    outputs: [out]
    traits: [composite]

  - op: conv3d_transpose
    doc: conv2d_transpose, of a volume.
    inputs: [x, filter]
    attributes:
      strides: {type: "i64[]", default: [1, 1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0, 0], saved: "i32[]"}
      output_padding: {type: "i64[]", default: [], saved: "i32[]"}
      output_size: {type: "i64[]", default: [], saved: "i32[]"}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1, 1], saved: "i32[]"}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: {op: conv3d_transpose, inputs: {x: Input}, outputs: {out: Output}}

  - op: deformable_conv
    doc: conv2d in which each tap at each place is moved by offset, and weighted by mask.
    inputs: [x, offset, filter, {name: mask, optional: true}]
    attributes:
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      dilations: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      deformable_groups: {type: i32, default: 1}
      groups: {type: i32, default: 1}
      im2col_step: {type: i32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: deformable_conv, inputs: {x: Input}, outputs: {out: Output}}

  - op: unfold
    doc: >
      The windows of an image, as [batch, channels * taps, windows]. paddings is [top, left, bottom,
      right].
    inputs: [x]
    attributes:
      kernel_sizes: {type: "i64[]", saved: "i32[]"}
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0, 0, 0], saved: "i32[]"}
      dilations: {type: "i64[]", default: [1, 1], saved: "i32[]"}
    outputs: [out]
    traits: [composite]
    legacy: {op: unfold, outputs: {out: Y}}

  - op: fold
    doc: The transpose of unfold, into images of output_sizes.
    inputs: [x]
    attributes:
      output_sizes: {type: "i64[]", saved: "i32[]"}
      kernel_sizes: {type: "i64[]", saved: "i32[]"}
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0, 0, 0], saved: "i32[]"}
      dilations: {type: "i64[]", default: [1, 1], saved: "i32[]"}
    outputs: [out]
    traits: [composite]
    legacy: {op: fold, outputs: {out: Y}}

  - op: deformable_im2col
    dialect: proa
    doc: >
      What deformable_conv multiplies its filter by, as [batch, groups, channels of a group * taps,
      height, width]: bilinear samples of x, with zeros outside. It reads only filter's shape.
    inputs: [x, offset, filter, {name: mask, optional: true}]
    attributes: &sampling
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      dilations: {type: "i64[]", default: [1, 1]}
      deformable_groups: {type: i32, default: 1}
      groups: {type: i32, default: 1}
    outputs: [columns]
    gradient: {reads: [x, offset, filter, mask]}
    decomposition: true

  - op: conv2d_grad
    dialect: proa
    doc: The gradients of conv2d and depthwise_conv2d.
    inputs: [input, filter, out_grad]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      dilations: {type: "i64[]", default: [1, 1]}
      groups: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [{name: input_grad, optional: true}, {name: filter_grad, optional: true}]
    gradient: {reads: [input, filter, out_grad]}

  - op: conv2d_transpose_grad
    dialect: proa
    doc: The gradients of conv2d_transpose.
    inputs: [x, filter, out_grad, {name: output_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      output_padding: {type: "i64[]", default: []}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1]}
      data_format: {type: str, default: NCHW}
    outputs: [{name: x_grad, optional: true}, {name: filter_grad, optional: true}]
    gradient: {reads: [x, filter, out_grad]}

  - op: deformable_im2col_grad
    dialect: proa
    doc: The gradients of deformable_im2col's inputs. It cannot be differentiated.
    inputs: [x, offset, filter, {name: mask, optional: true}, columns_grad]
    attributes: *sampling
    outputs:
      - {name: x_grad, optional: true}
      - {name: offset_grad, optional: true}
      - {name: mask_grad, optional: true}
    gradient: {reads: []}
