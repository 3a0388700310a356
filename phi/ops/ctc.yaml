doc: Connectionist temporal classification.
dialect: pd_op
ops:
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
