family: scan
doc: Running sums and products along one axis.
dialect: pd_op
ops:
  - op: cumsum
    doc: >
      Running sums along axis, or along all of x if flatten. Each leaves out its own element if
      exclusive, and they run from the end if reverse.
    inputs: [x, {name: axis, kind: scalar, literal: int32, decides_shape: true}]
    attributes:
      flatten: {type: bool, default: false}
      exclusive: {type: bool, default: false}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: []}
    legacy: cumsum

  - op: cumprod
    doc: >
      Running products along dim. Each leaves out its own element if exclusive, and they run from
      the end if reverse.
    inputs: [x]
    attributes:
      dim: {type: i32, default: -1}
      exclusive: {type: bool, default: false}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [x]}
    legacy: cumprod

  - op: linear_scan
    dialect: proa
    doc: out[i] = factor[i] * out[i - 1] + term[i] along axis, from the end if reverse.
    inputs: [factor, term]
    attributes:
      axis: {type: i32, default: -1}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [factor, out]}
