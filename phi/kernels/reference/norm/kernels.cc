#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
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

// Elements that were normalized together. The two norms list their operands alike.
struct NormGroup {
  int64_t count;
  absl::FunctionRef<int64_t(int64_t)> element;
  absl::FunctionRef<int64_t(int64_t)> channel;  // Which scale and bias an element has.
  double mean;
  double inverse;
  bool fixed;  // Whether the statistics are not those of the elements.
};

template <typename T>
void StoreNormGrad(const KernelArgs& args, const NormGroup& group) {
  using A = BatchNormGradAttrs;
  const T* x = args.inputs[A::kX].as<const T>();
  const T* out_grad = args.inputs[A::kOutGrad].as<const T>();
  const TensorView* scale = args.inputs.optional(A::kScale);
  const auto normal = [&](int64_t i) { return (x[group.element(i)] - group.mean) * group.inverse; };
  const auto scaled = [&](int64_t i) {
    return out_grad[group.element(i)] * (scale ? scale->as<const T>()[group.channel(i)] : 1.0);
  };
  T* x_grad = args.outputs[A::kXGrad].as<T>();
  if (x_grad == nullptr) return;
  double mean = 0;
  double moment = 0;
  for (int64_t i = 0; i < group.count; ++i) {
    mean += scaled(i) / static_cast<double>(group.count);
    moment += scaled(i) * normal(i) / static_cast<double>(group.count);
  }
  for (int64_t i = 0; i < group.count; ++i) {
    const double through_statistics = group.fixed ? 0 : mean + normal(i) * moment;
    x_grad[group.element(i)] = static_cast<T>(group.inverse * (scaled(i) - through_statistics));
  }
}

// Writes one channel's scale_grad and bias_grad. term(i) gives an element and its normalized value.
template <typename T>
void SumChannel(const KernelArgs& args, int64_t channel, int64_t count,
                absl::FunctionRef<std::pair<int64_t, double>(int64_t)> term) {
  using A = BatchNormGradAttrs;
  double scale_sum = 0;
  double bias_sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto [element, normal] = term(i);
    const T gradient = args.inputs[A::kOutGrad].as<const T>()[element];
    scale_sum += gradient * normal;
    bias_sum += gradient;
  }
  if (T* out = args.outputs[A::kScaleGrad].as<T>()) out[channel] = static_cast<T>(scale_sum);
  if (T* out = args.outputs[A::kBiasGrad].as<T>()) out[channel] = static_cast<T>(bias_sum);
}

template <typename T>
absl::Status BatchNormGrad(const BatchNormGradAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormGradAttrs;
  const TensorView& x = args.inputs[A::kX];
  const int axis = attrs.data_format.ends_with('C') && attrs.data_format != "NC" ? x.rank() - 1 : 1;
  const int64_t channels = x.dim(axis);
  const int64_t inner = Product(x.shape.subspan(axis + 1));
  if (!attrs.use_global_stats && x.numel() == channels) {  // batch_norm passed x through.
    if (T* out = args.outputs[A::kXGrad].as<T>()) {
      std::copy_n(args.inputs[A::kOutGrad].as<const T>(), channels, out);
    }
    for (const int parameter : {A::kScaleGrad, A::kBiasGrad}) {
      if (T* out = args.outputs[parameter].as<T>()) std::fill_n(out, channels, T{0});
    }
    return absl::OkStatus();
  }
  for (int64_t c = 0; c < channels; ++c) {
    const auto element = [&](int64_t i) { return (i / inner * channels + c) * inner + i % inner; };
    const double mean = args.inputs[A::kSavedMean].as<const T>()[c];
    const double inverse = args.inputs[A::kSavedVariance].as<const T>()[c];
    const int64_t count = x.numel() / channels;
    StoreNormGrad<T>(
        args, {count, element, [&](int64_t) { return c; }, mean, inverse, attrs.use_global_stats});
    SumChannel<T>(args, c, count, [&](int64_t i) {
      return std::pair(element(i), (x.as<const T>()[element(i)] - mean) * inverse);
    });
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status LayerNormGrad(const LayerNormGradAttrs& attrs, const KernelArgs& args) {
  using A = LayerNormGradAttrs;
  const T* x = args.inputs[A::kX].as<const T>();
  const T* mean = args.inputs[A::kMean].as<const T>();
  const T* variance = args.inputs[A::kVariance].as<const T>();
  const auto inverse = [&](int64_t row) {
    return 1 / std::sqrt(static_cast<double>(variance[row]) + attrs.epsilon);
  };
  const int64_t rows = args.inputs[A::kMean].numel();
  const int64_t length = args.outputs[A::kBiasGrad].numel();
  for (int64_t row = 0; row < rows; ++row) {
    StoreNormGrad<T>(args, {length, [&](int64_t i) { return row * length + i; },
                            [](int64_t i) { return i; }, mean[row], inverse(row), false});
  }
  for (int64_t c = 0; c < length; ++c) {
    SumChannel<T>(args, c, rows, [&](int64_t row) {
      const int64_t at = row * length + c;
      return std::pair(at, (static_cast<double>(x[at]) - mean[row]) * inverse(row));
    });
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
    registry.Add(key, BatchNormGrad<T>);
    registry.Add(key, LayerNormGrad<T>);
  });
}

}  // namespace proa::phi::reference
