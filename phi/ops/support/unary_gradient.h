// For the gradient rules of functions of one tensor.

#ifndef PROA_PHI_OPS_SUPPORT_UNARY_GRADIENT_H_
#define PROA_PHI_OPS_SUPPORT_UNARY_GRADIENT_H_

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::phi::unary {

inline Operand X(const GradientContext& context) { return context.input(0); }

inline Operand Out(const GradientContext& context) { return context.output(0); }

inline void Times(GradientContext& context, const Operand& slope) {
  context.Set(0, context.grad(0) * slope);
}

}  // namespace proa::phi::unary

#endif  // PROA_PHI_OPS_SUPPORT_UNARY_GRADIENT_H_
