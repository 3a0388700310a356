// Element types, and the ways between a DType and a C++ type.

#ifndef PROA_PHI_CORE_DTYPE_H_
#define PROA_PHI_CORE_DTYPE_H_

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

#include "proa/phi/core/half.h"

namespace proa::phi {

// In the order of AllTypes, below.
enum class DType : uint8_t {
  kBool,
  kUint8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  kUndefined,  // In attributes and kernel keys; no tensor has it.
};

// Paddle's name, such as "float32".
std::string_view Name(DType dtype);
// The name in text IR, such as "f32".
std::string_view ShortName(DType dtype);
// Takes either name.
std::optional<DType> ParseDType(std::string_view name);

size_t SizeOf(DType dtype);

constexpr bool IsInteger(DType dtype) { return dtype >= DType::kUint8 && dtype <= DType::kInt64; }
constexpr bool IsFloat(DType dtype) { return dtype >= DType::kFloat16 && dtype <= DType::kFloat64; }
constexpr bool IsComplex(DType dtype) {
  return dtype == DType::kComplex64 || dtype == DType::kComplex128;
}

template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(Name(dtype));
}

template <typename... Ts>
struct TypeList {};

using FloatTypes = TypeList<float, double>;
using NumberTypes = TypeList<int32_t, int64_t, float, double>;
using AllTypes = TypeList<bool, uint8_t, int8_t, int16_t, int32_t, int64_t, Float16, BFloat16,
                          float, double, std::complex<float>, std::complex<double>>;

namespace internal {

template <typename T, typename... Ts>
consteval DType Find(TypeList<Ts...> /*types*/) {
  static_assert((std::is_same_v<T, Ts> || ...), "not an element type");
  int index = 0;
  static_cast<void>(((std::is_same_v<T, Ts> || (++index, false)) || ...));
  return static_cast<DType>(index);
}

}  // namespace internal

template <typename T>
inline constexpr DType kDTypeOf = internal::Find<std::remove_const_t<T>>(AllTypes{});

template <typename T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// Calls `visit.template operator()<T>()` for each type of the list.
template <typename... Ts, typename Visit>
void ForEachType(TypeList<Ts...> /*types*/, Visit&& visit) {
  (visit.template operator()<Ts>(), ...);
}

// Calls `visit.template operator()<T>()` for the type that `dtype` stands for.
template <typename Visit>
void VisitDType(DType dtype, Visit&& visit) {
  ForEachType(AllTypes{}, [&]<typename T>() {
    if (dtype == kDTypeOf<T>) visit.template operator()<T>();
  });
}

// One element as another type, defined for every value. A float becomes an integer toward zero,
// wrapping as integers do; beyond int64's range it saturates at the target's, and NaN gives 0.
template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsHalf<From>) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (IsComplex(kDTypeOf<From>) && IsComplex(kDTypeOf<To>)) {
    return To(value);
  } else if constexpr (IsComplex(kDTypeOf<From>)) {
    return Convert<To>(value.real());
  } else if constexpr (IsComplex(kDTypeOf<To>)) {
    return To(static_cast<To::value_type>(value));
  } else if constexpr (kIsHalf<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (std::isnan(value)) return 0;
    if (value >= From{0x1p63}) return std::numeric_limits<To>::max();
    if (value <= From{-0x1p63}) return std::numeric_limits<To>::min();
    return static_cast<To>(static_cast<int64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_DTYPE_H_
