family: reduce
doc: Reductions. An empty list of axes means all of them.
dialect: pd_op
ops:
  - op: sum
    doc: The sum, in dtype if that is given. Otherwise bool and int32 widen to int64.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      dtype: {type: dtype, default: undefined}
      keepdim: {type: bool, default: false}
    outputs: [out]
    layout: {images: [x], axes: axis}
    gradient: {reads: []}
    legacy:
      op: reduce_sum
      inputs: {axis: {attribute: dim}}
      attributes: {dtype: out_dtype, keepdim: keep_dim}
    amp: [black]

  - op: sum_to
    dialect: proa
    doc: Sums x over the axes that broadcasting shape to x's shape would add or stretch.
    inputs: [x, {name: shape, kind: int_array}]
    outputs: [out]
    gradient: {reads: []}

  - op: reduce_as
    doc: x summed to the shape of target, which broadcasts to x's. bool and int32 widen to int64.
    inputs: [x, target]
    outputs: [out]
    traits: [composite]
    python: true

  - op: renorm
    doc: x, with each slice along axis scaled down as far as needed to have a p-norm of max_norm.
    inputs: [x]
    attributes: {p: f32, axis: i32, max_norm: f32}
    outputs: [out]
    traits: [composite]
    legacy: renorm
    amp: [black]
    python:
      signature: x, p, axis, max_norm
      in_place: true

  - op: mean
    doc: The mean.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keepdim: {type: bool, default: false}
    outputs: [out]
    layout: {images: [x], axes: axis}
    gradient: {reads: []}
    decomposition: true
    legacy:
      op: reduce_mean
      inputs: {axis: {attribute: dim}}
      attributes: {keepdim: keep_dim}
    amp: [black]
    python:
      doc: The mean over the axes, or over all of x. x is first cast to dtype if there is one.
      signature: >
        x: Tensor, axis=None, keepdim=False, name=None, *, dtype: DTypeLike | None = None
      call: {x: "converted_if_given(x, dtype)"}
      torch_keywords: true

  - op: mean_all
    doc: The mean of all elements.
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: mean
    amp: [black]

  - op: var
    doc: The squared deviations from the mean, summed and divided by their number less correction.
    inputs: [x]
    attributes: &deviations
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
      correction: {type: f64, default: 1}
    outputs: [out]
    traits: [composite]

  - op: std
    doc: The square root of var.
    inputs: [x]
    attributes: *deviations
    outputs: [out]
    traits: [composite]

  - op: prod
    doc: The product over axis, or over all axes if none is listed or reduce_all is set.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keepdim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [x]}
    legacy: {op: reduce_prod, inputs: {axis: {attribute: dim}}, attributes: {keepdim: keep_dim}}
    amp: [black]
    python:
      doc: The product over the axes, or over all of x. x is first cast to dtype if there is one.
      signature: "x: Tensor, axis=None, keepdim=False, dtype: DTypeLike | None = None, name=None"
      call: {x: "converted_if_given(x, dtype)"}
      torch_keywords: true

  - op: max
    doc: The greatest element, or NaN if any is.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keepdim: {type: bool, default: false}
    outputs: [out]
    layout: {images: [x], axes: axis}
    gradient: {reads: [x, out]}
    legacy:
      op: reduce_max
      inputs: {axis: {attribute: dim}}
      attributes: {keepdim: keep_dim}
    python:
      doc: The greatest element over the axes, or NaN if any is. Equal ones share the gradient.
      signature: x, axis=None, keepdim=False, name=None

  - op: min
    doc: The least element, or NaN if any is.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keepdim: {type: bool, default: false}
    outputs: [out]
    layout: {images: [x], axes: axis}
    gradient: {reads: [x, out]}
    legacy:
      op: reduce_min
      inputs: {axis: {attribute: dim}}
      attributes: {keepdim: keep_dim}
    python:
      doc: The least element over the axes, or NaN if any is. Equal ones share the gradient.
      signature: x, axis=None, keepdim=False, name=None

  - op: amax
    doc: max, with the axes as an attribute.
    inputs: [x]
    attributes: &reduction
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    python:
      doc: >
        `max`, over axes that are plain integers.
      signature: "x, axis: Axes = None, keepdim=False, name=None"
      call: {axis: listed(axis)}
      torch_keywords: true

  - op: amin
    doc: min, with the axes as an attribute.
    inputs: [x]
    attributes: *reduction
    outputs: [out]
    traits: [composite]
    python:
      doc: >
        `min`, over axes that are plain integers.
      signature: "x, axis: Axes = None, keepdim=False, name=None"
      call: {axis: listed(axis)}
      torch_keywords: true

  - op: logsumexp
    doc: log(sum(exp(x))), over all axes if none is listed or reduce_all is set.
    inputs: [x]
    attributes:
      axis: {type: "i64[]", default: [], saved: "i32[]"}
      keepdim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    gradient: {reads: [x]}
    legacy: logsumexp
    promote: float
    python:
      doc: log(sum(exp(x))) over the axes, or over all of x, without overflow.
      signature: "x, axis: Axes = None, keepdim=False, name=None"
      call: {axis: listed(axis), reduce_all: not listed(axis)}
      torch_keywords: true

  - op: all
    doc: Whether every element is nonzero, over axis, or over all axes if none is listed.
    inputs: [x]
    attributes:
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
    outputs: [out]
    gradient: none
    python:
      doc: Whether every element is nonzero, over the axes or over all of x.
      signature: "x, axis: Axes = None, keepdim=False, name=None"
      call: {axis: listed(axis)}
      torch_keywords: true

  - op: any
    doc: Whether some element is nonzero, over axis, or over all axes if none is listed.
    inputs: [x]
    attributes:
      axis: {type: "i64[]", default: []}
      keepdim: {type: bool, default: false}
    outputs: [out]
    gradient: none
    python:
      doc: Whether some element is nonzero, over the axes or over all of x.
      signature: "x, axis: Axes = None, keepdim=False, name=None"
      call: {axis: listed(axis)}
      torch_keywords: true

  - op: argmax
    doc: The index of the first greatest element along axis, or in all of x if flatten.
    inputs: [x, {name: axis, kind: scalar, decides_shape: true}]
    attributes:
      keepdims: {type: bool, default: false}
      flatten: {type: bool, default: false}
      dtype: {type: dtype, default: int64}
    outputs: [out]
    gradient: none
    legacy: arg_max
    python:
      doc: The index of the first greatest element along axis, or in the flattened x.
      signature: >
        x, axis: Size | None = None, keepdim=False, dtype: DTypeLike = 'int64', name=None
      call:
        axis: "0 if axis is None else integral(axis)"
        keepdims: keepdim
        flatten: axis is None
        dtype: index_dtype(dtype)
      torch_keywords: true

  - op: argmin
    doc: The index of the first least element along axis, or in all of x if flatten.
    inputs: [x, {name: axis, kind: scalar, decides_shape: true}]
    attributes:
      keepdims: {type: bool, default: false}
      flatten: {type: bool, default: false}
      dtype: {type: dtype, default: int64}
    outputs: [out]
    gradient: none
    legacy: arg_min
    python:
      doc: The index of the first least element along axis, or in the flattened x.
      signature: >
        x, axis: Size | None = None, keepdim=False, dtype: DTypeLike = 'int64', name=None
      call:
        axis: "0 if axis is None else integral(axis)"
        keepdims: keepdim
        flatten: axis is None
        dtype: index_dtype(dtype)
      torch_keywords: true
