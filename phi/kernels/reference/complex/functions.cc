// Each function is written for double precision, and takes its principal value.

#include "proa/phi/kernels/reference/complex/functions.h"

#include <cmath>
#include <complex>
#include <numbers>
#include <type_traits>

#include "proa/phi/kernels/reference/support/map.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi::reference {
namespace {

using Z = std::complex<double>;

// As in NumPy, the real parts decide, and then the imaginary ones.
bool Less(Z x, Z y) { return x.real() == y.real() ? x.imag() < y.imag() : x.real() < y.real(); }

// Small whole exponents multiply, so that i squared is exactly -1.
Z Power(Z x, Z y) {
  constexpr double kMostMultiplied = 100;
  const double size = std::abs(y.real());
  if (y.imag() != 0 || size > kMostMultiplied || size != std::trunc(size)) {
    return x == 0.0 && y.real() > 0 ? Z() : std::exp(y * std::log(x));
  }
  Z power = 1;
  for (auto count = static_cast<int>(size); count > 0; count /= 2) {
    if (count % 2 == 1) power *= x;
    x *= x;
  }
  return y.real() < 0 ? 1.0 / power : power;
}

Z Log1p(Z x) {
  if (std::abs(x) > 0.5) return std::log(1.0 + x);
  return {std::log1p((2 * x.real()) + std::norm(x)) / 2, std::arg(1.0 + x)};
}

Z Sigmoid(Z x) {
  const Z small = std::exp(x.real() < 0 ? x : -x);
  return (x.real() < 0 ? small : 1.0) / (1.0 + small);
}

Z Rounded(Z x) { return {std::nearbyint(x.real()), std::nearbyint(x.imag())}; }

Z Apply(const SquareAttrs& attrs, Z x) { return x * x; }
Z Apply(const SqrtAttrs& attrs, Z x) { return std::sqrt(x); }
Z Apply(const RsqrtAttrs& attrs, Z x) { return 1.0 / std::sqrt(x); }
Z Apply(const ReciprocalAttrs& attrs, Z x) { return 1.0 / x; }
Z Apply(const PowAttrs& attrs, Z x) { return Power(x, attrs.y.as<double>()); }
Z Apply(const LogAttrs& attrs, Z x) { return std::log(x); }
Z Apply(const Log1pAttrs& attrs, Z x) { return Log1p(x); }
Z Apply(const Log2Attrs& attrs, Z x) { return std::log(x) / std::numbers::ln2; }
Z Apply(const Log10Attrs& attrs, Z x) { return std::log(x) / std::numbers::ln10; }
Z Apply(const SinAttrs& attrs, Z x) { return std::sin(x); }
Z Apply(const CosAttrs& attrs, Z x) { return std::cos(x); }
Z Apply(const TanAttrs& attrs, Z x) { return std::tan(x); }
Z Apply(const AsinAttrs& attrs, Z x) { return std::asin(x); }
Z Apply(const AcosAttrs& attrs, Z x) { return std::acos(x); }
Z Apply(const AtanAttrs& attrs, Z x) { return std::atan(x); }
Z Apply(const SinhAttrs& attrs, Z x) { return std::sinh(x); }
Z Apply(const CoshAttrs& attrs, Z x) { return std::cosh(x); }
Z Apply(const TanhAttrs& attrs, Z x) { return std::tanh(x); }
Z Apply(const AsinhAttrs& attrs, Z x) { return std::asinh(x); }
Z Apply(const AcoshAttrs& attrs, Z x) { return std::acosh(x); }
Z Apply(const AtanhAttrs& attrs, Z x) { return std::atanh(x); }
Z Apply(const SignAttrs& attrs, Z x) { return x == 0.0 ? x : x / std::abs(x); }
Z Apply(const SigmoidAttrs& attrs, Z x) { return Sigmoid(x); }
Z Apply(const SiluAttrs& attrs, Z x) { return x * Sigmoid(x); }
Z Apply(const SwishAttrs& attrs, Z x) { return x * Sigmoid(x); }

Z Apply(const Expm1Attrs& attrs, Z x) {
  const double half_sine = std::sin(x.imag() / 2);
  return {(std::expm1(x.real()) * std::cos(x.imag())) - (2 * half_sine * half_sine),
          std::exp(x).imag()};
}

Z Apply(const RoundAttrs& attrs, Z x) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(attrs.decimals)));
  return attrs.decimals < 0 ? Rounded(x / scale) * scale : Rounded(x * scale) / scale;
}

