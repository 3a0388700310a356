// The random activations are composites, but their gradients must use the draws that were made.

#include "proa/phi/ops/activation_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {

void RreluGradient(const RreluAttrs& attrs, GradientContext& context) {
  context.Set(RreluAttrs::kX, context.grad(RreluAttrs::kOut) * context.output(RreluAttrs::kNoise));
}

void GumbelSoftmaxGradient(const GumbelSoftmaxAttrs& attrs, GradientContext& context) {
  using A = GumbelSoftmaxAttrs;
  const Operand grad = context.grad(A::kOut) / attrs.temperature;
  context.Set(A::kX, math::SoftmaxGrad(context.output(A::kOut), grad, {.axis = attrs.axis}));
}

}  // namespace proa::phi
