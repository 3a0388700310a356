#include <algorithm>
#include <string_view>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/norm_ops.h"

namespace proa::phi::cuda {
namespace {

Channels ChannelsOf(const TensorView& x, std::string_view format) {
  // Of the formats that the rule takes, those that end in C have the channels last.
  const int axis = format.ends_with('C') && format != "NC" ? x.rank() - 1 : 1;
  return {x.dim(axis), Product(x.shape.subspan(axis + 1))};
}

size_t BytesOfStatistics(const BatchNormAttrs&, const BindArgs& args) {
  return 2 * AlignUp(args.inputs[BatchNormAttrs::kMean].bytes());
}

absl::Status BatchNorm(const BatchNormAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormAttrs;
  const auto in = [&](int input) { return ArrayOf(args.inputs.optional(input)); };
  const auto out = [&](int output) { return ArrayOf(args.outputs[output]); };
  const TensorView& x = args.inputs[A::kX];
  const Channels channels = ChannelsOf(x, attrs.data_format);
  Scratch scratch(args.scratch);
  const Floats mean = out(A::kSavedMean) ? out(A::kSavedMean) : scratch.Take(channels.count);
  const Floats inverse =
      out(A::kSavedVariance) ? out(A::kSavedVariance) : scratch.Take(channels.count);
  const bool by_batch = !attrs.use_global_stats && (!attrs.is_test || attrs.trainable_statistics);
  // One value for each channel passes through, as in the reference kernel.
  const bool passes = by_batch && x.numel() == channels.count;
  const bool frozen = !by_batch || passes || x.numel() == 0;
  PROA_RETURN_IF_ERROR(Launch(
      BatchStatisticsJob{channels.count, frozen ? 0 : x.numel() / channels.count, channels, frozen,
                         attrs.momentum, attrs.epsilon, in(A::kX), in(A::kMean), in(A::kVariance),
                         out(A::kMeanOut), out(A::kVarianceOut), mean, inverse}));
  if (passes) return CopyAll(x, args.outputs[A::kOut]);
  return Launch(BatchNormJob{x.numel(), channels, in(A::kX), mean, inverse, in(A::kScale),
                             in(A::kBias), out(A::kOut)});
}

absl::Status LayerNorm(const LayerNormAttrs& attrs, const KernelArgs& args) {
  using A = LayerNormAttrs;
  const auto in = [&](int input) { return ArrayOf(args.inputs.optional(input)); };
  const auto out = [&](int output) { return ArrayOf(args.outputs[output]); };
  const int64_t rows = out(A::kMean).size;
  return Launch(LayerNormJob{rows, in(A::kX).size / rows, attrs.epsilon, in(A::kX), in(A::kScale),
                             in(A::kBias), out(A::kOut), out(A::kMean), out(A::kVariance)});
}

// The two list their operands alike.
absl::Status NormGrad(Normalized norm, bool frozen, const KernelArgs& args) {
  using A = BatchNormGradAttrs;
  const auto in = [&](int input) { return ArrayOf(args.inputs.optional(input)); };
  const auto out = [&](int output) { return ArrayOf(args.outputs[output]); };
  norm.x = in(A::kX);
  norm.mean = in(A::kSavedMean);
  norm.spread = in(A::kSavedVariance);
  norm.out_grad = in(A::kOutGrad);
  const auto width = [&](const Channels& each) {
    return norm.x.size / std::max<int64_t>(each.count, 1);
  };
  if (out(A::kXGrad)) {
    PROA_RETURN_IF_ERROR(Launch(NormInputGradJob{norm.sets.count, width(norm.sets), norm, frozen,
                                                 in(A::kScale), out(A::kXGrad)}));
  }
  if (!out(A::kScaleGrad) && !out(A::kBiasGrad)) return absl::OkStatus();
  return Launch(NormParameterGradJob{norm.parameters.count, width(norm.parameters), norm,
                                     out(A::kScaleGrad), out(A::kBiasGrad)});
}

absl::Status BatchNormGrad(const BatchNormGradAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormGradAttrs;
  const Channels channels = ChannelsOf(args.inputs[0], attrs.data_format);
  if (!attrs.use_global_stats && args.inputs[A::kX].numel() == channels.count) {
    PROA_RETURN_IF_ERROR(Zero(args.outputs[A::kScaleGrad]));
    PROA_RETURN_IF_ERROR(Zero(args.outputs[A::kBiasGrad]));
    if (args.outputs[A::kXGrad].data == nullptr) return absl::OkStatus();
    return CopyAll(args.inputs[A::kOutGrad], args.outputs[A::kXGrad]);
  }
  return NormGrad({.sets = channels, .parameters = channels, .is_inverse = true},
                  attrs.use_global_stats, args);
}

absl::Status LayerNormGrad(const LayerNormGradAttrs& attrs, const KernelArgs& args) {
  const int64_t rows = args.inputs[LayerNormGradAttrs::kMean].numel();
  const int64_t length = args.outputs[LayerNormGradAttrs::kBiasGrad].numel();
  return NormGrad({.sets = {rows, length}, .parameters = {length, 1}, .epsilon = attrs.epsilon},
                  /*frozen=*/false, args);
}

}  // namespace

void RegisterNormKernels(KernelRegistry& registry) {
  Add(registry, kFloatKey, BatchNorm, BytesOfStatistics);
  Add(registry, kFloatKey, LayerNorm);
  Add(registry, kFloatKey, BatchNormGrad);
  Add(registry, kFloatKey, LayerNormGrad);
}

}  // namespace proa::phi::cuda
