#include <algorithm>
#include <cstdint>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/norm/batch_norm.h"
#include "proa/phi/ops/norm_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/composite_images.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using batch_norm::UsesRunningStatistics;
using composite::Floats;
using composite::FromFormat;
using composite::Inputs;
using composite::MergeAxes;
using composite::Require;
using composite::RequireRank;
using composite::Size;
using composite::ToFormat;

// A float16 or bfloat16 x may have float32 weights.
Operand WeightsFor(const Operand& x, const Operand& weights) {
  const bool is_half = x.dtype() == DType::kFloat16 || x.dtype() == DType::kBFloat16;
  const bool is_wider = is_half && weights.dtype() == DType::kFloat32;
  return math::AlongChannels(is_wider ? math::Cast(weights, {.dtype = x.dtype()}) : weights, x);
}

// x has its channels first. The statistics are [batch, groups].
math::LayerNormOutputs NormalizeGroups(const Operand& x, const Size& groups, float epsilon,
                                       Inputs inputs) {
  // The channels are divided first, so that the reshape fails if there is a remainder.
  const Size group = Size(x, 1) / groups * composite::SizeFrom(x, 2);
  math::LayerNormOutputs result =
      math::LayerNormAll(math::Reshape(x, {Size(x, 0), groups, group}), {}, {},
                         {.epsilon = epsilon, .begin_norm_axis = 2});
  const Operand scale = math::First(inputs[GroupNormAttrs::kScale]);
  const Operand bias = math::First(inputs[GroupNormAttrs::kBias]);
  composite::RequireShape(scale, "scale", {x.meta().dims[1]});
  composite::RequireShape(bias, "bias", {x.meta().dims[1]});
  result.out = math::Reshape(result.out, math::SizesOf(x));
  if (scale) result.out = result.out * WeightsFor(x, scale);
  if (bias) result.out = result.out + WeightsFor(x, bias);
  return result;
}

}  // namespace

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

OperandLists DecomposeGroupNorm(const GroupNormAttrs& attrs, Inputs inputs) {
  RequireRank(inputs[0][0], "x", 2, kMaxRank);
  const Operand x = FromFormat(Floats(inputs[0]), attrs.data_format);
  const Dim channels = x.meta().dims[1];
  Require(attrs.groups > 0 && (!channels.is_number() || channels.number() % attrs.groups == 0),
          "groups = ", attrs.groups, " must divide the number of channels, ", channels);
  composite::RequireMultiple(x, 1, attrs.groups);
  const auto [y, mean, variance] = NormalizeGroups(x, attrs.groups, attrs.epsilon, inputs);
  return {{ToFormat(y, attrs.data_format)}, {mean}, {variance}};
}

OperandLists DecomposeInstanceNorm(const InstanceNormAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  RequireRank(x, "x", 2, kMaxRank);
  const auto outputs = [&](const auto& normalized) -> OperandLists {
    const auto& [y, mean, variance] = normalized;
    return {{y}, {MergeAxes(mean, 0, 1)}, {math::Rsqrt(MergeAxes(variance, 0, 1) + attrs.epsilon)}};
  };
  const Dim channels = x.meta().dims[1];
  if (!channels.is_number() || channels == 0 || channels.number() > INT32_MAX)
    return outputs(NormalizeGroups(x, Size(x, 1), attrs.epsilon, inputs));
  // group_norm has a kernel for each layout, but the number of its groups is an attribute.
  return outputs(math::GroupNormAll(
      x, math::First(inputs[InstanceNormAttrs::kScale]),
      math::First(inputs[InstanceNormAttrs::kBias]),
      {.epsilon = attrs.epsilon, .groups = static_cast<int32_t>(channels.number())}));
}

OperandLists DecomposeNorm(const NormAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const Operand norm =
      math::Sqrt(math::Sum(math::Square(x), {attrs.axis}, {.keepdim = true}) + attrs.epsilon);
  return {{x / norm}, {norm}};
}

OperandLists DecomposeSpectralNorm(const SpectralNormAttrs& attrs, Inputs inputs) {
  using A = SpectralNormAttrs;
  constexpr int kMostSteps = 1000;  // Each one adds ops to the program.
  composite::Require(attrs.power_iters >= 0 && attrs.power_iters <= kMostSteps,
                     "power_iters must be from 0 to ", kMostSteps, ", but is ", attrs.power_iters);
  const Operand& weight = composite::Floats(inputs[A::kWeight]);
  composite::RequireRank(weight, "weight", 2, kMaxRank);
  const Operand matrix =
      math::Flatten(composite::MoveAxis(weight, attrs.dim, 0), {.start_axis = 1, .stop_axis = -1});
  const auto unit = [&](const Operand& x) {
    return x / (math::Sqrt(math::Sum(math::Square(x), {})) + attrs.eps);
  };
  Operand u = composite::Flat(inputs[A::kU][0]);
  Operand v = composite::Flat(inputs[A::kV][0]);
  for (int step = 0; step < attrs.power_iters; ++step) {
    v = unit(math::Matmul(u, matrix));
    u = unit(math::Matmul(matrix, v));
  }
  return {{weight / math::Matmul(u, math::Matmul(matrix, v))}};
}

OperandLists DecomposeLrn(const LrnAttrs& attrs, Inputs inputs) {
  Require(attrs.n > 0 && attrs.n % 2 == 1, "n must be positive and odd, but is ", attrs.n);
  const Operand x = composite::Image(Floats(inputs[0]), attrs.data_format);
  const int64_t reach = attrs.n / 2;
  const Operand squares =
      math::Pad(math::Square(x), 0, {.paddings = {0, 0, reach, reach, 0, 0, 0, 0}});
  const Operand sums = math::Sum(composite::Windows(squares, 1, {attrs.n, 1, 1}, 1), {1});
  const Operand mid = sums * attrs.alpha + attrs.k;
  const Operand out = x * math::ElementwisePow(mid, math::Like(x, -attrs.beta));
  return {{ToFormat(out, attrs.data_format)}, {ToFormat(mid, attrs.data_format)}};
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
