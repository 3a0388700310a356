doc: Normalization and dropout.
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
      - {name: mean_out, optional: true}
      - {name: variance_out, optional: true}
      - {name: saved_mean, optional: true}
      - {name: saved_variance, optional: true}
      - {name: reserve_space, optional: true}
    legacy: {op: batch_norm, attributes: {data_format: data_layout}, outputs: {out: Y}}

  - op: layer_norm
    doc: Normalizes over the axes from begin_norm_axis on, then applies scale and bias.
    inputs: [x, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      begin_norm_axis: {type: i32, default: 1}
    outputs: [out, {name: mean, optional: true}, {name: variance, optional: true}]
    legacy: {op: layer_norm, outputs: {out: Y}}

  - op: dropout
    doc: >
      With is_test, x if mode is upscale_in_train, and x * (1 - p) if it is downgrade_in_infer. There
      is no kernel for training yet.
    inputs:
      - x
      - {name: seed_tensor, optional: true}
      - {name: p, kind: scalar, literal: float32}
    attributes:
      is_test: {type: bool, default: false}
      mode: {type: str, default: downgrade_in_infer}
      seed: {type: i32, default: 0}
      fix_seed: {type: bool, default: false}
    outputs: [out, {name: mask, optional: true}]
    legacy:
      op: dropout
      inputs: {seed_tensor: Seed, p: {attribute: dropout_prob}}
      attributes: {mode: dropout_implementation}
