family: elementwise
doc: Arithmetic and the elementary functions. Two inputs have one dtype, and broadcast as in NumPy.
dialect: pd_op
ops:
  - op: add
    doc: x + y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    gradient: {reads: []}
    legacy: elementwise_add
    python:
      doc: x + alpha * y.
      signature: "x, y: Operand, name=None, *, alpha: float = 1"
      call: {y: y if alpha == 1 else y * alpha}
      operator: "+"
      torch_keywords: true
      in_place: true

  - op: subtract
    doc: x - y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: []}
    legacy: elementwise_sub
    python: {operator: "-", torch_keywords: true, in_place: true}

  - op: multiply
    doc: x * y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    gradient: {reads: [x, y]}
    legacy: elementwise_mul
    python: {synonyms: [mul], operator: "*", torch_keywords: true, in_place: true}

  - op: divide
    doc: x / y. Integers divide toward zero, and dividing them by zero is an error.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [y, out]}
    legacy: elementwise_div

  - op: floor_divide
    doc: x / y, rounded down. Dividing integers by zero is an error.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: []}
    legacy: elementwise_floordiv
    python: {operator: "//", in_place: true}

  - op: remainder
    doc: What floor_divide leaves, which has the sign of y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [x, y]}
    legacy: elementwise_mod
    python: {synonyms: [mod, floor_mod], operator: "%", in_place: true}

  - op: elementwise_pow
    doc: x to the power of y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    legacy: elementwise_pow
    python: {name: pow, operator: "**", torch_keywords: true}

  - op: maximum
    doc: The greater, or NaN if either is.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [x, y]}
    legacy: elementwise_max
    promote: widest
    python: {torch_keywords: true}

  - op: minimum
    doc: The lesser, or NaN if either is.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [x, y]}
    legacy: elementwise_min
    promote: widest
    python: {torch_keywords: true}

  - op: fmax
    doc: The greater, or the other if one is NaN.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: elementwise_fmax
    promote: widest
    python: true

  - op: fmin
    doc: The lesser, or the other if one is NaN.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: elementwise_fmin
    promote: widest
    python: true

  - op: atan2
    doc: The angle of the point whose height is x and whose abscissa is y. Integers give float64.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: {op: atan2, inputs: {x: X1, y: X2}}
    promote: widest
    python: true

  - op: lerp
    doc: x + weight * (y - x).
    inputs: [x, y, weight]
    outputs: [out]
    traits: [composite]
    legacy: lerp
    promote: common
    python:
      signature: "x, y, weight: Operand, name=None"
      call: {weight: "like(weight, x)"}
      in_place: true

  - op: copysign
    doc: The magnitude of x with the sign of y. A zero or a NaN has a sign too.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, out]}
    python:
      signature: "x, y: Operand, name=None"
      call: {y: "like(y, x)"}
      in_place: true

  - op: heaviside
    doc: 1 for a positive x, y for zero, and otherwise 0.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x]}
    legacy: elementwise_heaviside
    promote: common
    python: true

  - op: nextafter
    doc: The float that comes next after x in the direction of y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: none
    promote: widest
    python: true

  - op: gcd
    dialect: proa
    doc: The greatest common divisor of two integers, which is never negative, and 0 for two zeros.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: BroadcastInputs
    gradient: none
    decomposition: true
    promote: common
    python: {in_place: true}

  - op: increment
    doc: x + value, for a counter.
    inputs: [x]
    attributes: {value: {type: f64, default: 1, saved: f32}}
    outputs: [out]
    traits: [composite]

  - op: add_n
    doc: The sum of tensors of one shape and dtype.
    inputs: [{name: inputs, kind: tensors}]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: sum, inputs: {inputs: X}}
    python:
      signature: "inputs: Tensor | Sequence[Tensor], name=None"
      call: {inputs: "[inputs] if isinstance(inputs, Tensor) else inputs"}

  - op: pow
    doc: x to the power of y.
    inputs: [x]
    attributes: {y: {type: scalar, default: 1}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: {op: pow, attributes: {y: factor}}
    amp: [black]

  - op: scale
    doc: scale * x + bias, or scale * (x + bias) if not bias_after_scale.
    inputs: [x, {name: scale, kind: scalar, literal: float32}]
    attributes:
      bias: {type: scalar, default: 0}
      bias_after_scale: {type: bool, default: true}
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: []}
    legacy: {op: scale, inputs: {scale: ScaleTensor}}
    python:
      - {name: neg, doc: -x., signature: "x, name=None", call: {scale: -1}, in_place: true}
      - {name: negative, doc: -x., signature: "x, name=None", call: {scale: -1}}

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

  - op: abs
    doc: The magnitude of x, which is real even if x is complex.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [x]}
    legacy: abs
    python: {in_place: true}

  - op: sign
    doc: 1 for a positive x, -1 for a negative one, and otherwise x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: sign
    python: {torch_keywords: true}

  - op: square
    doc: x * x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: square
    amp: [black]
    python: {in_place: true}

  - op: sqrt
    doc: The square root.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: sqrt
    promote: float
    python: {torch_keywords: true, in_place: true}

  - op: rsqrt
    doc: 1 / sqrt(x).
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: rsqrt
    amp: [black]
    promote: float
    python: {torch_keywords: true, in_place: true}

  - op: reciprocal
    doc: 1 / x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: reciprocal
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: exp
    doc: e to the power of x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: exp
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: expm1
    doc: exp(x) - 1, exact for a small x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: expm1
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: log
    doc: The natural logarithm.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log
    amp: [black]
    promote: float
    python: {torch_keywords: true, in_place: true}

  - op: log1p
    doc: log(1 + x), exact for a small x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log1p
    promote: float
    python: {in_place: true}

  - op: log2
    doc: The logarithm to base 2.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log2
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: log10
    doc: The logarithm to base 10.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: log10
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: erf
    doc: The error function.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: erf
    promote: float
    python: {in_place: true}

  - op: erfinv
    doc: The inverse of the error function, which is NaN beyond -1 and 1.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: erfinv
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: logit
    doc: log(x / (1 - x)), the inverse of sigmoid. With an eps, x is first held in [eps, 1 - eps].
    inputs: [x]
    attributes: {eps: {type: f32, default: 0}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: logit
    promote: float
    python:
      signature: "x, eps: float | None = None, name=None"
      call: {eps: eps or 0}
      in_place: true

  - op: lgamma
    doc: The logarithm of the magnitude of the gamma function.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: lgamma
    promote: float
    python: {in_place: true}

  - op: gammaln
    doc: The logarithm of the magnitude of the gamma function, as lgamma.
    inputs: [x]
    outputs: [out]
    traits: [composite]
    promote: float
    python: {in_place: true}

  - op: digamma
    doc: The derivative of lgamma.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: digamma
    promote: float
    python: {in_place: true}

  - op: polygamma
    doc: The nth derivative of digamma, for n from 1 to 170.
    inputs: [x]
    attributes: {n: i32}
    outputs: [out]
    traits: [elementwise]
    gradient: {reads: [x]}

  - op: sin
    doc: The sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: sin
    promote: float
    python: {torch_keywords: true, in_place: true}

  - op: cos
    doc: The cosine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: cos
    promote: float
    python: {torch_keywords: true, in_place: true}

  - op: tan
    doc: The tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [out]}
    legacy: tan
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: asin
    doc: The inverse of the sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: asin
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: acos
    doc: The inverse of the cosine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: acos
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: atan
    doc: The inverse of the tangent.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: atan
    promote: float
    python: {in_place: true}

  - op: sinh
    doc: The hyperbolic sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: sinh
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: cosh
    doc: The hyperbolic cosine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: cosh
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: asinh
    doc: The inverse of the hyperbolic sine.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: asinh
    promote: float
    python: {in_place: true}

  - op: acosh
    doc: The inverse of the hyperbolic cosine, which is NaN below 1.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: acosh
    promote: float
    python: {in_place: true}

  - op: atanh
    doc: The inverse of the hyperbolic tangent, which is NaN beyond -1 and 1.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    legacy: atanh
    amp: [black]
    promote: float
    python: {in_place: true}

  - op: floor
    doc: The greatest integer that is not above x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: floor
    python: {torch_keywords: true, in_place: true}

  - op: ceil
    doc: The least integer that is not below x.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: ceil
    python: {in_place: true}

  - op: round
    doc: The nearest multiple of 10 to the power of -decimals. A tie goes to the even one.
    inputs: [x]
    attributes: {decimals: {type: i32, default: 0}}
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: round
    python: {in_place: true}

  - op: trunc
    doc: x without its fraction.
    inputs: [input]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: {op: trunc, inputs: {input: X}}
    python: {doc: The input without its fraction., in_place: true}
