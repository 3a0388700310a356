family: indexing
doc: >-
  Ops that pick or replace some of a tensor's elements. An index is int32 or int64, counts from the
  end if it is negative, and is an error if it is out of range.
dialect: pd_op
ops:
  - op: slice
    doc: The range from starts to ends on each of axes, clamped as in Python. Drops decrease_axis.
    inputs: [input, {name: starts, kind: int_array}, {name: ends, kind: int_array}]
    attributes:
      axes: i64[]
      infer_flags: {type: "i64[]", default: []}
      decrease_axis: {type: "i64[]", default: []}
    outputs: [out]
    gradient: {reads: []}
    legacy:
      op: slice
      inputs:
        starts: {slot: StartsTensor, list: StartsTensorList}
        ends: {slot: EndsTensor, list: EndsTensorList}
    c_ops: {arguments: [input, axes, starts, ends, infer_flags, decrease_axis]}
    python:
      doc: The range from starts to ends on each of axes, clamped as in Python.
      signature: input, axes, starts, ends
      call: {infer_flags: "[1] * len(axes)"}

  - op: strided_slice
    doc: The range from starts to ends by strides on each of axes, clamped as in Python.
    inputs:
      - x
      - {name: starts, kind: int_array}
      - {name: ends, kind: int_array}
      - {name: strides, kind: int_array}
    attributes: {axes: {type: "i64[]", saved: "i32[]"}}
    outputs: [out]
    gradient: {reads: []}
    c_ops: {arguments: [x, axes, starts, ends, strides]}
    python:
      signature: x, axes, starts, ends, strides, name=None

  - op: set_value
    doc: x, with a strided slice replaced by values, which have the given shape and broadcast.
    inputs:
      - x
      - {name: starts, kind: int_array, decides_shape: false}
      - {name: ends, kind: int_array, decides_shape: false}
      - {name: steps, kind: int_array, decides_shape: false}
    attributes:
      axes: i64[]
      decrease_axes: {type: "i64[]", default: []}
      none_axes: {type: "i64[]", default: []}
      shape: i64[]
      values: scalar[]
    outputs: [out]
    traits: [in_place]
    gradient: {reads: []}

  - op: set_value_with_tensor
    doc: x, with a strided slice replaced by a tensor, which broadcasts.
    inputs:
      - x
      - values
      - {name: starts, kind: int_array, decides_shape: false}
      - {name: ends, kind: int_array, decides_shape: false}
      - {name: steps, kind: int_array, decides_shape: false}
    attributes:
      axes: i64[]
      decrease_axes: {type: "i64[]", default: []}
      none_axes: {type: "i64[]", default: []}
    outputs: [out]
    traits: [in_place]
    gradient: {reads: []}
    python:
      name: slice_scatter
      doc: x, with value in the place of what `strided_slice` would pick.
      signature: "x, value: Tensor, axes, starts, ends, strides, name=None"
      call: {values: "like(value, x)", steps: strides}

  - op: embedding
    doc: The row of weight for each index in x, and zeros for padding_idx unless that is -1.
    inputs: [x, weight]
    attributes:
      padding_idx: {type: i64, default: -1}
      sparse: {type: bool, default: false}
    outputs: [out]
    kernel_input: weight
    gradient: {reads: [x, weight]}
    legacy: {op: lookup_table_v2, inputs: {x: Ids, weight: W}}
    amp: [always_black]

  - op: embedding_with_scaled_gradient
    doc: embedding, but a row's gradient is divided by the number of times that x names it.
    inputs: [x, weight]
    attributes: {padding_idx: {type: i64, default: -1}}
    outputs: [out]
    kernel_input: weight
    gradient: {reads: [x, weight]}

  - op: triu
    doc: x, with zeros below a diagonal of its last two axes.
    inputs: [x]
    attributes: {diagonal: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: []}
    python:
      doc: >
        x with zeros below a diagonal of its last two axes. A positive `diagonal` is a higher one.
      in_place: true
      torch_keywords: true

  - op: tril
    doc: x, with zeros above a diagonal of its last two axes.
    inputs: [x]
    attributes: {diagonal: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: []}
    python:
      doc: >
        x with zeros above a diagonal of its last two axes. A positive `diagonal` is a higher one.
      in_place: true
      torch_keywords: true

  - op: diag
    doc: A diagonal of a matrix, or a matrix of padding_value that has a vector as one.
    inputs: [x]
    attributes:
      offset: {type: i32, default: 0}
      padding_value: {type: scalar, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: diag_v2
    python:
      doc: A matrix with a vector on its diagonal, or the diagonal of a matrix.

  - op: diag_embed
    doc: Matrices over dim1 and dim2, with the last axis of input as a diagonal and zeros elsewhere.
    inputs: [input]
    attributes:
      offset: {type: i32, default: 0}
      dim1: {type: i32, default: -2}
      dim2: {type: i32, default: -1}
    outputs: [out]
    traits: [composite]
    legacy: diag_embed
    python:
      signature: input, offset=0, dim1=-2, dim2=-1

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

  - op: fill_diagonal_tensor
    doc: x, with y in the place of what diagonal would pick along dim1 and dim2.
    inputs: [x, y]
    attributes:
      offset: {type: i64, default: 0}
      dim1: {type: i32, default: 0}
      dim2: {type: i32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: fill_diagonal_tensor

  - op: crop
    doc: The block of x that has this shape and starts at offsets. A size of -1 reaches the end.
    inputs: [x, {name: shape, kind: int_array}, {name: offsets, kind: int_array}]
    outputs: [out]
    traits: [composite]

  - op: multiplex
    doc: Row i of the input that row i of index names. index has shape [rows, 1].
    inputs: [{name: inputs, kind: tensors}, index]
    outputs: [out]
    traits: [composite]
    legacy: {op: multiplex, inputs: {inputs: X, index: Ids}}
    python: {in: [proa]}

  - op: shard_index
    doc: >
      Deals the indices below index_num into nshards ranges of one length. Those in range shard_id
      become their place in it, and the others ignore_value. The last dim of the input is 1.
    inputs: [input]
    attributes:
      index_num: i32
      nshards: i32
      shard_id: i32
      ignore_value: {type: i32, default: -1}
    outputs: [out]
    traits: [composite]
    legacy: {op: shard_index, inputs: {input: X}}

  - op: nonzero
    doc: The index of each nonzero element, one to a row, as int64.
    inputs: [condition]
    outputs: [out]
    traits: [data_dependent]
    gradient: none
    legacy: where_index
    python:
      name: argwhere
      doc: The index of each nonzero element, one to a row.
      signature: input
      call: {condition: input}

  - op: where
    doc: x where condition is true, and y elsewhere. All three broadcast.
    inputs: [condition, x, y]
    outputs: [{name: out, overwrites: x}]
    kernel_input: x
    gradient: {reads: [condition]}
    legacy: where

  - op: masked_fill
    doc: value where mask is true, and x elsewhere. All three broadcast.
    inputs: [x, mask, value]
    outputs: [out]
    traits: [composite]
    python:
      signature: "x, mask: Tensor, value: Operand, name=None"
      call: {mask: "converted(mask, _C.dtype.bool)", value: "like(value, x)"}
      in_place: true

  - op: masked_select
    doc: The elements of x where mask is true, in one row. The two broadcast.
    inputs: [x, mask]
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: [mask]}
    legacy: {op: masked_select, outputs: {out: Y}}
    python: true

  - op: gather
    doc: The slices of x along axis at index, of shape [n] or [n, 1]. A 0-D index drops the axis.
    inputs: [x, index, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    outputs: [out]
    gradient: {reads: [index]}
    legacy: {op: gather, inputs: {axis: Axis}}
    python:
      doc: The slices along axis at a vector of indices. A 0-D index drops the axis.
      signature: "x, index, axis: Size | None = None, name=None"
      call: {axis: "0 if axis is None else axis"}

  - op: gather_nd
    doc: For each row of index, the slice of x that has those leading coordinates.
    inputs: [x, index]
    outputs: [out]
    gradient: {reads: [index]}
    legacy: gather_nd
    python:
      signature: "x, index: Tensor, name=None"
      call: {index: "check_index('gather_nd', index)"}

  - op: index_select
    doc: The slices of x along axis at index, of shape [n] or [n, 1].
    inputs: [x, index]
    attributes: {axis: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: [index]}
    legacy: {op: index_select, attributes: {axis: dim}}

  - op: index_sample
    doc: From each row of x, the elements that the same row of index names.
    inputs: [x, index]
    outputs: [out]
    traits: [composite]
    legacy: index_sample
    python:
      signature: x, index

  - op: take_along_axis
    doc: For each element of indices, that of arr at the same place, with the index along axis.
    inputs: [arr, indices]
    attributes: {axis: i32}
    outputs: [out]
    gradient: {reads: [indices]}
    legacy:
      op: take_along_axis
      inputs: {arr: Input, indices: Index}
      outputs: {out: Result}
      attributes: {axis: Axis}

  - op: scatter
    doc: >
      x, with the rows at index replaced by those of updates. A row that is named more than once
      takes its last update if overwrite, and otherwise the sum of its updates.
    inputs: [x, index, updates]
    attributes: {overwrite: {type: bool, default: true}}
    outputs: [out]
    gradient: {reads: [index]}
    legacy: {op: scatter, inputs: {index: Ids}}
    amp: [always_black]

  - op: scatter_axis_add
    dialect: proa
    doc: x, with updates added to the slices that gather would pick.
    inputs: [x, index, updates, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    outputs: [out]
    gradient: {reads: [index]}

  - op: scatter_nd_add
    doc: x, with updates added to the slices that gather_nd would pick.
    inputs: [x, index, updates]
    outputs: [out]
    gradient: {reads: [index]}
    legacy: scatter_nd_add
    python:
      doc: x, with updates added to the slices that `gather_nd` would pick.

  - op: put_along_axis
    doc: >
      arr, with values merged in turn into the elements that take_along_axis would pick. reduce is
      assign, add, mul, multiply, mean, amax or amin, and takes in arr's element if include_self.
      values broadcast to the shape of indices.
    inputs: [arr, indices, values]
    attributes:
      axis: i32
      reduce: {type: str, default: assign}
      include_self: {type: bool, default: true}
    outputs: [out]
    gradient: {reads: [arr, indices, values, out]}
    legacy:
      op: put_along_axis
      inputs: {arr: Input, indices: Index, values: Value}
      outputs: {out: Result}
      attributes: {axis: Axis, reduce: Reduce, include_self: Include_self}

  - op: index_put
    doc: >
      x after x[indices] = value, or += if accumulate. The indices are for the leading axes and
      broadcast together; a bool one stands for the coordinates of its true elements.
    inputs: [x, {name: indices, kind: tensors}, value]
    attributes: {accumulate: {type: bool, default: false}}
    outputs: [out]
    gradient: {reads: [indices]}
    legacy: {op: index_put, inputs: {x: x, indices: indices, value: value}, outputs: {out: out}}
    python:
      doc: x after x[indices] = value, or += if accumulate.
      signature: "x, indices, value: Operand, accumulate=False, name=None"
      call: {value: "like(value, x)"}
      in_place: true

  - op: index_add
    doc: x, with add_value added to the slices that index_select would pick.
    inputs: [x, index, add_value]
    attributes:
      axis: {type: i32, default: 0}
    outputs: [out]
    traits: [composite]
    legacy: index_add
    python:
      doc: x, with value added to the slices along axis at index. Repeated indices add up.
      signature: x, index, axis, value, name=None
      call: {add_value: value}
      in_place: true

  - op: embedding_grad
    dialect: proa
    doc: For each row of weight, the sum of out_grad where x names it. Only weight's shape is read.
    inputs: [x, weight, out_grad]
    attributes: {padding_idx: {type: i64, default: -1}}
    outputs: [weight_grad]
    kernel_input: weight
    gradient: {reads: [x]}
