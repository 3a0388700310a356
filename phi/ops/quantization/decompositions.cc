#include <cstdint>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/quantization_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::Require;

// Stands for the axis of a scale that is one number.
constexpr int kWhole = -1;

int32_t GreatestLevel(int64_t bits) {
  Require(bits >= 2 && bits <= 24, "the bit length must be from 2 to 24, but is ", bits);
  return (1 << (bits - 1)) - 1;
}

template <typename Attrs>
int32_t GreatestLinearLevel(const Attrs& attrs) {
  // These two are how Paddle asks for its 8-bit floats.
  Require(attrs.qmax > 0 && attrs.qmax != 448 && attrs.qmax != 57344,
          "takes integer levels, and no 8-bit floats, but its qmax is ", attrs.qmax);
  // Before Paddle 3 there was no qmax.
  return attrs.qmax == 127 ? GreatestLevel(attrs.bit_length) : attrs.qmax;
}

void RequireInference(bool is_test) {
  Require(is_test, "would update its scale, as in training; export the model in eval mode");
}

Operand As(const Operand& x, DType dtype) {
  return x.dtype() == dtype ? x : math::Cast(x, {.dtype = dtype});
}

// `scale`, shaped to broadcast along an axis of x.
Operand Along(const Operand& scale, const Operand& x, int axis) {
  const Dim count = scale.meta().numel();
  if (axis < 0) {
    Require(!Differ(count, 1), "the scale must be one number, but has ", count);
    return math::Reshape(scale, {});
  }
  Require(axis < x.rank(), "the scales are for axis ", axis, ", but x has rank ", x.rank());
  Require(!Differ(count, x.meta().dims[axis]), "there must be a scale for each of the ",
          x.meta().dims[axis], " indices of axis ", axis, ", but there are ", count);
  // With the size of x, so that a run checks what is not known yet.
  math::Ints shape(std::vector<int64_t>(x.rank() - axis, 1));
  shape.parts[0] = composite::Size(x, axis);
  return math::Reshape(scale, shape);
}

Operand Levels(const Operand& x, const Operand& scale, int axis, int32_t qmax, int32_t round_type) {
  Require(round_type == 0 || round_type == 1, "round_type must be 0 or 1, but is ", round_type);
  const bool symmetric = round_type == 1;
  const Operand s = As(Along(scale, x, axis), x.dtype());
  // With a scale of 0, Paddle either clips x to it or divides by 1e-6.
  const Operand inverse = math::Where(s > 1e-30, 1 / s, math::Like(s, symmetric ? 0 : 1e6));
  return math::RoundToRange(
      x * (inverse * qmax),
      {.low = symmetric ? -qmax : -qmax - 1, .high = qmax, .ties_away = symmetric});
}

Operand ValuesOf(const Operand& levels, const Operand& scale, int axis, double qmax) {
  Require(IsFloat(scale.dtype()), "the scale must be a float, but is ", scale.dtype());
  return As(levels, scale.dtype()) * (Along(scale, levels, axis) / qmax);
}

// The levels of x, or if `dequantizes` what they stand for; and then the scale.
template <typename Attrs>
OperandLists Fake(const Attrs& attrs, const Operand& x, const Operand& scale, int axis,
                  bool dequantizes) {
  const int32_t qmax = GreatestLevel(attrs.bit_length);
  const Operand levels = Levels(x, scale, axis, qmax, attrs.round_type);
  return {{dequantizes ? ValuesOf(levels, As(scale, x.dtype()), axis, qmax) : levels}, {scale}};
}

template <typename Attrs>
OperandLists FakeByMagnitude(const Attrs& attrs, Inputs inputs, int axis, bool dequantizes) {
  const Operand& x = Floats(inputs[Attrs::kX]);
  std::vector<int64_t> others = math::AxisRange(0, x.rank());
  std::erase(others, axis);
  const Operand greatest = others.empty() ? math::Abs(x) : math::Max(math::Abs(x), others);
  return Fake(attrs, x, math::Reshape(greatest, {-1}), axis, dequantizes);
}

template <typename Attrs>
OperandLists FakeByMovingAverage(const Attrs& attrs, Inputs inputs, bool dequantizes) {
  RequireInference(attrs.is_test);
  OperandLists outputs =
      Fake(attrs, Floats(inputs[Attrs::kX]), inputs[Attrs::kInScale][0], kWhole, dequantizes);
  outputs.push_back(inputs[Attrs::kInState]);
  outputs.push_back(inputs[Attrs::kInAccum]);
  return outputs;
}

template <typename Attrs>
OperandLists WithState(const Operand& y, Inputs inputs) {
  return {{y}, inputs[Attrs::kInState], inputs[Attrs::kInAccum], inputs[Attrs::kScale]};
}

}  // namespace

