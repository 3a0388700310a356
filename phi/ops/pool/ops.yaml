family: pool
doc: Pooling. Its attributes are those of the convolutions.
dialect: pd_op
ops:
  - op: pool2d
    doc: >
      The max or avg of each window. If adaptive, kernel_size is the output's size. exclusive leaves
      padding out of an average. ceil_mode keeps a last window even if it lies outside the input.
    inputs: [x, {name: kernel_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      ceil_mode: {type: bool, default: false}
      exclusive: {type: bool, default: true}
      data_format: {type: str, default: NCHW}
      pooling_type: str
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      padding_algorithm: {type: str, default: EXPLICIT}
    outputs: [out]
    layout: {images: [x], format: data_format}
    gradient: {reads: [x]}
    legacy: {op: pool2d, inputs: {kernel_size: {attribute: ksize}}}

  - op: pool3d
    doc: pool2d, of a volume in NCDHW or NDHWC.
    inputs: [x]
    attributes:
      kernel_size: i64[]
      strides: {type: "i64[]", default: [1, 1, 1]}
      paddings: {type: "i64[]", default: [0, 0, 0]}
      ceil_mode: {type: bool, default: false}
      exclusive: {type: bool, default: true}
      data_format: {type: str, default: NCDHW}
      pooling_type: str
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      padding_algorithm: {type: str, default: EXPLICIT}
    outputs: [out]
    traits: [composite]
    legacy: {op: pool3d, attributes: {kernel_size: ksize}}

  - op: max_pool2d_with_index
    doc: Max pooling of an NCHW image, and the int32 place of each maximum in its channel's plane.
    inputs: [x]
    attributes:
      kernel_size: {type: "i64[]", saved: "i32[]"}
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      ceil_mode: {type: bool, default: false}
    outputs: [out, mask]
    traits: [composite]
    legacy: {op: max_pool2d_with_index, attributes: {kernel_size: ksize}}
    amp: [white]

  - op: max_pool3d_with_index
    doc: max_pool2d_with_index, of an NCDHW volume.
    inputs: [x]
    attributes:
      kernel_size: {type: "i64[]", saved: "i32[]"}
      strides: {type: "i64[]", default: [1, 1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0, 0], saved: "i32[]"}
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      ceil_mode: {type: bool, default: false}
    outputs: [out, mask]
    traits: [composite]
    legacy: {op: max_pool3d_with_index, attributes: {kernel_size: ksize}}

  - op: unpool
    doc: >
      Undoes max_pool2d_with_index: an image of zeros, with each of x at its index within its
      channel. Its height and width are the last two of output_size, whatever the window.
    inputs: [x, indices, {name: output_size, kind: int_array}]
    attributes:
      ksize: {type: "i64[]", saved: "i32[]"}
      strides: {type: "i64[]", default: [1, 1], saved: "i32[]"}
      padding: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: {op: unpool, attributes: {padding: paddings}}
    c_ops: {arguments: [x, indices, ksize, strides, padding, output_size, data_format]}

  - op: unpool3d
    doc: unpool, of an NCDHW volume whose sizes are the last three of output_size.
    inputs: [x, indices]
    attributes:
      ksize: {type: "i64[]", saved: "i32[]"}
      strides: {type: "i64[]", default: [1, 1, 1], saved: "i32[]"}
      paddings: {type: "i64[]", default: [0, 0, 0], saved: "i32[]"}
      output_size: {type: "i64[]", saved: "i32[]"}
      data_format: {type: str, default: NCDHW}
    outputs: [out]
    traits: [composite]
    legacy: unpool3d

  - op: lp_pool2d
    doc: >
      The root of the sum of the powers of each window of pool2d, with the exponent norm_type. As in
      Paddle, no absolute value is taken, so that an infinite exponent gives the max.
    inputs: [x]
    attributes:
      kernel_size: {type: "i64[]", saved: int_array}
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      ceil_mode: {type: bool, default: false}
      exclusive: {type: bool, default: true}
      data_format: {type: str, default: NCHW}
      pooling_type: {type: str, default: lp}
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      padding_algorithm: {type: str, default: EXPLICIT}
      norm_type: f32
    outputs: [out]
    traits: [composite]

  - op: fractional_max_pool2d
    doc: >
      max_pool2d_with_index, of windows whose steps vary so that there are output_size of them. They
      have kernel_size, or where that is 0, reach to the next. random_u, from 0 to 1, places them;
      if it is 0, each run draws it.
    inputs: [x]
    attributes:
      output_size: {type: "i64[]", saved: "i32[]"}
      kernel_size: {type: "i64[]", default: [0, 0], saved: "i32[]"}
      random_u: {type: f32, default: 0}
      return_mask: {type: bool, default: true}
    outputs: [out, mask]
    traits: [composite, effect]
    gradient: {reads: [mask]}

  - op: fractional_max_pool3d
    doc: fractional_max_pool2d, of an NCDHW volume.
    inputs: [x]
    attributes:
      output_size: {type: "i64[]", saved: "i32[]"}
      kernel_size: {type: "i64[]", default: [0, 0, 0], saved: "i32[]"}
      random_u: {type: f32, default: 0}
      return_mask: {type: bool, default: true}
    outputs: [out, mask]
    traits: [composite, effect]
    gradient: {reads: [mask]}

  - op: pool2d_grad
    dialect: proa
    doc: The gradient of pool2d. That of a max goes to the first of a window's largest elements.
    inputs: [x, out_grad, {name: kernel_size, kind: int_array}]
    attributes: &pooling
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      ceil_mode: {type: bool, default: false}
      exclusive: {type: bool, default: true}
      data_format: {type: str, default: NCHW}
      pooling_type: str
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      padding_algorithm: {type: str, default: EXPLICIT}
    outputs: [x_grad]
    gradient: {reads: [x]}

  - op: pool2d_double_grad
    dialect: proa
    doc: >
      The transpose of pool2d_grad: each window's average of x_grad_grad, or its element at the place
      of x's largest.
    inputs: [x, x_grad_grad, {name: kernel_size, kind: int_array}]
    attributes: *pooling
    outputs: [out_grad_grad]
    gradient: {reads: [x]}
