doc: Ops that rearrange elements of any dtype.
dialect: pd_op
ops:
  - op: assign
    doc: x itself.
    inputs: [x]
    outputs: [out]
    traits: [view]
    gradient: {reads: []}
    legacy: assign

  - op: reshape
    doc: The same elements under another shape, in which 0 copies x's dim and one -1 takes the rest.
    inputs: [x, {name: shape, kind: int_array}]
    outputs: [out]
    traits: [view]
    gradient: {reads: []}
    legacy: {op: reshape2, inputs: {shape: {slot: Shape, list: ShapeTensor}}}

  - op: flatten
    doc: Joins the axes from start_axis to stop_axis into one.
    inputs: [x]
    attributes:
      start_axis: {type: i32, default: 1}
      stop_axis: {type: i32, default: 1}
    outputs: [out]
    traits: [view]
    gradient: {reads: []}
    decomposition: true
    legacy: flatten_contiguous_range

  - op: squeeze
    doc: Drops those of the listed axes that have size 1, or all such axes if none is listed.
    inputs: [x, {name: axis, kind: int_array}]
    outputs: [out]
    traits: [view]
    gradient: {reads: []}
    decomposition: true
    legacy: {op: squeeze2, inputs: {axis: {attribute: axes}}}

  - op: unsqueeze
    doc: Inserts an axis of size 1 at each listed place in turn.
    inputs: [x, {name: axis, kind: int_array}]
    outputs: [out]
    traits: [view]
    gradient: {reads: []}
    decomposition: true
    legacy:
      op: unsqueeze2
      inputs: {axis: {slot: AxesTensor, list: AxesTensorList, attribute: axes}}

  - op: transpose
    doc: Axis i of the output is axis perm[i] of x.
    inputs: [x]
    attributes: {perm: "i64[]"}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: transpose2, attributes: {perm: axis}}

  - op: transfer_layout
    doc: >
      Moves a tensor of rank 4 between layouts, permuting its dims: 1 is NHWC and 2 is NCHW. A
      src_layout of 0 or -1 means the layout that x has, and such a dst_layout keeps it.
    inputs: [x]
    attributes:
      src_layout: {type: i32, default: 0}
      dst_layout: i32
    outputs: [out]
    gradient: {reads: []}
    legacy: transfer_layout

  - op: concat
    doc: Joins tensors along an axis that they have.
    inputs:
      - {name: x, kind: tensors}
      - {name: axis, kind: scalar, literal: int32, decides_shape: true}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: concat, inputs: {axis: AxisTensor}}

  - op: stack
    doc: Joins tensors of one shape along a new axis.
    inputs: [{name: x, kind: tensors}]
    attributes: {axis: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: []}
    decomposition: true
    legacy: {op: stack, outputs: {out: Y}}

  - op: split
    doc: Cuts x along axis into pieces of the listed sizes, of which one may be -1 for the rest.
    inputs:
      - x
      - {name: sections, kind: int_array}
      - {name: axis, kind: scalar, literal: int32, decides_shape: true}
    outputs: [{name: out, kind: tensors}]
    gradient: {reads: []}
    legacy: {op: split, inputs: {sections: {list: SectionsTensorList}, axis: AxisTensor}}

  - op: split_with_num
    doc: Cuts x along axis into num equal pieces.
    inputs: [x, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    attributes: {num: i32}
    outputs: [{name: out, kind: tensors}]
    gradient: {reads: []}

  - op: unbind
    doc: Each slice along axis, without that axis, whose size must be known.
    inputs: [input]
    attributes: {axis: {type: i32, default: 0}}
    outputs: [{name: out, kind: tensors}]
    gradient: {reads: []}
    legacy: {op: unbind, inputs: {input: X}}
