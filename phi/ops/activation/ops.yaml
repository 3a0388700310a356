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
    python: {in: [nn.functional], in_place: true}

  - op: relu6
    doc: x clipped to [0, 6].
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    decomposition: true
    legacy: relu6
    python:
      in: [nn.functional]
      signature: "x: Tensor, name=None"
      imports: &checks [proa.nn.functional._checks.inexact]
      call: {x: "inexact('relu6', x)"}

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
    python:
      in: [nn.functional]
      signature: "x: Tensor, negative_slope=0.01, name=None"
      imports: *checks
      call: {x: "inexact('leaky_relu', x)"}

  - op: elu
    doc: x where it is positive, and alpha * (exp(x) - 1) elsewhere.
    inputs: [x]
    attributes: {alpha: {type: f32, default: 1}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: elu
    python:
      in: [nn.functional]
      signature: "x: Tensor, alpha=1.0, name=None"
      imports: *checks
      call: {x: "inexact('elu', x)"}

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
    promote: float
    python: {in: [proa, Tensor, nn.functional], torch_keywords: true, in_place: true}

  - op: logsigmoid
    doc: log(sigmoid(x)).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: logsigmoid
    python:
      name: log_sigmoid
      in: [nn.functional]
      signature: "x: Tensor, name=None"
      imports: *checks
      call: {x: "inexact('log_sigmoid', x)"}

  - op: tanh
    doc: The hyperbolic tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: tanh
    promote: float
    python: {in: [proa, Tensor, nn.functional], in_place: true}

  - op: stanh
    doc: scale_b * tanh(scale_a * x).
    inputs: [x]
    attributes: {scale_a: {type: f32, default: 0.67}, scale_b: {type: f32, default: 1.7159}}
    outputs: [out]
    traits: [composite]
    legacy: stanh
    promote: float
    python: true

  - op: hardtanh
    doc: x held between t_min and t_max.
    inputs: [x]
    attributes:
      t_min: {type: f32, default: 0}
      t_max: {type: f32, default: 24}
    outputs: [out]
    traits: [composite]
    legacy: brelu
    python:
      in: [nn.functional]
      doc: x held between min and max.
      signature: "x: Tensor, min=-1.0, max=1.0, name=None"
      imports: *checks
      call: {x: "inexact('hardtanh', x)", t_min: min, t_max: max}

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
    python:
      in: [nn.functional]
      signature: "x: Tensor, slope=0.1666667, offset=0.5, name=None"
      imports: *checks
      call: {x: "inexact('hardsigmoid', x)"}

  - op: hardswish
    doc: x * relu6(x + 3) / 6.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: hard_swish
    python:
      in: [nn.functional]
      signature: "x: Tensor, name=None"
      imports: *checks
      call: {x: "inexact('hardswish', x)"}

  - op: swish
    doc: x * sigmoid(x).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    decomposition: true
    legacy: swish
    python:
      in: [nn.functional]
      signature: "x: Tensor, name=None"
      imports: *checks
      call: {x: "inexact('swish', x)"}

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
    python:
      in: [nn.functional]
      doc: x * tanh(softplus(x)).
      signature: "x: Tensor, name=None"
      imports: *checks
      call: {x: "inexact('mish', x)"}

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
    amp: [black]
    python:
      in: [nn.functional]
      signature: "x: Tensor, beta=1.0, threshold=20.0, name=None"
      imports: *checks
      call: {x: "inexact('softplus', x)"}

  - op: softsign
    doc: x / (1 + |x|).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: softsign
    python:
      in: [nn.functional]
      signature: "x: Tensor, name=None"
      imports: *checks
      call: {x: "inexact('softsign', x)"}

  - op: hardshrink
    doc: x, or 0 where it is within threshold of 0.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 0.5}
    outputs: [out]
    traits: [composite]
    legacy: hard_shrink
    python:
      in: [nn.functional]
      signature: "x: Tensor, threshold=0.5, name=None"
      imports: *checks
      call: {x: "inexact('hardshrink', x)"}

  - op: softshrink
    doc: x, moved toward 0 by up to threshold.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 0.5}
    outputs: [out]
    traits: [composite]
    legacy: {op: softshrink, attributes: {threshold: lambda}}
    python:
      in: [nn.functional]
      signature: "x: Tensor, threshold=0.5, name=None"
      imports: *checks
      call: {x: "inexact('softshrink', x)"}

  - op: tanh_shrink
    doc: x - tanh(x).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: tanh_shrink
    amp: [black]
    python:
      name: tanhshrink
      in: [nn.functional]
      signature: "x: Tensor, name=None"
      imports: *checks
      call: {x: "inexact('tanhshrink', x)"}

  - op: thresholded_relu
    doc: x where it is above threshold, and value elsewhere.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 1}
      value: {type: f32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: thresholded_relu
    python:
      in: [nn.functional]
      signature: "x: Tensor, threshold=1.0, value=0.0, name=None"
      imports: *checks
      call: {x: "inexact('thresholded_relu', x)"}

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
    python:
      in: [nn.functional]
      doc: x where it is positive, and weight * x elsewhere, with one slope or one for each channel.
      signature: "x: Tensor, weight, data_format: str = 'NCHW', name=None"
      imports: [proa.nn.functional._windows.layout_of, proa.nn.functional._checks.inexact]
      call:
        x: "inexact('prelu', x)"
        alpha: weight
        data_format: layout_of(data_format)
        mode: "'all' if weight.shape in ([], [1]) else 'channel'"

  - op: maxout
    doc: The greatest of each run of groups channels of an image, which lie along axis.
    inputs: [x]
    attributes: {groups: i32, axis: {type: i32, default: 1}}
    outputs: [out]
    traits: [composite]
    legacy: maxout
    python:
      in: [nn.functional]
      signature: "x: Tensor, groups, axis=1, name=None"
      imports: *checks
      call: {x: "inexact('maxout', x)"}

  - op: softmax
    doc: exp(x), normalized to sum to 1 along axis.
    inputs: [x]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [out]
    gradient: {reads: [out]}
    decomposition: true
    legacy: softmax
    amp: [black]
    python:
      in: [nn.functional]
      signature: "x: Tensor, axis=-1, dtype: DTypeLike | None = None, name=None"
      imports: *checks
      call: {x: "inexact('softmax', x if dtype is None else x.astype(dtype))"}
      torch_keywords: true

  - op: log_softmax
    doc: The logarithm of softmax(x) along axis.
    inputs: [x]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [out]
    gradient: {reads: [out]}
    legacy: log_softmax
    amp: [black]
    python:
      in: [nn.functional]
      signature: "x: Tensor, axis=-1, dtype: DTypeLike | None = None, name=None"
      imports: *checks
      call: {x: "inexact('log_softmax', x if dtype is None else x.astype(dtype))"}

  - op: rrelu
    doc: >
      A leaky_relu whose slope is drawn evenly from lower to upper for each element, or with is_test
      lies halfway between. noise is the factor on each element.
    inputs: [x]
    attributes:
      lower: {type: f32, default: 0.125}
      upper: {type: f32, default: 0.3333333333333333}
      is_test: {type: bool, default: false}
    outputs: [out, {name: noise, optional: true}]
    traits: [composite, effect]
    gradient: {reads: [noise]}
    legacy: rrelu
    c_ops: {returns: [out]}

  - op: gumbel_softmax
    doc: >
      The softmax along axis of x plus Gumbel noise, over temperature. If hard, 1 at its greatest
      element and 0 elsewhere, which passes no gradient.
    inputs: [x]
    attributes:
      temperature: {type: f32, default: 1}
      hard: {type: bool, default: false}
      axis: {type: i32, default: -1}
    outputs: [out]
    traits: [composite, effect]
    gradient: {reads: [out]}
    legacy: gumbel_softmax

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

  - op: fused_softmax_mask_upper_triangle
    doc: >
      softmax along the last axis, leaving out what lies above the diagonal of the last two. It is
      the causal mask in Paddle's export of attention.
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: fused_softmax_mask_upper_triangle

  - op: softmax_grad
    dialect: proa
    doc: out * (out_grad - sum(out * out_grad)), along axis.
    inputs: [out, out_grad]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [x_grad]
    gradient: {reads: [out, out_grad]}
