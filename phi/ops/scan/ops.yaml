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
    amp: [black]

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
    amp: [black]

  - op: cummax
    doc: >
      The greatest element so far along axis, and the last index at which it came. NaN stays once it
      has come.
    inputs: [x]
    attributes: &running_extreme
      axis: {type: i32, default: -1}
      dtype: {type: dtype, default: int64}
    outputs: [out, indices]
    gradient: {reads: [indices]}
    legacy: {op: cummax, inputs: {x: x}, outputs: {out: out, indices: indices}}
    python:
      doc: >
        The greatest element so far along axis, or along the flattened x, and the last index at
        which it came. NaN stays once it has come.
      signature: "x: Tensor, axis: int | None = None, dtype='int64', name=None"
      call: {x: "flat_unless(x, axis)", axis: axis or 0}
      returns: [out, indices]

  - op: cummin
    doc: >
      The least element so far along axis, and the last index at which it came. NaN stays once it
      has come.
    inputs: [x]
    attributes: *running_extreme
    outputs: [out, indices]
    gradient: {reads: [indices]}
    legacy: {op: cummin, inputs: {x: x}, outputs: {out: out, indices: indices}}
    python:
      doc: >
        The least element so far along axis, or along the flattened x, and the last index at
        which it came. NaN stays once it has come.
      signature: "x: Tensor, axis: int | None = None, dtype='int64', name=None"
      call: {x: "flat_unless(x, axis)", axis: axis or 0}
      returns: [out, indices]

  - op: logcumsumexp
    doc: log(cumsum(exp(x))), without overflow. The attributes are those of cumsum.
    inputs: [x]
    attributes:
      axis: {type: i32, default: -1}
      flatten: {type: bool, default: false}
      exclusive: {type: bool, default: false}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [x, out]}
    legacy: logcumsumexp
    python:
      doc: log(cumsum(exp(x))) along axis, or along the flattened x, without overflow.
      signature: "x: Tensor, axis: int | None = None, dtype: DTypeLike | None = None, name=None"
      call: {x: "floating(converted_if_given(x, dtype))", axis: axis or 0, flatten: axis is None}

  - op: linear_scan
    dialect: proa
    doc: out[i] = factor[i] * out[i - 1] + term[i] along axis, from the end if reverse.
    inputs: [factor, term]
    attributes:
      axis: {type: i32, default: -1}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [factor, out]}
