family: activation
doc: Activation functions, and softmax.
dialect: pd_op
ops:
  - op: relu
    doc: max(x, 0).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    decomposition: true
    legacy: relu

  - op: relu6
    doc: x clipped to [0, 6].
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    decomposition: true
    legacy: relu6

  - op: leaky_relu
    doc: x where it is positive, and negative_slope * x elsewhere.
    inputs: [x]
    attributes: {negative_slope: {type: f32, default: 0.02}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: {op: leaky_relu, attributes: {negative_slope: alpha}}

  - op: elu
    doc: x where it is positive, and alpha * (exp(x) - 1) elsewhere.
    inputs: [x]
    attributes: {alpha: {type: f32, default: 1}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: elu

  - op: celu
    doc: x where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere.
    inputs: [x]
    attributes:
      alpha: {type: f32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: celu

  - op: selu
    doc: scale * elu(x).
    inputs: [x]
    attributes:
      scale: {type: f32, default: 1.0507009873554805}
      alpha: {type: f32, default: 1.6732632423543772}
    outputs: [out]
    traits: [composite]
    legacy: selu

  - op: sigmoid
    doc: 1 / (1 + exp(-x)).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    decomposition: true
    legacy: sigmoid

  - op: logsigmoid
    doc: log(sigmoid(x)).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: logsigmoid

  - op: tanh
    doc: The hyperbolic tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: tanh

  - op: hardtanh
    doc: x held between t_min and t_max.
    inputs: [x]
    attributes:
      t_min: {type: f32, default: 0}
      t_max: {type: f32, default: 24}
    outputs: [out]
    traits: [composite]
    legacy: brelu

  - op: hardsigmoid
    doc: slope * x + offset, clipped to [0, 1].
    inputs: [x]
    attributes: {slope: {type: f32, default: 0.2}, offset: {type: f32, default: 0.5}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    decomposition: true
    legacy: hard_sigmoid

  - op: hardswish
    doc: x * relu6(x + 3) / 6.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: hard_swish

  - op: swish
    doc: x * sigmoid(x).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: swish

  - op: silu
    doc: x * sigmoid(x), as swish.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: silu

  - op: mish
    doc: x * tanh(softplus(x)), with lambda as the threshold of the softplus.
    inputs: [x]
    attributes: {lambda: {type: f32, default: 20}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: {op: mish, attributes: {lambda: threshold}}

  - op: gelu
    doc: x times the normal distribution function of x, exactly or by the tanh formula.
    inputs: [x]
    attributes: {approximate: {type: bool, default: false}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: gelu

  - op: softplus
    doc: log(1 + exp(beta * x)) / beta, or x where beta * x is above threshold.
    inputs: [x]
    attributes: {beta: {type: f32, default: 1}, threshold: {type: f32, default: 20}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: softplus

  - op: softsign
    doc: x / (1 + |x|).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: softsign

  - op: hardshrink
    doc: x, or 0 where it is within threshold of 0.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 0.5}
    outputs: [out]
    traits: [composite]
    legacy: hard_shrink

  - op: softshrink
    doc: x, moved toward 0 by up to threshold.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 0.5}
    outputs: [out]
    traits: [composite]
    legacy: {op: softshrink, attributes: {threshold: lambda}}

  - op: tanh_shrink
    doc: x - tanh(x).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: tanh_shrink

  - op: thresholded_relu
    doc: x where it is above threshold, and value elsewhere.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 1}
      value: {type: f32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: thresholded_relu

  - op: prelu
    doc: x where it is positive, and alpha * x elsewhere. mode is all, channel or element.
    inputs: [x, alpha]
    attributes:
      data_format: {type: str, default: NCHW}
      mode: {type: str, default: all}
    outputs: [out]
    gradient: {reads: [x, alpha]}
    decomposition: true
    legacy: prelu

  - op: softmax
    doc: exp(x), normalized to sum to 1 along axis.
    inputs: [x]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [out]
    gradient: {reads: [out]}
    decomposition: true
    legacy: softmax

  - op: log_softmax
    doc: The logarithm of softmax(x) along axis.
    inputs: [x]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [out]
    gradient: {reads: [out]}
    legacy: log_softmax

  - op: relu_grad
    dialect: proa
    doc: out_grad where out is positive, and 0 elsewhere.
    inputs: [out, out_grad]
    outputs: [x_grad]
    gradient: {reads: [out]}

  - op: gelu_grad
    dialect: proa
    doc: out_grad times the slope of gelu at x.
    inputs: [x, out_grad]
    attributes: {approximate: {type: bool, default: false}}
    outputs: [x_grad]
    gradient: {reads: [x, out_grad]}

  - op: softmax_grad
    dialect: proa
    doc: out * (out_grad - sum(out * out_grad)), along axis.
    inputs: [out, out_grad]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [x_grad]
    gradient: {reads: [out, out_grad]}
