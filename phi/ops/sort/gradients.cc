#include "proa/phi/ops/math.h"
#include "proa/phi/ops/sort_rules.h"
#include "proa/phi/ops/support/adjoint.h"

namespace proa::phi {
namespace {

using adjoint::PutBack;

}  // namespace

void TopkGradient(const TopkAttrs& attrs, GradientContext& context) {
  PutBack(context, context.output(TopkAttrs::kIndices), attrs.axis);
}

void ArgsortGradient(const ArgsortAttrs& attrs, GradientContext& context) {
  PutBack(context, context.output(ArgsortAttrs::kIndices), attrs.axis);
}

void BincountGradient(const BincountAttrs& attrs, GradientContext& context) {
  using A = BincountAttrs;
  if (context.count(A::kWeights) == 0 || !context.needs(A::kWeights)) return;
  context.Set(A::kWeights, math::Cast(math::Gather(context.grad(A::kOut), context.input(A::kX), 0),
                                      {.dtype = context.meta(A::kWeights).dtype}));
}

}  // namespace proa::phi
