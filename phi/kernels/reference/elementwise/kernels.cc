#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/elementwise/functions.h"
#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/map.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi::reference {
namespace {

using ArithmeticTypes = TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t, float, double>;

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

template <typename T, typename Attrs, typename Operator>
absl::Status Arithmetic(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, [](T x, T y) { return Wrap(x, Operator(), y); });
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
absl::Status Copysign(const CopysignAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(
      args, +[](T x, T y) -> T {
        if constexpr (std::is_integral_v<T>) {
          return std::signbit(x) == std::signbit(y) ? x : Wrap(T{0}, std::minus(), x);
        } else {
          return std::copysign(x, y);
        }
      });
}

template <typename T>
absl::Status Heaviside(const HeavisideAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, +[](T x, T y) { return x == 0 ? y : static_cast<T>(x > 0); });
}

// Halves have a kernel of their own, since a step in float32 would be rounded away.
template <typename T>
T Neighbour(T x, T y) {
  if constexpr (kIsHalf<T>) {
    const auto from = static_cast<float>(x);
    const auto to = static_cast<float>(y);
    if (std::isnan(from)) return x;
    if (std::isnan(to) || from == to) return y;
    if (from == 0) return std::bit_cast<T>(static_cast<uint16_t>(to < 0 ? 0x8001 : 1));
    const int outward = (from < to) == (from > 0) ? 1 : -1;
    return std::bit_cast<T>(static_cast<uint16_t>(std::bit_cast<uint16_t>(x) + outward));
  } else {
    return std::nextafter(x, y);
  }
}

template <typename T>
absl::Status Nextafter(const NextafterAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, Neighbour<T>);
}

// Unsigned, since the least integer has no opposite.
uint64_t Magnitude(int64_t x) {
  return x < 0 ? 0 - static_cast<uint64_t>(x) : static_cast<uint64_t>(x);
}

template <typename T>
absl::Status Gcd(const GcdAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(
      args, +[](T x, T y) { return static_cast<T>(std::gcd(Magnitude(x), Magnitude(y))); });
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

template <typename T>
T Power(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    // A fraction is cut to 0.
    if (y < 0 && Magnitude(x) != 1) return 0;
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
  return Zip<T>(args, Power<T>);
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
    if constexpr (std::is_signed_v<T>) {
      if (y == -1) return {Times()(x, y), 0};
    }
    result = {static_cast<T>(x / y), static_cast<T>(x % y)};
  } else {
    if (y == 0) return {x / y, std::fmod(x, y)};
    // floor(x / y) would be one too many where the division rounds up to an integer.
    result.remainder = std::fmod(x, y);
    result.quotient = std::nearbyint((x - result.remainder) / y);
  }
  if (result.remainder == 0 || (result.remainder < 0) == (y < 0)) return result;
  return {static_cast<T>(result.quotient - 1), static_cast<T>(result.remainder + y)};
}

template <typename T, typename Attrs, T Division<T>::* kPart>
absl::Status FloorDivision(const Attrs& attrs, const KernelArgs& args) {
  if constexpr (std::is_integral_v<T>) {
    const TensorView& y = args.inputs[Attrs::kY];
    const absl::Span<const T> divisors(y.as<T>(), y.numel());
    if (const T* zero = std::ranges::find(divisors, T{0}); zero != divisors.end()) {
      return Invalid("integer division by zero: element ", zero - divisors.begin(), " of y is 0");
    }
  }
  return Zip<T>(args, +[](T x, T y) { return DivideDown(x, y).*kPart; });
}

absl::Status AddN(const AddNAttrs& attrs, const KernelArgs& args) {
  const absl::Span<const TensorView> terms = args.inputs.list(AddNAttrs::kInputs);
  const TensorView& out = args.outputs[AddNAttrs::kOut];
  StoreAll(terms.front(), out);
  const Merge add = AdditionOf(out.dtype);
  for (const TensorView& term : terms.subspan(1)) add(term.data, out.numel(), out.data);
  return absl::OkStatus();
}

}  // namespace

void RegisterElementwiseKernels(KernelRegistry& registry) {
  // Of bools, the sum is "or" and the product "and".
  registry.Add({.dtype = DType::kBool}, Arithmetic<bool, AddAttrs, std::plus<>>);
  registry.Add({.dtype = DType::kBool}, Arithmetic<bool, MultiplyAttrs, std::multiplies<>>);
  ForEachType(ArithmeticTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Arithmetic<T, AddAttrs, std::plus<>>);
    registry.Add(key, Arithmetic<T, SubtractAttrs, std::minus<>>);
    registry.Add(key, Arithmetic<T, MultiplyAttrs, std::multiplies<>>);
    registry.Add(key, Divide<T>);
    registry.Add(key, Scale<T>);
    registry.Add(key, Copysign<T>);
    registry.Add(key, Heaviside<T>);
    registry.Add(key, Maximum<T>);
    registry.Add(key, Minimum<T>);
    registry.Add(key, Pow<T>);
    registry.Add(key, Clip<T>);
    registry.Add(key, ElementwisePow<T>);
    registry.Add(key, FloorDivision<T, FloorDivideAttrs, &Division<T>::quotient>);
    registry.Add(key, FloorDivision<T, RemainderAttrs, &Division<T>::remainder>);
  });
  ForEachType(TypeList<Float16, BFloat16, float, double>{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Nextafter<T>); });
  ForEachType(TypeList<int32_t, int64_t>{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Gcd<T>); });
  registry.Add({}, Cast);
  // Halves are widened, so that their sum is rounded once.
  ForEachType(AllTypes{}, [&]<typename T>() {
    if constexpr (!kIsHalf<T>) registry.Add({.dtype = kDTypeOf<T>}, AddN);
  });
  RegisterFunctionKernels(registry);
}

}  // namespace proa::phi::reference
