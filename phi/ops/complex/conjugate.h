// For rules that serve real and complex numbers alike.

#ifndef PROA_PHI_OPS_COMPLEX_CONJUGATE_H_
#define PROA_PHI_OPS_COMPLEX_CONJUGATE_H_

#include "proa/phi/ops/support/emitter.h"

namespace proa::phi {

// The complex conjugate, which is how a derivative reaches a gradient. A real x takes no op.
Operand Conjugated(const Operand& x);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_COMPLEX_CONJUGATE_H_
