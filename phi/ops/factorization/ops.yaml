family: factorization
doc: >-
  Matrix factorizations, and the solves that rest on them. Each takes real or complex matrices over
  the last two axes, and the axes before those broadcast.
dialect: pd_op
ops:
  - op: inverse
    doc: The inverse of each square matrix over the last two axes. A singular one is an error.
    inputs: [x]
    outputs: [out]
    gradient: {reads: [out]}
    legacy: {op: inverse, inputs: {x: Input}, outputs: {out: Output}}
    python:
      - {in: [proa, Tensor]}
      - {name: inv, in: [linalg]}

  - op: det
    doc: The determinant of each square matrix.
    inputs: [x]
    outputs: [out]
    gradient: {reads: [x]}
    legacy: {op: determinant, inputs: {x: Input}}
    python: {in: [Tensor, linalg]}

  - op: cofactors
    doc: The derivative of det by each element, which a singular matrix has too.
    dialect: proa
    inputs: [x]
    outputs: [out]
    decomposition: true

  - op: slogdet
    doc: >
      The sign of each determinant and the logarithm of its magnitude, stacked along a new first
      axis.
    inputs: [x]
    outputs: [out]
    gradient: {reads: [x, out]}
    legacy: {op: slogdeterminant, inputs: {x: Input}}
    python: {in: [Tensor, linalg]}

  - op: solve
    doc: >
      The solution of x @ out = y. y holds vectors if it has rank 1, or the shape of x without its
      last axis. A singular x is an error.
    inputs: [x, y]
    outputs: [out]
    traits: [composite]
    legacy: solve

  - op: solve_matrices
    doc: solve, where y holds matrices whatever its shape.
    dialect: proa
    inputs: [x, y]
    outputs: [out]
    gradient: {reads: [x, out]}
    decomposition: true

  - op: triangular_solve
    doc: >
      The solution of x @ out = y, or of x.mT @ out = y if transpose. Only one triangle of x is
      read, and not its diagonal if unitriangular.
    inputs: [x, y]
    attributes:
      upper: {type: bool, default: true}
      transpose: {type: bool, default: false}
      unitriangular: {type: bool, default: false}
    outputs: [out]
    gradient: {reads: [x, out]}
    legacy: triangular_solve
    python: {in: [Tensor, linalg]}

  - op: cholesky
    doc: >
      The lower triangle L for which L times its adjoint is x, or that adjoint if upper. Only
      that triangle of x is read, but the gradient is Hermitian.
    inputs: [x]
    attributes: {upper: {type: bool, default: false}}
    outputs: [out]
    gradient: {reads: [out]}
    legacy: cholesky
    python: {in: [proa, Tensor, linalg]}

  - op: cholesky_solve
    doc: The solution of A @ out = x, where y is the `cholesky` factor of A.
    inputs: [x, y]
    attributes: {upper: {type: bool, default: false}}
    outputs: [out]
    traits: [composite]
    legacy: cholesky_solve
    python: {in: [Tensor, linalg]}

  - op: lu
    doc: >
      The factors of x = P @ L @ U. out has U, and L below its diagonal. Row i was swapped with row
      pivots[i], counted from 1. infos has the place of the first pivot that is 0, counted from 1,
      or 0.
    inputs: [x]
    attributes: {pivot: {type: bool, default: true}}
    outputs: [out, pivots, infos]
    gradient: {reads: [out, pivots]}

  - op: lu_unpack
    doc: >
      P, L and U, from the packed factors x and the pivots y that `lu` gives. Those that are not
      asked for are empty.
    inputs: [x, y]
    attributes:
      unpack_ludata: {type: bool, default: true}
      unpack_pivots: {type: bool, default: true}
    outputs: [pmat, l, u]
    gradient: {reads: []}
    python: {in: [Tensor, linalg], returns: [pmat, l, u]}

  - op: lu_solve
    doc: >
      The solution of A @ out = b, given what `lu` makes of A. If trans is "T" or "C", A is
      transposed first, and for "C" conjugated too.
    inputs: [b, lu, pivots]
    attributes: {trans: {type: str, default: "N"}}
    outputs: [out]
    traits: [composite]
    python: {in: [Tensor, linalg]}

  - op: matrix_exp
    doc: The exponential of each square matrix.
    dialect: proa
    inputs: [x]
    outputs: [out]
    gradient: {reads: [x]}
    decomposition: true

  - op: qr
    doc: >
      x = q @ r, where q has orthonormal columns and r is upper triangular. q is square in the mode
      "complete", and empty in the mode "r".
    inputs: [x]
    attributes: {mode: {type: str, default: reduced}}
    outputs: [q, r]
    gradient: {reads: [x, q, r]}
    legacy: qr

  - op: svd
    doc: >
      The singular value decomposition u @ diag(s) @ vh of each matrix over the last two axes, with
      s in falling order. u and vh are square if full_matrices. A matrix that is not finite gives
      NaN.
    inputs: [x]
    attributes: {full_matrices: {type: bool, default: false}}
    outputs: [u, s, vh]
    gradient: {reads: [u, s, vh]}
    legacy: {op: svd, outputs: {vh: VH}}
    python: {in: [Tensor, linalg], returns: [u, s, vh]}

  - op: svdvals
    doc: The singular values of each matrix over the last two axes, in falling order.
    inputs: [x]
    outputs: [s]
    traits: [composite]
    python: {in: [Tensor, linalg]}

  - op: matrix_rank
    doc: >
      How many singular values exceed tol; or, if use_default_tol, the rounding error of the
      greatest. If hermitian, only the lower triangle is read.
    inputs: [x]
    attributes:
      tol: {type: f64, default: 0, saved: f32}
      use_default_tol: {type: bool, default: true}
      hermitian: {type: bool, default: false}
    outputs: [out]
    traits: [composite]

  - op: matrix_rank_tol
    doc: matrix_rank, with a tolerance for each matrix.
    inputs: [x, atol_tensor]
    attributes:
      use_default_tol: {type: bool, default: true}
      hermitian: {type: bool, default: false}
    outputs: [out]
    traits: [composite]

  - op: matrix_rank_atol_rtol
    doc: >
      How many singular values exceed both atol and rtol times the greatest. Without rtol, the
      rounding error takes its place where atol is not positive.
    inputs: [x, atol, {name: rtol, optional: true}]
    attributes: {hermitian: {type: bool, default: false}}
    outputs: [out]
    traits: [composite]

  - op: lstsq
    doc: >
      The shortest solution that brings x @ solution nearest to y. Singular values up to rcond times
      the greatest count as 0. The residuals are each column's sum of squares, and are empty unless
      x is tall and the driver is not "gelsy".
    inputs: [x, y, {name: rcond, kind: scalar, literal: float64}]
    attributes: {driver: {type: str, default: gels}}
    outputs: [solution, residuals, rank, singular_values]
    traits: [composite]

  - op: eigh
    doc: >
      The eigenvalues of each Hermitian matrix in rising order, and its eigenvectors as columns.
      Only the triangle UPLO is read, but the gradient is Hermitian.
    inputs: [x]
    attributes: {UPLO: {type: str, default: L}}
    outputs: [out_w, out_v]
    gradient: {reads: [out_w, out_v]}
    legacy: {op: eigh, outputs: {out_w: Eigenvalues, out_v: Eigenvectors}}
    python: {in: [Tensor, linalg], returns: [out_w, out_v]}

  - op: eigvalsh
    doc: The eigenvalues of each Hermitian matrix, in rising order. Only one triangle is read.
    inputs: [x]
    attributes:
      uplo: {type: str, default: L}
      is_test: {type: bool, default: false}
    outputs: [eigenvalues, eigenvectors]
    traits: [composite]
    python:
      in: [proa, Tensor, linalg]
      signature: "x, UPLO: str = 'L', name=None"
      call: {uplo: UPLO}

  - op: eig
    doc: >
      The complex eigenvalues of each square matrix, and its eigenvectors as columns. Each of those
      has length 1, and its greatest element is real.
    inputs: [x]
    outputs: [out_w, out_v]
    gradient: {reads: [out_w, out_v]}
    legacy: {op: eig, outputs: {out_w: Eigenvalues, out_v: Eigenvectors}}
    python: {in: [Tensor, linalg], returns: [out_w, out_v]}

  - op: eigvals
    doc: The complex eigenvalues of each square matrix.
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: eigvals
    python: {in: [Tensor, linalg]}
