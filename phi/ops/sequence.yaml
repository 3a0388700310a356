doc: Ops that scan, count or repeat the slices along one axis.
dialect: pd_op
ops:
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
    doc: out[i] = factor[i] * out[i - 1] + term[i] along axis, from the end if reverse. Ours.
    inputs: [factor, term]
    attributes:
      axis: {type: i32, default: -1}
      reverse: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [factor, out]}

  - op: unique
    doc: >
      The distinct elements of x, or its distinct slices if axis lists one, in rising order if
      is_sorted and otherwise as they first come; where each first comes; which of them each of x's
      is; and how often each comes. No NaN equals another.
    inputs: [x]
    attributes:
      return_index: {type: bool, default: false}
      return_inverse: {type: bool, default: false}
      return_counts: {type: bool, default: false}
      axis: {type: "i64[]", default: []}
      dtype: {type: dtype, default: int64}
      is_sorted: {type: bool, default: true}
    outputs:
      - out
      - {name: indices, optional: true}
      - {name: inverse, optional: true}
      - {name: counts, optional: true}
    traits: [data_dependent]
    gradient: none
    legacy: {op: unique, outputs: {inverse: Index}}

  - op: unique_consecutive
    doc: >
      The first of each run of equal elements, or of equal slices if axis lists one; which run each
      of x's is in; and how long each run is.
    inputs: [x]
    attributes:
      return_inverse: {type: bool, default: false}
      return_counts: {type: bool, default: false}
      axis: {type: "i64[]", default: []}
      dtype: {type: dtype, default: int64}
    outputs: [out, {name: index, optional: true}, {name: counts, optional: true}]
    traits: [data_dependent]
    gradient: none
    legacy: unique_consecutive

  - op: bincount
    doc: >
      How often each integer from 0 up comes in x, as int64; or the sum of its weights, as float32
      if they are and otherwise as float64.
    inputs: [x, {name: weights, optional: true}, {name: minlength, kind: scalar, literal: int64}]
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: [x]}
    legacy: bincount

  - op: repeat_interleave_with_tensor_index
    doc: Each slice of x along axis, as many times as its element of repeats says.
    inputs: [x, repeats]
    attributes:
      axis: {type: i32, default: 0}
      output_size: {type: i64, default: -1}
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: [repeats]}
