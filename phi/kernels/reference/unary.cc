#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/arithmetic.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/lines.h"
#include "proa/phi/kernels/reference/store.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi::reference {
namespace {

// The functions of floats, each computed in double.

double Softplus(double x, double threshold) {
  return x > threshold ? x : std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double Apply(const LogAttrs& attrs, double x) { return std::log(x); }
double Apply(const Log1pAttrs& attrs, double x) { return std::log1p(x); }
double Apply(const Log2Attrs& attrs, double x) { return std::log2(x); }
double Apply(const Log10Attrs& attrs, double x) { return std::log10(x); }
double Apply(const Expm1Attrs& attrs, double x) { return std::expm1(x); }
double Apply(const SinAttrs& attrs, double x) { return std::sin(x); }
double Apply(const CosAttrs& attrs, double x) { return std::cos(x); }
double Apply(const TanAttrs& attrs, double x) { return std::tan(x); }
double Apply(const AsinAttrs& attrs, double x) { return std::asin(x); }
double Apply(const AcosAttrs& attrs, double x) { return std::acos(x); }
double Apply(const AtanAttrs& attrs, double x) { return std::atan(x); }
double Apply(const SinhAttrs& attrs, double x) { return std::sinh(x); }
double Apply(const CoshAttrs& attrs, double x) { return std::cosh(x); }
double Apply(const RsqrtAttrs& attrs, double x) { return 1 / std::sqrt(x); }
double Apply(const ReciprocalAttrs& attrs, double x) { return 1 / x; }
double Apply(const FloorAttrs& attrs, double x) { return std::floor(x); }
double Apply(const CeilAttrs& attrs, double x) { return std::ceil(x); }
double Apply(const TruncAttrs& attrs, double x) { return std::trunc(x); }
double Apply(const EluAttrs& attrs, double x) { return x > 0 ? x : attrs.alpha * std::expm1(x); }
double Apply(const MishAttrs& attrs, double x) { return x * std::tanh(Softplus(x, attrs.lambda)); }

double Apply(const SoftplusAttrs& attrs, double x) {
  return Softplus(attrs.beta * x, attrs.threshold) / attrs.beta;
}

bool Holds(const IsnanAttrs& attrs, double x) { return std::isnan(x); }
bool Holds(const IsinfAttrs& attrs, double x) { return std::isinf(x); }
bool Holds(const IsfiniteAttrs& attrs, double x) { return std::isfinite(x); }

template <typename T, typename Function>
absl::Status Map(const KernelArgs& args, Function function) {
  const T* x = args.inputs[0].as<T>();
  auto* out = args.outputs[0].as<decltype(function(T{}))>();
  std::transform(x, x + args.outputs[0].numel(), out, function);
  return absl::OkStatus();
}

template <typename T, typename Attrs>
absl::Status FloatFunction(const Attrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [&](T x) { return static_cast<T>(Apply(attrs, x)); });
}

template <typename T, typename Attrs>
absl::Status Classify(const Attrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [&](T x) { return Holds(attrs, Convert<double>(x)); });
}

template <typename Attrs>
absl::Status Unchanged(const Attrs& attrs, const KernelArgs& args) {
  StoreAll(args.inputs[0], args.outputs[0]);
  return absl::OkStatus();
}

template <typename T>
absl::Status Square(const SquareAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [](T x) { return Times()(x, x); });
}

template <typename T>
absl::Status Sign(const SignAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [](T x) { return std::isnan(x) ? x : static_cast<T>((x > 0) - (x < 0)); });
}

template <typename T>
absl::Status Round(const RoundAttrs& attrs, const KernelArgs& args) {
  if (std::is_integral_v<T> && attrs.decimals >= 0) return Unchanged(attrs, args);
  // A float is scaled in its own precision, which decides what counts as a tie.
  using Real = std::conditional_t<std::is_integral_v<T>, long double, T>;
  const Real scale = std::pow(Real{10}, std::abs(static_cast<Real>(attrs.decimals)));
  return Map<T>(args, [&](T element) {
    const auto x = static_cast<Real>(element);
    const Real steps = std::nearbyint(attrs.decimals < 0 ? x / scale : x * scale);
    if (!std::isfinite(steps)) return element;
    if (steps == 0) return static_cast<T>(steps);
    return static_cast<T>(std::clamp<Real>(attrs.decimals < 0 ? steps * scale : steps / scale,
                                           std::numeric_limits<T>::lowest(),
                                           std::numeric_limits<T>::max()));
  });
}

template <typename T>
absl::Status BitwiseNot(const BitwiseNotAttrs& attrs, const KernelArgs& args) {
  return Map<T>(
      args, std::conditional_t<std::is_same_v<T, bool>, std::logical_not<T>, std::bit_not<T>>());
}

void ForEachBroadcastRow(const KernelArgs& args,
                         absl::FunctionRef<void(const StridedLoop::Row&)> visit) {
  const absl::Span<const int64_t> shape = args.outputs[0].shape;
  StridedLoop(shape, BroadcastStrides(args.inputs[0].shape, shape.size()),
              BroadcastStrides(args.inputs[1].shape, shape.size()))
      .ForEachRow(visit);
}

// By pointer, so that there is one loop for each type and not for each op.
template <typename T, typename Result>
absl::Status Zip(const KernelArgs& args, Result (*function)(T, T)) {
  const T* x = args.inputs[0].as<T>();
  const T* y = args.inputs[1].as<T>();
  auto* out = args.outputs[0].as<Result>();
  ForEachBroadcastRow(args, [&](const StridedLoop::Row& row) {
    for (int64_t i = 0; i < row.length; ++i) {
      out[row.first + i] = function(x[row.a(i)], y[row.b(i)]);
    }
  });
  return absl::OkStatus();
}

