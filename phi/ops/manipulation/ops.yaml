family: manipulation
doc: Ops that rearrange, repeat or pad elements of any dtype.
dialect: pd_op
ops:
  - op: assign
    doc: x itself.
    inputs: [x]
    outputs: [out]
    traits: [view]
    gradient: {reads: []}
    legacy: assign
    python:
      name: clone
      doc: A copy that gradients pass through.

  - op: copy_to
    doc: >-
      x on the GPU of that index, or on the CPU if it is negative. In a compiled program it is x
      itself, since lowering decides where each value is.
    inputs: [x]
    outputs: [out]
    attributes:
      gpu: {type: i32, default: -1}
    traits: [view]
    shape: SameAsInput
    gradient: {reads: []}
    decomposition: true
    dialect: proa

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
    python:
      doc: A view without those of the listed axes that have size 1, or without all such axes.
      signature: x, axis=None, name=None
      torch_keywords: true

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
    python:
      doc: A view with a new axis of size 1 at each listed place in turn.
      torch_keywords: true

  - op: transpose
    doc: Axis i of the output is axis perm[i] of x.
    inputs: [x]
    attributes: {perm: {type: "i64[]", saved: "i32[]"}}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: transpose2, attributes: {perm: axis}}
    python:
      name: permute
      doc: A view whose axis i is axis dims[i] of the input.
      signature: input, dims
      call: {x: input, perm: dims}
      spread: dims

  - op: transfer_layout
    dialect: proa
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
    layout: {images: [x], axes: axis}
    gradient: {reads: []}
    legacy: {op: concat, inputs: {axis: AxisTensor}}
    python:
      in: [proa]
      doc: Joins tensors along an axis that they have. Their other dims must agree.
      signature: "x, axis: Size = 0, name=None"
      synonyms: [cat, concatenate]
      torch_keywords: true

  - op: stack
    doc: Joins tensors of one shape along a new axis.
    inputs: [{name: x, kind: tensors}]
    attributes: {axis: {type: i32, default: 0}}
    outputs: [out]
    gradient: {reads: []}
    decomposition: true
    legacy: {op: stack, outputs: {out: Y}}
    python:
      in: [proa]
      torch_keywords: true

  - op: split
    doc: Cuts x along axis into pieces of the listed sizes, of which one may be -1 for the rest.
    inputs:
      - x
      - {name: sections, kind: int_array}
      - {name: axis, kind: scalar, literal: int32, decides_shape: true}
    outputs: [{name: out, kind: tensors}]
    layout: {images: [x], axes: axis}
    gradient: {reads: []}
    legacy: {op: split, inputs: {sections: {list: SectionsTensorList}, axis: AxisTensor}}

  - op: split_with_num
    doc: Cuts x along axis into num equal pieces.
    inputs: [x, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    attributes: {num: i32}
    outputs: [{name: out, kind: tensors}]
    layout: {images: [x], axes: axis}
    gradient: {reads: []}
    c_ops: {arguments: [x, num, axis]}

  - op: unbind
    doc: Each slice along axis, without that axis, whose size must be known.
    inputs: [input]
    attributes: {axis: {type: i32, default: 0}}
    outputs: [{name: out, kind: tensors}]
    gradient: {reads: []}
    legacy: {op: unbind, inputs: {input: X}}
    python:
      doc: A view of each slice along axis, without that axis.
      signature: "input, axis: int = 0"
      call: {axis: integral(axis)}

  - op: unstack
    doc: unbind, where num, if positive, is the size of the axis.
    inputs: [x]
    attributes:
      axis: {type: i32, default: 0}
      num: {type: i32, default: 0}
    outputs: [{name: out, kind: tensors}]
    traits: [composite]
    legacy: {op: unstack, outputs: {out: Y}}

  - op: expand
    doc: x broadcast to shape, in which -1 keeps x's dim.
    inputs: [x, {name: shape, kind: int_array}]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: expand_v2, inputs: {shape: {slot: Shape, list: expand_shapes_tensor}}}
    python:
      synonyms: [broadcast_to]
      spread: shape
      torch_keywords: true

  - op: expand_as
    doc: x broadcast to the shape of y, or to target_shape if there is no y.
    inputs: [x, {name: y, optional: true}]
    attributes: {target_shape: {type: "i64[]", default: []}}
    outputs: [out]
    gradient: {reads: []}
    decomposition: true
    legacy: expand_as_v2

  - op: broadcast_tensors
    doc: Each tensor, broadcast to the shape that all give together.
    inputs: [{name: input, kind: tensors}]
    outputs: [{name: out, kind: tensors}]
    traits: [composite]
    legacy: {op: broadcast_tensors, inputs: {input: X}}
    python:
      in: [proa]

  - op: tile
    doc: x repeated along each axis. The shorter of its dims and repeat_times gains leading ones.
    inputs: [x, {name: repeat_times, kind: int_array}]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: tile, inputs: {repeat_times: {slot: RepeatTimes, list: repeat_times_tensor}}}
    python:
      - doc: >
          x repeated along each axis. The shorter of its shape and repeat_times gains leading ones.
        signature: x, repeat_times, name=None
      - name: repeat
        doc: >
          `tile`, whose counts may also come as separate arguments.
        signature: input, repeats
        call: {x: input, repeat_times: repeats}
        spread: repeats

  - op: repeat_interleave
    doc: Each slice of x along axis, repeats times.
    inputs: [x]
    attributes:
      repeats: i32
      axis: i32
      output_size: {type: i64, default: -1}
    outputs: [out]
    traits: [composite]

  - op: repeat_interleave_with_tensor_index
    doc: Each slice of x along axis, as many times as its element of repeats says.
    inputs: [x, repeats]
    attributes:
      axis: {type: i32, default: 0}
      output_size: {type: i64, default: -1}
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: [repeats]}

  - op: pad
    doc: x within a border of pad_value. paddings has the widths before and after each axis in turn.
    inputs: [x, {name: pad_value, kind: scalar, literal: float64}]
    attributes: {paddings: {type: "i64[]", saved: "i32[]"}}
    outputs: [out]
    gradient: {reads: []}
    legacy: pad
    c_ops: {arguments: [x, paddings, pad_value]}

  - op: pad3d
    doc: >
      Pads a tensor of rank 5 by [left, right, top, bottom, front, back]. A negative width cuts. mode
      is constant, reflect, replicate or circular, and data_format is NCDHW or NDHWC.
    inputs: [x, {name: paddings, kind: int_array}]
    attributes:
      mode: {type: str, default: constant}
      pad_value: {type: f64, default: 0, saved: f32}
      data_format: {type: str, default: NCDHW}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: pad3d, inputs: {paddings: Paddings}, attributes: {pad_value: value}}

  - op: flip
    doc: x in reverse order along each listed axis.
    inputs: [x]
    attributes: {axis: {type: "i64[]", saved: "i32[]"}}
    outputs: [out]
    gradient: {reads: []}
    legacy: flip
    python:
      signature: "x, axis: int | Sequence[int], name=None"
      call: {axis: listed(axis)}
      synonyms: [reverse]

  - op: roll
    doc: x rotated forward by shifts along each listed axis, or as one row if none is listed.
    inputs: [x, {name: shifts, kind: int_array, decides_shape: false}]
    attributes: {axis: {type: "i64[]", default: []}}
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: roll, inputs: {shifts: ShiftsTensor}}
    python:
      signature: "x, shifts, axis: Axes = None, name=None"
      call: {axis: listed(axis)}
      torch_keywords: true

  - op: pixel_shuffle
    doc: Spreads each upscale_factor squared channels over a square of pixels.
    inputs: [x]
    attributes:
      upscale_factor: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: pixel_shuffle
    python:
      in: [nn.functional]
      signature: x, upscale_factor, data_format='NCHW', name=None

  - op: pixel_unshuffle
    doc: The inverse of pixel_shuffle.
    inputs: [x]
    attributes:
      downscale_factor: {type: i32, default: 1}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: pixel_unshuffle
    python:
      in: [nn.functional]
      signature: x, downscale_factor, data_format='NCHW', name=None

  - op: channel_shuffle
    doc: Deals the channels of groups out in turn.
    inputs: [x]
    attributes:
      groups: i32
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: channel_shuffle
    python:
      in: [nn.functional]
      signature: x, groups, data_format='NCHW', name=None

  - op: temporal_shift
    doc: >
      For images that are clips of seg_num frames each. The first shift_ratio of the channels come
      from the frame before, and as many more from the frame after; zeros where there is none.
    inputs: [x]
    attributes:
      seg_num: i32
      shift_ratio: {type: f32, default: 0.25}
      data_format: {type: str, default: NCHW}
    outputs: [out]
    traits: [composite]
    legacy: temporal_shift
    python:
      in: [nn.functional]
      signature: x, seg_num, shift_ratio=0.25, name=None, data_format='NCHW'
