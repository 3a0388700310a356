#include <limits>
#include <numbers>

#include "proa/phi/ops/activation/prelu.h"
#include "proa/phi/ops/activation_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_images.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::Require;
using math::Like;
using math::Where;
using prelu::Slopes;

// Unlike clip, it has no slope at its bounds.
Operand Saturate(const Operand& x, double top) {
  return math::Where(x <= 0, math::Like(x, 0), math::Where(x >= top, math::Like(x, top), x));
}

// Even draws in the shape of x, in at least single precision.
Operand Drawn(const Operand& x, double low, double high) {
  const DType dtype = x.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  return math::Uniform(x.emitter(), math::SizesOf(x), low, high, {.dtype = dtype});
}

Operand InDTypeOf(const Operand& x, const Operand& like) {
  return x.dtype() == like.dtype() ? x : math::Cast(x, {.dtype = like.dtype()});
}

const Operand& FloatsOrComplex(const OperandList& input) {
  return IsComplex(input[0].dtype()) ? input[0] : Floats(input);
}

}  // namespace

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

OperandLists DecomposeCelu(const CeluAttrs& attrs, Inputs inputs) {
  Require(attrs.alpha != 0, "alpha must not be 0");
  const Operand& x = Floats(inputs[0]);
  const Operand positive = x > 0;
  return {{Where(positive, x,
                 math::Expm1(Where(positive, Like(x, 0), x) / attrs.alpha) * attrs.alpha)}};
}

OperandLists DecomposeSelu(const SeluAttrs& attrs, Inputs inputs) {
  return {{math::Elu(Floats(inputs[0]), {.alpha = attrs.alpha}) * attrs.scale}};
}

// The exponent is never positive, so that neither the value nor its gradient overflows.
OperandLists DecomposeSigmoid(const SigmoidAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  const Operand negative = x < 0;
  const Operand small = math::Exp(math::Where(negative, x, -x));
  return {{math::Where(negative, small, math::Like(x, 1)) / (small + 1)}};
}

OperandLists DecomposeLogsigmoid(const LogsigmoidAttrs& attrs, Inputs inputs) {
  constexpr float kLinearInFloat64 = 40;
  return {{-math::Softplus(-FloatsOrComplex(inputs[0]), {.threshold = kLinearInFloat64})}};
}

OperandLists DecomposeHardtanh(const HardtanhAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const Operand low = Like(x, attrs.t_min);
  const Operand high = Like(x, attrs.t_max);
  return {{Where(x <= low, low, Where(x >= high, high, x))}};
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

OperandLists DecomposeSoftsign(const SoftsignAttrs& attrs, Inputs inputs) {
  const Operand& x = FloatsOrComplex(inputs[0]);
  return {{x / InDTypeOf(math::Abs(x) + 1, x)}};
}

OperandLists DecomposeHardshrink(const HardshrinkAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{Where(math::Abs(x) <= attrs.threshold, Like(x, 0), x)}};
}

OperandLists DecomposeSoftshrink(const SoftshrinkAttrs& attrs, Inputs inputs) {
  Require(attrs.threshold >= 0, "threshold must not be negative, but is ", attrs.threshold);
  const Operand& x = Floats(inputs[0]);
  return {{x - math::Clip(x, -attrs.threshold, attrs.threshold)}};
}

OperandLists DecomposeTanhShrink(const TanhShrinkAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{x - math::Tanh(x)}};
}

OperandLists DecomposeThresholdedRelu(const ThresholdedReluAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{Where(x > attrs.threshold, x, Like(x, attrs.value))}};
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

OperandLists DecomposeStanh(const StanhAttrs& attrs, Inputs inputs) {
  return {{math::Tanh(FloatsOrComplex(inputs[StanhAttrs::kX]) * attrs.scale_a) * attrs.scale_b}};
}

OperandLists DecomposeFusedSoftmaxMaskUpperTriangle(const FusedSoftmaxMaskUpperTriangleAttrs& attrs,
                                                    Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  composite::RequireRank(x, "x", 2, kMaxRank);
  const math::Ints matrix = {math::SizeOf(x, x.rank() - 2), math::SizeOf(x, x.rank() - 1)};
  const Operand seen = math::Tril(math::Fill(x.emitter(), matrix, true, DType::kBool));
  return {{math::Softmax(Where(seen, x, Like(x, -std::numeric_limits<double>::infinity())))}};
}

OperandLists DecomposeRrelu(const RreluAttrs& attrs, Inputs inputs) {
  Require(attrs.lower >= 0 && attrs.lower <= attrs.upper && attrs.upper <= 1,
          "lower and upper must lie in order from 0 to 1, but are ", attrs.lower, " and ",
          attrs.upper);
  const Operand& x = Floats(inputs[0]);
  const Operand slope = attrs.is_test ? Like(x, (attrs.lower + attrs.upper) / 2.0)
                                      : InDTypeOf(Drawn(x, attrs.lower, attrs.upper), x);
  const Operand noise = Where(x < 0, slope, Like(x, 1));
  return {{x * noise}, {noise}};
}

OperandLists DecomposeGumbelSoftmax(const GumbelSoftmaxAttrs& attrs, Inputs inputs) {
  Require(attrs.temperature > 0, "temperature must be positive, but is ", attrs.temperature);
  const Operand& x = Floats(inputs[0]);
  if (x.rank() == 0 || x.meta().numel() == 0) return {{math::Softmax(x, {.axis = attrs.axis})}};
  constexpr double kMargin = 1e-7;  // Keeps a draw from 0 and 1, where the noise is infinite.
  const Operand noise = InDTypeOf(-math::Log(-math::Log(Drawn(x, kMargin, 1 - kMargin))), x);
  const Operand soft = math::Softmax((x + noise) / attrs.temperature, {.axis = attrs.axis});
  if (!attrs.hard) return {{soft}};
  return {
      {math::PutAlongAxis(math::FullLike(x, 0), math::Argmax(soft, attrs.axis, {.keepdims = true}),
                          Like(x, 1), {.axis = math::AxisOf(x, attrs.axis)})}};
}

OperandLists DecomposeMaxout(const MaxoutAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  composite::RequireRank(x, "x", 4, 4);
  Require(attrs.groups > 0, "groups must be positive, but is ", attrs.groups);
  const int axis = math::AxisOf(x, attrs.axis);
  Require(axis == 1 || axis == 3, "axis must be 1, 3 or -1, but is ", attrs.axis);
  math::Ints shape = math::SizesOf(x);
  shape.parts[axis] = composite::Divided(x, axis, attrs.groups);
  shape.parts.insert(shape.parts.begin() + axis + 1, attrs.groups);
  return {{math::Max(math::Reshape(x, shape), {axis + 1})}};
}

}  // namespace proa::phi
