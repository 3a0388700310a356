#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/norm_rules.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;

bool UsesRunningStatistics(const BatchNormAttrs& attrs) {
  return attrs.use_global_stats || (attrs.is_test && !attrs.trainable_statistics);
}

// Emits an op whose outputs are the gradients of `targets`. The statistics count as constants.
void SetFromGradOp(const Op& op, const std::array<int, 3>& targets, int mean,
                   GradientContext& context) {
  if (!context.has_grad(0)) return;
  OutputSet wanted = 0;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (context.count(targets[i]) > 0 && context.needs(targets[i])) wanted |= 1U << i;
  }
  if (wanted == 0) return;
  const OperandLists inputs = {context.inputs(targets[0]), context.inputs(targets[1]),
                               context.outputs(mean), context.outputs(mean + 1), context.grads(0)};
  const OperandLists gradients = context.emitter().Emit(op, inputs, wanted);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (((wanted >> i) & 1U) != 0) context.Set(targets[i], gradients[i][0]);
  }
}

}  // namespace

void BatchNormGradient(const BatchNormAttrs& attrs, GradientContext& context) {
  using A = BatchNormAttrs;
  const BatchNormGradAttrs op{.epsilon = attrs.epsilon,
                              .data_format = attrs.data_format,
                              .use_global_stats = UsesRunningStatistics(attrs)};
  SetFromGradOp(op, {A::kX, A::kScale, A::kBias}, A::kSavedMean, context);
}

void LayerNormGradient(const LayerNormAttrs& attrs, GradientContext& context) {
  using A = LayerNormAttrs;
  SetFromGradOp(
      LayerNormGradAttrs{.epsilon = attrs.epsilon, .begin_norm_axis = attrs.begin_norm_axis},
      {A::kX, A::kScale, A::kBias}, A::kMean, context);
}

OperandLists DecomposeBatchNorm(const BatchNormAttrs& attrs, Inputs inputs) {
  using A = BatchNormAttrs;
  const Operand& x = inputs[A::kX][0];
  const bool channels_last = attrs.data_format.ends_with('C');
  const auto spread = [&](const Operand& vector) {
    return channels_last ? vector : math::AlongChannels(vector, x);
  };
  const bool frozen = UsesRunningStatistics(attrs) || x.meta().numel() == 0;
  std::vector<int64_t> axes = math::AxisRange(0, x.rank());
  std::erase(axes, channels_last ? x.rank() - 1 : 1);

  // One value for each channel passes through. With unknown dims, only a run can tell.
  const auto may_be_one = [&](int64_t axis) {
    const Dim dim = x.meta().dim(static_cast<int>(axis));
    return !dim.is_number() || dim.number() == 1;
  };
  Operand passes;
  if (!frozen && std::ranges::all_of(axes, may_be_one)) {
    passes = math::Equal(math::Numel(x), math::Numel(inputs[A::kMean][0]));
  }
  const auto unless_passed = [&](int input, const Operand& value) {
    return passes ? math::Where(passes, inputs[input][0], value) : value;
  };

  const Operand mean = frozen ? inputs[A::kMean][0] : unless_passed(A::kMean, math::Mean(x, axes));
  const Operand centred = x - spread(mean);
  const Operand variance = frozen
                               ? inputs[A::kVariance][0]
                               : unless_passed(A::kVariance, math::Mean(centred * centred, axes));
  const Operand inverse = math::Rsqrt(variance + attrs.epsilon);
  Operand out =
      centred * spread(inputs[A::kScale].empty() ? inverse : inverse * inputs[A::kScale][0]);
  if (!inputs[A::kBias].empty()) out = out + spread(inputs[A::kBias][0]);
  const auto running = [&](int input, const Operand& now) {
    if (frozen) return now;
    return unless_passed(input, inputs[input][0] * attrs.momentum + now * (1.0 - attrs.momentum));
  };
  return {{unless_passed(A::kX, out)},
          {running(A::kMean, mean)},
          {running(A::kVariance, variance)},
          {mean},
          {inverse},
          {}};
}

OperandLists DecomposeLayerNorm(const LayerNormAttrs& attrs, Inputs inputs) {
  using A = LayerNormAttrs;
  const Operand& x = inputs[A::kX][0];
  const std::vector<int64_t> axes =
      math::AxisRange(math::AxisOf(x, attrs.begin_norm_axis), x.rank());
  const auto spread = [&](const Operand& vector) {
    if (axes.size() == 1) return vector;
    math::Ints shape;
    for (const int64_t axis : axes) shape.parts.push_back(math::SizeOf(x, static_cast<int>(axis)));
    return math::Reshape(vector, shape);
  };
  const Operand mean = math::Mean(x, axes, {.keepdim = true});
  const Operand centred = x - mean;
  const Operand variance = math::Mean(centred * centred, axes, {.keepdim = true});
  Operand out = centred * math::Rsqrt(variance + attrs.epsilon);
  if (!inputs[A::kScale].empty()) out = out * spread(inputs[A::kScale][0]);
  if (!inputs[A::kBias].empty()) out = out + spread(inputs[A::kBias][0]);
  return {{out}, {math::Squeeze(mean, axes)}, {math::Squeeze(variance, axes)}};
}

OperandLists DecomposeFusedBiasResidualLayernorm(const FusedBiasResidualLayernormAttrs& attrs,
                                                 Inputs inputs) {
  using A = FusedBiasResidualLayernormAttrs;
  Operand sum = inputs[A::kX][0];
  const int axis = math::AxisOf(sum, attrs.begin_norm_axis);
  if (Operand bias = math::First(inputs[A::kBias])) {
    if (axis + 1 < sum.rank()) {
      math::Ints shape;
      for (int i = axis; i < sum.rank(); ++i) shape.parts.push_back(math::SizeOf(sum, i));
      bias = math::Reshape(bias, shape);
    }
    sum = sum + bias;
  }
  if (!inputs[A::kResidual].empty()) sum = sum + inputs[A::kResidual][0] * attrs.residual_alpha;
  const Operand weight = math::First(inputs[A::kNormWeight]);
  const Operand shift = math::First(inputs[A::kNormBias]);
  const auto [out, mean, variance] =
      math::LayerNormAll(sum, weight, shift, {.epsilon = attrs.epsilon, .begin_norm_axis = axis});
  const auto listed = [](const Operand& statistic) {
    return math::Cast(math::Reshape(statistic, {-1}), {.dtype = DType::kFloat32});
  };
  return {{weight || shift ? out : sum}, {sum}, {listed(mean)}, {listed(variance)}};
}

}  // namespace proa::phi
