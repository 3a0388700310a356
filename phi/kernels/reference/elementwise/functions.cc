#include "proa/phi/kernels/reference/elementwise/functions.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>

#include "proa/phi/kernels/reference/elementwise/special.h"
#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/map.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi::reference {
namespace {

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
absl::Status Logit(const LogitAttrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [eps = static_cast<T>(attrs.eps)](T x) {
    const double held = eps == 0 ? x : std::max(std::min(x, 1 - eps), eps);
    return static_cast<T>(std::log(held / (1 - held)));
  });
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

double Apply(const AsinhAttrs& attrs, double x) { return std::asinh(x); }

double Apply(const AcoshAttrs& attrs, double x) { return std::acosh(x); }

double Apply(const AtanhAttrs& attrs, double x) { return std::atanh(x); }

double Apply(const ErfinvAttrs& attrs, double x) { return InverseErf(x); }

double Apply(const LgammaAttrs& attrs, double x) { return LogGamma(x); }

double Apply(const DigammaAttrs& attrs, double x) { return Polygamma(0, x); }

double Apply(const PolygammaAttrs& attrs, double x) { return Polygamma(attrs.n, x); }

double Apply(const RsqrtAttrs& attrs, double x) { return 1 / std::sqrt(x); }

double Apply(const ReciprocalAttrs& attrs, double x) { return 1 / x; }

double Apply(const FloorAttrs& attrs, double x) { return std::floor(x); }

double Apply(const CeilAttrs& attrs, double x) { return std::ceil(x); }

double Apply(const TruncAttrs& attrs, double x) { return std::trunc(x); }

template <typename T, typename Attrs>
absl::Status FloatFunction(const Attrs& attrs, const KernelArgs& args) {
  return Map<T>(args, [&](T x) { return static_cast<T>(Apply(attrs, x)); });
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

}  // namespace

void RegisterFunctionKernels(KernelRegistry& registry) {
  using Functions =
      TypeList<LogAttrs, Log1pAttrs, Log2Attrs, Log10Attrs, Expm1Attrs, SinAttrs, CosAttrs,
               TanAttrs, AsinAttrs, AcosAttrs, AtanAttrs, SinhAttrs, CoshAttrs, AsinhAttrs,
               AcoshAttrs, AtanhAttrs, ErfinvAttrs, LgammaAttrs, DigammaAttrs, PolygammaAttrs,
               RsqrtAttrs, ReciprocalAttrs, FloorAttrs, CeilAttrs, TruncAttrs>;
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Exp<T>);
    registry.Add(key, Sqrt<T>);
    registry.Add(key, Erf<T>);
    registry.Add(key, Logit<T>);
    ForEachType(Functions{}, [&]<typename Attrs>() { registry.Add(key, FloatFunction<T, Attrs>); });
  });
  ForEachType(TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t, float, double>{},
              [&]<typename T>() {
                const KernelKey key{.dtype = kDTypeOf<T>};
                registry.Add(key, Abs<T>);
                registry.Add(key, Square<T>);
                registry.Add(key, Sign<T>);
                registry.Add(key, Round<T>);
              });
  ForEachType(TypeList<bool, uint8_t, int8_t, int16_t, int32_t, int64_t>{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Unchanged<FloorAttrs>);
    registry.Add(key, Unchanged<CeilAttrs>);
    registry.Add(key, Unchanged<TruncAttrs>);
  });
}

}  // namespace proa::phi::reference
