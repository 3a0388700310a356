#include "proa/phi/ops/math.h"
#include "proa/phi/ops/optimizer_rules.h"

namespace proa::phi {

void SquaredL2NormGradient(const SquaredL2NormAttrs& /*attrs*/, GradientContext& context) {
  using A = SquaredL2NormAttrs;
  // Of rank 0, so that the product keeps any shape of x.
  const Operand factor = math::Sum(context.grad(A::kOut), {0}) * 2;
  context.Set(A::kX, context.input(A::kX) * factor);
}

}  // namespace proa::phi
