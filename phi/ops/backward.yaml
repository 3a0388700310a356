doc: >-
  Gradients that have kernels of their own. Each takes the attributes of its forward op, and out_grad
  has the shape of that op's output.
dialect: pd_op
ops:
  - op: conv2d_grad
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

  - op: pool2d_grad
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
    doc: >
      The transpose of pool2d_grad: each window's average of x_grad_grad, or its element at the place
      of x's largest.
    inputs: [x, x_grad_grad, {name: kernel_size, kind: int_array}]
    attributes: *pooling
    outputs: [out_grad_grad]
    gradient: {reads: [x]}

  - op: batch_norm_grad
    doc: >
      The gradients of batch_norm, given its saved_mean and saved_variance. use_global_stats says
      that it used the running statistics, for whatever reason. Otherwise they are functions of x,
      and second derivatives account for them through x.
    inputs: [x, {name: scale, optional: true}, saved_mean, saved_variance, out_grad]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      data_format: {type: str, default: NCHW}
      use_global_stats: {type: bool, default: false}
    outputs:
      - {name: x_grad, optional: true}
      - {name: scale_grad, optional: true}
      - {name: bias_grad, optional: true}
    gradient: {reads: [x, scale, saved_mean, saved_variance, out_grad]}

  - op: layer_norm_grad
    doc: >
      The gradients of layer_norm, given its mean and variance, for which second derivatives account
      through x. scale_grad and bias_grad have one axis.
    inputs: [x, {name: scale, optional: true}, mean, variance, out_grad]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      begin_norm_axis: {type: i32, default: 1}
    outputs:
      - {name: x_grad, optional: true}
      - {name: scale_grad, optional: true}
      - {name: bias_grad, optional: true}
    gradient: {reads: [x, scale, out_grad]}

  - op: softmax_grad
    doc: out * (out_grad - sum(out * out_grad)), along axis.
    inputs: [out, out_grad]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [x_grad]
    gradient: {reads: [out, out_grad]}

  - op: relu_grad
    doc: out_grad where out is positive, and 0 elsewhere.
    inputs: [out, out_grad]
    outputs: [x_grad]
    gradient: {reads: [out]}

  - op: gelu_grad
    doc: out_grad times the slope of gelu at x.
    inputs: [x, out_grad]
    attributes: {approximate: {type: bool, default: false}}
    outputs: [x_grad]
    gradient: {reads: [x, out_grad]}

  - op: embedding_grad
    doc: For each row of weight, the sum of out_grad where x names it. Only weight's shape is read.
    inputs: [x, weight, out_grad]
    attributes: {padding_idx: {type: i64, default: -1}}
    outputs: [weight_grad]
    kernel_input: weight
    gradient: {reads: [x]}

  - op: nearest_interp_grad
    doc: The gradient of nearest_interp. Only x's shape is read.
    inputs:
      - x
      - {name: out_size, optional: true, decides_shape: true}
      - {name: size_tensor, kind: tensors, optional: true, decides_shape: true}
      - {name: scale_tensor, optional: true}
      - out_grad
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: []}
      interp_method: {type: str, default: nearest}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false}
    outputs: [x_grad]
    gradient: {reads: [out_size, size_tensor, scale_tensor]}
