#include <algorithm>
#include <cmath>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/norm_ops.h"

namespace proa::phi::reference {
namespace {

// The elements that are normalized together: `runs` runs of `length`, which lie `stride` apart.
struct Group {
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (int64_t run = 0; run < runs && length > 0; ++run) {
      for (int64_t i = 0; i < length; ++i) visit(first + run * stride + i);
    }
  }

  int64_t first;
  int64_t length;
  int64_t runs = 1;
  int64_t stride = 0;
};

struct Moments {
  double mean = 0;
  double variance = 0;
};

template <typename T>
Moments MomentsOf(const T* x, const Group& group) {
  const auto count = static_cast<double>(group.runs * group.length);
  Moments moments;
  group.ForEach([&](int64_t i) { moments.mean += x[i]; });
  moments.mean /= count;
  group.ForEach(
      [&](int64_t i) { moments.variance += (x[i] - moments.mean) * (x[i] - moments.mean); });
  moments.variance /= count;
  return moments;
}

template <typename T>
double ElementOr(const TensorView* tensor, int64_t index, double absent) {
  return tensor == nullptr ? absent : tensor->as<const T>()[index];
}

template <typename T>
void StoreIfUsed(const TensorView& out, int64_t index, double value) {
  if (out.data != nullptr) out.as<T>()[index] = static_cast<T>(value);
}

template <typename T>
absl::Status BatchNorm(const BatchNormAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormAttrs;
  const TensorView& input = args.inputs[A::kX];
  const T* x = input.as<const T>();
  T* out = args.outputs[A::kOut].as<T>();
  // Of the formats that the rule takes, those that end in C have the channels last.
  const int axis =
      attrs.data_format.ends_with('C') && attrs.data_format != "NC" ? input.rank() - 1 : 1;
  const int64_t channels = input.dim(axis);
  const int64_t inner = Product(input.shape.subspan(axis + 1));
  const bool by_batch = !attrs.use_global_stats && (!attrs.is_test || attrs.trainable_statistics);
  // One value for each channel has no spread. As in Paddle, it passes through and changes nothing.
  const bool passes = by_batch && input.numel() == channels;
  const bool frozen = !by_batch || passes || input.numel() == 0;
  for (int64_t c = 0; c < channels; ++c) {
    const Group group{c * inner, inner, Product(input.shape.first(axis)), channels * inner};
    const Moments running{args.inputs[A::kMean].as<const T>()[c],
                          args.inputs[A::kVariance].as<const T>()[c]};
    const Moments used = frozen ? running : MomentsOf(x, group);
    const double inverse = 1 / std::sqrt(used.variance + attrs.epsilon);
    const double scale = inverse * ElementOr<T>(args.inputs.optional(A::kScale), c, 1);
    const double bias = ElementOr<T>(args.inputs.optional(A::kBias), c, 0);
    group.ForEach([&](int64_t i) {
      out[i] = passes ? x[i] : static_cast<T>((x[i] - used.mean) * scale + bias);
    });

    const auto update = [&](double old, double now) {
      return frozen ? old : old * attrs.momentum + now * (1.0 - attrs.momentum);
    };
    StoreIfUsed<T>(args.outputs[A::kMeanOut], c, update(running.mean, used.mean));
    StoreIfUsed<T>(args.outputs[A::kVarianceOut], c, update(running.variance, used.variance));
    StoreIfUsed<T>(args.outputs[A::kSavedMean], c, used.mean);
    StoreIfUsed<T>(args.outputs[A::kSavedVariance], c, inverse);
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status LayerNorm(const LayerNormAttrs& attrs, const KernelArgs& args) {
  using A = LayerNormAttrs;
  const TensorView& input = args.inputs[A::kX];
  const T* x = input.as<const T>();
  T* out = args.outputs[A::kOut].as<T>();
  const TensorView* scale = args.inputs.optional(A::kScale);
  const TensorView* bias = args.inputs.optional(A::kBias);
  const int64_t rows = args.outputs[A::kMean].numel();
  const int64_t length = input.numel() / rows;
  for (int64_t row = 0; row < rows; ++row) {
    const auto [mean, variance] = MomentsOf(x, {row * length, length});
    const double inverse = 1 / std::sqrt(variance + attrs.epsilon);
    for (int64_t i = 0; i < length; ++i) {
      const double normal = (x[row * length + i] - mean) * inverse;
      out[row * length + i] =
          static_cast<T>(normal * ElementOr<T>(scale, i, 1) + ElementOr<T>(bias, i, 0));
    }
    StoreIfUsed<T>(args.outputs[A::kMean], row, mean);
    StoreIfUsed<T>(args.outputs[A::kVariance], row, variance);
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status FusedLayerNorm(const FusedBiasResidualLayernormAttrs& attrs, const KernelArgs& args) {
  using A = FusedBiasResidualLayernormAttrs;
  const TensorView& x = args.inputs[A::kX];
  const TensorView* weight = args.inputs.optional(A::kNormWeight);
  const TensorView* shift = args.inputs.optional(A::kNormBias);
  const int64_t rows = args.outputs[A::kMean].numel();
  const int64_t length = x.numel() / rows;
  for (int64_t row = 0; row < rows; ++row) {
    T* out = args.outputs[A::kOut].as<T>() + row * length;
    for (int64_t i = 0, at = row * length; i < length; ++i, ++at) {
      out[i] = static_cast<T>(
          x.as<const T>()[at] + ElementOr<T>(args.inputs.optional(A::kBias), i, 0) +
          attrs.residual_alpha * ElementOr<T>(args.inputs.optional(A::kResidual), at, 0));
      StoreIfUsed<T>(args.outputs[A::kResidualOut], at, out[i]);
    }
    const auto [mean, variance] = MomentsOf(out, {0, length});
    StoreIfUsed<float>(args.outputs[A::kMean], row, mean);
    StoreIfUsed<float>(args.outputs[A::kVariance], row, variance);
    if (weight == nullptr && shift == nullptr) continue;
    const double inverse = 1 / std::sqrt(variance + attrs.epsilon);
    for (int64_t i = 0; i < length; ++i) {
      out[i] = static_cast<T>((out[i] - mean) * inverse * ElementOr<T>(weight, i, 1) +
                              ElementOr<T>(shift, i, 0));
    }
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterNormKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, BatchNorm<T>);
    registry.Add(key, LayerNorm<T>);
    registry.Add(key, FusedLayerNorm<T>);
  });
}

}  // namespace proa::phi::reference
