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
    python:
      doc: >
        The k greatest or least elements along axis, the last by default, and their indices.


        They always come sorted, with equal ones in their order in x.
      signature: "x, k: Size, axis: int | None = None, largest=True, sorted=True, name=None"
      call: {axis: "-1 if axis is None else axis"}
      returns: [out, indices]
      torch_keywords: true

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
    python:
      doc: The kth least element, counting from 1, and its index.
      signature: "x, k, axis: int | None = None, keepdim=False, name=None"
      call: {axis: "-1 if axis is None else axis"}
      returns: [out, indices]

  - op: median
    doc: >
      The middle element over axis, or over all axes if none is listed; NaN if any is, or if there
      are none. Of an even count it is the mean of the middle two if mode is avg, and the lower if
      mode is min. medians has the int64 index, and for avg both indices along a new last axis.
    inputs: [x]
    attributes: &median
      axis: {type: "i64[]", default: [], saved: int_array}
      keepdim: {type: bool, default: true}
      mode: {type: str, default: avg}
    outputs: [out, medians]
    traits: [composite]

  - op: nanmedian
    doc: median, of the elements that are not NaN.
    inputs: [x]
    attributes: *median
    outputs: [out, medians]
    traits: [composite]
    legacy: {op: nanmedian, outputs: {medians: MedianIndex}}

  - op: mode
    doc: >
      The most frequent element along axis, or the least of several such, and the int64 index at
      which it last comes. No NaN equals another.
    inputs: [x]
    attributes:
      axis: {type: i32, default: -1}
      keepdim: {type: bool, default: false}
    outputs: [out, indices]
    traits: [composite]
    legacy: mode
    python:
      returns: [out, indices]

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
    python:
      - name: sort
        doc: x in order along axis. Equal elements keep their order, and NaN is above any number.
        signature: x, axis=-1, descending=False, stable=False, name=None
      - doc: The int64 indices that put x in the order of `sort`.
        signature: x, axis=-1, descending=False, stable=False, name=None
        returns: indices
        torch_keywords: true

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
    c_ops: {arguments: [x, return_index, return_inverse, return_counts, axis, dtype]}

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

  - op: histogram
    doc: >
      How many elements fall in each of that many equal bins from min to max, as int64. If min and
      max are equal, the bins span the finite elements. With a weight for each element it gives
      their sums, and with density it scales the result to integrate to 1; both are float32.
    inputs: [input, {name: weight, optional: true}]
    attributes:
      bins: {type: i64, default: 100}
      min: {type: f64, default: 0, saved: f32}
      max: {type: f64, default: 0, saved: f32}
      density: {type: bool, default: false}
    outputs: [out]
    traits: [composite]
    legacy: {op: histogram, inputs: {input: X}}
    python:
      signature: >
        input: Tensor, bins=100, min=0.0, max=0.0, weight=None, density=False, name=None
      call: {input: Tensor.detach(input)}
