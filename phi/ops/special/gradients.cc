#include "proa/phi/ops/math.h"
#include "proa/phi/ops/special_rules.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/unary_gradient.h"

namespace proa::phi {
namespace {

using unary::Out;
using unary::Times;
using unary::X;

// A Bessel function of order 1 over x, whose limit at 0 is a half.
Operand OverArgument(const Operand& value, const Operand& x) {
  const Operand zero = math::LogicalNot(x);
  return math::Where(zero, math::Like(x, 0.5), value / math::Where(zero, math::Like(x, 1), x));
}

}  // namespace

void I0Gradient(const I0Attrs& attrs, GradientContext& context) {
  Times(context, math::I1(X(context)));
}

void I0eGradient(const I0eAttrs& attrs, GradientContext& context) {
  Times(context, math::I1e(X(context)) - (math::Sign(X(context)) * Out(context)));
}

void I1Gradient(const I1Attrs& attrs, GradientContext& context) {
  Times(context, math::I0(X(context)) - OverArgument(Out(context), X(context)));
}

void I1eGradient(const I1eAttrs& attrs, GradientContext& context) {
  const Operand x = X(context);
  Times(context, math::I0e(x) - (math::Sign(x) * Out(context)) - OverArgument(Out(context), x));
}

void GammainccGradient(const GammainccAttrs& attrs, GradientContext& context) {
  using A = GammainccAttrs;
  if (!context.needs(A::kY)) return;
  const Operand order = context.input(A::kX);
  const Operand y = context.input(A::kY);
  // For the order 1, y to the power of 0 is 1 even at 0.
  const Operand one = math::Like(y, 1);
  const Operand base =
      math::Where(math::LogicalAnd(math::Equal(order, one), math::LogicalNot(y)), one, y);
  const Operand density = math::Exp(((order - 1) * math::Log(base)) - y - math::Lgamma(order));
  adjoint::SetSummed(context, A::kY, -(context.grad(A::kOut) * density));
}

}  // namespace proa::phi
