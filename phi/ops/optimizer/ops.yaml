family: optimizer
doc: >-
  Parameter updates, in float32 or float64. Each gives the new parameter and state: the output x_out
  replaces the input x, and its kernels accept one buffer as both. State has the parameter's dtype.
  Moments and velocities start at 0; beta1_pow and beta2_pow have one element, and start at beta1
  and beta2. learning_rate is of either dtype.
dialect: pd_op
ops:
  - op: sgd
    dialect: proa
    doc: param - learning_rate * grad.
    inputs: [param, &rate {name: learning_rate, kind: scalar, literal: float64}, grad]
    outputs: [param_out]
    gradient: none

  - op: momentum
    dialect: proa
    doc: >
      With g = rescale_grad * grad, plus regularization_coeff * param if regularization_method is
      l2_decay, velocity becomes mu * velocity + g. The step is learning_rate times that, or with
      use_nesterov, times g + mu * velocity.
    inputs: [param, grad, velocity, *rate]
    attributes:
      mu: {type: f64, default: 0.9}
      use_nesterov: {type: bool, default: false}
      regularization_method: {type: str, default: ""}
      regularization_coeff: {type: f64, default: 0}
      rescale_grad: {type: f64, default: 1}
    outputs: [param_out, velocity_out]
    gradient: none

  - op: adam
    dialect: proa
    doc: >
      The moments are running averages of grad and its square. The step is learning_rate times
      (moment1 / (1 - beta1_pow)) / (sqrt(moment2 / (1 - beta2_pow)) + epsilon).
    inputs: &adam_inputs [param, grad, *rate, moment1, moment2, beta1_pow, beta2_pow]
    attributes:
      beta1: {type: f64, default: 0.9}
      beta2: {type: f64, default: 0.999}
      epsilon: {type: f64, default: 1e-8}
    outputs: &adam_outputs [param_out, moment1_out, moment2_out, beta1_pow_out, beta2_pow_out]
    gradient: none

  - op: adamw
    dialect: proa
    doc: >
      adam at a rate of learning_rate * lr_ratio. If with_decay, param first loses that rate times
      coeff of itself.
    inputs: *adam_inputs
    attributes:
      beta1: {type: f64, default: 0.9}
      beta2: {type: f64, default: 0.999}
      epsilon: {type: f64, default: 1e-8}
      lr_ratio: {type: f64, default: 1}
      coeff: {type: f64, default: 0.01}
      with_decay: {type: bool, default: true}
    outputs: *adam_outputs
    gradient: none

  - op: lamb
    dialect: proa
    doc: >
      Steps along adam's direction plus weight_decay * param. If weight_decay is positive or
      always_adapt, the step is scaled by param's norm over the direction's, unless either is 0.
    inputs: *adam_inputs
    attributes:
      weight_decay: {type: f64, default: 0.01}
      beta1: {type: f64, default: 0.9}
      beta2: {type: f64, default: 0.999}
      epsilon: {type: f64, default: 1e-6}
      always_adapt: {type: bool, default: false}
    outputs: *adam_outputs
    gradient: none

  - op: fused_lamb_init
    dialect: proa
    doc: >
      The first state of fused_lamb, for parameters of one dtype, whose shapes alone are read. The
      moments are flat, and parameter i has the part from offsets[i] to offsets[i + 1]. offsets and
      step are int64.
    inputs: [{name: param, kind: tensors}]
    attributes:
      beta1: {type: f64, default: 0.9}
      beta2: {type: f64, default: 0.999}
    outputs: [moment1, moment2, beta1_pow, beta2_pow, step, offsets]
    gradient: none

  - op: fused_lamb
    dialect: proa
    doc: lamb on many parameters, with one weight_decay for each. step counts the updates.
    inputs:
      - {name: param, kind: tensors}
      - {name: grad, kind: tensors}
      - *rate
      - moment1
      - moment2
      - beta1_pow
      - beta2_pow
      - step
      - offsets
    attributes:
      weight_decay: "f64[]"
      beta1: {type: f64, default: 0.9}
      beta2: {type: f64, default: 0.999}
      epsilon: {type: f64, default: 1e-6}
      always_adapt: {type: bool, default: false}
    outputs:
      - {name: param_out, kind: tensors}
      - moment1_out
      - moment2_out
      - beta1_pow_out
      - beta2_pow_out
      - step_out
    gradient: none

  - op: squared_l2_norm
    doc: The sum of the squares of x, with shape [1].
    inputs: [x]
    outputs: [out]
    gradient: {reads: [x]}
