#include "proa/phi/ops/math.h"
#include "proa/phi/ops/random/dropout.h"
#include "proa/phi/ops/random_rules.h"

namespace proa::phi {
namespace {

using dropout::Dropped;

}  // namespace

void DropoutGradient(const DropoutAttrs& attrs, GradientContext& context) {
  const Operand mask = attrs.is_test ? Operand() : context.output(DropoutAttrs::kMask);
  context.Set(DropoutAttrs::kX, Dropped({.is_test = attrs.is_test, .mode = attrs.mode}, mask,
                                        context.grad(0), context.input(DropoutAttrs::kP)));
}

// A count is a step function of its rate.
void PoissonGradient(const PoissonAttrs& attrs, GradientContext& context) {
  context.Set(PoissonAttrs::kX, math::FullLike(context.grad(PoissonAttrs::kOut), 0));
}

void ShuffleBatchGradient(const ShuffleBatchAttrs& attrs, GradientContext& context) {
  context.Set(ShuffleBatchAttrs::kX,
              math::ShuffleBatchGrad(context.output(ShuffleBatchAttrs::kShuffleIdx),
                                     context.grad(ShuffleBatchAttrs::kOut)));
}

void DropoutGradGradient(const DropoutGradAttrs& attrs, GradientContext& context) {
  using A = DropoutGradAttrs;
  context.Set(A::kOutGrad,
              Dropped(attrs, context.input(A::kMask), context.grad(0), context.input(A::kP)));
}

}  // namespace proa::phi
