#include <numbers>

#include "proa/phi/ops/adjoint.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/unary_rules.h"

namespace proa::phi {
namespace {

Operand X(const GradientContext& context) { return context.input(0); }
Operand Out(const GradientContext& context) { return context.output(0); }

void Times(GradientContext& context, const Operand& slope) {
  context.Set(0, context.grad(0) * slope);
}

void Over(GradientContext& context, const Operand& run) { context.Set(0, context.grad(0) / run); }

// For a function that is constant between its steps.
void Flat(GradientContext& context) { context.Set(0, adjoint::Zeros(context, 0)); }

// 1 / sqrt(1 - x * x), factored to stay exact near 1.
Operand ArcsineSlope(const Operand& x) { return math::Rsqrt((1 - x) * (1 + x)); }

Operand SoftplusSlope(const Operand& x, double threshold) {
  return math::Where(x > threshold, math::Like(x, 1), math::Sigmoid(x));
}

}  // namespace

void LogGradient(const LogAttrs& attrs, GradientContext& context) { Over(context, X(context)); }

void Log1pGradient(const Log1pAttrs& attrs, GradientContext& context) {
  Over(context, X(context) + 1);
}

void Log2Gradient(const Log2Attrs& attrs, GradientContext& context) {
  Over(context, X(context) * std::numbers::ln2);
}

void Log10Gradient(const Log10Attrs& attrs, GradientContext& context) {
  Over(context, X(context) * std::numbers::ln10);
}

void Expm1Gradient(const Expm1Attrs& attrs, GradientContext& context) {
  Times(context, Out(context) + 1);
}

void SinGradient(const SinAttrs& attrs, GradientContext& context) {
  Times(context, math::Cos(X(context)));
}

void CosGradient(const CosAttrs& attrs, GradientContext& context) {
  Times(context, -math::Sin(X(context)));
}

void TanGradient(const TanAttrs& attrs, GradientContext& context) {
  Times(context, math::Square(Out(context)) + 1);
}

void AsinGradient(const AsinAttrs& attrs, GradientContext& context) {
  Times(context, ArcsineSlope(X(context)));
}

void AcosGradient(const AcosAttrs& attrs, GradientContext& context) {
  Times(context, -ArcsineSlope(X(context)));
}

void AtanGradient(const AtanAttrs& attrs, GradientContext& context) {
  Over(context, math::Square(X(context)) + 1);
}

void SinhGradient(const SinhAttrs& attrs, GradientContext& context) {
  Times(context, math::Cosh(X(context)));
}

void CoshGradient(const CoshAttrs& attrs, GradientContext& context) {
  Times(context, math::Sinh(X(context)));
}

void SquareGradient(const SquareAttrs& attrs, GradientContext& context) {
  Times(context, 2 * X(context));
}

void RsqrtGradient(const RsqrtAttrs& attrs, GradientContext& context) {
  Times(context, -0.5 * Out(context) * Out(context) * Out(context));
}

void ReciprocalGradient(const ReciprocalAttrs& attrs, GradientContext& context) {
  Times(context, -(Out(context) * Out(context)));
}

void SignGradient(const SignAttrs& attrs, GradientContext& context) { Flat(context); }

void FloorGradient(const FloorAttrs& attrs, GradientContext& context) { Flat(context); }

void CeilGradient(const CeilAttrs& attrs, GradientContext& context) { Flat(context); }

void RoundGradient(const RoundAttrs& attrs, GradientContext& context) { Flat(context); }

void TruncGradient(const TruncAttrs& attrs, GradientContext& context) { Flat(context); }

void EluGradient(const EluAttrs& attrs, GradientContext& context) {
  const Operand x = X(context);
  const Operand positive = x > 0;
  // An exp that overflowed would spoil the next gradient, even where it is not chosen.
  const Operand below = attrs.alpha * math::Exp(math::Where(positive, math::Like(x, 0), x));
  Times(context, math::Where(positive, math::Like(x, 1), below));
}

void SoftplusGradient(const SoftplusAttrs& attrs, GradientContext& context) {
  Times(context, SoftplusSlope(attrs.beta * X(context), attrs.threshold));
}

void MishGradient(const MishAttrs& attrs, GradientContext& context) {
  const Operand x = X(context);
  const Operand gate = math::Tanh(math::Softplus(x, {.threshold = attrs.lambda}));
  Times(context, gate + (x * (1 - (gate * gate)) * SoftplusSlope(x, attrs.lambda)));
}

void ElementwisePowGradient(const ElementwisePowAttrs& attrs, GradientContext& context) {
  using Attrs = ElementwisePowAttrs;
  const Operand x = context.input(Attrs::kX);
  const Operand y = context.input(Attrs::kY);
  const Operand grad = context.grad(Attrs::kOut);
  const Operand one = math::Like(x, 1);
  if (context.needs(Attrs::kX)) {
    // Where x and y are both 0 the slope is 0, and not 0 times infinity.
    const Operand exponent = math::Where(math::LogicalOr(x, y), y - 1, one);
    adjoint::SetSummed(context, Attrs::kX, grad * y * math::ElementwisePow(x, exponent));
  }
  if (context.needs(Attrs::kY)) {
    // Likewise, the powers of 0 do not change with y.
    const Operand base = math::Where(math::LogicalAnd(math::LogicalNot(x), y >= 0), one, x);
    adjoint::SetSummed(context, Attrs::kY, grad * math::Log(base) * math::ElementwisePow(x, y));
  }
}

void FloorDivideGradient(const FloorDivideAttrs& attrs, GradientContext& context) {
  for (const int input : {FloorDivideAttrs::kX, FloorDivideAttrs::kY}) {
    if (context.needs(input)) context.Set(input, adjoint::Zeros(context, input));
  }
}

void RemainderGradient(const RemainderAttrs& attrs, GradientContext& context) {
  using Attrs = RemainderAttrs;
  const Operand grad = context.grad(Attrs::kOut);
  if (context.needs(Attrs::kX)) adjoint::SetSummed(context, Attrs::kX, grad);
  if (context.needs(Attrs::kY)) {
    const Operand quotient = math::FloorDivide(context.input(Attrs::kX), context.input(Attrs::kY));
    adjoint::SetSummed(context, Attrs::kY, -grad * quotient);
  }
}

void AddNGradient(const AddNAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(AddNAttrs::kOut);
  for (int i = 0; i < context.count(AddNAttrs::kInputs); ++i)
    context.Set(AddNAttrs::kInputs, grad, i);
}

void LogSoftmaxGradient(const LogSoftmaxAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(LogSoftmaxAttrs::kOut);
  const Operand total = math::Sum(grad, {attrs.axis}, {.keepdim = true});
  context.Set(LogSoftmaxAttrs::kX, grad - (math::Exp(Out(context)) * total));
}

}  // namespace proa::phi
