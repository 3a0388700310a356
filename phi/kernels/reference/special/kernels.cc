#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/elementwise/special.h"
#include "proa/phi/kernels/reference/support/map.h"
#include "proa/phi/ops/special_ops.h"

namespace proa::phi::reference {
namespace {

using ::std::numbers::pi;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// The modified Bessel function of order 0 or 1, times exp(-|x|).
double ScaledBessel(int order, double x) {
  // From here on, the terms of the asymptotic series fall below the rounding before they grow.
  constexpr double kAsymptotic = 25;
  const double size = std::abs(x);
  double sum = 1;
  double term = 1;
  if (size < kAsymptotic) {
    for (int k = 1; term > kEpsilon * sum; ++k) {
      term *= x * x / (4 * k * (k + order));
      sum += term;
    }
    return sum * std::exp(-size) * (order == 0 ? 1 : x / 2);
  }
  for (int k = 1; std::abs(term) > kEpsilon; ++k) {
    const int odd = (2 * k) - 1;
    term *= ((odd * odd) - (4 * order)) / (8 * k * size);
    sum += term;
  }
  return (order == 1 && x < 0 ? -sum : sum) / std::sqrt(2 * pi * size);
}

double Bessel(int order, double x) {
  if (std::isinf(x)) return order == 0 ? std::abs(x) : x;
  const double root = std::exp(std::abs(x) / 2);  // The whole would overflow before the result.
  return ScaledBessel(order, x) * root * root;
}

// The first term of Temme's expansion, which is uniform in y.
double UpperGammaOfLargeOrder(double order, double y) {
  const double excess = (y - order) / order;
  const double eta = std::abs(excess) < 1e-4
                         ? excess * std::sqrt(1 - (2 * excess / 3) + (excess * excess / 2))
                         : std::copysign(std::sqrt(2 * (excess - std::log1p(excess))), excess);
  const double term = std::abs(eta) < 1e-3 ? (eta / 12) - (1.0 / 3) : (1 / excess) - (1 / eta);
  return (std::erfc(eta * std::sqrt(order / 2)) / 2) +
         (term * std::exp(-order * eta * eta / 2) / std::sqrt(2 * pi * order));
}

double UpperGamma(double order, double y) {
  // The series and the fraction take some multiple of the order's root in steps.
  constexpr double kLargeOrder = 1e5;
  constexpr int kMostSteps = 10000;
  if (std::isnan(order) || std::isnan(y)) return order + y;
  if (y == 0 || std::isinf(order)) return 1;
  if (order == 0 || std::isinf(y)) return 0;
  if (order > kLargeOrder) return UpperGammaOfLargeOrder(order, y);
  const double factor = std::exp((order * std::log(y)) - y - LogGamma(order));
  if (y < order + 1) {
    double term = 1 / order;
    double sum = term;
    for (int k = 1; k < kMostSteps && term > kEpsilon * sum; ++k) {
      term *= y / (order + k);
      sum += term;
    }
    return std::max(1 - (factor * sum), 0.0);
  }
  // Legendre's continued fraction, by the ratios of its successive numerators and denominators.
  double fraction = y + 1 - order;
  double above = fraction;
  double below = 0;
  for (int k = 1; k < kMostSteps; ++k) {
    const double numerator = k * (order - k);
    const double denominator = y + (2 * k) + 1 - order;
    above = denominator + (numerator / above);
    below = 1 / (denominator + (numerator * below));
    fraction *= above * below;
    if (std::abs((above * below) - 1) <= kEpsilon) break;
  }
  return factor / fraction;
}

template <typename T, typename Attrs, double (*kFunction)(int, double), int kOrder>
absl::Status OfOrder(const Attrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [](T x) { return static_cast<T>(kFunction(kOrder, x)); });
}

template <typename T>
absl::Status Gammaincc(const GammainccAttrs& attrs, const KernelArgs& args) {
  for (const int input : {GammainccAttrs::kX, GammainccAttrs::kY}) {
    const absl::Span<const T> values(args.inputs[input].as<T>(), args.inputs[input].numel());
    const T* negative = std::ranges::find_if(values, [](T value) { return value < 0; });
    if (negative == values.end()) continue;
    return Invalid(input == GammainccAttrs::kX ? "x" : "y", " must not be negative, but holds ",
                   *negative);
  }
  return Zip<T>(args, [](T x, T y) { return static_cast<T>(UpperGamma(x, y)); });
}

}  // namespace

void RegisterSpecialKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, OfOrder<T, I0Attrs, Bessel, 0>);
    registry.Add(key, OfOrder<T, I1Attrs, Bessel, 1>);
    registry.Add(key, OfOrder<T, I0eAttrs, ScaledBessel, 0>);
    registry.Add(key, OfOrder<T, I1eAttrs, ScaledBessel, 1>);
    registry.Add(key, Gammaincc<T>);
  });
}

}  // namespace proa::phi::reference