template <typename T, typename Attrs, typename Operator>
absl::Status Bitwise(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T, T>(args, [](T x, T y) { return static_cast<T>(Operator()(x, y)); });
}

template <typename T>
absl::Status LogicalXor(const LogicalXorAttrs& attrs, const KernelArgs& args) {
  return Zip<T, bool>(args, [](T x, T y) { return Convert<bool>(x) != Convert<bool>(y); });
}

template <typename T>
T Power(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    // A fraction is cut to 0.
    if (y < 0 && x != 1 && x != -1) return 0;
    T power = 1;
    for (; y != 0; y /= 2) {
      if (y % 2 != 0) power = Times()(power, x);
      x = Times()(x, x);
    }
    return power;
  } else {
    return std::pow(x, y);
  }
}

template <typename T>
absl::Status ElementwisePow(const ElementwisePowAttrs& attrs, const KernelArgs& args) {
  return Zip(args, Power<T>);
}

template <typename T>
struct Division {
  T quotient;
  T remainder;
};

template <typename T>
Division<T> DivideDown(T x, T y) {
  Division<T> result;
  if constexpr (std::is_integral_v<T>) {
    if (y == -1) return {Times()(x, y), 0};
    result = {x / y, x % y};
  } else {
    if (y == 0) return {x / y, std::fmod(x, y)};
    // floor(x / y) would be one too many where the division rounds up to an integer.
    result.remainder = std::fmod(x, y);
    result.quotient = std::nearbyint((x - result.remainder) / y);
  }
  if (result.remainder == 0 || (result.remainder < 0) == (y < 0)) return result;
  return {result.quotient - 1, result.remainder + y};
}

template <typename T, typename Attrs, T Division<T>::* kPart>
absl::Status Divide(const Attrs& attrs, const KernelArgs& args) {
  if constexpr (std::is_integral_v<T>) {
    const TensorView& y = args.inputs[Attrs::kY];
    const absl::Span<const T> divisors(y.as<T>(), y.numel());
    if (const T* zero = std::ranges::find(divisors, T{0}); zero != divisors.end()) {
      return Invalid("integer division by zero: element ", zero - divisors.begin(), " of y is 0");
    }
  }
  return Zip<T, T>(args, [](T x, T y) { return DivideDown(x, y).*kPart; });
}

absl::Status AddN(const AddNAttrs& attrs, const KernelArgs& args) {
  const absl::Span<const TensorView> terms = args.inputs.list(AddNAttrs::kInputs);
  const TensorView& out = args.outputs[AddNAttrs::kOut];
  StoreAll(terms.front(), out);
  const Merge add = AdditionOf(out.dtype);
  for (const TensorView& term : terms.subspan(1)) add(term.data, out.numel(), out.data);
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
void RegisterForFloat(KernelRegistry& registry) {
  using Functions = TypeList<LogAttrs, Log1pAttrs, Log2Attrs, Log10Attrs, Expm1Attrs, SinAttrs,
                             CosAttrs, TanAttrs, AsinAttrs, AcosAttrs, AtanAttrs, SinhAttrs,
                             CoshAttrs, RsqrtAttrs, ReciprocalAttrs, FloorAttrs, CeilAttrs,
                             TruncAttrs, EluAttrs, MishAttrs, SoftplusAttrs>;
  const KernelKey key{.dtype = kDTypeOf<T>};
  ForEachType(Functions{}, [&]<typename Attrs>() { registry.Add(key, FloatFunction<T, Attrs>); });
  registry.Add(key, LogSoftmax<T>);
}

template <typename T>
void RegisterForNumber(KernelRegistry& registry) {
  const KernelKey key{.dtype = kDTypeOf<T>};
  registry.Add(key, Classify<T, IsnanAttrs>);
  registry.Add(key, Classify<T, IsinfAttrs>);
  registry.Add(key, Classify<T, IsfiniteAttrs>);
  registry.Add(key, Square<T>);
  registry.Add(key, Sign<T>);
  registry.Add(key, Round<T>);
  registry.Add(key, LogicalXor<T>);
  registry.Add(key, ElementwisePow<T>);
  registry.Add(key, Divide<T, FloorDivideAttrs, &Division<T>::quotient>);
  registry.Add(key, Divide<T, RemainderAttrs, &Division<T>::remainder>);
}

template <typename T>
void RegisterForBits(KernelRegistry& registry) {
  const KernelKey key{.dtype = kDTypeOf<T>};
  registry.Add(key, Bitwise<T, BitwiseAndAttrs, std::bit_and<>>);
  registry.Add(key, Bitwise<T, BitwiseOrAttrs, std::bit_or<>>);
  registry.Add(key, Bitwise<T, BitwiseXorAttrs, std::bit_xor<>>);
  registry.Add(key, BitwiseNot<T>);
  registry.Add(key, Unchanged<FloorAttrs>);
  registry.Add(key, Unchanged<CeilAttrs>);
  registry.Add(key, Unchanged<TruncAttrs>);
}

}  // namespace

void RegisterUnaryKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() { RegisterForFloat<T>(registry); });
  ForEachType(NumberTypes{}, [&]<typename T>() { RegisterForNumber<T>(registry); });
  ForEachType(TypeList<bool, uint8_t, int8_t, int16_t, int32_t, int64_t>{},
              [&]<typename T>() { RegisterForBits<T>(registry); });
  registry.Add({.dtype = DType::kBool}, LogicalXor<bool>);
  registry.Add({}, AddN);
}

}  // namespace proa::phi::reference
