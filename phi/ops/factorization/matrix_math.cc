#include "proa/phi/ops/factorization/matrix_math.h"

#include "proa/phi/ops/complex/conjugate.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_geometry.h"

namespace proa::phi::matrix {

Operand Transposed(const Operand& x) { return composite::MoveAxis(x, -1, -2); }

Operand Adjoint(const Operand& x) { return Conjugated(Transposed(x)); }

Operand AdjointTimes(const Operand& a, const Operand& b) {
  return math::Matmul(Conjugated(a), b, {.transpose_x = true});
}

Operand TimesAdjoint(const Operand& a, const Operand& b) {
  return math::Matmul(a, Conjugated(b), {.transpose_y = true});
}

Operand IdentityLike(const Operand& x) {
  const composite::Size size(x, -2);
  return math::Eye(x.emitter(), size, size, {.dtype = x.dtype()});
}

Operand AsRow(const Operand& x) { return math::Unsqueeze(x, {-2}); }

Operand AsColumn(const Operand& x) { return math::Unsqueeze(x, {-1}); }

Operand InTypeOf(const Operand& x, const Operand& like) {
  return x.dtype() == like.dtype() ? x : math::Cast(x, {.dtype = like.dtype()});
}

}  // namespace proa::phi::matrix
