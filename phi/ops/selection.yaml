doc: >
  Ops that pick, place or order elements. An index is int32 or int64, counts from the end if it is
  negative, and is an error if it is out of range.
dialect: pd_op
ops:
  - op: where
    doc: x where condition is true, and y elsewhere. All three broadcast.
    inputs: [condition, x, y]
    outputs: [out]
    kernel_input: x
    gradient: {reads: [condition]}
    legacy: where

  - op: gather
    doc: The slices of x along axis at index, of shape [n] or [n, 1]. A 0-D index drops the axis.
    inputs: [x, index, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    outputs: [out]
    gradient: {reads: [index]}
    legacy: {op: gather, inputs: {axis: Axis}}

  - op: gather_nd
    doc: For each row of index, the slice of x that has those leading coordinates.
    inputs: [x, index]
    outputs: [out]
    gradient: {reads: [index]}
    legacy: gather_nd

  - op: index_select
    doc: The slices of x along axis at index, of shape [n] or [n, 1].
    inputs: [x, index]
    attributes: {axis: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: [index]}
    legacy: {op: index_select, attributes: {axis: dim}}

  - op: scatter
    doc: >
      x, with the rows at index replaced by those of updates. A row that is named more than once
      takes its last update if overwrite, and otherwise the sum of its updates.
    inputs: [x, index, updates]
    attributes: {overwrite: {type: bool, default: true}}
    outputs: [out]
    gradient: {reads: [index]}
    legacy: {op: scatter, inputs: {index: Ids}}

  - op: scatter_axis_add
    doc: x, with updates added to the slices that gather would pick. Ours.
    inputs: [x, index, updates, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    outputs: [out]
    gradient: {reads: [index]}

  - op: scatter_nd_add
    doc: x, with updates added to the slices that gather_nd would pick.
    inputs: [x, index, updates]
    outputs: [out]
    gradient: {reads: [index]}
    legacy: scatter_nd_add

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

  - op: strided_slice
    doc: The range from starts to ends by strides on each of axes, clamped as in Python.
    inputs:
      - x
      - {name: starts, kind: int_array}
      - {name: ends, kind: int_array}
      - {name: strides, kind: int_array}
    attributes: {axes: "i64[]"}
    outputs: [out]
    gradient: {reads: []}

  - op: flip
    doc: x in reverse order along each listed axis.
    inputs: [x]
    attributes: {axis: "i64[]"}
    outputs: [out]
    gradient: {reads: []}
    legacy: flip

  - op: roll
    doc: x rotated forward by shifts along each listed axis, or as one row if none is listed.
    inputs: [x, {name: shifts, kind: int_array, decides_shape: false}]
    attributes: {axis: {type: "i64[]", default: []}}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: roll, inputs: {shifts: ShiftsTensor}}

  - op: masked_select
    doc: The elements of x where mask is true, in one row. The two broadcast.
    inputs: [x, mask]
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: [mask]}
    legacy: {op: masked_select, outputs: {out: Y}}

  - op: topk
    doc: >
      The k greatest or least elements along axis, and their int64 indices. They always come sorted,
      with equal ones in their order in x. NaN is greater than any number.
    inputs: [x, {name: k, kind: scalar, literal: int32, decides_shape: true}]
    attributes:
      axis: {type: i32, default: -1}
      largest: {type: bool, default: true}
      sorted: {type: bool, default: true}
    outputs: [out, indices]
    gradient: {reads: [indices]}
    legacy: {op: top_k_v2, inputs: {k: K}}

  - op: argsort
    doc: x sorted along axis, and the int64 indices that sort it. It is always stable, as topk is.
    inputs: [x]
    attributes:
      axis: {type: i32, default: -1}
      descending: {type: bool, default: false}
      stable: {type: bool, default: false}
    outputs: [out, indices]
    gradient: {reads: [indices]}
    legacy: argsort

  - op: searchsorted
    doc: >
      The first place, or the last if right, at which each value can go into sorted_sequence. That
      is one row, or has one for each row of values.
    inputs: [sorted_sequence, values]
    attributes:
      out_int32: {type: bool, default: false}
      right: {type: bool, default: false}
    outputs: [out]
    gradient: none
    legacy: searchsorted
