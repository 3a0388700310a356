family: special
doc: Special functions, such as Bessel's and the gamma function's kin.
dialect: pd_op
ops:
  - op: i0
    doc: The modified Bessel function of the first kind, of order 0.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x]}
    promote: float
    python: {in_place: true}

  - op: i0e
    doc: i0(x) * exp(-|x|), which does not overflow.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x, out]}
    promote: float
    python: true

  - op: i1
    doc: The modified Bessel function of the first kind, of order 1.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x, out]}
    promote: float
    python: true

  - op: i1e
    doc: i1(x) * exp(-|x|), which does not overflow.
    inputs: [x]
    outputs: [out]
    traits: [elementwise]
    shape: SameAsInput
    gradient: {reads: [x, out]}
    promote: float
    python: true

  - op: gammaincc
    doc: >
      The regularized upper incomplete gamma function of order x, from y on. Neither may be
      negative. Only y has a gradient.
    inputs: [x, y]
    outputs: [out]
    traits: [elementwise]
    shape: BroadcastInputs
    gradient: {reads: [x, y]}
    promote: common
    python: {in_place: true}

  - op: gammainc
    doc: The regularized lower incomplete gamma function, 1 - gammaincc(x, y).
    dialect: proa
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    promote: common
    python: {in_place: true}

  - op: multigammaln
    doc: The logarithm of the multivariate gamma function of dimension p.
    dialect: proa
    inputs: [x]
    attributes: {p: i32}
    outputs: [out]
    traits: [composite]
    promote: float
    python: {in_place: true}
