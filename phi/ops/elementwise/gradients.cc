#include <limits>
#include <numbers>

#include "proa/phi/ops/complex/conjugate.h"
#include "proa/phi/ops/elementwise_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/shape_math.h"
#include "proa/phi/ops/support/unary_gradient.h"

namespace proa::phi {
namespace {

using ::proa::math::SetUnbroadcast;
using unary::Out;
using unary::X;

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

// A scalar input, made to combine with `x`.
Operand Bound(const Operand& scalar, const Operand& x) {
  const Operand bound =
      x.meta().ranked && x.rank() >= scalar.rank() ? scalar : math::Reshape(scalar, {});
  return bound.dtype() == x.dtype() ? bound : math::Cast(bound, {.dtype = x.dtype()});
}

void Times(GradientContext& context, const Operand& slope) {
  unary::Times(context, Conjugated(slope));
}

void Over(GradientContext& context, const Operand& run) {
  context.Set(0, context.grad(0) / Conjugated(run));
}

// For a function that is constant between its steps.
void Flat(GradientContext& context) { context.Set(0, adjoint::Zeros(context, 0)); }

// 1 / sqrt(1 - x * x), factored to stay exact near 1.
Operand ArcsineSlope(const Operand& x) { return math::Rsqrt((1 - x) * (1 + x)); }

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
      SetUnbroadcast(context, input, context.grad(0) * Conjugated(context.input(1 - input)));
    }
  }
}

void DivideGradient(const DivideAttrs& attrs, GradientContext& context) {
  const Operand share = context.grad(0) / Conjugated(context.input(1));
  SetUnbroadcast(context, 0, share);
  if (context.needs(1)) SetUnbroadcast(context, 1, -(share * Conjugated(context.output(0))));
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
    const Operand x = context.input(Attrs::kX);
    const Operand y = context.input(Attrs::kY);
    const Operand quotient =
        IsComplex(x.dtype()) ? math::Conj(math::Round(x / y)) : math::FloorDivide(x, y);
    adjoint::SetSummed(context, Attrs::kY, -grad * quotient);
  }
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
    adjoint::SetSummed(context, Attrs::kX,
                       grad * Conjugated(y) * Conjugated(math::ElementwisePow(x, exponent)));
  }
  if (context.needs(Attrs::kY)) {
    // Likewise, the powers of 0 do not change with y.
    const Operand base = math::Where(math::LogicalAnd(math::LogicalNot(x), y >= 0), one, x);
    adjoint::SetSummed(context, Attrs::kY,
                       grad * Conjugated(math::Log(base)) * Conjugated(math::ElementwisePow(x, y)));
  }
}

void MaximumGradient(const MaximumAttrs& attrs, GradientContext& context) {
  ExtremumGradient([](const Operand& x, const Operand& y) { return x > y; }, context);
}

void MinimumGradient(const MinimumAttrs& attrs, GradientContext& context) {
  ExtremumGradient([](const Operand& x, const Operand& y) { return x < y; }, context);
}

void AddNGradient(const AddNAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(AddNAttrs::kOut);
  for (int i = 0; i < context.count(AddNAttrs::kInputs); ++i)
    context.Set(AddNAttrs::kInputs, grad, i);
}

