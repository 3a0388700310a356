family: quantization
doc: >-
  What Paddle's quantizers put in a model, for inference. A level is an integer up to qmax, which is
  127 for 8 bits, and is held in a float. A scale is the magnitude that qmax stands for. With
  round_type 0, ties go to the even level and the least is -qmax - 1; with 1, ties go away from zero
  and the least is -qmax. An op that would update its scale, as in training, is refused.
dialect: pd_op
ops:
  - op: round_to_range
    doc: >
      The nearest integer to x from low to high. A tie goes to the even one, or with ties_away to
      the one further from zero.
    dialect: proa
    inputs: [x]
    attributes:
      low: i32
      high: i32
      ties_away: {type: bool, default: false}
    outputs: [out]
    traits: [elementwise]
    gradient: none

  - op: quantize_linear
    doc: >
      The level of x. scale is one number if quant_axis is negative, and otherwise one for each
      index of that axis. As in Paddle, zero_point and qmin are not read. With only_observer it is
      x.
    inputs:
      - x
      - scale
      - {name: zero_point, optional: true}
      - {name: in_accum, optional: true}
      - {name: in_state, optional: true}
    attributes:
      quant_axis: {type: i32, default: 0}
      bit_length: {type: i32, default: 8}
      qmin: {type: i32, default: -128}
      qmax: {type: i32, default: 127}
      round_type: {type: i32, default: 0}
      is_test: {type: bool, default: true}
      only_observer: {type: bool, default: false}
    outputs:
      - y
      - {name: out_state, optional: true}
      - {name: out_accum, optional: true}
      - {name: out_scale, optional: true}
    traits: [composite]
    legacy: quantize_linear

  - op: dequantize_linear
    doc: x * scale / qmax, in the dtype of scale. The rest is as in quantize_linear.
    inputs:
      - x
      - scale
      - {name: zero_point, optional: true}
      - {name: in_accum, optional: true}
      - {name: in_state, optional: true}
    attributes:
      quant_axis: {type: i32, default: 0}
      bit_length: {type: i32, default: 8}
      qmin: {type: i32, default: -128}
      qmax: {type: i32, default: 127}
      round_type: {type: i32, default: 0}
      is_test: {type: bool, default: true}
      only_observer: {type: bool, default: false}
    outputs:
      - y
      - {name: out_state, optional: true}
      - {name: out_accum, optional: true}
      - {name: out_scale, optional: true}
    traits: [composite]
    legacy: dequantize_linear

  - op: fake_quantize_abs_max
    doc: The level of x, with its greatest magnitude as the scale.
    inputs: [x]
    attributes:
      bit_length: {type: i32, default: 8}
      round_type: {type: i32, default: 1}
    outputs: [out, {name: out_scale, optional: true}]
    traits: [composite]
    legacy: fake_quantize_abs_max

  - op: fake_quantize_dequantize_abs_max
    doc: What the levels of fake_quantize_abs_max stand for.
    inputs: [x]
    attributes:
      bit_length: {type: i32, default: 8}
      round_type: {type: i32, default: 1}
    outputs: [out, {name: out_scale, optional: true}]
    traits: [composite]
    legacy: fake_quantize_dequantize_abs_max

  - op: fake_channel_wise_quantize_abs_max
    doc: fake_quantize_abs_max, with a scale for each index of quant_axis.
    inputs: [x]
    attributes:
      bit_length: {type: i32, default: 8}
      round_type: {type: i32, default: 1}
      quant_axis: {type: i32, default: 0}
      is_test: {type: bool, default: false}
    outputs: [out, {name: out_scale, optional: true}]
    traits: [composite]
    legacy: fake_channel_wise_quantize_abs_max

  - op: fake_channel_wise_quantize_dequantize_abs_max
    doc: What the levels of fake_channel_wise_quantize_abs_max stand for.
    inputs: [x]
    attributes:
      bit_length: {type: i32, default: 8}
      round_type: {type: i32, default: 1}
      quant_axis: {type: i32, default: 0}
    outputs: [out, {name: out_scale, optional: true}]
    traits: [composite]
    legacy: fake_channel_wise_quantize_dequantize_abs_max

  - op: fake_quantize_range_abs_max
    doc: The level of x, with in_scale as the scale.
    inputs: [x, in_scale, {name: iter, optional: true}]
    attributes:
      window_size: {type: i32, default: 10000}
      bit_length: {type: i32, default: 8}
      is_test: {type: bool, default: false}
      round_type: {type: i32, default: 1}
    outputs: [out, {name: out_scale, optional: true}, {name: out_scales, optional: true}]
    traits: [composite]
    legacy: fake_quantize_range_abs_max

  - op: fake_quantize_moving_average_abs_max
    doc: The level of x, with in_scale as the scale.
    inputs: [x, in_scale, {name: in_accum, optional: true}, {name: in_state, optional: true}]
    attributes:
      moving_rate: {type: f32, default: 0.9}
      bit_length: {type: i32, default: 8}
      is_test: {type: bool, default: false}
      round_type: {type: i32, default: 1}
    outputs:
      - out
      - {name: out_scale, optional: true}
      - {name: out_state, optional: true}
      - {name: out_accum, optional: true}
    traits: [composite]
    legacy: fake_quantize_moving_average_abs_max

  - op: fake_quantize_dequantize_moving_average_abs_max
    doc: What the levels of fake_quantize_moving_average_abs_max stand for.
    inputs: [x, in_scale, {name: in_accum, optional: true}, {name: in_state, optional: true}]
    attributes:
      moving_rate: {type: f32, default: 0.9}
      bit_length: {type: i32, default: 8}
      is_test: {type: bool, default: false}
      round_type: {type: i32, default: 1}
    outputs:
      - out
      - {name: out_scale, optional: true}
      - {name: out_state, optional: true}
      - {name: out_accum, optional: true}
    traits: [composite]
    legacy: fake_quantize_dequantize_moving_average_abs_max

  - op: moving_average_abs_max_scale
    doc: x itself. Training uses it to watch the magnitude of x.
    inputs: [x, {name: in_accum, optional: true}, {name: in_state, optional: true}]
    attributes:
      moving_rate: {type: f32, default: 0.9}
      is_test: {type: bool, default: false}
    outputs:
      - out
      - {name: out_scale, optional: true}
      - {name: out_state, optional: true}
      - {name: out_accum, optional: true}
    traits: [composite]
    legacy: moving_average_abs_max_scale

  - op: fake_dequantize_max_abs
    doc: x * scale / max_range.
    inputs: [x, scale]
    attributes: {max_range: f32}
    outputs: [out]
    traits: [composite]
    legacy: fake_dequantize_max_abs

  - op: dequantize_abs_max
    doc: fake_dequantize_max_abs, for an x of integers.
    inputs: [x, scale]
    attributes: {max_range: f32}
    outputs: [out]
    traits: [composite]
    legacy: dequantize_abs_max

  - op: fake_channel_wise_dequantize_max_abs
    doc: >
      x times each of scales over the qmax of its quant_bits. A lone scale has a number for each
      index of quant_axis. Of two, the first has one for each index of axis x_num_col_dims, and the
      second is one number.
    inputs: [x, {name: scales, kind: tensors}]
    attributes:
      quant_bits: {type: "i64[]", default: [8], saved: "i32[]"}
      quant_axis: {type: i32, default: 0}
      x_num_col_dims: {type: i32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: fake_channel_wise_dequantize_max_abs
