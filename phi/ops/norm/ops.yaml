family: norm
doc: Normalization.
dialect: pd_op
ops:
  - op: batch_norm
    doc: >
      (x - mean) / sqrt(variance + epsilon) * scale + bias, for each channel. It uses the batch's own
      statistics, and updates the running ones, unless use_global_stats, or is_test without
      trainable_statistics. saved_mean and saved_variance are the mean and the inverse deviation used.
    inputs: [x, mean, variance, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      is_test: {type: bool, default: false}
      momentum: {type: f32, default: 0.9}
      epsilon: {type: f32, default: 1e-5}
      data_format: {type: str, default: NCHW}
      use_global_stats: {type: bool, default: false}
      trainable_statistics: {type: bool, default: false}
    outputs:
      - out
      - {name: mean_out, optional: true, overwrites: mean}
      - {name: variance_out, optional: true, overwrites: variance}
      - {name: saved_mean, optional: true}
      - {name: saved_variance, optional: true}
      - {name: reserve_space, optional: true}
    layout: {images: [x], format: data_format}
    gradient: {reads: [x, scale, saved_mean, saved_variance]}
    decomposition: true
    legacy: {op: batch_norm, attributes: {data_format: data_layout}, outputs: {out: Y}}
    amp: [keep]

  - op: layer_norm
    doc: Normalizes over the axes from begin_norm_axis on, then applies scale and bias.
    inputs: [x, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      begin_norm_axis: {type: i32, default: 1}
    outputs: [out, {name: mean, optional: true}, {name: variance, optional: true}]
    gradient: {reads: [x, scale, mean, variance]}
    decomposition: true
    legacy: {op: layer_norm, outputs: {out: Y}}
    amp: [black, keep]
    c_ops: {returns: [out]}

  - op: group_norm
    doc: Normalizes each sample's groups of channels, then applies each channel's scale and bias.
    inputs: [x, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      groups: i32
      data_format: {type: str, default: NCHW}
    outputs: [y, {name: mean, optional: true}, {name: variance, optional: true}]
    traits: [composite]
    layout: {images: [x], format: data_format}
    legacy: {op: group_norm, attributes: {data_format: data_layout}}
    amp: [black]
    c_ops: {returns: [y]}
    python:
      in: [nn.functional]
      doc: >
        Gives each sample's groups of channels a mean of 0 and a variance of 1, and then applies
        each channel's weight and bias.
      signature: >-
        x, num_groups, epsilon=1e-5, weight=None, bias=None, data_format: str = 'NCHW', name=None
      call: {groups: num_groups, scale: weight, data_format: layout_of(data_format)}
      imports: [proa.nn.functional._windows.layout_of]

  - op: instance_norm
    doc: group_norm with a group for each channel. saved_variance is the inverse deviation.
    inputs: [x, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
    outputs: [y, {name: saved_mean, optional: true}, {name: saved_variance, optional: true}]
    traits: [composite]
    legacy: instance_norm
    amp: [keep]
    c_ops: {returns: [y]}

  - op: norm
    doc: x over norm, which is the root of epsilon plus its sum of squares along axis.
    inputs: [x]
    attributes:
      axis: i32
      epsilon: {type: f32, default: 1e-10}
      is_test: {type: bool, default: false}
    outputs: [out, {name: norm, optional: true}]
    traits: [composite]
    legacy: norm

  - op: spectral_norm
    doc: >
      weight over an estimate of its greatest singular value, as a matrix with a row for each slice
      along dim. The estimate takes power_iters steps from the singular vectors u and v.
    inputs: [weight, u, v]
    attributes:
      dim: {type: i32, default: 0}
      power_iters: {type: i32, default: 1}
      eps: {type: f32, default: 1e-12}
    outputs: [out]
    traits: [composite]
    legacy: spectral_norm

  - op: lrn
    doc: >
      x * mid_out ** -beta, where mid_out is k plus alpha times the sum of squares over the n
      channels around each.
    inputs: [x]
    attributes:
      n: {type: i32, default: 5}
      k: {type: f32, default: 2}
      alpha: {type: f32, default: 1e-4}
      beta: {type: f32, default: 0.75}
      data_format: {type: str, default: NCHW}
    outputs: [out, {name: mid_out, optional: true}]
    traits: [composite]
    legacy: lrn

  - op: fused_bias_residual_layernorm
    doc: >
      residual_out is x + bias + residual_alpha * residual, and out is its layer_norm; or just that sum
      if there is neither norm_weight nor norm_bias. mean and variance are float32 vectors, with an
      element for each row. A positive quant_scale is refused.
    inputs:
      - x
      - {name: bias, optional: true}
      - {name: residual, optional: true}
      - {name: norm_weight, optional: true}
      - {name: norm_bias, optional: true}
    attributes:
      epsilon: {type: f32, default: 1e-5}
      residual_alpha: {type: f32, default: 1}
      begin_norm_axis: {type: i32, default: 1}
      quant_scale: {type: f32, default: -1}
    outputs:
      - out
      - {name: residual_out, optional: true}
      - {name: mean, optional: true}
      - {name: variance, optional: true}
    decomposition: true
    c_ops:
      arguments: [x, bias, residual, norm_weight, norm_bias, epsilon, residual_alpha,
        begin_norm_axis, quant_scale, _quant_round_type, _quant_max_bound, _quant_min_bound]

  - op: batch_norm_grad
    dialect: proa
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
    dialect: proa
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