OperandLists DecomposeQuantizeLinear(const QuantizeLinearAttrs& attrs, Inputs inputs) {
  using A = QuantizeLinearAttrs;
  const Operand& x = Floats(inputs[A::kX]);
  if (attrs.only_observer) return WithState<A>(math::Assign(x), inputs);
  RequireInference(attrs.is_test);
  return WithState<A>(Levels(x, inputs[A::kScale][0], attrs.quant_axis, GreatestLinearLevel(attrs),
                             attrs.round_type),
                      inputs);
}

OperandLists DecomposeDequantizeLinear(const DequantizeLinearAttrs& attrs, Inputs inputs) {
  using A = DequantizeLinearAttrs;
  const Operand& x = inputs[A::kX][0];
  if (attrs.only_observer) return WithState<A>(math::Assign(x), inputs);
  return WithState<A>(
      ValuesOf(x, inputs[A::kScale][0], attrs.quant_axis, GreatestLinearLevel(attrs)), inputs);
}

OperandLists DecomposeFakeQuantizeAbsMax(const FakeQuantizeAbsMaxAttrs& attrs, Inputs inputs) {
  return FakeByMagnitude(attrs, inputs, kWhole, /*dequantizes=*/false);
}

OperandLists DecomposeFakeQuantizeDequantizeAbsMax(const FakeQuantizeDequantizeAbsMaxAttrs& attrs,
                                                   Inputs inputs) {
  return FakeByMagnitude(attrs, inputs, kWhole, /*dequantizes=*/true);
}

OperandLists DecomposeFakeChannelWiseQuantizeAbsMax(const FakeChannelWiseQuantizeAbsMaxAttrs& attrs,
                                                    Inputs inputs) {
  return FakeByMagnitude(attrs, inputs, attrs.quant_axis, /*dequantizes=*/false);
}

OperandLists DecomposeFakeChannelWiseQuantizeDequantizeAbsMax(
    const FakeChannelWiseQuantizeDequantizeAbsMaxAttrs& attrs, Inputs inputs) {
  return FakeByMagnitude(attrs, inputs, attrs.quant_axis, /*dequantizes=*/true);
}

OperandLists DecomposeFakeQuantizeRangeAbsMax(const FakeQuantizeRangeAbsMaxAttrs& attrs,
                                              Inputs inputs) {
  using A = FakeQuantizeRangeAbsMaxAttrs;
  RequireInference(attrs.is_test);
  OperandLists outputs =
      Fake(attrs, Floats(inputs[A::kX]), inputs[A::kInScale][0], kWhole, /*dequantizes=*/false);
  outputs.emplace_back();
  return outputs;
}

OperandLists DecomposeFakeQuantizeMovingAverageAbsMax(
    const FakeQuantizeMovingAverageAbsMaxAttrs& attrs, Inputs inputs) {
  return FakeByMovingAverage(attrs, inputs, /*dequantizes=*/false);
}

OperandLists DecomposeFakeQuantizeDequantizeMovingAverageAbsMax(
    const FakeQuantizeDequantizeMovingAverageAbsMaxAttrs& attrs, Inputs inputs) {
  return FakeByMovingAverage(attrs, inputs, /*dequantizes=*/true);
}

OperandLists DecomposeMovingAverageAbsMaxScale(const MovingAverageAbsMaxScaleAttrs& attrs,
                                               Inputs inputs) {
  using A = MovingAverageAbsMaxScaleAttrs;
  RequireInference(attrs.is_test);
  return {{math::Assign(inputs[A::kX][0])}, {}, inputs[A::kInState], inputs[A::kInAccum]};
}

OperandLists DecomposeFakeDequantizeMaxAbs(const FakeDequantizeMaxAbsAttrs& attrs, Inputs inputs) {
  return {{ValuesOf(inputs[0][0], inputs[1][0], kWhole, attrs.max_range)}};
}

OperandLists DecomposeDequantizeAbsMax(const DequantizeAbsMaxAttrs& attrs, Inputs inputs) {
  return {{ValuesOf(inputs[0][0], inputs[1][0], kWhole, attrs.max_range)}};
}

OperandLists DecomposeFakeChannelWiseDequantizeMaxAbs(
    const FakeChannelWiseDequantizeMaxAbsAttrs& attrs, Inputs inputs) {
  using A = FakeChannelWiseDequantizeMaxAbsAttrs;
  const OperandList& scales = inputs[A::kScales];
  Require(!scales.empty() && scales.size() <= 2 && attrs.quant_bits.size() >= scales.size(),
          "takes one or two scales with their quant_bits, but has ", scales.size(), " and ",
          attrs.quant_bits.size());
  const Operand values = ValuesOf(inputs[A::kX][0], scales[0],
                                  scales.size() == 1 ? attrs.quant_axis : attrs.x_num_col_dims,
                                  GreatestLevel(attrs.quant_bits[0]));
  if (scales.size() == 1) return {{values}};
  return {{ValuesOf(values, scales[1], kWhole, GreatestLevel(attrs.quant_bits[1]))}};
}

}  // namespace proa::phi
