family: loss
doc: >-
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
    amp: [black]

  - op: huber_loss
    doc: >
      Of the residual r = label - input: r * r / 2 where |r| <= delta, and delta * (|r| - delta / 2)
      elsewhere.
    inputs: [input, label]
    attributes: {delta: f32}
    outputs: [out, residual]
    gradient: {reads: [residual]}
    legacy: {op: huber_loss, inputs: {input: X, label: Y}}
    amp: [black]
    c_ops: {returns: [out], promotes: true}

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
    amp: [black]

  - op: kldiv_loss
    doc: >
      label * (log(label) - x), where label is a logarithm already if log_target. reduction is none,
      sum, mean or batchmean.
    inputs: [x, label]
    attributes:
      reduction: {type: str, default: mean}
      log_target: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: {op: kldiv_loss, inputs: {label: Target}, outputs: {out: Loss}}

  - op: nll_loss
    doc: >
      Minus the element of input, along axis 1, that each label names, times its class's weight. A
      label of ignore_index has no loss. reduction is none, sum, or mean, which divides by
      total_weight.
    inputs: [input, label, {name: weight, optional: true}]
    attributes:
      ignore_index: {type: i64, default: -100}
      reduction: {type: str, default: mean}
    outputs: [out, {name: total_weight, optional: true}]
    traits: [composite]
    legacy: {op: nll_loss, inputs: {input: X}, outputs: {total_weight: Total_weight}}
    amp: [black]

  - op: label_smooth
    doc: (1 - epsilon) * label + epsilon * prior_dist, which is uniform if absent.
    inputs: [label, {name: prior_dist, optional: true}]
    attributes:
      epsilon: {type: f32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: {op: label_smooth, inputs: {label: X}}
    python:
      in: [nn.functional]
      signature: label, prior_dist=None, epsilon=0.1, name=None

  - op: warpctc
    doc: >
      For each sequence, minus the logarithm of the probability that softmax(logits) gives to all the
      paths that spell its label, once repeats are merged and blanks dropped. logits is [steps, batch,
      classes], label is [batch, letters], and loss is [batch, 1]. Both lengths must be given. As in
      Paddle, a label too long for its steps has a loss of 0, and norm_by_times divides only the
      gradient by the steps. warpctcgrad is the slope of each loss, and cannot be differentiated.
    inputs:
      - logits
      - label
      - {name: logits_length, optional: true}
      - {name: labels_length, optional: true}
    attributes:
      blank: {type: i32, default: 0}
      norm_by_times: {type: bool, default: false}
    outputs: [loss, {name: warpctcgrad, optional: true}]
    gradient: {reads: [logits_length, warpctcgrad]}
    legacy: {op: warpctc, inputs: {labels_length: LabelLength}, outputs: {warpctcgrad: WarpCTCGrad}}
    c_ops: {returns: [loss]}

  - op: warprnnt
    doc: >
      For each sequence, minus the logarithm of the probability of all the paths of a transducer that
      spell its label. input holds log-probabilities, as [batch, steps, letters + 1, classes].
      fastemit_lambda adds that share to the slope of each letter, but not to the loss.
      warprnntgrad is the slope of each loss, and cannot be differentiated.
    inputs: [input, label, input_lengths, label_lengths]
    attributes:
      blank: {type: i32, default: 0}
      fastemit_lambda: {type: f32, default: 0}
    outputs: [loss, {name: warprnntgrad, optional: true}]
    gradient: {reads: [warprnntgrad]}
    c_ops: {returns: [loss]}

  - op: log_loss
    doc: -label * log(input + epsilon) - (1 - label) * log(1 - input + epsilon).
    inputs: [input, label]
    attributes: {epsilon: {type: f32, default: 1e-4}}
    outputs: [out]
    traits: [composite]
    legacy: {op: log_loss, inputs: {input: Predicted, label: Labels}, outputs: {out: Loss}}
    amp: [black]
    python:
      in: [nn.functional]
      signature: "input, label: Tensor, epsilon=0.0001, name=None"
      call: {label: label.detach()}

  - op: hsigmoid_loss
    doc: >
      The summed cross entropy of the turns on the way to each label through a binary tree, whose
      nodes are the rows of w and bias. The tree is the complete one of num_classes leaves, unless
      path has each sample's nodes, padded with -1, and code its turns. As in Paddle, each turn by
      which a way is shorter than the longest adds log(2).
    inputs:
      - x
      - label
      - w
      - {name: bias, optional: true}
      - {name: path, optional: true}
      - {name: code, optional: true}
    attributes:
      num_classes: {type: i32, default: 2}
      is_sparse: {type: bool, default: false}
    outputs: [out, {name: pre_out, optional: true}, {name: w_out, optional: true}]
    traits: [composite]
    amp: [black]

  - op: margin_cross_entropy
    doc: >
      cross_entropy_with_softmax of scale times logits, which are cosines. That of each label's own
      class first becomes cos(margin1 * angle + margin2) - margin3. nranks must be 1.
    inputs: [logits, label]
    attributes:
      return_softmax: {type: bool, default: false}
      ring_id: {type: i32, default: 0}
      rank: {type: i32, default: 0}
      nranks: {type: i32, default: 1}
      margin1: {type: f32, default: 1}
      margin2: {type: f32, default: 0.5}
      margin3: {type: f32, default: 0}
      scale: {type: f32, default: 64}
    outputs: [softmax, loss]
    traits: [composite]
    legacy: margin_cross_entropy
    amp: [black]

  - op: cross_entropy_with_softmax_grad
    dialect: proa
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

  - op: accuracy
    doc: >
      The float32 share of the rows of indices that hold the same row of label, or 0 if there are no
      rows; and the int32 counts of those rows and of all. x and indices are the outputs of topk.
    inputs: [x, indices, label]
    outputs: [accuracy, {name: correct, optional: true}, {name: total, optional: true}]
    traits: [composite]
    legacy: {op: accuracy, inputs: {x: Out}}
