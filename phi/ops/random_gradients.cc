#include "proa/phi/ops/math.h"
#include "proa/phi/ops/random_rules.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;

// 1 - p, with no rounding to float32.
Operand Kept(const Operand& p) { return 1 - math::Cast(p, {.dtype = DType::kFloat64}); }

Operand Dropped(const DropoutGradAttrs& attrs, const Operand& mask, const Operand& x,
                const Operand& p) {
  if (!attrs.is_test) return math::DropoutGrad(mask, x, p, attrs);
  return attrs.mode == "upscale_in_train" ? x : math::Scale(x, Kept(p));
}

}  // namespace

void DropoutGradient(const DropoutAttrs& attrs, GradientContext& context) {
  const Operand mask = attrs.is_test ? Operand() : context.output(DropoutAttrs::kMask);
  context.Set(DropoutAttrs::kX, Dropped({.is_test = attrs.is_test, .mode = attrs.mode}, mask,
                                        context.grad(0), context.input(DropoutAttrs::kP)));
}

void DropoutGradGradient(const DropoutGradAttrs& attrs, GradientContext& context) {
  using A = DropoutGradAttrs;
  context.Set(A::kOutGrad,
              Dropped(attrs, context.input(A::kMask), context.grad(0), context.input(A::kP)));
}

OperandLists DecomposeDropoutGrad(const DropoutGradAttrs& attrs, Inputs inputs) {
  using A = DropoutGradAttrs;
  const Operand& grad = inputs[A::kOutGrad][0];
  const Operand& p = inputs[A::kP][0];
  if (attrs.is_test) return {{Dropped(attrs, {}, grad, p)}};
  const Operand scaled = attrs.mode == "upscale_in_train" ? math::Scale(grad, 1 / Kept(p)) : grad;
  return {{math::Where(math::Cast(inputs[A::kMask][0], {.dtype = DType::kBool}), scaled,
                       math::Like(grad, 0))}};
}

void ShuffleBatchGradient(const ShuffleBatchAttrs& attrs, GradientContext& context) {
  context.Set(ShuffleBatchAttrs::kX,
              math::ShuffleBatchGrad(context.output(ShuffleBatchAttrs::kShuffleIdx),
                                     context.grad(ShuffleBatchAttrs::kOut)));
}

OperandLists DecomposeShuffleBatchGrad(const ShuffleBatchGradAttrs& attrs, Inputs inputs) {
  const Operand& grad = inputs[ShuffleBatchGradAttrs::kOutGrad][0];
  const Operand inverse = math::ArgsortAll(inputs[ShuffleBatchGradAttrs::kShuffleIdx][0]).indices;
  if (grad.rank() <= 2) return {{math::Gather(grad, inverse, 0)}};
  const Operand rows = math::Flatten(grad, {.start_axis = 0, .stop_axis = grad.rank() - 2});
  return {{math::Reshape(math::Gather(rows, inverse, 0), math::SizesOf(grad))}};
}

}  // namespace proa::phi
