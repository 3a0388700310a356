doc: >
  Loss functions, before any reduction over the batch. As in Paddle, a cross entropy has a gradient
  for its first input alone.
dialect: pd_op
ops:
  - op: cross_entropy_with_softmax
    doc: >
      The softmax of input along axis, and its cross entropy with label, in which that axis has size
      1. A label is a class, also with that axis of size 1, or a distribution if soft_label. A class
      of ignore_index has no loss. Without use_softmax, input holds probabilities already.
    inputs: [input, label]
    attributes:
      soft_label: {type: bool, default: false}
      use_softmax: {type: bool, default: true}
      numeric_stable_mode: {type: bool, default: true}
      ignore_index: {type: i32, default: -100}
      axis: {type: i32, default: -1}
    outputs: [softmax, loss]
    gradient: {reads: [label, softmax]}
    legacy: {op: softmax_with_cross_entropy, inputs: {input: Logits}}

  - op: cross_entropy_with_softmax_grad
    doc: The gradient of cross_entropy_with_softmax's input, from that of its loss.
    inputs: [label, softmax, loss_grad]
    attributes:
      soft_label: {type: bool, default: false}
      use_softmax: {type: bool, default: true}
      numeric_stable_mode: {type: bool, default: true}
      ignore_index: {type: i32, default: -100}
      axis: {type: i32, default: -1}
    outputs: [input_grad]
    kernel_input: softmax
    decomposition: true

  - op: huber_loss
    doc: >
      Of the residual r = label - input: r * r / 2 where |r| <= delta, and delta * (|r| - delta / 2)
      elsewhere.
    inputs: [input, label]
    attributes: {delta: f32}
    outputs: [out, residual]
    gradient: {reads: [residual]}
    legacy: {op: huber_loss, inputs: {input: X, label: Y}}

  - op: bce_loss
    doc: The cross entropy of probabilities, which must be in [0, 1]. Logarithms stop at -100.
    inputs: [input, label]
    outputs: [out]
    gradient: {reads: [input, label]}
    legacy: {op: bce_loss, inputs: {input: X}}

  - op: sigmoid_cross_entropy_with_logits
    doc: >
      (1 - label) * x - pos_weight * log(sigmoid(x)), which without pos_weight is the cross entropy
      of sigmoid(x). A label of ignore_index has no loss, and normalize divides by the number of the
      others.
    inputs: [x, label, {name: pos_weight, optional: true}]
    attributes:
      normalize: {type: bool, default: false}
      ignore_index: {type: i32, default: -100}
    outputs: [out]
    gradient: {reads: [x, label, pos_weight]}
    legacy: {op: sigmoid_cross_entropy_with_logits, inputs: {pos_weight: pos_weight}}
