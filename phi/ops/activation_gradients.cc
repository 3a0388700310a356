#include <numbers>

#include "proa/phi/ops/activation_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;

Operand ZeroUnless(const Operand& condition, const Operand& x) {
  return math::Where(condition, x, math::Like(x, 0));
}

// Unlike clip, it has no slope at its bounds.
Operand Saturate(const Operand& x, double top) {
  return math::Where(x <= 0, math::Like(x, 0), math::Where(x >= top, math::Like(x, top), x));
}

Operand SaturatedGradient(const GradientContext& context, double top) {
  const Operand out = context.output(0);
  return ZeroUnless(math::LogicalAnd(out > 0, out < top), context.grad(0));
}

void SelfGatedGradient(GradientContext& context) {
  const Operand x = context.input(0);
  const Operand gate = math::Sigmoid(x);
  context.Set(0, context.grad(0) * (gate * (x * (1 - gate) + 1)));
}

// alpha, shaped to broadcast against x.
Operand Slopes(const PreluAttrs& attrs, const Operand& x, const Operand& alpha) {
  math::Ints shape;
  if (attrs.mode == "element") {
    for (int axis = 1; axis < x.rank(); ++axis) shape.parts.push_back(math::SizeOf(x, axis));
  } else if (attrs.mode == "channel") {
    shape.parts.emplace_back(-1);
    if (attrs.data_format.starts_with("NC")) shape.parts.resize(x.rank() - 1, 1);
  }
  return math::Reshape(alpha, shape);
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

void SigmoidGradient(const SigmoidAttrs& attrs, GradientContext& context) {
  const Operand out = context.output(0);
  context.Set(0, context.grad(0) * (out * (1 - out)));
}

void TanhGradient(const TanhAttrs& attrs, GradientContext& context) {
  const Operand out = context.output(0);
  context.Set(0, context.grad(0) * (1 - out * out));
}

void HardsigmoidGradient(const HardsigmoidAttrs& attrs, GradientContext& context) {
  context.Set(0, SaturatedGradient(context, 1) * attrs.slope);
}

void HardswishGradient(const HardswishAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  const Operand grad = context.grad(0);
  const Operand curved = grad * math::Scale(x, 1.0 / 3, {.bias = 0.5});
  context.Set(0, math::Where(x >= 3, grad, ZeroUnless(x > -3, curved)));
}

void SwishGradient(const SwishAttrs& attrs, GradientContext& context) {
  SelfGatedGradient(context);
}

void SiluGradient(const SiluAttrs& attrs, GradientContext& context) { SelfGatedGradient(context); }

void GeluGradient(const GeluAttrs& attrs, GradientContext& context) {
  context.Set(
      0, math::GeluGrad(context.input(0), context.grad(0), {.approximate = attrs.approximate}));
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

OperandLists DecomposeRelu(const ReluAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  return {{math::Where(x <= 0, math::Like(x, 0), x)}};
}

OperandLists DecomposeRelu6(const Relu6Attrs& attrs, Inputs inputs) {
  return {{Saturate(inputs[0][0], 6)}};
}

OperandLists DecomposeLeakyRelu(const LeakyReluAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  return {{math::Where(x < 0, x * attrs.negative_slope, x)}};
}

// The exponent is never positive, so that neither the value nor its gradient overflows.
OperandLists DecomposeSigmoid(const SigmoidAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  const Operand negative = x < 0;
  const Operand small = math::Exp(math::Where(negative, x, -x));
  return {{math::Where(negative, small, math::Like(x, 1)) / (small + 1)}};
}

OperandLists DecomposeHardsigmoid(const HardsigmoidAttrs& attrs, Inputs inputs) {
  return {{Saturate(math::Scale(inputs[0][0], attrs.slope, {.bias = attrs.offset}), 1)}};
}

OperandLists DecomposeHardswish(const HardswishAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  return {{x * (Saturate(x + 3, 6) / 6)}};
}

OperandLists DecomposeSwish(const SwishAttrs& attrs, Inputs inputs) {
  return {{inputs[0][0] * math::Sigmoid(inputs[0][0])}};
}

OperandLists DecomposeSilu(const SiluAttrs& attrs, Inputs inputs) {
  return DecomposeSwish({}, inputs);
}

OperandLists DecomposeGelu(const GeluAttrs& attrs, Inputs inputs) {
  constexpr double kSqrt2OverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Operand& x = inputs[0][0];
  const Operand odd = attrs.approximate ? math::Tanh((x + x * x * x * 0.044715) * kSqrt2OverPi)
                                        : math::Erf(x * (1 / std::numbers::sqrt2));
  return {{x * math::Scale(odd, 0.5, {.bias = 0.5})}};
}

OperandLists DecomposePrelu(const PreluAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[PreluAttrs::kX][0];
  return {{math::Where(x > 0, x, x * Slopes(attrs, x, inputs[PreluAttrs::kAlpha][0]))}};
}

OperandLists DecomposeSoftmax(const SoftmaxAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  if (x.meta().numel() == 0) return {{x}};
  const Operand weights = math::Exp(x - math::Max(x, {attrs.axis}, {.keepdim = true}));
  return {{weights / math::Sum(weights, {attrs.axis}, {.keepdim = true})}};
}

}  // namespace proa::phi
