// What dropout's gradient and decomposition share.

#ifndef PROA_PHI_OPS_RANDOM_DROPOUT_H_
#define PROA_PHI_OPS_RANDOM_DROPOUT_H_

#include "proa/phi/ops/math.h"

namespace proa::phi::dropout {

// 1 - p, with no rounding to float32.
inline Operand Kept(const Operand& p) { return 1 - math::Cast(p, {.dtype = DType::kFloat64}); }

Operand Dropped(const DropoutGradAttrs& attrs, const Operand& mask, const Operand& x,
                const Operand& p);

}  // namespace proa::phi::dropout

#endif  // PROA_PHI_OPS_RANDOM_DROPOUT_H_
