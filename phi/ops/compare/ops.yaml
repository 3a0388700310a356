family: compare
doc: >-
  Comparisons, logic, and operations on bits. Two inputs have one dtype, and broadcast as in NumPy.
dialect: pd_op
ops:
  - op: equal
    doc: x == y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: CompareInputs
    gradient: none
    legacy: equal
    python: {synonyms: [eq], operator: "==", torch_keywords: true, in_place: retype}

  - op: not_equal
    doc: x != y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: CompareInputs
    gradient: none
    legacy: not_equal
    python: {operator: "!=", torch_keywords: true, in_place: retype}

  - op: less_than
    doc: x < y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: less_than
    python: {synonyms: [less], operator: "<", torch_keywords: true, in_place: retype}

  - op: less_equal
    doc: x <= y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: less_equal
    python: {operator: "<=", torch_keywords: true, in_place: retype}

  - op: greater_than
    doc: x > y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: greater_than
    python: {synonyms: [greater, gt], operator: ">", torch_keywords: true, in_place: retype}

  - op: greater_equal
    doc: x >= y.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: greater_equal
    python: {operator: ">=", torch_keywords: true, in_place: retype}

  - op: isclose
    doc: >-
      Whether x equals y, or |x - y| is finite and at most atol + rtol * |y|. With equal_nan, two
      NaNs are close.
    inputs: &closeness
      - x
      - y
      - {name: rtol, kind: scalar, literal: float64}
      - {name: atol, kind: scalar, literal: float64}
    attributes: {equal_nan: {type: bool, default: false}}
    outputs: [out]
    traits: [composite]
    legacy: {op: isclose, inputs: {x: Input, y: Other, rtol: Rtol, atol: Atol}}
    python: &closeness_function
      signature: >
        x, y, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False, name=None
      call: {rtol: tolerance(rtol), atol: tolerance(atol), equal_nan: flag(equal_nan)}

  - op: allclose
    doc: Whether isclose holds for every element, as a bool of rank 0.
    inputs: *closeness
    attributes: {equal_nan: {type: bool, default: false}}
    outputs: [out]
    traits: [composite]
    legacy: {op: allclose, inputs: {x: Input, y: Other, rtol: Rtol, atol: Atol}}
    python: *closeness_function

  - op: equal_all
    doc: Whether the shapes and all elements are equal, as a bool of rank 0.
    inputs: [x, y]
    outputs: [out]
    gradient: none
    legacy: equal_all
    promote: common
    python: true

  - op: logical_and
    doc: Whether both are nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: CompareInputs
    gradient: none
    legacy: logical_and
    promote: bool
    python:
      signature: x, y, out=None, name=None
      torch_keywords: true
      in_place: retype

  - op: logical_or
    doc: Whether either is nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: CompareInputs
    gradient: none
    legacy: logical_or
    promote: bool
    python:
      signature: x, y, out=None, name=None
      torch_keywords: true
      in_place: retype

  - op: logical_xor
    doc: Whether exactly one is nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: CompareInputs
    gradient: none
    legacy: logical_xor
    promote: bool
    python:
      signature: x, y, out=None, name=None
      torch_keywords: true
      in_place: retype

  - op: logical_not
    doc: Whether x is zero.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: logical_not
    python:
      signature: x, out=None, name=None
      torch_keywords: true
      in_place: retype

  - op: bitwise_and
    doc: The bits that are set in both, for integers or bool.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: BroadcastInputs
    gradient: none
    legacy: bitwise_and
    promote: common
    python:
      signature: x, y, out=None, name=None
      in_place: true

  - op: bitwise_or
    doc: The bits that are set in either, for integers or bool.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: BroadcastInputs
    gradient: none
    legacy: bitwise_or
    promote: common
    python:
      signature: x, y, out=None, name=None
      torch_keywords: true
      in_place: true

  - op: bitwise_xor
    doc: The bits that are set in exactly one, for integers or bool.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise, commutative]
    shape: BroadcastInputs
    gradient: none
    legacy: bitwise_xor
    promote: common
    python:
      signature: x, y, out=None, name=None
      in_place: true

  - op: bitwise_not
    doc: Every bit flipped, for an integer or bool.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: none
    legacy: bitwise_not
    python:
      signature: x, out=None, name=None
      synonyms: [bitwise_invert]
      in_place: true

  - op: bitwise_left_shift
    doc: >
      The bits of the integer x, y places higher. A y that is negative, or is x's width or more,
      shifts them all out.
    inputs: [x, y]
    attributes: {is_arithmetic: {type: bool, default: true}}
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: none
    promote: common
    python:
      signature: "x, y: Operand, is_arithmetic=True, out=None, name=None"
      torch_keywords: true
      in_place: true

  - op: bitwise_right_shift
    doc: >
      The bits of the integer x, y places lower. The sign fills the top if is_arithmetic, and
      otherwise zeros do. A y that is negative, or is x's width or more, shifts them all out.
    inputs: [x, y]
    attributes: {is_arithmetic: {type: bool, default: true}}
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: none
    promote: common
    python:
      signature: "x, y: Operand, is_arithmetic=True, out=None, name=None"
      torch_keywords: true
      in_place: true

  - op: isnan
    doc: Whether x is NaN.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: isnan_v2
    python: {torch_keywords: true}

  - op: isinf
    doc: Whether x is infinite.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: isinf_v2
    python: {torch_keywords: true}

  - op: isfinite
    doc: Whether x is neither infinite nor NaN.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: isfinite_v2
    python: {torch_keywords: true}

  - op: check_true
    dialect: proa
    doc: >
      Paddle's assert: the run fails unless cond, which is one bool, holds. data is not read, and
      out is empty.
    inputs: [cond, {name: data, kind: tensors, optional: true}]
    outputs: [out]
    traits: [effect]
    gradient: none
    legacy: assert
