doc: >-
  Ops that are defined by other ops. The decomposition gives the shape rule, the kernel and the
  gradient, and needs the ranks of the inputs.
dialect: pd_op
includes:
  - proa/phi/ops/composite/inference.h
  - proa/phi/ops/composite_rules.h
ops:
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

  - op: hardtanh
    doc: x held between t_min and t_max.
    inputs: [x]
    attributes:
      t_min: {type: f32, default: 0}
      t_max: {type: f32, default: 24}
    outputs: [out]
    traits: [composite]
    legacy: brelu

  - op: thresholded_relu
    doc: x where it is above threshold, and value elsewhere.
    inputs: [x]
    attributes:
      threshold: {type: f32, default: 1}
      value: {type: f32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: thresholded_relu

  - op: logsigmoid
    doc: log(sigmoid(x)).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: logsigmoid

  - op: softsign
    doc: x / (1 + |x|).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: softsign

  - op: tanh_shrink
    doc: x - tanh(x).
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: tanh_shrink

  - op: fmax
    doc: The greater, or the other if one is NaN.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: elementwise_fmax

  - op: fmin
    doc: The lesser, or the other if one is NaN.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: elementwise_fmin

  - op: atan2
    doc: The angle of the point whose height is x and whose abscissa is y. Integers give float64.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: {op: atan2, inputs: {x: X1, y: X2}}

  - op: linspace
    doc: number evenly spaced values from start to stop, with both.
    inputs:
      - {name: start, kind: scalar, literal: float64}
      - {name: stop, kind: scalar, literal: float64}
      - {name: number, kind: scalar, literal: int64, decides_shape: true}
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    traits: [composite]
    legacy: {op: linspace, inputs: {start: Start, stop: Stop, number: Num}}

  - op: lerp
    doc: x + weight * (y - x).
    inputs: [x, y, weight]
    outputs: [out]
    traits: [composite]
    legacy: lerp

  - op: masked_fill
    doc: value where mask is true, and x elsewhere. All three broadcast.
    inputs: [x, mask, value]
    outputs: [out]
    traits: [composite]

  - op: amax
    doc: max, with the axes as an attribute.
    inputs: [x]
    attributes: &reduction
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
    outputs: [out]
    traits: [composite]

  - op: amin
    doc: min, with the axes as an attribute.
    inputs: [x]
    attributes: *reduction
    outputs: [out]
    traits: [composite]

  - op: mean_all
    doc: The mean of all elements.
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: mean

  - op: logsumexp
    doc: log(sum(exp(x))), over all axes if none is listed or reduce_all is set.
    inputs: [x]
    attributes:
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: logsumexp

  - op: p_norm
    doc: The norm of order porder along axis, or of all of x if asvector. Its slope at 0 is 0.
    inputs: [x]
    attributes:
      porder: {type: f32, default: 2}
      axis: {type: i32, default: -1}
      epsilon: {type: f32, default: 1e-12}
      keepdim: {type: bool, default: false}
      asvector: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: p_norm

  - op: frobenius_norm
    doc: The root of the sum of squares, over all axes if none is listed or reduce_all is set.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keep_dim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: {op: frobenius_norm, inputs: {axis: {attribute: dim}}}

  - op: dist
    doc: The norm of order p of all of x - y.
    inputs: [x, y]
    attributes:
      p: {type: f32, default: 2}
    outputs: [out]
    traits: [composite]
    legacy: dist

  - op: kthvalue
    doc: The k-th least element along axis, counting from 1, and its int64 index.
    inputs: [x]
    attributes:
      k: {type: i64, default: 1}
      axis: {type: i32, default: -1}
      keepdim: {type: bool, default: false}
    outputs: [out, indices]
    traits: [composite]
    legacy: kthvalue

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

  - op: label_smooth
    doc: (1 - epsilon) * label + epsilon * prior_dist, which is uniform if absent.
    inputs: [label, {name: prior_dist, optional: true}]
    attributes:
      epsilon: {type: f32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: {op: label_smooth, inputs: {label: X}}

  - op: bmm
    doc: matmul of two batches of matrices.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: bmm

  - op: dot
    doc: The inner product of two vectors, or of the rows of two matrices.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: dot

  - op: addmm
    doc: beta * input + alpha * matmul(x, y).
    inputs: [input, x, y]
    attributes:
      beta: {type: f32, default: 1}
      alpha: {type: f32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: addmm, attributes: {beta: Beta, alpha: Alpha}}

  - op: einsum
    doc: >
      Sums of products in Einstein's notation, as in NumPy, taken from left to right. The other
      outputs have an empty tensor for each input.
    inputs: [{name: x, kind: tensors}]
    attributes:
      equation: str
    outputs:
      - out
      - {name: inner_cache, kind: tensors, optional: true}
      - {name: xshape, kind: tensors, optional: true}
    traits: [composite]
    legacy: {op: einsum, inputs: {x: Operands}, outputs: {inner_cache: Unused, xshape: Unused}}

  - op: diag
    doc: A diagonal of a matrix, or a matrix of padding_value that has a vector as one.
    inputs: [x]
    attributes:
      offset: {type: i32, default: 0}
      padding_value: {type: f32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: diag_v2

  - op: diagonal
    doc: A diagonal of the matrices along axis1 and axis2, as a new last axis.
    inputs: [x]
    attributes:
      offset: {type: i32, default: 0}
      axis1: {type: i32, default: 0}
      axis2: {type: i32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: diagonal, inputs: {x: Input}}

  - op: index_add
    doc: x, with add_value added to the slices that index_select would pick.
    inputs: [x, index, add_value]
    attributes:
      axis: {type: i32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: index_add

  - op: index_sample
    doc: From each row of x, the elements that the same row of index names.
    inputs: [x, index]
    outputs: [out]
    traits: [composite]
    legacy: index_sample

  - op: unstack
    doc: unbind, where num, if positive, is the size of the axis.
    inputs: [x]
    attributes:
      axis: {type: i32, default: 0}
      num: {type: i32, default: 0}
    outputs: [{name: out, kind: tensors}]
    traits: [composite]
    legacy: {op: unstack, outputs: {out: Y}}

  - op: meshgrid
    doc: Vector i along axis i of a grid that has an axis for each.
    inputs: [{name: inputs, kind: tensors}]
    outputs: [{name: out, kind: tensors}]
    traits: [composite]
    legacy: {op: meshgrid, inputs: {inputs: X}}

  - op: broadcast_tensors
    doc: Each tensor, broadcast to the shape that all give together.
    inputs: [{name: input, kind: tensors}]
    outputs: [{name: out, kind: tensors}]
    traits: [composite]
    legacy: {op: broadcast_tensors, inputs: {input: X}}

  - op: repeat_interleave
    doc: Each slice of x along axis, repeats times.
    inputs: [x]
    attributes:
      repeats: i32
      axis: i32
      output_size: {type: i64, default: -1}
    outputs: [out]
    traits: [composite]

  - op: pixel_shuffle
    doc: Spreads each upscale_factor squared channels over a square of pixels.
    inputs: [x]
    attributes:
      upscale_factor: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: pixel_shuffle

  - op: pixel_unshuffle
    doc: The inverse of pixel_shuffle.
    inputs: [x]
    attributes:
      downscale_factor: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: pixel_unshuffle

  - op: channel_shuffle
    doc: Deals the channels of groups out in turn.
    inputs: [x]
    attributes:
      groups: i32
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: channel_shuffle

  - op: unfold
    doc: >
      The windows of an image, as [batch, channels * taps, windows]. paddings is [top, left, bottom,
      right].
    inputs: [x]
    attributes:
      kernel_sizes: i64[]
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0, 0, 0]}
      dilations: {type: "i64[]", default: [1, 1]}
    outputs: [out]
    traits: [composite]
    legacy: {op: unfold, outputs: {out: Y}}

  - op: fold
    doc: The transpose of unfold, into images of output_sizes.
    inputs: [x]
    attributes:
      output_sizes: i64[]
      kernel_sizes: i64[]
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0, 0, 0]}
      dilations: {type: "i64[]", default: [1, 1]}
    outputs: [out]
    traits: [composite]
    legacy: {op: fold, outputs: {out: Y}}

  - op: group_norm
    doc: Normalizes each sample's groups of channels, then applies each channel's scale and bias.
    inputs: [x, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
      groups: i32
      data_format: {type: str, default: NCHW}
    outputs: [y, {name: mean, optional: true}, {name: variance, optional: true}]
    traits: [composite]
    legacy: {op: group_norm, attributes: {data_format: data_layout}}

  - op: instance_norm
    doc: group_norm with a group for each channel. saved_variance is the inverse deviation.
    inputs: [x, {name: scale, optional: true}, {name: bias, optional: true}]
    attributes:
      epsilon: {type: f32, default: 1e-5}
    outputs: [y, {name: saved_mean, optional: true}, {name: saved_variance, optional: true}]
    traits: [composite]
    legacy: instance_norm

  - op: linear_interp
    doc: >
      Linear resizing of a signal, with sizes as for nearest_interp. Samples lie at the centres of
      pixels if align_mode is 0, unless align_corners.
    inputs: &sizes
      - x
      - {name: out_size, optional: true, decides_shape: true}
      - {name: size_tensor, kind: tensors, optional: true, decides_shape: true}
      - {name: scale_tensor, optional: true}
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: []}
      interp_method: {type: str, default: linear}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false}
    outputs: [output]
    traits: [composite]
    legacy:
      op: linear_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}

  - op: bilinear_interp
    doc: linear_interp, of an image.
    inputs: *sizes
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: []}
      interp_method: {type: str, default: bilinear}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false}
    outputs: [output]
    traits: [composite]
    legacy:
      op: bilinear_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}

  - op: trilinear_interp
    doc: linear_interp, of a volume.
    inputs: *sizes
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: []}
      interp_method: {type: str, default: trilinear}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false}
    outputs: [output]
    traits: [composite]
    legacy:
      op: trilinear_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}

  - op: bicubic_interp
    doc: Cubic resizing of an image, as if align_mode were 0.
    inputs: *sizes
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: []}
      interp_method: {type: str, default: bicubic}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false}
    outputs: [output]
    traits: [composite]
    legacy:
      op: bicubic_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}

  - op: max_pool2d_with_index
    doc: Max pooling of an NCHW image, and the int32 place of each maximum in its channel's plane.
    inputs: [x]
    attributes:
      kernel_size: i64[]
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      ceil_mode: {type: bool, default: false}
    outputs: [out, mask]
    traits: [composite]
    legacy: {op: max_pool2d_with_index, attributes: {kernel_size: ksize}}

  - op: pool3d
    doc: pool2d, of a volume in NCDHW or NDHWC.
    inputs: [x]
    attributes:
      kernel_size: i64[]
      strides: {type: "i64[]", default: [1, 1, 1]}
      paddings: {type: "i64[]", default: [0, 0, 0]}
      ceil_mode: {type: bool, default: false}
      exclusive: {type: bool, default: true}
      data_format: {type: str, default: NCDHW}
      pooling_type: str
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      padding_algorithm: {type: str, default: EXPLICIT}
    outputs: [out]
    traits: [composite]
    legacy: {op: pool3d, attributes: {kernel_size: ksize}}

  - op: conv3d
    doc: conv2d, of a volume in NCDHW or NDHWC.
    inputs: [input, filter]
    attributes:
      strides: {type: "i64[]", default: [1, 1, 1]}
      paddings: {type: "i64[]", default: [0, 0, 0]}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1, 1]}
      data_format: {type: str, default: NCDHW}
    outputs: [out]
    traits: [composite]
    legacy: {op: conv3d, outputs: {out: Output}}

  - op: conv3d_transpose
    doc: conv2d_transpose, of a volume.
    inputs: [x, filter]
    attributes:
      strides: {type: "i64[]", default: [1, 1, 1]}
      paddings: {type: "i64[]", default: [0, 0, 0]}
      output_padding: {type: "i64[]", default: []}
      output_size: {type: "i64[]", default: []}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1, 1]}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: {op: conv3d_transpose, inputs: {x: Input}, outputs: {out: Output}}

  - op: depthwise_conv2d_transpose
    doc: conv2d_transpose, under the name that Paddle gives it when each channel is a group.
    inputs: [x, filter, {name: output_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      output_padding: {type: "i64[]", default: []}
      padding_algorithm: {type: str, default: EXPLICIT}
      groups: {type: i32, default: 1}
      dilations: {type: "i64[]", default: [1, 1]}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]

  - op: affine_grid
    doc: The grid for grid_sample that moves an image or volume of output_shape by matrices.
    inputs: [input, {name: output_shape, kind: int_array}]
    attributes:
      align_corners: {type: bool, default: true}
    outputs: [output]
    traits: [composite]
    legacy: {op: affine_grid, inputs: {input: Theta, output_shape: OutputShape}}

  - op: grid_sample
    doc: >
      An image or volume, sampled at the points of grid, whose coordinates start with the last axis
      and span -1 to 1. mode is bilinear or nearest, and padding_mode zeros, border or reflection.
    inputs: [x, grid]
    attributes:
      mode: {type: str, default: bilinear}
      padding_mode: {type: str, default: zeros}
      align_corners: {type: bool, default: true}
    outputs: [out]
    traits: [composite]
    legacy: {op: grid_sampler, outputs: {out: Output}}

  - op: deformable_conv
    doc: conv2d in which each tap at each place is moved by offset, and weighted by mask.
    inputs: [x, offset, filter, {name: mask, optional: true}]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      dilations: {type: "i64[]", default: [1, 1]}
      deformable_groups: {type: i32, default: 1}
      groups: {type: i32, default: 1}
      im2col_step: {type: i32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: deformable_conv, inputs: {x: Input}, outputs: {out: Output}}

  - op: box_coder
    doc: >
      Boxes as offsets from prior boxes, if code_type is encode_center_size, or the reverse if it is
      decode_center_size. axis is that of the offsets along which the priors repeat.
    inputs: [prior_box, {name: prior_box_var, optional: true}, target_box]
    attributes:
      code_type: {type: str, default: encode_center_size}
      box_normalized: {type: bool, default: true}
      axis: {type: i32, default: 0}
      variance: {type: "f64[]", default: []}
    outputs: [output_box]
    traits: [composite]
    legacy: box_coder

  - op: rnn_grad
    doc: >
      The gradients of rnn without dropout, which it runs again. Only its decomposition needs to
      know the number of steps. Ours.
    inputs:
      - x
      - {name: pre_state, kind: tensors}
      - {name: weight_list, kind: tensors}
      - {name: sequence_length, optional: true}
      - out_grad
      - {name: state_grad, kind: tensors}
    attributes:
      is_bidirec: {type: bool, default: false}
      hidden_size: i32
      num_layers: {type: i32, default: 1}
      mode: str
    outputs:
      - x_grad
      - {name: pre_state_grad, kind: tensors}
      - {name: weight_list_grad, kind: tensors}
    traits: [composite]
    shape: LikeLeadingInputs
