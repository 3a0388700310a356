#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>

#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/ops/scan_ops.h"

namespace proa::phi::reference {
namespace {

template <typename T>
absl::Status Cumsum(const CumsumAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[CumsumAttrs::kX].as<T>();
  const TensorView& out = args.outputs[CumsumAttrs::kOut];
  const Lines lines(out.shape, args.ints(CumsumAttrs::kAxis).front());
  const int64_t step = attrs.reverse ? -lines.stride : lines.stride;
  for (int64_t line = 0; line < lines.count(); ++line) {
    int64_t at = lines.start(line) + (attrs.reverse ? (lines.size - 1) * lines.stride : 0);
    Wide<T> before = 0;
    for (int64_t i = 0; i < lines.size; ++i, at += step) {
      const Wide<T> after = Plus()(before, Convert<Wide<T>>(x[at]));
      out.as<T>()[at] = Convert<T>(attrs.exclusive ? before : after);
      before = after;
    }
  }
  return absl::OkStatus();
}

using InexactTypes = TypeList<float, double, std::complex<float>, std::complex<double>>;

// Integers wrap.
template <typename T>
T Multiplied(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
  } else {
    return x * y;
  }
}

// Calls visit(offset, is_first) on each line's elements in turn.
template <typename Visit>
void Scan(const Lines& lines, bool reverse, Visit visit) {
  for (int64_t line = 0; line < lines.count(); ++line) {
    for (int64_t i = 0; i < lines.size; ++i) {
      visit(lines.start(line) + ((reverse ? lines.size - 1 - i : i) * lines.stride), i == 0);
    }
  }
}

template <typename T>
absl::Status Cumprod(const CumprodAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<T>();
  T* out = args.outputs[0].as<T>();
  T product{};
  Scan({args.inputs[0].shape, attrs.dim}, attrs.reverse, [&](int64_t at, bool is_first) {
    const T before = is_first ? T{1} : product;
    product = is_first ? x[at] : Multiplied(product, x[at]);
    out[at] = attrs.exclusive ? before : product;
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status LinearScan(const LinearScanAttrs& attrs, const KernelArgs& args) {
  const T* factor = args.inputs[LinearScanAttrs::kFactor].as<T>();
  const T* term = args.inputs[LinearScanAttrs::kTerm].as<T>();
  T* out = args.outputs[0].as<T>();
  T sum{};
  Scan({args.outputs[0].shape, attrs.axis}, attrs.reverse, [&](int64_t at, bool is_first) {
    out[at] = sum = is_first ? term[at] : (factor[at] * sum) + term[at];
  });
  return absl::OkStatus();
}

// `AsGood` tells whether an element replaces the best one so far.
template <typename Attrs, typename T, typename AsGood>
absl::Status RunningExtreme(const Attrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[Attrs::kX].template as<T>();
  T* out = args.outputs[Attrs::kOut].template as<T>();
  const Lines lines(args.inputs[Attrs::kX].shape, attrs.axis);
  int64_t best = 0;
  Scan(lines, /*reverse=*/false, [&](int64_t at, bool is_first) {
    if (is_first || std::isnan(x[at]) || AsGood()(x[at], x[best])) best = at;
    out[at] = x[best];
    Store(best / lines.stride % lines.size, args.outputs[Attrs::kIndices], at);
  });
  return absl::OkStatus();
}

double LogAddExp(double x, double y) {
  if (std::isinf(x) && x == y) return x;
  return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

template <typename T>
absl::Status Logcumsumexp(const LogcumsumexpAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<T>();
  T* out = args.outputs[0].as<T>();
  double sum = 0;
  Scan({args.outputs[0].shape, attrs.axis}, attrs.reverse, [&](int64_t at, bool is_first) {
    const double before = is_first ? -std::numeric_limits<double>::infinity() : sum;
    sum = LogAddExp(before, x[at]);
    out[at] = static_cast<T>(attrs.exclusive ? before : sum);
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterScanKernels(KernelRegistry& registry) {
  ForEachType(NumberTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, RunningExtreme<CummaxAttrs, T, std::greater_equal<>>);
    registry.Add({.dtype = kDTypeOf<T>}, RunningExtreme<CumminAttrs, T, std::less_equal<>>);
  });
  ForEachType(FloatTypes{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Logcumsumexp<T>); });
  ForEachType(
      TypeList<int32_t, int64_t, float, double, std::complex<float>, std::complex<double>>{},
      [&]<typename T>() {
        const KernelKey key{.dtype = kDTypeOf<T>};
        registry.Add(key, Cumsum<T>);
      });
  ForEachType(InexactTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Cumprod<T>);
    registry.Add({.dtype = kDTypeOf<T>}, LinearScan<T>);
  });
  ForEachType(TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t>{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Cumprod<T>); });
}

}  // namespace proa::phi::reference
