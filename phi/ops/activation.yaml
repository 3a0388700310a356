doc: Activation functions.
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

  - op: sigmoid
    doc: 1 / (1 + exp(-x)).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    decomposition: true
    legacy: sigmoid

  - op: tanh
    doc: The hyperbolic tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: tanh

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
