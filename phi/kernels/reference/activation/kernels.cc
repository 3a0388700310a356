#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/ops/activation_ops.h"

namespace proa::phi::reference {
namespace {

// Each is computed in double. The comparisons are so ordered that NaN passes through.

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

double Softplus(double x, double threshold) {
  return x > threshold ? x : std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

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

double Activate(const EluAttrs& attrs, double x) { return x > 0 ? x : attrs.alpha * std::expm1(x); }

double Activate(const MishAttrs& attrs, double x) {
  return x * std::tanh(Softplus(x, attrs.lambda));
}

double Activate(const SoftplusAttrs& attrs, double x) {
  return Softplus(attrs.beta * x, attrs.threshold) / attrs.beta;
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

template <typename T>
absl::Status LogSoftmax(const LogSoftmaxAttrs& attrs, const KernelArgs& args) {
  const TensorView& input = args.inputs[LogSoftmaxAttrs::kX];
  const Lines lines(input.shape, attrs.axis);
  const int64_t end = lines.size * lines.stride;
  for (int64_t line = 0; line < lines.count(); ++line) {
    const T* x = input.as<T>() + lines.start(line);
    T* out = args.outputs[LogSoftmaxAttrs::kOut].as<T>() + lines.start(line);
    double greatest = -std::numeric_limits<double>::infinity();
    for (int64_t i = 0; i < end; i += lines.stride) greatest = std::max<double>(greatest, x[i]);
    double sum = 0;
    for (int64_t i = 0; i < end; i += lines.stride) sum += std::exp(x[i] - greatest);
    const double log_sum = std::log(sum);
    for (int64_t i = 0; i < end; i += lines.stride) {
      out[i] = static_cast<T>(x[i] - greatest - log_sum);
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status SoftmaxGrad(const SoftmaxGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& softmax = args.inputs[SoftmaxGradAttrs::kOut];
  const T* out = softmax.as<const T>();
  const T* out_grad = args.inputs[SoftmaxGradAttrs::kOutGrad].as<const T>();
  T* x_grad = args.outputs[SoftmaxGradAttrs::kXGrad].as<T>();
  int64_t length = 1;
  int64_t inner = 1;
  if (softmax.rank() > 0) {
    length = softmax.dim(attrs.axis);
    inner = Product(softmax.shape.subspan(attrs.axis + (attrs.axis < 0 ? softmax.rank() : 0) + 1));
  }
  for (int64_t line = 0; line < softmax.numel() / length; ++line) {
    const int64_t first = line / inner * length * inner + line % inner;
    const int64_t end = first + length * inner;
    double average = 0;
    for (int64_t i = first; i < end; i += inner)
      average += static_cast<double>(out[i]) * out_grad[i];
    for (int64_t i = first; i < end; i += inner) {
      x_grad[i] = static_cast<T>(out[i] * (out_grad[i] - average));
    }
  }
  return absl::OkStatus();
}

template <typename T, typename Gradient>
absl::Status MapPairs(const KernelArgs& args, Gradient gradient) {
  const T* first = args.inputs[0].as<const T>();
  std::transform(first, first + args.inputs[0].numel(), args.inputs[1].as<const T>(),
                 args.outputs[0].as<T>(), gradient);
  return absl::OkStatus();
}

template <typename T>
absl::Status ReluGrad(const ReluGradAttrs& /*attrs*/, const KernelArgs& args) {
  return MapPairs<T>(args, [](T out, T out_grad) { return out > 0 ? out_grad : T{0}; });
}

double GeluSlope(double x, bool approximate) {
  constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  constexpr double kCubic = 0.044715;
  if (!approximate) {
    return std::erfc(-x / std::numbers::sqrt2) / 2 + x * kDensity * std::exp(-x * x / 2);
  }
  const double tanh = std::tanh(2 * kDensity * x * (1 + kCubic * x * x));
  return (1 + tanh) / 2 + (1 - tanh * tanh) * x * kDensity * (1 + 3 * kCubic * x * x);
}

template <typename T>
absl::Status GeluGrad(const GeluGradAttrs& attrs, const KernelArgs& args) {
  return MapPairs<T>(args, [&](T x, T out_grad) {
    return static_cast<T>(out_grad * GeluSlope(x, attrs.approximate));
  });
}

}  // namespace

void RegisterActivationKernels(KernelRegistry& registry) {
  using Activations = TypeList<ReluAttrs, Relu6Attrs, LeakyReluAttrs, SigmoidAttrs, TanhAttrs,
                               HardsigmoidAttrs, HardswishAttrs, SwishAttrs, SiluAttrs, GeluAttrs,
                               EluAttrs, MishAttrs, SoftplusAttrs>;
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    ForEachType(Activations{}, [&]<typename Attrs>() { registry.Add(key, Activation<T, Attrs>); });
    registry.Add(key, Prelu<T>);
    registry.Add(key, Softmax<T>);
    registry.Add(key, LogSoftmax<T>);
    registry.Add(key, SoftmaxGrad<T>);
    registry.Add(key, ReluGrad<T>);
    registry.Add(key, GeluGrad<T>);
  });
}

}  // namespace proa::phi::reference
