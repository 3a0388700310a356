#include "proa/phi/ops/random/dropout.h"

namespace proa::phi::dropout {

Operand Dropped(const DropoutGradAttrs& attrs, const Operand& mask, const Operand& x,
                const Operand& p) {
  if (!attrs.is_test) return math::DropoutGrad(mask, x, p, attrs);
  return attrs.mode == "upscale_in_train" ? x : math::Scale(x, Kept(p));
}

}  // namespace proa::phi::dropout
