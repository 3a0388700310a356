#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "proa/phi/kernels/reference/support/map.h"
#include "proa/phi/ops/compare_ops.h"

namespace proa::phi::reference {
namespace {

using RealTypes = TypeList<bool, uint8_t, int8_t, int16_t, int32_t, int64_t, float, double>;

template <typename T, typename Attrs, typename Predicate>
absl::Status Compare(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, Predicate());
}

template <typename T>
absl::Status LogicalNot(const LogicalNotAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, std::logical_not<T>());
}

bool Holds(const IsnanAttrs& attrs, double x) { return std::isnan(x); }

bool Holds(const IsinfAttrs& attrs, double x) { return std::isinf(x); }

bool Holds(const IsfiniteAttrs& attrs, double x) { return std::isfinite(x); }

template <typename T, typename Attrs>
absl::Status Classify(const Attrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [&](T x) { return Holds(attrs, Convert<double>(x)); });
}

template <typename T>
absl::Status BitwiseNot(const BitwiseNotAttrs& attrs, const KernelArgs& args) {
  return Map<T>(
      args, std::conditional_t<std::is_same_v<T, bool>, std::logical_not<T>, std::bit_not<T>>());
}

template <typename T, typename Attrs, typename Operator>
absl::Status Bitwise(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, +[](T x, T y) { return static_cast<T>(Operator()(x, y)); });
}

template <typename T>
bool ShiftsAllOut(T places) {
  return static_cast<uint64_t>(places) >= 8 * sizeof(T);
}

template <typename T>
absl::Status LeftShift(const BitwiseLeftShiftAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(
      args, +[](T x, T y) {
        return static_cast<T>(ShiftsAllOut(y) ? 0 : static_cast<uint64_t>(x) << y);
      });
}

template <typename T>
absl::Status RightShift(const BitwiseRightShiftAttrs& attrs, const KernelArgs& args) {
  const auto arithmetic = +[](T x, T y) {
    return static_cast<T>(static_cast<int64_t>(x) >> (ShiftsAllOut(y) ? 63 : y));
  };
  const auto logical = +[](T x, T y) {
    return static_cast<T>(ShiftsAllOut(y) ? 0 : static_cast<std::make_unsigned_t<T>>(x) >> y);
  };
  return Zip<T>(args, attrs.is_arithmetic ? arithmetic : logical);
}

template <typename T>
absl::Status LogicalXor(const LogicalXorAttrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, +[](T x, T y) { return Convert<bool>(x) != Convert<bool>(y); });
}

absl::Status EqualAll(const EqualAllAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[EqualAllAttrs::kX];
  const TensorView& y = args.inputs[EqualAllAttrs::kY];
  bool equal = x.shape == y.shape;
  VisitDType(x.dtype, [&]<typename T>() {
    using Exact = std::conditional_t<kIsHalf<T>, float, T>;
    equal = equal && std::equal(x.as<T>(), x.as<T>() + x.numel(), y.as<T>(), [](T a, T b) {
              return static_cast<Exact>(a) == static_cast<Exact>(b);
            });
  });
  *args.outputs[EqualAllAttrs::kOut].as<bool>() = equal;
  return absl::OkStatus();
}

absl::Status CheckTrue(const CheckTrueAttrs& attrs, const KernelArgs& args) {
  if (*args.inputs[CheckTrueAttrs::kCond].as<const bool>()) return absl::OkStatus();
  return absl::InvalidArgumentError("an assertion in the model does not hold");
}

}  // namespace

void RegisterCompareKernels(KernelRegistry& registry) {
  ForEachType(RealTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Compare<T, EqualAttrs, std::equal_to<T>>);
    registry.Add(key, Compare<T, NotEqualAttrs, std::not_equal_to<T>>);
    registry.Add(key, Compare<T, LessThanAttrs, std::less<T>>);
    registry.Add(key, Compare<T, LessEqualAttrs, std::less_equal<T>>);
    registry.Add(key, Compare<T, GreaterThanAttrs, std::greater<T>>);
    registry.Add(key, Compare<T, GreaterEqualAttrs, std::greater_equal<T>>);
    registry.Add(key, Compare<T, LogicalAndAttrs, std::logical_and<T>>);
    registry.Add(key, Compare<T, LogicalOrAttrs, std::logical_or<T>>);
    registry.Add(key, LogicalNot<T>);
  });
  ForEachType(RealTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Classify<T, IsnanAttrs>);
    registry.Add(key, Classify<T, IsinfAttrs>);
    registry.Add(key, Classify<T, IsfiniteAttrs>);
    registry.Add(key, LogicalXor<T>);
  });
  ForEachType(TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t>{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, LeftShift<T>);
    registry.Add({.dtype = kDTypeOf<T>}, RightShift<T>);
  });
  registry.Add({}, EqualAll);
  registry.Add({}, CheckTrue);
  ForEachType(TypeList<bool, uint8_t, int8_t, int16_t, int32_t, int64_t>{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Bitwise<T, BitwiseAndAttrs, std::bit_and<>>);
    registry.Add(key, Bitwise<T, BitwiseOrAttrs, std::bit_or<>>);
    registry.Add(key, Bitwise<T, BitwiseXorAttrs, std::bit_xor<>>);
    registry.Add(key, BitwiseNot<T>);
  });
}

}  // namespace proa::phi::reference
