#include "proa/phi/ops/support/adjoint.h"

#include "proa/phi/ops/math.h"

namespace proa::phi::adjoint {

void SetSummed(GradientContext& context, int input, const Operand& gradient) {
  const bool same = SameShape(gradient.meta(), context.meta(input));
  context.Set(input, same ? gradient : math::SumTo(gradient, context.shape(input)));
}

Operand Zeros(const GradientContext& context, int input) {
  return math::FullWithTensor(context.emitter(), 0, context.shape(input),
                              {.dtype = context.meta(input).dtype});
}

Operand Joined(Emitter& emitter, const math::Ints& ints) {
  OperandList parts;
  for (const math::Number& part : ints.parts) {
    parts.push_back(part.tensor
                        ? math::Reshape(math::Cast(part.tensor, {.dtype = DType::kInt64}), {-1})
                        : emitter.Constant(math::Filled(part.literal, DType::kInt64, {1})));
  }
  if (parts.empty()) return emitter.Constant(math::Filled(0, DType::kInt64, {0}));
  return math::Concat(parts, 0);
}

Operand Positions(Emitter& emitter, const math::Ints& shape) {
  const Operand ones = math::FullWithTensor(emitter, 1, shape, {.dtype = DType::kInt64});
  return math::Reshape(math::Cumsum(ones, 0, {.flatten = true}) - 1, shape);
}

Factors Factors::Of(const Operand& x) {
  const Operand is_zero = math::LogicalNot(x);
  return {math::Where(is_zero, math::Like(x, 1), x), math::Cast(is_zero, {.dtype = DType::kInt64})};
}

Operand Factors::Without(const Factors& factor) const {
  return math::Where(math::Equal(zeros, factor.zeros), nonzero / factor.nonzero,
                     math::Like(nonzero, 0));
}

void PutBack(GradientContext& context, const Operand& indices, int axis) {
  const Operand grad = context.grad(0);
  context.Set(0, context.meta(0).has_rank(0) ? grad
                                             : math::PutAlongAxis(Zeros(context, 0), indices, grad,
                                                                  {.axis = axis, .reduce = "add"}));
}

void Accumulate(Operand& sum, const Operand& term) { sum = sum ? sum + term : term; }

}  // namespace proa::phi::adjoint
