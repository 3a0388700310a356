#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/store.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi::reference {
namespace {

using ArithmeticTypes = TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t, float, double>;

// Integers are computed unsigned, where overflow wraps.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <typename T, typename Operator>
T Wrap(T x, Operator op, T y) {
  return static_cast<T>(op(static_cast<Wrapping<T>>(x), static_cast<Wrapping<T>>(y)));
}

template <typename T>
T Quotient(T x, T y) {
  if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    if (y == -1) return Wrap(T{0}, std::minus(), x);
  }
  return static_cast<T>(x / y);
}

template <typename T>
T IntegerPower(T x, int64_t exponent) {
  T power = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) power = Wrap(power, std::multiplies(), x);
    x = Wrap(x, std::multiplies(), x);
  }
  return power;
}

// Models bound integers by floats far outside their range, to mean no bound.
template <typename T>
T Saturate(const Scalar& value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::clamp<int64_t>(value.as<int64_t>(), std::numeric_limits<T>::min(),
                                              std::numeric_limits<T>::max()));
  } else {
    return value.as<T>();
  }
}

template <typename T, typename Function>
absl::Status Map(const KernelArgs& args, Function function) {
  const T* x = args.inputs[0].as<T>();
  auto* out = args.outputs[0].as<decltype(function(T{}))>();
  const int64_t count = args.outputs[0].numel();
  for (int64_t i = 0; i < count; ++i) out[i] = function(x[i]);
  return absl::OkStatus();
}

void ForEachBroadcastRow(const KernelArgs& args,
                         absl::FunctionRef<void(const StridedLoop::Row&)> visit) {
  const absl::Span<const int64_t> shape = args.outputs[0].shape;
  StridedLoop(shape, BroadcastStrides(args.inputs[0].shape, shape.size()),
              BroadcastStrides(args.inputs[1].shape, shape.size()))
      .ForEachRow(visit);
}

template <typename T, typename Function>
absl::Status Zip(const KernelArgs& args, Function function) {
  const T* x = args.inputs[0].as<T>();
  const T* y = args.inputs[1].as<T>();
  auto* out = args.outputs[0].as<decltype(function(T{}, T{}))>();
  ForEachBroadcastRow(args, [&](const StridedLoop::Row& row) {
    for (int64_t i = 0; i < row.length; ++i) {
      out[row.first + i] = function(x[row.a(i)], y[row.b(i)]);
    }
  });
  return absl::OkStatus();
}

template <typename T, typename Attrs, typename Operator>
absl::Status Arithmetic(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, [](T x, T y) { return Wrap(x, Operator(), y); });
}

template <typename T, typename Attrs, typename Predicate>
absl::Status Compare(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, Predicate());
}

template <typename T>
absl::Status Divide(const DivideAttrs& attrs, const KernelArgs& args) {
  if constexpr (std::is_integral_v<T>) {
    const TensorView& y = args.inputs[DivideAttrs::kY];
    const absl::Span<const T> divisors(y.as<T>(), y.numel());
    if (const T* zero = std::ranges::find(divisors, T{0}); zero != divisors.end()) {
      return Invalid("integer division by zero: element ", zero - divisors.begin(), " of y is 0");
    }
  }
  return Zip<T>(args, Quotient<T>);
}

template <typename T>
absl::Status Maximum(const MaximumAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, [](T x, T y) { return x < y || std::isnan(y) ? y : x; });
}

template <typename T>
absl::Status Minimum(const MinimumAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, [](T x, T y) { return y < x || std::isnan(y) ? y : x; });
}

template <typename T>
absl::Status LogicalNot(const LogicalNotAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, std::logical_not<T>());
}

template <typename T>
absl::Status Abs(const AbsAttrs& attrs, const KernelArgs& args) {
  if constexpr (std::is_integral_v<T>) {
    return Map<T>(args, [](T x) { return x > 0 ? x : Wrap(T{0}, std::minus(), x); });
  } else {
    return Map<T>(args, [](T x) { return std::abs(x); });
  }
}

template <typename T>
absl::Status Exp(const ExpAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [](T x) { return std::exp(x); });
}

