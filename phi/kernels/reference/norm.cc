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
  const bool frozen = attrs.use_global_stats || (attrs.is_test && !attrs.trainable_statistics) ||
                      input.numel() == 0;
  for (int64_t c = 0; c < channels; ++c) {
    const Group group{c * inner, inner, Product(input.shape.first(axis)), channels * inner};
    const Moments running{args.inputs[A::kMean].as<const T>()[c],
                          args.inputs[A::kVariance].as<const T>()[c]};
    const Moments used = frozen ? running : MomentsOf(x, group);
    const double inverse = 1 / std::sqrt(used.variance + attrs.epsilon);
    const double scale = inverse * ElementOr<T>(args.inputs.optional(A::kScale), c, 1);
    const double bias = ElementOr<T>(args.inputs.optional(A::kBias), c, 0);
    group.ForEach([&](int64_t i) { out[i] = static_cast<T>((x[i] - used.mean) * scale + bias); });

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

absl::Status CheckDropout(const DropoutAttrs& attrs, const TensorView& probability) {
  const auto p = probability.ScalarAt(0).as<double>();
  if (!(p >= 0 && p <= 1)) return Invalid("p must be from 0 to 1, but is ", p);
  if (attrs.is_test || p == 0) return absl::OkStatus();
  return Unsupported("dropout in training mode is not supported: export the model after eval()");
}

template <typename T>
class Dropout final : public UnshapedKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    const auto& attrs = args.op.as<DropoutAttrs>();
    const Tensor& p = args.inputs[DropoutAttrs::kP].constant;
    if (p.defined()) PROA_RETURN_IF_ERROR(CheckDropout(attrs, p.view()));
    return std::make_unique<Dropout>(attrs);
  }

  explicit Dropout(DropoutAttrs attrs) : attrs_(std::move(attrs)) {}

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& p = args.inputs[DropoutAttrs::kP];
    PROA_RETURN_IF_ERROR(CheckDropout(attrs_, p));
    const T kept = attrs_.mode == "upscale_in_train" ? 1 : 1 - p.ScalarAt(0).as<float>();
    const TensorView& x = args.inputs[DropoutAttrs::kX];
    std::transform(x.as<const T>(), x.as<const T>() + x.numel(),
                   args.outputs[DropoutAttrs::kOut].as<T>(), [&](T value) { return value * kept; });
    const TensorView& mask = args.outputs[DropoutAttrs::kMask];
    if (mask.data != nullptr) std::fill_n(mask.as<uint8_t>(), mask.numel(), 1);
    return absl::OkStatus();
  }

 private:
  DropoutAttrs attrs_;
};

}  // namespace

void RegisterNormKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, BatchNorm<T>);
    registry.Add(key, LayerNorm<T>);
    registry.Add(DropoutAttrs::Def(), {.key = key, .prepare = Dropout<T>::Prepare});
  });
}

}  // namespace proa::phi::reference
