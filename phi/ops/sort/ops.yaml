family: sort
doc: Ops that order, search or count elements.
dialect: pd_op
ops:
  - op: topk
    doc: >
      The k greatest or least elements along axis, and their int64 indices. They always come sorted,
      with equal ones in their order in x. NaN is greater than any number.
    inputs: [x, {name: k, kind: scalar, literal: int32, decides_shape: true}]
    attributes:
      axis: {type: i32, default: -1}
      largest: {type: bool, default: true}
      sorted: {type: bool, default: true}
    outputs: [out, indices]
    gradient: {reads: [indices]}
    legacy: {op: top_k_v2, inputs: {k: K}}

  - op: kthvalue
    doc: The k-th least element along axis, counting from 1, and its int64 index.
    inputs: [x]
    attributes:
      k: {type: i64, default: 1}
      axis: {type: i32, default: -1}
      keepdim: {type: bool, default: false}
    outputs: [out, indices]
    traits: [composite]
    legacy: kthvalue

  - op: argsort
    doc: x sorted along axis, and the int64 indices that sort it. It is always stable, as topk is.
    inputs: [x]
    attributes:
      axis: {type: i32, default: -1}
      descending: {type: bool, default: false}
      stable: {type: bool, default: false}
    outputs: [out, indices]
    gradient: {reads: [indices]}
    legacy: argsort

  - op: searchsorted
    doc: >
      The first place, or the last if right, at which each value can go into sorted_sequence. That
      is one row, or has one for each row of values.
    inputs: [sorted_sequence, values]
    attributes:
      out_int32: {type: bool, default: false}
      right: {type: bool, default: false}
    outputs: [out]
    gradient: none
    legacy: searchsorted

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
      axis: {type: "i64[]", default: [], saved: "i32[]"}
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
      axis: {type: "i64[]", default: [], saved: "i32[]"}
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
