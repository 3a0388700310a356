doc: Pooling and resizing.
dialect: pd_op
ops:
  - op: pool2d
    doc: >
      The max or avg of each window. If adaptive, kernel_size is the output's size. exclusive leaves
      padding out of an average. ceil_mode keeps a last window even if it lies outside the input.
    inputs: [x, {name: kernel_size, kind: int_array}]
    attributes:
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      ceil_mode: {type: bool, default: false}
      exclusive: {type: bool, default: true}
      data_format: {type: str, default: NCHW}
      pooling_type: str
      global_pooling: {type: bool, default: false}
      adaptive: {type: bool, default: false}
      padding_algorithm: {type: str, default: EXPLICIT}
    outputs: [out]
    gradient: {reads: [x]}
    legacy: {op: pool2d, inputs: {kernel_size: {attribute: ksize}}}

  - op: nearest_interp
    doc: >
      Nearest-neighbour resizing, to the size given by the first present of size_tensor, out_size,
      scale_tensor, scale, and out_h with out_w. float32_scale says that scale was stored as float32,
      and so multiplies as float32.
    inputs:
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
      interp_method: {type: str, default: nearest}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false}
    outputs: [output]
    gradient: {reads: [x, out_size, size_tensor, scale_tensor]}
    legacy:
      op: nearest_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}

  - op: resize_axis
    doc: >
      Linear or cubic interpolation along one axis, to size, or by scale if size is -1. A positive
      scale also sets the step. If transposed, it is the transpose of resizing from size to x's. Ours.
    inputs: [x, {name: size, kind: scalar, decides_shape: true}]
    attributes:
      axis: i32
      scale: {type: f64, default: 0}
      float32_scale: {type: bool, default: false}
      cubic: {type: bool, default: false}
      align_corners: {type: bool, default: false}
      half_pixel: {type: bool, default: true}
      transposed: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: []}
