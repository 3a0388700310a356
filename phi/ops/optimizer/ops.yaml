family: optimizer
doc: >-
  Parameter updates. Each gives the new parameter and state: the output x_out replaces the input x,
  and its kernels accept one buffer as both. State has the parameter's dtype and starts at 0, but
  beta1_pow and beta2_pow have one element and start at beta1 and beta2. A float16 or bfloat16
  parameter needs multi_precision, float32 state, and a float32 master_param: that is what is
  updated, and the parameter is rounded from it. If skip_update is true, nothing changes.
dialect: pd_op
ops:
  - op: sgd
    doc: param - learning_rate * grad.
    inputs:
      - param
      - &rate {name: learning_rate, kind: scalar, literal: float64}
      - grad
      - &master {name: master_param, optional: true}
    attributes:
      multi_precision: &off {type: bool, default: false}
    outputs:
      - {name: param_out, overwrites: param}
      - &master_out {name: master_param_out, optional: true, overwrites: master_param}
    gradient: none

  - op: momentum
    doc: >
      With g = rescale_grad * grad, plus regularization_coeff * param if regularization_method is
      l2_decay, velocity becomes mu * velocity + g. The step is learning_rate times that, or with
      use_nesterov, times g + mu * velocity.
    inputs: [param, grad, velocity, *rate, *master]
    attributes:
      mu: {type: f64, default: 0.9, saved: f32}
      use_nesterov: *off
      regularization_method: {type: str, default: ""}
      regularization_coeff: {type: f64, default: 0, saved: f32}
      rescale_grad: {type: f64, default: 1, saved: f32}
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: velocity_out, overwrites: velocity}
      - *master_out
    gradient: none
    c_ops:
      arguments: [param, grad, velocity, learning_rate, master_param, mu, use_nesterov,
        regularization_method, regularization_coeff, multi_precision, rescale_grad]

  - op: adagrad
    doc: >
      moment is the sum of the squares of grad. The step is
      learning_rate * grad / (sqrt(moment) + epsilon).
    inputs: [param, grad, moment, *rate, *master]
    attributes:
      epsilon: {type: f64, default: 1e-6, saved: f32}
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: moment_out, overwrites: moment}
      - *master_out
    gradient: none

  - op: adadelta
    doc: >
      The step is learning_rate times the update, which is
      grad * sqrt((avg_squared_update + epsilon) / (avg_squared_grad + epsilon)). Both are running
      averages that keep rho of themselves; the second includes this grad.
    inputs: [param, grad, avg_squared_grad, avg_squared_update, *rate, *master]
    attributes:
      rho: {type: f64, default: 0.95, saved: f32}
      epsilon: {type: f64, default: 1e-6, saved: f32}
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: avg_squared_grad_out, overwrites: avg_squared_grad}
      - {name: avg_squared_update_out, overwrites: avg_squared_update}
      - *master_out
    gradient: none

  - op: rmsprop
    doc: >
      mean_square is a running average of the square of grad that keeps decay of itself. The step is
      the new moment, momentum * moment + learning_rate * grad / sqrt(mean_square + epsilon). If
      centered, mean_grad averages grad in the same way, and its square is taken from mean_square
      under the root.
    inputs: [param, mean_square, grad, moment, *rate, {name: mean_grad, optional: true}, *master]
    attributes:
      epsilon: {type: f64, default: 1e-10, saved: f32}
      decay: {type: f64, default: 0.9, saved: f32}
      momentum: {type: f64, default: 0, saved: f32}
      centered: *off
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: moment_out, overwrites: moment}
      - {name: mean_square_out, overwrites: mean_square}
      - {name: mean_grad_out, optional: true, overwrites: mean_grad}
      - *master_out
    gradient: none

  - op: adam
    doc: >
      The moments are running averages of grad and its square. The step is learning_rate times
      (moment1 / (1 - beta1_pow)) / (sqrt(moment2 / (1 - beta2_pow)) + epsilon). With amsgrad,
      moment2_max is the largest moment2 so far, and takes its place in the step. The powers are
      then multiplied by the betas, unless use_global_beta_pow. Each of the last three inputs, if
      present, overrides the attribute of its name. lazy_mode and min_row_size_to_use_multithread
      concern sparse gradients, and change nothing.
    inputs: &adam_inputs
      - param
      - grad
      - *rate
      - moment1
      - moment2
      - {name: moment2_max, optional: true}
      - beta1_pow
      - beta2_pow
      - *master
      - &skip {name: skip_update, optional: true}
      - {name: beta1_tensor, kind: scalar, literal: float64, optional: true}
      - {name: beta2_tensor, kind: scalar, literal: float64, optional: true}
      - {name: epsilon_tensor, kind: scalar, literal: float64, optional: true}
    attributes:
      beta1: {type: f64, default: 0.9, saved: none}
      beta2: {type: f64, default: 0.999, saved: none}
      epsilon: {type: f64, default: 1e-8, saved: none}
      lazy_mode: *off
      min_row_size_to_use_multithread: {type: i64, default: 1000}
      multi_precision: *off
      use_global_beta_pow: *off
      amsgrad: *off
    outputs: &adam_outputs
      - {name: param_out, overwrites: param}
      - {name: moment1_out, overwrites: moment1}
      - {name: moment2_out, overwrites: moment2}
      - {name: moment2_max_out, optional: true, overwrites: moment2_max}
      - {name: beta1_pow_out, overwrites: beta1_pow}
      - {name: beta2_pow_out, overwrites: beta2_pow}
      - *master_out
    gradient: none

  - op: adamw
    doc: >
      adam at a rate of learning_rate * lr_ratio. If with_decay, param first loses that rate times
      coeff of itself.
    inputs: *adam_inputs
    attributes:
      beta1: {type: f64, default: 0.9, saved: none}
      beta2: {type: f64, default: 0.999, saved: none}
      epsilon: {type: f64, default: 1e-8, saved: none}
      lr_ratio: {type: f64, default: 1, saved: f32}
      coeff: {type: f64, default: 0.01, saved: f32}
      with_decay: {type: bool, default: true}
      lazy_mode: *off
      min_row_size_to_use_multithread: {type: i64, default: 1000}
      multi_precision: *off
      use_global_beta_pow: *off
      amsgrad: *off
    outputs: *adam_outputs
    gradient: none

  - op: adamax
    doc: >
      moment is adam's first, and inf_norm becomes max(|grad|, beta2 * inf_norm + epsilon). The step
      is learning_rate * moment / (1 - beta1_pow) / inf_norm. It is for the caller to multiply
      beta1_pow by beta1 afterwards.
    inputs: [param, grad, *rate, moment, inf_norm, beta1_pow, *master]
    attributes:
      beta1: {type: f64, default: 0.9, saved: f32}
      beta2: {type: f64, default: 0.999, saved: f32}
      epsilon: {type: f64, default: 1e-8, saved: f32}
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: moment_out, overwrites: moment}
      - {name: inf_norm_out, overwrites: inf_norm}
      - *master_out
    gradient: none

  - op: nadam
    doc: >
      Adam with Nesterov's momentum. At step t that is mu(t), or
      beta1 * (1 - 0.96 ** (t * momentum_decay) / 2). The first three of the state have the
      parameter's shape and start at 1, and become 0.96 ** t, beta2 ** t and the product of mu so
      far.
    inputs:
      [param, grad, *rate, momentum_decay_pow, beta2_pow, mu_product, moment1, moment2, *master]
    attributes:
      beta1: {type: f64, default: 0.9, saved: f32}
      beta2: {type: f64, default: 0.999, saved: f32}
      epsilon: {type: f64, default: 1e-8, saved: f32}
      momentum_decay: {type: f64, default: 0.004, saved: f32}
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: momentum_decay_pow_out, overwrites: momentum_decay_pow}
      - {name: beta2_pow_out, overwrites: beta2_pow}
      - {name: mu_product_out, overwrites: mu_product}
      - {name: moment1_out, overwrites: moment1}
      - {name: moment2_out, overwrites: moment2}
      - *master_out
    gradient: none

  - op: radam
    doc: >
      Adam whose step is damped while few gradients have been seen, and is plain momentum at the
      very first. The powers and rho have the parameter's shape and start at 1. At step t, rho
      becomes t * beta2 ** t / (1 - beta2 ** t).
    inputs: [param, grad, *rate, beta1_pow, beta2_pow, rho, moment1, moment2, *master]
    attributes:
      beta1: {type: f64, default: 0.9, saved: f32}
      beta2: {type: f64, default: 0.999, saved: f32}
      epsilon: {type: f64, default: 1e-8, saved: f32}
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: beta1_pow_out, overwrites: beta1_pow}
      - {name: beta2_pow_out, overwrites: beta2_pow}
      - {name: rho_out, overwrites: rho}
      - {name: moment1_out, overwrites: moment1}
      - {name: moment2_out, overwrites: moment2}
      - *master_out
    gradient: none

  - op: asgd
    doc: >
      d is the sum of the last n gradients. grad replaces the oldest, y, in it and becomes y. The
      step is learning_rate * d / n.
    inputs: [param, grad, *rate, d, y, {name: n, kind: scalar, literal: int64}, *master]
    attributes:
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: d_out, overwrites: d}
      - {name: y_out, overwrites: y}
      - *master_out
    gradient: none

  - op: rprop
    doc: >
      Each element steps by its own learning_rate, against the sign of grad, which becomes prev.
      That rate is first multiplied by etas[1] if grad and prev agree in sign. If they disagree it
      is multiplied by etas[0], and grad counts as 0. It stays within learning_rate_range.
    inputs: [param, grad, prev, learning_rate, *master, learning_rate_range, etas]
    attributes:
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: prev_out, overwrites: prev}
      - {name: learning_rate_out, overwrites: learning_rate}
      - *master_out
    gradient: none

  - op: average_accumulates
    doc: >
      Adds param to a sum over recent steps. The open window is sum_1, which is moved to sum_2 now
      and then to keep its precision. It closes, and replaces sum_3, once it has min_average_window
      steps, and either max_average_window or the fraction average_window of all. The counts are
      int64: the steps in the open window, in the closed one, and in all.
    inputs:
      - param
      - in_sum_1
      - in_sum_2
      - in_sum_3
      - in_num_accumulates
      - in_old_num_accumulates
      - in_num_updates
    attributes:
      average_window: {type: f64, default: 0, saved: f32}
      max_average_window: {type: i64, default: 9223372036854775807}
      min_average_window: {type: i64, default: 10000}
    outputs:
      - {name: out_sum_1, overwrites: in_sum_1}
      - {name: out_sum_2, overwrites: in_sum_2}
      - {name: out_sum_3, overwrites: in_sum_3}
      - {name: out_num_accumulates, overwrites: in_num_accumulates}
      - {name: out_old_num_accumulates, overwrites: in_old_num_accumulates}
      - {name: out_num_updates, overwrites: in_num_updates}
    gradient: none

  - op: lamb
    doc: >
      Steps along adam's direction plus weight_decay * param. If weight_decay is positive or
      always_adapt, the step is scaled by param's norm over the direction's, unless either is 0.
    inputs: [param, grad, *rate, moment1, moment2, beta1_pow, beta2_pow, *master, *skip]
    attributes:
      weight_decay: {type: f64, default: 0.01, saved: f32}
      beta1: {type: f64, default: 0.9, saved: f32}
      beta2: {type: f64, default: 0.999, saved: f32}
      epsilon: {type: f64, default: 1e-6, saved: f32}
      always_adapt: *off
      multi_precision: *off
    outputs:
      - {name: param_out, overwrites: param}
      - {name: moment1_out, overwrites: moment1}
      - {name: moment2_out, overwrites: moment2}
      - {name: beta1_pow_out, overwrites: beta1_pow}
      - {name: beta2_pow_out, overwrites: beta2_pow}
      - *master_out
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
      - {name: param_out, kind: tensors, overwrites: param}
      - {name: moment1_out, overwrites: moment1}
      - {name: moment2_out, overwrites: moment2}
      - {name: beta1_pow_out, overwrites: beta1_pow}
      - {name: beta2_pow_out, overwrites: beta2_pow}
      - {name: step_out, overwrites: step}
    gradient: none

  - op: squared_l2_norm
    doc: The sum of the squares of x, with shape [1].
    inputs: [x]
    outputs: [out]
    gradient: {reads: [x]}

  - op: clip_by_norm
    doc: x, scaled down if need be so that its L2 norm is at most max_norm.
    inputs: [x]
    attributes:
      max_norm: {type: f64, saved: f32}
    outputs: [out]
    traits: [composite]
