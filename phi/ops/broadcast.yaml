doc: Ops that spread a tensor over a larger shape or fold it along axes, and generated tensors.
dialect: pd_op
ops:
  - op: expand
    doc: x broadcast to shape, in which -1 keeps x's dim.
    inputs: [x, {name: shape, kind: int_array}]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: expand_v2, inputs: {shape: {slot: Shape, list: expand_shapes_tensor}}}

  - op: expand_as
    doc: x broadcast to the shape of y, or to target_shape if there is no y.
    inputs: [x, {name: y, optional: true}]
    attributes: {target_shape: {type: "i64[]", default: []}}
    outputs: [out]
    gradient: {reads: []}
    decomposition: true
    legacy: expand_as_v2

  - op: tile
    doc: x repeated along each axis. The shorter of its dims and repeat_times gains leading ones.
    inputs: [x, {name: repeat_times, kind: int_array}]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: tile, inputs: {repeat_times: {slot: RepeatTimes, list: repeat_times_tensor}}}

  - op: sum_to
    doc: Sums x over the axes that broadcasting shape to x's shape would add or stretch. Ours.
    inputs: [x, {name: shape, kind: int_array}]
    outputs: [out]
    gradient: {reads: []}

  - op: full_like
    doc: A tensor of x's shape with one value throughout, in x's dtype unless dtype is given.
    inputs: [x, {name: value, kind: scalar, literal: float64}]
    attributes: {dtype: {type: dtype, default: undefined}}
    outputs: [out]
    gradient: none
    decomposition: true
    legacy: fill_any_like

  - op: arange
    doc: start, start + step and so on, up to but without end.
    inputs:
      - {name: start, kind: scalar, literal: float64}
      - {name: end, kind: scalar, literal: float64}
      - {name: step, kind: scalar, literal: float64}
    attributes: {dtype: {type: dtype, default: int64}}
    outputs: [out]
    traits: [data_dependent]
    gradient: none

  - op: eye
    doc: A matrix with ones on its diagonal and zeros elsewhere. It is square if num_columns is -1.
    inputs:
      - {name: num_rows, kind: scalar, decides_shape: true}
      - {name: num_columns, kind: scalar, decides_shape: true}
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    gradient: none
    legacy: eye

  - op: numel
    doc: The number of elements, as an int64 of rank 0.
    inputs: [x]
    outputs: [size]
    traits: [shape_only]
    gradient: none
    legacy: {op: size, inputs: {x: Input}, outputs: {size: Out}}

  - op: pad
    doc: x within a border of pad_value. paddings has the widths before and after each axis in turn.
    inputs: [x, {name: pad_value, kind: scalar, literal: float64}]
    attributes: {paddings: "i64[]"}
    outputs: [out]
    gradient: {reads: []}
    legacy: pad

  - op: pad3d
    doc: >
      Pads a tensor of rank 5 by [left, right, top, bottom, front, back]. mode is constant, reflect,
      replicate or circular, and data_format is NCDHW or NDHWC.
    inputs: [x, {name: paddings, kind: int_array}]
    attributes:
      mode: {type: str, default: constant}
      pad_value: {type: f64, default: 0}
      data_format: {type: str, default: NCDHW}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: pad3d, inputs: {paddings: Paddings}, attributes: {pad_value: value}}

  - op: cumsum
    doc: >
      Running sums along axis, or along all of x if flatten. Each leaves out its own element if
      exclusive, and they run from the end if reverse.
    inputs: [x, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    attributes:
      flatten: {type: bool, default: false}
      exclusive: {type: bool, default: false}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: []}
    legacy: cumsum

  - op: prod
    doc: The product over axis, or over all axes if none is listed or reduce_all is set.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keepdim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [x]}
    legacy: {op: reduce_prod, inputs: {axis: {attribute: dim}}, attributes: {keepdim: keep_dim}}

  - op: all
    doc: Whether every element is nonzero, over axis, or over all axes if none is listed.
    inputs: [x]
    attributes:
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
    outputs: [out]
    gradient: none

  - op: any
    doc: Whether some element is nonzero, over axis, or over all axes if none is listed.
    inputs: [x]
    attributes:
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
    outputs: [out]
    gradient: none
