doc: Arithmetic, comparison and logic. Two inputs have one dtype, and broadcast as in NumPy.
dialect: pd_op
ops:
  - op: add
    doc: x + y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: []}
    legacy: elementwise_add

  - op: subtract
    doc: x - y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: []}
    legacy: elementwise_sub

  - op: multiply
    doc: x * y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    legacy: elementwise_mul

  - op: divide
    doc: x / y. Integers divide toward zero, and dividing them by zero is an error.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [y, out]}
    legacy: elementwise_div

  - op: maximum
    doc: The greater, or NaN if either is.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    legacy: elementwise_max

  - op: minimum
    doc: The lesser, or NaN if either is.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    legacy: elementwise_min

  - op: equal
    doc: x == y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: equal

  - op: not_equal
    doc: x != y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: not_equal

  - op: less_than
    doc: x < y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: less_than

  - op: less_equal
    doc: x <= y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: less_equal

  - op: greater_than
    doc: x > y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: greater_than

  - op: greater_equal
    doc: x >= y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: greater_equal

  - op: logical_and
    doc: Whether both are nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: logical_and

  - op: logical_or
    doc: Whether either is nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: logical_or

  - op: logical_not
    doc: Whether x is zero.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: logical_not

  - op: abs
    doc: The magnitude of x, which is real even if x is complex.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [x]}
    legacy: abs

  - op: exp
    doc: e to the power of x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: exp

  - op: sqrt
    doc: The square root.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: sqrt

  - op: erf
    doc: The error function.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: erf

  - op: pow
    doc: x to the power of y.
    inputs: [x]
    attributes: {y: {type: scalar, default: 1}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: {op: pow, attributes: {y: factor}}

  - op: scale
    doc: scale * x + bias, or scale * (x + bias) if not bias_after_scale.
    inputs: [x, {name: scale, kind: scalar, literal: float32}]
    attributes:
      bias: {type: scalar, default: 0}
      bias_after_scale: {type: bool, default: true}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: {op: scale, inputs: {scale: ScaleTensor}}

  - op: clip
    doc: x held between min and max.
    inputs:
      - x
      - {name: min, kind: scalar, literal: float32}
      - {name: max, kind: scalar, literal: float32}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: {op: clip, inputs: {min: Min, max: Max}}

  - op: cast
    doc: x as another dtype. A float becomes an integer toward zero.
    inputs: [x]
    attributes: {dtype: dtype}
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: []}
    legacy: {op: cast, attributes: {dtype: out_dtype}}
