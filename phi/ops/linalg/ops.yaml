family: linalg
doc: Products and norms of matrices.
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
    amp: [white]
    python:
      name: mm
      doc: The matrix product, as `matmul`.
      signature: input, mat2, name=None
      call: {x: input, y: mat2}

  - op: bmm
    doc: matmul of two batches of matrices.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: bmm
    python:
      doc: >
        The products of two batches of matrices: [b, n, k] and [b, k, m] give [b, n, m].
      torch_keywords: true

  - op: mv
    doc: The product of a matrix and a vector.
    inputs: [x, vec]
    outputs: [out]
    traits: [composite]
    legacy: mv
    python: true

  - op: dot
    doc: The inner product of two vectors, or of the rows of two matrices.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: dot
    promote: common
    python: true

  - op: addmm
    doc: beta * input + alpha * matmul(x, y). A term whose factor is 0 is not read, even if NaN.
    inputs: [input, x, y]
    attributes:
      beta: {type: f64, default: 1, saved: f32}
      alpha: {type: f64, default: 1, saved: f32}
    outputs: [out]
    traits: [composite]
    legacy: {op: addmm, attributes: {beta: Beta, alpha: Alpha}}
    python:
      signature: input, x, y, beta=1.0, alpha=1.0, name=None
      in_place: true

  - op: baddbmm
    doc: beta * input + alpha * bmm(x, y). A term whose factor is 0 is not read, even if NaN.
    inputs: [input, x, y]
    attributes:
      beta: {type: f64, default: 1, saved: f32}
      alpha: {type: f64, default: 1, saved: f32}
    outputs: [out]
    traits: [composite]
    legacy: {op: baddbmm, attributes: {beta: Beta, alpha: Alpha}}
    python:
      signature: input, x, y, beta=1.0, alpha=1.0, name=None
      in_place: true

  - op: bilinear
    doc: For each row of x and of y, and each matrix of weight, x * matrix * y; plus bias.
    inputs: [x, y, weight, {name: bias, optional: true}]
    outputs: [out]
    traits: [composite]
    legacy: bilinear_tensor_product
    python:
      in: [nn.functional]
      doc: For each row of x1 and of x2, and each matrix of weight, x1 * matrix * x2; plus bias.
      signature: x1, x2, weight, bias=None, name=None
      call: {x: x1, y: x2}

  - op: multi_dot
    doc: The matrix product of a list of tensors, taken from left to right.
    inputs: [{name: x, kind: tensors}]
    outputs: [out]
    traits: [composite]
    legacy: multi_dot
    python:
      in: [proa, linalg]

  - op: matrix_power
    doc: Each square matrix over the last two axes, to the power n. A negative n takes the inverse.
    inputs: [x]
    attributes: {n: i32}
    outputs: [out]
    traits: [composite]
    legacy: matrix_power
    python:
      in: [proa, Tensor, linalg]

  - op: kron
    doc: The Kronecker product, which has a block for each element of x, of that element times y.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: kron
    promote: common
    python: true

  - op: cross
    doc: The cross product along an axis of size 3. An axis of 9 means the first such.
    inputs: [x, y]
    attributes: {axis: {type: i32, default: 9}}
    outputs: [out]
    traits: [composite]
    legacy: {op: cross, attributes: {axis: dim}}
    promote: common
    python:
      in: [proa, Tensor, linalg]
      doc: The cross product along an axis of size 3; by default the first such.
      signature: "x, y, axis: int | None = 9, name=None"
      call: {axis: "9 if axis is None else axis"}

  - op: trace
    doc: The sum of a diagonal of the matrices along axis1 and axis2.
    inputs: [x]
    attributes:
      offset: {type: i32, default: 0}
      axis1: {type: i32, default: 0}
      axis2: {type: i32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: trace, inputs: {x: Input}}
    python: true

  - op: einsum
    doc: >
      Sums of products in Einstein's notation, as in NumPy. The other outputs have an empty tensor
      for each input.
    inputs: [{name: x, kind: tensors}]
    attributes:
      equation: str
    outputs:
      - out
      - {name: inner_cache, kind: tensors, optional: true}
      - {name: xshape, kind: tensors, optional: true}
    traits: [composite]
    legacy: {op: einsum, inputs: {x: Operands}, outputs: {inner_cache: Unused, xshape: Unused}}
    amp: [white]

  - op: p_norm
    doc: The norm of order porder along axis, or of all of x if asvector. Its slope at 0 is 0.
    inputs: [x]
    attributes:
      porder: {type: f64, default: 2, saved: f32}
      axis: {type: i32, default: -1}
      epsilon: {type: f32, default: 1e-12}
      keepdim: {type: bool, default: false}
      asvector: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: p_norm
    amp: [black]

  - op: frobenius_norm
    doc: The root of the sum of squares, over all axes if none is listed or reduce_all is set.
    inputs: [x, {name: axis, kind: int_array}]
    attributes:
      keep_dim: {type: bool, default: false}
      reduce_all: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: {op: frobenius_norm, inputs: {axis: {attribute: dim}}}
    amp: [black]

  - op: dist
    doc: The norm of order p of all of x - y.
    inputs: [x, y]
    attributes:
      p: {type: f64, default: 2, saved: f32}
    outputs: [out]
    traits: [composite]
    legacy: dist
    amp: [black]
    promote: common
    python:
      doc: The `vector_norm` of x - y.
