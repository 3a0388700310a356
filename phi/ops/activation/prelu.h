// What prelu's gradient and decomposition share.

#ifndef PROA_PHI_OPS_ACTIVATION_PRELU_H_
#define PROA_PHI_OPS_ACTIVATION_PRELU_H_

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi::prelu {

// alpha, shaped to broadcast against x.
Operand Slopes(const PreluAttrs& attrs, const Operand& x, const Operand& alpha);

}  // namespace proa::phi::prelu

#endif  // PROA_PHI_OPS_ACTIVATION_PRELU_H_
