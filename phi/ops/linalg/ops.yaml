family: linalg
doc: Products and norms.
dialect: pd_op
ops:
  - op: matmul
    doc: The matrix product over the last two axes, as in NumPy. The other axes broadcast.
    inputs: [x, y]
    attributes:
      transpose_x: {type: bool, default: false}
      transpose_y: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [x, y]}
    legacy: {op: matmul_v2, attributes: {transpose_x: trans_x, transpose_y: trans_y}}

  - op: bmm
    doc: matmul of two batches of matrices.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: bmm

  - op: dot
    doc: The inner product of two vectors, or of the rows of two matrices.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: dot

  - op: addmm
    doc: beta * input + alpha * matmul(x, y).
    inputs: [input, x, y]
    attributes:
      beta: {type: f32, default: 1}
      alpha: {type: f32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: addmm, attributes: {beta: Beta, alpha: Alpha}}

  - op: einsum
    doc: >
      Sums of products in Einstein's notation, as in NumPy, taken from left to right. The other
      outputs have an empty tensor for each input.
    inputs: [{name: x, kind: tensors}]
    attributes:
      equation: str
    outputs:
      - out
      - {name: inner_cache, kind: tensors, optional: true}
      - {name: xshape, kind: tensors, optional: true}
    traits: [composite]
    legacy: {op: einsum, inputs: {x: Operands}, outputs: {inner_cache: Unused, xshape: Unused}}

  - op: p_norm
    doc: The norm of order porder along axis, or of all of x if asvector. Its slope at 0 is 0.
    inputs: [x]
    attributes:
      porder: {type: f32, default: 2}
      axis: {type: i32, default: -1}
      epsilon: {type: f32, default: 1e-12}
      keepdim: {type: bool, default: false}
      asvector: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: p_norm

  - op: frobenius_norm
    doc: The root of the sum of squares, over all axes if none is listed or reduce_all is set.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keep_dim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: {op: frobenius_norm, inputs: {axis: {attribute: dim}}}

  - op: dist
    doc: The norm of order p of all of x - y.
    inputs: [x, y]
    attributes:
      p: {type: f32, default: 2}
    outputs: [out]
    traits: [composite]
    legacy: dist
