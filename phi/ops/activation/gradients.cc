#include <numbers>

#include "proa/phi/ops/activation/prelu.h"
#include "proa/phi/ops/activation_rules.h"
#include "proa/phi/ops/complex/conjugate.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"
#include "proa/phi/ops/support/unary_gradient.h"

namespace proa::phi {
namespace {

using prelu::Slopes;
using unary::Out;
using unary::Times;
using unary::X;

Operand ZeroUnless(const Operand& condition, const Operand& x) {
  return math::Where(condition, x, math::Like(x, 0));
}

Operand SaturatedGradient(const GradientContext& context, double top) {
  const Operand out = context.output(0);
  return ZeroUnless(math::LogicalAnd(out > 0, out < top), context.grad(0));
}

void SelfGatedGradient(GradientContext& context) {
  const Operand x = Conjugated(context.input(0));
  const Operand gate = math::Sigmoid(x);
  context.Set(0, context.grad(0) * (gate * (x * (1 - gate) + 1)));
}

Operand GeluCurvature(const Operand& x, bool approximate) {
  constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  constexpr double kCubic = 0.044715;
  const Operand square = x * x;
  if (!approximate) return math::Exp(square * -0.5) * (2 - square) * kDensity;
  const Operand tanh = math::Tanh(x * (square * kCubic + 1) * (2 * kDensity));
  const Operand slope = (square * (3 * kCubic) + 1) * (2 * kDensity);
  return (1 - tanh * tanh) * (slope + square * (6 * kCubic * kDensity) - x * tanh * slope * slope);
}

Operand SoftplusSlope(const Operand& x, double threshold) {
  return math::Where(x > threshold, math::Like(x, 1), math::Sigmoid(x));
}

}  // namespace

void ReluGradient(const ReluAttrs& attrs, GradientContext& context) {
  context.Set(0, math::ReluGrad(context.output(0), context.grad(0)));
}

void Relu6Gradient(const Relu6Attrs& attrs, GradientContext& context) {
  context.Set(0, SaturatedGradient(context, 6));
}

void LeakyReluGradient(const LeakyReluAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  context.Set(0, math::Where(context.input(0) < 0, grad * attrs.negative_slope, grad));
}

void EluGradient(const EluAttrs& attrs, GradientContext& context) {
  const Operand x = X(context);
  const Operand positive = x > 0;
  // An exp that overflowed would spoil the next gradient, even where it is not chosen.
  const Operand below = attrs.alpha * math::Exp(math::Where(positive, math::Like(x, 0), x));
  Times(context, math::Where(positive, math::Like(x, 1), below));
}

void SigmoidGradient(const SigmoidAttrs& attrs, GradientContext& context) {
  const Operand out = Conjugated(context.output(0));
  context.Set(0, context.grad(0) * (out * (1 - out)));
}

void TanhGradient(const TanhAttrs& attrs, GradientContext& context) {
  const Operand out = Conjugated(context.output(0));
  context.Set(0, context.grad(0) * (1 - out * out));
}

void HardsigmoidGradient(const HardsigmoidAttrs& attrs, GradientContext& context) {
  context.Set(0, SaturatedGradient(context, 1) * attrs.slope);
}

void HardswishGradient(const HardswishAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  const Operand grad = context.grad(0);
  const Operand curved = grad * math::Scale(Conjugated(x), 1.0 / 3, {.bias = 0.5});
  context.Set(0, math::Where(x >= 3, grad, ZeroUnless(x > -3, curved)));
}

void SwishGradient(const SwishAttrs& attrs, GradientContext& context) {
  SelfGatedGradient(context);
}

void SiluGradient(const SiluAttrs& attrs, GradientContext& context) { SelfGatedGradient(context); }

void MishGradient(const MishAttrs& attrs, GradientContext& context) {
  const Operand x = X(context);
  const Operand gate = math::Tanh(math::Softplus(x, {.threshold = attrs.lambda}));
  Times(context, gate + (x * (1 - (gate * gate)) * SoftplusSlope(x, attrs.lambda)));
}

void GeluGradient(const GeluAttrs& attrs, GradientContext& context) {
  context.Set(
      0, math::GeluGrad(context.input(0), context.grad(0), {.approximate = attrs.approximate}));
}

void SoftplusGradient(const SoftplusAttrs& attrs, GradientContext& context) {
  Times(context, Conjugated(SoftplusSlope(attrs.beta * X(context), attrs.threshold)));
}

void PreluGradient(const PreluAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(PreluAttrs::kX);
  const Operand grad = context.grad(0);
  const Operand slopes = Slopes(attrs, x, context.input(PreluAttrs::kAlpha));
  const Operand positive = x > 0;
  if (context.needs(PreluAttrs::kX)) {
    context.Set(PreluAttrs::kX, math::Where(positive, grad, grad * slopes));
  }
  if (context.needs(PreluAttrs::kAlpha)) {
    const Operand each = math::Where(positive, math::Like(x, 0), grad * x);
    context.Set(PreluAttrs::kAlpha, math::Reshape(math::SumTo(each, math::SizesOf(slopes)),
                                                  context.shape(PreluAttrs::kAlpha)));
  }
}

void SoftmaxGradient(const SoftmaxAttrs& attrs, GradientContext& context) {
  context.Set(0, math::SoftmaxGrad(context.output(0), context.grad(0), {.axis = attrs.axis}));
}

void LogSoftmaxGradient(const LogSoftmaxAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(LogSoftmaxAttrs::kOut);
  const Operand total = math::Sum(grad, {attrs.axis}, {.keepdim = true});
  context.Set(LogSoftmaxAttrs::kX, grad - (math::Exp(Out(context)) * total));
}

void ReluGradGradient(const ReluGradAttrs& /*attrs*/, GradientContext& context) {
  using A = ReluGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad, math::ReluGrad(context.input(A::kOut), context.grad(A::kXGrad)));
}

void GeluGradGradient(const GeluGradAttrs& attrs, GradientContext& context) {
  using A = GeluGradAttrs;
  const Operand x = context.input(A::kX);
  const Operand seed = context.grad(A::kXGrad);
  if (context.needs(A::kOutGrad)) context.Set(A::kOutGrad, math::GeluGrad(x, seed, attrs));
  if (!context.needs(A::kX)) return;
  context.Set(A::kX, seed * context.input(A::kOutGrad) * GeluCurvature(x, attrs.approximate));
}

void SoftmaxGradGradient(const SoftmaxGradAttrs& attrs, GradientContext& context) {
  using A = SoftmaxGradAttrs;
  const Operand out = context.input(A::kOut);
  const Operand seed = context.grad(A::kXGrad);
  if (context.needs(A::kOutGrad)) context.Set(A::kOutGrad, math::SoftmaxGrad(out, seed, attrs));
  if (!context.needs(A::kOut)) return;
  const auto average = [&](const Operand& v) {
    return math::Sum(v * out, {attrs.axis}, {.keepdim = true});
  };
  const Operand out_grad = context.input(A::kOutGrad);
  context.Set(A::kOut, seed * (out_grad - average(out_grad)) - out_grad * average(seed));
}

}  // namespace proa::phi