void PowGradient(const PowAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  const auto y = attrs.y.as<double>();
  if (y == 0) {
    context.Set(0, math::Fill(context.emitter(), context.shape(0), 0, x.dtype()));
    return;
  }
  Times(context, (y == 2 ? x : math::Pow(x, {.y = y - 1})) * y);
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

// As in Paddle, the sign of a complex number counts as a constant too.
void SignGradient(const SignAttrs& attrs, GradientContext& context) { Flat(context); }

void SquareGradient(const SquareAttrs& attrs, GradientContext& context) {
  Times(context, 2 * X(context));
}

void SqrtGradient(const SqrtAttrs& attrs, GradientContext& context) {
  context.Set(0, context.grad(0) * 0.5 / Conjugated(context.output(0)));
}

void RsqrtGradient(const RsqrtAttrs& attrs, GradientContext& context) {
  Times(context, -0.5 * Out(context) * Out(context) * Out(context));
}

void ReciprocalGradient(const ReciprocalAttrs& attrs, GradientContext& context) {
  Times(context, -(Out(context) * Out(context)));
}

void ExpGradient(const ExpAttrs& attrs, GradientContext& context) {
  context.Set(0, context.grad(0) * Conjugated(context.output(0)));
}

void Expm1Gradient(const Expm1Attrs& attrs, GradientContext& context) {
  Times(context, Out(context) + 1);
}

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

void ErfGradient(const ErfAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  context.Set(0, context.grad(0) * (math::Exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi)));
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

void FloorGradient(const FloorAttrs& attrs, GradientContext& context) { Flat(context); }

void CeilGradient(const CeilAttrs& attrs, GradientContext& context) { Flat(context); }

void RoundGradient(const RoundAttrs& attrs, GradientContext& context) { Flat(context); }

void TruncGradient(const TruncAttrs& attrs, GradientContext& context) { Flat(context); }

void AsinhGradient(const AsinhAttrs& attrs, GradientContext& context) {
  Times(context, math::Rsqrt(math::Square(X(context)) + 1));
}

void AcoshGradient(const AcoshAttrs& attrs, GradientContext& context) {
  Times(context, math::Rsqrt(X(context) - 1) * math::Rsqrt(X(context) + 1));
}

void AtanhGradient(const AtanhAttrs& attrs, GradientContext& context) {
  Over(context, (1 - X(context)) * (1 + X(context)));
}

void ErfinvGradient(const ErfinvAttrs& attrs, GradientContext& context) {
  Times(context, math::Exp(math::Square(Out(context))) * (0.5 / std::numbers::inv_sqrtpi));
}

void LogitGradient(const LogitAttrs& attrs, GradientContext& context) {
  const Operand x = X(context);
  const Operand outside = math::LogicalOr(x < attrs.eps, x > 1 - math::Like(x, attrs.eps));
  // Dividing by 0 would spoil the next gradient, even where it is not chosen.
  const Operand safe = math::Where(outside, math::Like(x, 0.5), x);
  const double beyond = attrs.eps == 0 ? std::numeric_limits<double>::quiet_NaN() : 0;
  context.Set(0,
              math::Where(outside, math::Like(x, beyond), context.grad(0) / (safe * (1 - safe))));
}

void LgammaGradient(const LgammaAttrs& attrs, GradientContext& context) {
  Times(context, math::Digamma(X(context)));
}

void DigammaGradient(const DigammaAttrs& attrs, GradientContext& context) {
  Times(context, math::Polygamma(X(context), {.n = 1}));
}

void PolygammaGradient(const PolygammaAttrs& attrs, GradientContext& context) {
  Times(context, math::Polygamma(X(context), {.n = attrs.n + 1}));
}

void CopysignGradient(const CopysignAttrs& attrs, GradientContext& context) {
  using Attrs = CopysignAttrs;
  if (context.needs(Attrs::kX)) {
    const Operand slope = math::Sign(X(context)) * math::Sign(Out(context));
    adjoint::SetSummed(context, Attrs::kX, context.grad(Attrs::kOut) * slope);
  }
  if (context.needs(Attrs::kY)) context.Set(Attrs::kY, adjoint::Zeros(context, Attrs::kY));
}

void HeavisideGradient(const HeavisideAttrs& attrs, GradientContext& context) {
  using Attrs = HeavisideAttrs;
  if (context.needs(Attrs::kX)) Flat(context);
  if (context.needs(Attrs::kY)) {
    const Operand grad = context.grad(Attrs::kOut);
    adjoint::SetSummed(context, Attrs::kY,
                       math::Where(math::LogicalNot(X(context)), grad, math::Like(grad, 0)));
  }
}

}  // namespace proa::phi
