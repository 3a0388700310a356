family: compare
doc: >-
  Comparisons, logic, and operations on bits. Two inputs have one dtype, and broadcast as in NumPy.
dialect: pd_op
ops:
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

  - op: logical_xor
    doc: Whether exactly one is nonzero.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: CompareInputs
    gradient: none
    legacy: logical_xor

  - op: logical_not
    doc: Whether x is zero.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: TestInput
    gradient: none
    legacy: logical_not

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
