#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/activation_ops.h"

namespace proa::phi::reference {
namespace {

// Each is computed in double. The comparisons are so ordered that NaN passes through.

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

double Activate(const ReluAttrs& attrs, double x) { return x < 0 ? 0 : x; }
double Activate(const Relu6Attrs& attrs, double x) { return std::clamp(x, 0.0, 6.0); }
double Activate(const SigmoidAttrs& attrs, double x) { return Logistic(x); }
double Activate(const TanhAttrs& attrs, double x) { return std::tanh(x); }
double Activate(const SwishAttrs& attrs, double x) { return x * Logistic(x); }
double Activate(const SiluAttrs& attrs, double x) { return x * Logistic(x); }

double Activate(const LeakyReluAttrs& attrs, double x) {
  return x > 0 ? x : attrs.negative_slope * x;
}

double Activate(const HardsigmoidAttrs& attrs, double x) {
  return std::clamp((attrs.slope * x) + attrs.offset, 0.0, 1.0);
}

double Activate(const HardswishAttrs& attrs, double x) {
  return x * (std::clamp(x + 3, 0.0, 6.0) / 6);
}

double Activate(const GeluAttrs& attrs, double x) {
  if (!attrs.approximate) return x / 2 * std::erfc(-x / std::numbers::sqrt2);
  constexpr double kSqrt2OverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / 2 * (1 + std::tanh(kSqrt2OverPi * (x + (0.044715 * x * x * x))));
}

template <typename T, typename Attrs>
absl::Status Activation(const Attrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[Attrs::kX].template as<T>();
  T* out = args.outputs[Attrs::kOut].template as<T>();
  const int64_t count = args.outputs[Attrs::kOut].numel();
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(Activate(attrs, x[i]));
  return absl::OkStatus();
}

template <typename T>
absl::Status Prelu(const PreluAttrs& attrs, const KernelArgs& args) {
  const TensorView& input = args.inputs[PreluAttrs::kX];
  const T* x = input.as<T>();
  const T* alpha = args.inputs[PreluAttrs::kAlpha].as<T>();
  T* out = args.outputs[PreluAttrs::kOut].as<T>();
  // In every mode the slopes come round in turn, each for a run of elements.
  const int64_t slopes = args.inputs[PreluAttrs::kAlpha].numel();
  const bool planar = attrs.mode == "channel" && attrs.data_format.starts_with("NC");
  const int64_t run = planar ? Product(input.shape.subspan(2)) : 1;
  const int64_t count = input.numel();
  for (int64_t i = 0; i < count; ++i) out[i] = x[i] > 0 ? x[i] : alpha[i / run % slopes] * x[i];
  return absl::OkStatus();
}

template <typename T>
void SoftmaxLine(const T* x, int64_t size, int64_t stride, T* out) {
  double greatest = -std::numeric_limits<double>::infinity();
  for (int64_t i = 0; i < size; ++i) greatest = std::max<double>(greatest, x[i * stride]);
  double sum = 0;
  for (int64_t i = 0; i < size; ++i) sum += std::exp(x[i * stride] - greatest);
  for (int64_t i = 0; i < size; ++i) {
    out[i * stride] = static_cast<T>(std::exp(x[i * stride] - greatest) / sum);
  }
}

template <typename T>
absl::Status Softmax(const SoftmaxAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SoftmaxAttrs::kX];
  T* out = args.outputs[SoftmaxAttrs::kOut].as<T>();
  PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axis, x.rank()));
  const int64_t size = x.rank() == 0 ? 1 : x.dim(axis);
  const int64_t inner = Product(x.shape.subspan(axis)) / size;
  for (int64_t block = 0; block < x.numel(); block += size * inner) {
    for (int64_t i = block; i < block + inner; ++i)
      SoftmaxLine(x.as<T>() + i, size, inner, out + i);
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterActivationKernels(KernelRegistry& registry) {
  using Activations = TypeList<ReluAttrs, Relu6Attrs, LeakyReluAttrs, SigmoidAttrs, TanhAttrs,
                               HardsigmoidAttrs, HardswishAttrs, SwishAttrs, SiluAttrs, GeluAttrs>;
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    ForEachType(Activations{}, [&]<typename Attrs>() { registry.Add(key, Activation<T, Attrs>); });
    registry.Add(key, Prelu<T>);
    registry.Add(key, Softmax<T>);
  });
}

}  // namespace proa::phi::reference