Z Apply(const SoftplusAttrs& attrs, Z x) {
  const double beta = attrs.beta;
  return Less(attrs.threshold, beta * x) ? x : Log1p(std::exp(beta * x)) / beta;
}

Z Apply(const HardswishAttrs& attrs, Z x) {
  if (Less(x, -3)) return 0;
  return Less(x, 3) ? x * (x + 3.0) / 6.0 : x;
}

bool Apply(const IsnanAttrs& attrs, Z x) { return std::isnan(x.real()) || std::isnan(x.imag()); }
bool Apply(const IsinfAttrs& attrs, Z x) { return std::isinf(x.real()) || std::isinf(x.imag()); }
bool Apply(const LogicalNotAttrs& attrs, Z x) { return x == 0.0; }

bool Apply(const IsfiniteAttrs& attrs, Z x) {
  return std::isfinite(x.real()) && std::isfinite(x.imag());
}

Z Apply(const ElementwisePowAttrs& attrs, Z x, Z y) { return Power(x, y); }
// What is left by the nearest multiple of y whose factor has whole parts.
Z Apply(const RemainderAttrs& attrs, Z x, Z y) { return x - (y * Rounded(x / y)); }
bool Apply(const LessThanAttrs& attrs, Z x, Z y) { return Less(x, y); }
bool Apply(const LessEqualAttrs& attrs, Z x, Z y) { return Less(x, y) || x == y; }
bool Apply(const GreaterThanAttrs& attrs, Z x, Z y) { return Less(y, x); }
bool Apply(const GreaterEqualAttrs& attrs, Z x, Z y) { return Less(y, x) || x == y; }
bool Apply(const LogicalAndAttrs& attrs, Z x, Z y) { return x != 0.0 && y != 0.0; }
bool Apply(const LogicalOrAttrs& attrs, Z x, Z y) { return x != 0.0 || y != 0.0; }
bool Apply(const LogicalXorAttrs& attrs, Z x, Z y) { return (x != 0.0) != (y != 0.0); }

// A result as it is stored, for inputs of type T.
template <typename T, typename Result>
auto Stored(Result result) {
  return static_cast<std::conditional_t<std::is_same_v<Result, bool>, bool, T>>(result);
}

template <typename T, typename Attrs>
absl::Status OfOne(const Attrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [&](T x) { return Stored<T>(Apply(attrs, x)); });
}

template <typename T, typename Attrs>
absl::Status OfTwo(const Attrs& attrs, const KernelArgs& args) {
  return Zip<T>(args, [&](T x, T y) { return Stored<T>(Apply(attrs, x, y)); });
}

}  // namespace

void RegisterComplexFunctionKernels(KernelRegistry& registry) {
  using Unary =
      TypeList<SquareAttrs, SqrtAttrs, RsqrtAttrs, ReciprocalAttrs, PowAttrs, LogAttrs, Log1pAttrs,
               Log2Attrs, Log10Attrs, SinAttrs, CosAttrs, TanAttrs, AsinAttrs, AcosAttrs, AtanAttrs,
               SinhAttrs, CoshAttrs, TanhAttrs, AsinhAttrs, AcoshAttrs, AtanhAttrs, SignAttrs,
               SigmoidAttrs, SiluAttrs, SwishAttrs, Expm1Attrs, RoundAttrs, SoftplusAttrs,
               HardswishAttrs, IsnanAttrs, IsinfAttrs, IsfiniteAttrs, LogicalNotAttrs>;
  using Binary =
      TypeList<ElementwisePowAttrs, RemainderAttrs, LessThanAttrs, LessEqualAttrs, GreaterThanAttrs,
               GreaterEqualAttrs, LogicalAndAttrs, LogicalOrAttrs, LogicalXorAttrs>;
  ForEachType(TypeList<std::complex<float>, Z>{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    ForEachType(Unary{}, [&]<typename Attrs>() { registry.Add(key, OfOne<T, Attrs>); });
    ForEachType(Binary{}, [&]<typename Attrs>() { registry.Add(key, OfTwo<T, Attrs>); });
  });
}

}  // namespace proa::phi::reference
