doc: >-
  The sampling half of deformable_conv, in NCHW. The channels of x fall into deformable_groups. For
  each of those and each tap of the filter, offset has a channel of shifts down and one of shifts to
  the right, and mask has a channel of factors. Both have the output's height and width.
dialect: pd_op
ops:
  - op: deformable_im2col
    doc: >
      What deformable_conv multiplies its filter by, as [batch, groups, channels of a group * taps,
      height, width]: bilinear samples of x, with zeros outside. It reads only filter's shape. Ours.
    inputs: [x, offset, filter, {name: mask, optional: true}]
    attributes: &sampling
      strides: {type: "i64[]", default: [1, 1]}
      paddings: {type: "i64[]", default: [0, 0]}
      dilations: {type: "i64[]", default: [1, 1]}
      deformable_groups: {type: i32, default: 1}
      groups: {type: i32, default: 1}
    outputs: [columns]
    gradient: {reads: [x, offset, filter, mask]}
    decomposition: true

  - op: deformable_im2col_grad
    doc: The gradients of deformable_im2col's inputs. It cannot be differentiated.
    inputs: [x, offset, filter, {name: mask, optional: true}, columns_grad]
    attributes: *sampling
    outputs:
      - {name: x_grad, optional: true}
      - {name: offset_grad, optional: true}
      - {name: mask_grad, optional: true}
    gradient: {reads: []}
