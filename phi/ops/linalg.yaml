doc: Linear algebra.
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
