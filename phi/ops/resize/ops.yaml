family: resize
doc: Ops that resize an image, or read it between its pixels.
dialect: pd_op
ops:
  - op: nearest_interp
    doc: >
      Nearest-neighbour resizing of an image or a volume, to the size given by the first present of
      size_tensor, out_size, scale_tensor, scale, and out_d to out_w. float32_scale says that scale
      was stored as float32, and so multiplies as float32.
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
      scale: {type: "f64[]", default: [], saved: "f32[]"}
      interp_method: {type: str, default: nearest}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false, saved: none}
    outputs: [output]
    layout: {images: [x], format: data_format}
    gradient: {reads: [x, out_size, size_tensor, scale_tensor]}
    legacy:
      op: nearest_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}
    amp: [always_black]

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
      scale: {type: "f64[]", default: [], saved: "f32[]"}
      interp_method: {type: str, default: linear}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false, saved: none}
    outputs: [output]
    traits: [composite]
    legacy:
      op: linear_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}
    amp: [always_black]

  - op: bilinear_interp
    doc: linear_interp, of an image.
    inputs: *sizes
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: [], saved: "f32[]"}
      interp_method: {type: str, default: bilinear}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false, saved: none}
    outputs: [output]
    traits: [composite]
    layout: {images: [x], format: data_format}
    legacy:
      op: bilinear_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}
    amp: [always_black]

  - op: trilinear_interp
    doc: linear_interp, of a volume.
    inputs: *sizes
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: [], saved: "f32[]"}
      interp_method: {type: str, default: trilinear}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false, saved: none}
    outputs: [output]
    traits: [composite]
    legacy:
      op: trilinear_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}
    amp: [always_black]

  - op: bicubic_interp
    doc: Cubic resizing of an image, as if align_mode were 0.
    inputs: *sizes
    attributes:
      data_format: {type: str, default: NCHW}
      out_d: {type: i32, default: -1}
      out_h: {type: i32, default: -1}
      out_w: {type: i32, default: -1}
      scale: {type: "f64[]", default: [], saved: "f32[]"}
      interp_method: {type: str, default: bicubic}
      align_corners: {type: bool, default: false}
      align_mode: {type: i32, default: 1}
      float32_scale: {type: bool, default: false, saved: none}
    outputs: [output]
    traits: [composite]
    layout: {images: [x], format: data_format}
    legacy:
      op: bicubic_interp_v2
      inputs: {scale_tensor: Scale}
      attributes: {data_format: data_layout}
      outputs: {output: Out}
    amp: [always_black]

  - op: interp_antialias
    doc: >
      Bilinear or bicubic resizing of an image, with a filter that widens as the image shrinks, as
      Pillow's does. Sizes are as for nearest_interp.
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
      float32_scale: {type: bool, default: false, saved: none}
    outputs: [output]
    traits: [composite]

  - op: resize_axis
    dialect: proa
    doc: >
      Linear or cubic interpolation along one axis, to size, or by scale if size is -1. A positive
      scale also sets the step. If transposed, it is the transpose of resizing from size to x's.
      antialias takes the filter of interp_antialias.
    inputs: [x, {name: size, kind: scalar, decides_shape: true}]
    attributes:
      axis: i32
      scale: {type: f64, default: 0}
      float32_scale: {type: bool, default: false}
      cubic: {type: bool, default: false}
      align_corners: {type: bool, default: false}
      half_pixel: {type: bool, default: true}
      transposed: {type: bool, default: false}
      antialias: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: []}

  - op: affine_grid
    doc: The grid for grid_sample that moves an image or volume of output_shape by matrices.
    inputs: [input, {name: output_shape, kind: int_array}]
    attributes:
      align_corners: {type: bool, default: true}
    outputs: [output]
    traits: [composite]
    legacy: {op: affine_grid, inputs: {input: Theta, output_shape: OutputShape}}
    python:
      in: [nn.functional]
      doc: >
        The grid for grid_sample that moves an image or volume of `out_shape` by the matrices
        `theta`, which are [batch, 2, 3] or [batch, 3, 4].
      signature: theta, out_shape, align_corners=True, name=None
      call: {input: theta, output_shape: out_shape}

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
    python:
      in: [nn.functional]
      signature: x, grid, mode='bilinear', padding_mode='zeros', align_corners=True, name=None

  - op: nearest_interp_grad
    dialect: proa
    doc: The gradient of nearest_interp. Only x's shape is read.
    inputs:
      - x
      - {name: out_size, optional: true, decides_shape: true}
      - {name: size_tensor, kind: tensors, optional: true, decides_shape: true}
      - {name: scale_tensor, optional: true}
      - out_grad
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
    outputs: [x_grad]
    gradient: {reads: [out_size, size_tensor, scale_tensor]}
