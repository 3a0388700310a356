#include "proa/phi/ops/complex/conjugate.h"

#include "proa/phi/ops/math.h"

namespace proa::phi {

Operand Conjugated(const Operand& x) { return IsComplex(x.dtype()) ? math::Conj(x) : x; }

}  // namespace proa::phi
