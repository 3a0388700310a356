family: complex
doc: >-
  Complex numbers, in single or double precision. The gradient of a complex value is that of its
  real part plus i times that of its imaginary part.
dialect: pd_op
ops:
  - op: real
    doc: The real part of a complex x.
    inputs: [x]
    outputs: [out]
    gradient: {reads: []}
    legacy: real

  - op: imag
    doc: The imaginary part of a complex x.
    inputs: [x]
    outputs: [out]
    gradient: {reads: []}
    legacy: imag
    python: true

  - op: complex
    doc: real + i * imag, which broadcast.
    inputs: [real, imag]
    outputs: [out]
    gradient: {reads: []}
    legacy: {op: complex, inputs: {real: X, imag: Y}}
    python:
      in: [proa]
      doc: The complex numbers with these real and imaginary parts, which broadcast.
      torch_keywords: true

  - op: conj
    doc: The complex conjugate. A real x stays as it is.
    inputs: [x]
    outputs: [out]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: conj
    python: true

  - op: angle
    doc: The argument of x, from -pi to pi.
    inputs: [x]
    outputs: [out]
    gradient: {reads: [x]}
    legacy: angle
    python: true

  - op: as_real
    doc: A complex x as pairs of reals, along a new last axis.
    inputs: [x]
    outputs: [out]
    gradient: {reads: []}
    legacy: as_real
    python: true

  - op: as_complex
    doc: The pairs along x's last axis, as complex numbers.
    inputs: [x]
    outputs: [out]
    gradient: {reads: []}
    legacy: as_complex
    python: true
