#include <numbers>

#include "proa/phi/ops/elementwise_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using ::proa::math::SetUnbroadcast;

// The gradient goes to the input that `wins`, and half to each at a tie.
void ExtremumGradient(Operand (*wins)(const Operand&, const Operand&), GradientContext& context) {
  const Operand grad = context.grad(0);
  const Operand tie = math::Equal(context.input(0), context.input(1));
  const Operand otherwise = math::Where(tie, grad * 0.5, math::Like(grad, 0));
  for (const int input : {0, 1}) {
    if (!context.needs(input)) continue;
    const Operand won = wins(context.input(input), context.input(1 - input));
    SetUnbroadcast(context, input, math::Where(won, grad, otherwise));
  }
}

// A complex derivative reaches the gradient conjugated.
Operand Adjoint(const Operand& slope) {
  return IsComplex(slope.dtype()) ? math::Conj(slope) : slope;
}

// A scalar input, made to combine with `x`.
Operand Bound(const Operand& scalar, const Operand& x) {
  const Operand bound =
      x.meta().ranked && x.rank() >= scalar.rank() ? scalar : math::Reshape(scalar, {});
  return bound.dtype() == x.dtype() ? bound : math::Cast(bound, {.dtype = x.dtype()});
}

}  // namespace

void AddGradient(const AddAttrs& attrs, GradientContext& context) {
  for (const int input : {0, 1}) SetUnbroadcast(context, input, context.grad(0));
}

void SubtractGradient(const SubtractAttrs& attrs, GradientContext& context) {
  SetUnbroadcast(context, 0, context.grad(0));
  if (context.needs(1)) SetUnbroadcast(context, 1, -context.grad(0));
}

void MultiplyGradient(const MultiplyAttrs& attrs, GradientContext& context) {
  for (const int input : {0, 1}) {
    if (context.needs(input)) {
      SetUnbroadcast(context, input, context.grad(0) * Adjoint(context.input(1 - input)));
    }
  }
}

void DivideGradient(const DivideAttrs& attrs, GradientContext& context) {
  const Operand share = context.grad(0) / Adjoint(context.input(1));
  SetUnbroadcast(context, 0, share);
  if (context.needs(1)) SetUnbroadcast(context, 1, -(share * Adjoint(context.output(0))));
}

void MaximumGradient(const MaximumAttrs& attrs, GradientContext& context) {
  ExtremumGradient([](const Operand& x, const Operand& y) { return x > y; }, context);
}

void MinimumGradient(const MinimumAttrs& attrs, GradientContext& context) {
  ExtremumGradient([](const Operand& x, const Operand& y) { return x < y; }, context);
}

void AbsGradient(const AbsAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  if (!IsComplex(x.dtype())) {
    context.Set(0, context.grad(0) * math::Sign(x));
    return;
  }
  const Operand size = math::Abs(x);
  const Operand share = context.grad(0) / math::Where(size > 0, size, math::Like(size, 1));
  context.Set(0, x * math::Cast(share, {.dtype = x.dtype()}));
}

void ExpGradient(const ExpAttrs& attrs, GradientContext& context) {
  context.Set(0, context.grad(0) * Adjoint(context.output(0)));
}

void SqrtGradient(const SqrtAttrs& attrs, GradientContext& context) {
  context.Set(0, context.grad(0) * 0.5 / context.output(0));
}

void ErfGradient(const ErfAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  context.Set(0, context.grad(0) * (math::Exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi)));
}

void PowGradient(const PowAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  const auto y = attrs.y.as<double>();
  if (y == 0) {
    context.Set(0, math::Fill(context.emitter(), context.shape(0), 0, x.dtype()));
    return;
  }
  context.Set(0, context.grad(0) * ((y == 2 ? x : math::Pow(x, {.y = y - 1})) * y));
}

void ScaleGradient(const ScaleAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Scale(context.grad(0), context.input(ScaleAttrs::kScale)));
}

void ClipGradient(const ClipAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(ClipAttrs::kX);
  const Operand inside = math::LogicalAnd(x >= Bound(context.input(ClipAttrs::kMin), x),
                                          x <= Bound(context.input(ClipAttrs::kMax), x));
  context.Set(0, math::Where(inside, context.grad(0), math::Like(x, 0)));
}

void CastGradient(const CastAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Cast(context.grad(0), {.dtype = context.meta(0).dtype}));
}

}  // namespace proa::phi
