doc: Elementwise functions beyond the basic arithmetic and activations, and two of their kin.
dialect: pd_op
ops:
  - op: log
    doc: The natural logarithm.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log

  - op: log1p
    doc: log(1 + x), exact for a small x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log1p

  - op: log2
    doc: The logarithm to base 2.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log2

  - op: log10
    doc: The logarithm to base 10.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log10

  - op: expm1
    doc: exp(x) - 1, exact for a small x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: expm1

  - op: sin
    doc: The sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: sin

  - op: cos
    doc: The cosine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: cos

  - op: tan
    doc: The tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: tan

  - op: asin
    doc: The inverse of the sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: asin

  - op: acos
    doc: The inverse of the cosine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: acos

  - op: atan
    doc: The inverse of the tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: atan

  - op: sinh
    doc: The hyperbolic sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: sinh

  - op: cosh
    doc: The hyperbolic cosine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: cosh

  - op: square
    doc: x * x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: square

  - op: rsqrt
    doc: 1 / sqrt(x).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: rsqrt

  - op: reciprocal
    doc: 1 / x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: reciprocal

  - op: sign
    doc: 1 for a positive x, -1 for a negative one, and otherwise x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: sign

  - op: floor
    doc: The greatest integer that is not above x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: floor

  - op: ceil
    doc: The least integer that is not below x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: ceil

  - op: round
    doc: The nearest multiple of 10 to the power of -decimals. A tie goes to the even one.
    inputs: [x]
    attributes: {decimals: {type: i32, default: 0}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: round

  - op: trunc
    doc: x without its fraction.
    inputs: [input]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: {op: trunc, inputs: {input: X}}

  - op: isnan
    doc: Whether x is NaN.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: isnan_v2

  - op: isinf
    doc: Whether x is infinite.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: isinf_v2

  - op: isfinite
    doc: Whether x is neither infinite nor NaN.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: isfinite_v2

  - op: elu
    doc: x where it is positive, and alpha * (exp(x) - 1) elsewhere.
    inputs: [x]
    attributes: {alpha: {type: f32, default: 1}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: elu

  - op: softplus
    doc: log(1 + exp(beta * x)) / beta, or x where beta * x is above threshold.
    inputs: [x]
    attributes: {beta: {type: f32, default: 1}, threshold: {type: f32, default: 20}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: softplus

  - op: mish
    doc: x * tanh(softplus(x)), with lambda as the threshold of the softplus.
    inputs: [x]
    attributes: {lambda: {type: f32, default: 20}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: {op: mish, attributes: {lambda: threshold}}

  - op: elementwise_pow
    doc: x to the power of y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    legacy: elementwise_pow

  - op: floor_divide
    doc: x / y, rounded down. Dividing integers by zero is an error.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: []}
    legacy: elementwise_floordiv

  - op: remainder
    doc: What floor_divide leaves, which has the sign of y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    legacy: elementwise_mod

  - op: logical_xor
    doc: Whether exactly one is nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: logical_xor

  - op: bitwise_and
    doc: The bits that are set in both, for integers or bool.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: none
    legacy: bitwise_and

  - op: bitwise_or
    doc: The bits that are set in either, for integers or bool.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: none
    legacy: bitwise_or

  - op: bitwise_xor
    doc: The bits that are set in exactly one, for integers or bool.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: none
    legacy: bitwise_xor

  - op: bitwise_not
    doc: Every bit flipped, for an integer or bool.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: none
    legacy: bitwise_not

  - op: add_n
    doc: The sum of tensors of one shape and dtype.
    inputs: [{name: inputs, kind: tensors}]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: sum, inputs: {inputs: X}}

  - op: log_softmax
    doc: The logarithm of softmax(x) along axis.
    inputs: [x]
    attributes: {axis: {type: i32, default: -1}}
    outputs: [out]
    gradient: {reads: [out]}
    legacy: log_softmax