template <typename T>
absl::Status Sqrt(const SqrtAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [](T x) { return std::sqrt(x); });
}

template <typename T>
absl::Status Erf(const ErfAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [](T x) { return std::erf(x); });
}

template <typename T>
absl::Status Pow(const PowAttrs& attrs, const KernelArgs& args) {
  if constexpr (std::is_integral_v<T>) {
    const auto y = attrs.y.as<int64_t>();
    if (y < 0) return Invalid("the exponent of an integer must not be negative, but is ", y);
    return Map<T>(args, [y](T x) { return IntegerPower(x, y); });
  } else {
    return Map<T>(args, [y = attrs.y.as<T>()](T x) { return std::pow(x, y); });
  }
}

template <typename T>
absl::Status Scale(const ScaleAttrs& attrs, const KernelArgs& args) {
  const T scale = args.inputs[ScaleAttrs::kScale].ScalarAt(0).as<T>();
  const T bias = attrs.bias.as<T>();
  return Map<T>(args, [=, after = attrs.bias_after_scale](T x) {
    return after ? Wrap(Wrap(scale, std::multiplies(), x), std::plus(), bias)
                 : Wrap(scale, std::multiplies(), Wrap(x, std::plus(), bias));
  });
}

template <typename T>
absl::Status Clip(const ClipAttrs& attrs, const KernelArgs& args) {
  const Scalar min = args.inputs[ClipAttrs::kMin].ScalarAt(0);
  const Scalar max = args.inputs[ClipAttrs::kMax].ScalarAt(0);
  const T low = Saturate<T>(min);
  const T high = Saturate<T>(max);
  if (low > high || std::isnan(min.as<double>()) || std::isnan(max.as<double>())) {
    return Invalid("min must be at most max, but they are ", min.as<double>(), " and ",
                   max.as<double>());
  }
  return Map<T>(args, [=](T x) { return std::clamp(x, low, high); });
}

absl::Status Cast(const CastAttrs& attrs, const KernelArgs& args) {
  StoreAll(args.inputs[CastAttrs::kX], args.outputs[CastAttrs::kOut]);
  return absl::OkStatus();
}

// The ops that take bool too. Its sum is "or", and its product "and".
template <typename T>
void RegisterForBoolOrNumber(KernelRegistry& registry) {
  const KernelKey key{.dtype = kDTypeOf<T>};
  registry.Add(key, Arithmetic<T, AddAttrs, std::plus<>>);
  registry.Add(key, Arithmetic<T, MultiplyAttrs, std::multiplies<>>);
  registry.Add(key, Compare<T, EqualAttrs, std::equal_to<T>>);
  registry.Add(key, Compare<T, NotEqualAttrs, std::not_equal_to<T>>);
  registry.Add(key, Compare<T, LessThanAttrs, std::less<T>>);
  registry.Add(key, Compare<T, LessEqualAttrs, std::less_equal<T>>);
  registry.Add(key, Compare<T, GreaterThanAttrs, std::greater<T>>);
  registry.Add(key, Compare<T, GreaterEqualAttrs, std::greater_equal<T>>);
  registry.Add(key, Compare<T, LogicalAndAttrs, std::logical_and<T>>);
  registry.Add(key, Compare<T, LogicalOrAttrs, std::logical_or<T>>);
  registry.Add(key, LogicalNot<T>);
}

}  // namespace

void RegisterElementwiseKernels(KernelRegistry& registry) {
  RegisterForBoolOrNumber<bool>(registry);
  ForEachType(ArithmeticTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    RegisterForBoolOrNumber<T>(registry);
    registry.Add(key, Arithmetic<T, SubtractAttrs, std::minus<>>);
    registry.Add(key, Divide<T>);
    registry.Add(key, Scale<T>);
  });
  ForEachType(NumberTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Maximum<T>);
    registry.Add(key, Minimum<T>);
    registry.Add(key, Abs<T>);
    registry.Add(key, Pow<T>);
    registry.Add(key, Clip<T>);
  });
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Exp<T>);
    registry.Add(key, Sqrt<T>);
    registry.Add(key, Erf<T>);
  });
  registry.Add({}, Cast);
}

}  // namespace proa::phi::reference
