doc: Ops that pick or replace some of a tensor's elements.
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

  - op: triu
    doc: x, with zeros below a diagonal of its last two axes.
    inputs: [x]
    attributes: {diagonal: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: []}

  - op: tril
    doc: x, with zeros above a diagonal of its last two axes.
    inputs: [x]
    attributes: {diagonal: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: []}

  - op: nonzero
    doc: The index of each nonzero element, one to a row, as int64.
    inputs: [condition]
    outputs: [out]
    traits: [data_dependent]
    gradient: none
    legacy: where_index
