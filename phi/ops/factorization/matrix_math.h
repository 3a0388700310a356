// Steps on batches of matrices, for this family's gradients and decompositions. All of them work
// under unknown dims.

#ifndef PROA_PHI_OPS_FACTORIZATION_MATRIX_MATH_H_
#define PROA_PHI_OPS_FACTORIZATION_MATRIX_MATH_H_

#include "proa/phi/ops/support/emitter.h"

namespace proa::phi::matrix {

Operand Transposed(const Operand& x);
// The conjugate transpose.
Operand Adjoint(const Operand& x);
// Adjoint(a) @ b, and a @ Adjoint(b).
Operand AdjointTimes(const Operand& a, const Operand& b);
Operand TimesAdjoint(const Operand& a, const Operand& b);

// One identity matrix of x's dtype, with as many rows as x's matrices.
Operand IdentityLike(const Operand& x);

// Vectors as matrices of one row, or of one column.
Operand AsRow(const Operand& x);
Operand AsColumn(const Operand& x);

// x in the dtype of `like`. Of a complex x, a real dtype takes the real part.
Operand InTypeOf(const Operand& x, const Operand& like);

}  // namespace proa::phi::matrix

#endif  // PROA_PHI_OPS_FACTORIZATION_MATRIX_MATH_H_
