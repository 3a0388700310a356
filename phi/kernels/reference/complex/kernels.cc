// The ops that make and take apart complex numbers, and the arithmetic of other families on them.

#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numbers>
#include <type_traits>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/complex/functions.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/complex_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/support/axes.h"

namespace proa::phi::reference {
namespace {

template <typename T, typename Attrs, auto kFunction>
absl::Status Map(const Attrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<const T>();
  auto* out = args.outputs[0].as<decltype(kFunction(T{}))>();
  for (int64_t i = 0, count = args.outputs[0].numel(); i < count; ++i) out[i] = kFunction(x[i]);
  return absl::OkStatus();
}

template <typename T, typename Attrs, typename Function>
absl::Status Zip(const Attrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<const T>();
  const T* y = args.inputs[1].as<const T>();
  auto* out = args.outputs[0].as<decltype(Function()(T{}, T{}))>();
  const absl::Span<const int64_t> shape = args.outputs[0].shape;
  StridedLoop(shape, BroadcastStrides(args.inputs[0].shape, shape.size()),
              BroadcastStrides(args.inputs[1].shape, shape.size()))
      .ForEachRow([&](const StridedLoop::Row& row) {
        for (int64_t i = 0; i < row.length; ++i) {
          out[row.first + i] = Function()(x[row.a(i)], y[row.b(i)]);
        }
      });
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status CopyBytes(const Attrs& attrs, const KernelArgs& args) {
  std::memcpy(args.outputs[0].data, args.inputs[0].data, args.outputs[0].bytes());
  return absl::OkStatus();
}

template <typename T>
absl::Status Scale(const ScaleAttrs& attrs, const KernelArgs& args) {
  const TensorView& factor = args.inputs[ScaleAttrs::kScale];
  if (IsComplex(factor.dtype)) return Unsupported("scale must be real, but is ", factor.dtype);
  const T scale = factor.ScalarAt(0).as<T>();
  const T bias = attrs.bias.as<T>();
  const auto* x = args.inputs[ScaleAttrs::kX].as<const std::complex<T>>();
  auto* out = args.outputs[0].as<std::complex<T>>();
  for (int64_t i = 0, count = args.outputs[0].numel(); i < count; ++i) {
    out[i] = attrs.bias_after_scale ? x[i] * scale + bias : (x[i] + bias) * scale;
  }
  return absl::OkStatus();
}

// A sum, a mean or a product.
template <typename T, typename Attrs>
absl::Status Reduce(const Attrs& attrs, const KernelArgs& args) {
  constexpr bool kProduct = std::is_same_v<Attrs, ProdAttrs>;
  const TensorView& x = args.inputs[0];
  const TensorView& out = args.outputs[0];
  Shape axes = args.ints(Attrs::kAxis);
  if constexpr (kProduct) {
    if (attrs.reduce_all) axes.clear();
  }
  PROA_ASSIGN_OR_RETURN(const AxisSet reduced, DistinctAxes(ToDims(axes), x.rank()));
  Shape kept(x.shape.begin(), x.shape.end());
  for (int i = 0; i < x.rank(); ++i) {
    if (axes.empty() || reduced[i]) kept[i] = 1;
  }
  std::vector<std::complex<double>> totals(out.numel(), kProduct ? 1 : 0);
  StridedLoop(x.shape, DenseStrides(x.shape), BroadcastStrides(kept, kept.size()))
      .ForEachRow([&](const StridedLoop::Row& row) {
        for (int64_t i = 0; i < row.length; ++i) {
          const std::complex<double> value = x.as<const T>()[row.a(i)];
          std::complex<double>& total = totals[row.b(i)];
          total = kProduct ? total * value : total + value;
        }
      });
  if constexpr (std::is_same_v<Attrs, MeanAttrs>) {
    const int64_t count = x.numel() / out.numel();
    for (std::complex<double>& total : totals) total /= static_cast<double>(count);
  }
  StoreAll({.data = totals.data(), .shape = out.shape, .dtype = DType::kComplex128}, out);
  return absl::OkStatus();
}

template <typename T>
struct Parts {
  using Z = std::complex<T>;
  static T Real(Z z) { return z.real(); }
  static T Imag(Z z) { return z.imag(); }
  static T Abs(Z z) { return std::abs(z); }
  static T Angle(Z z) { return std::arg(z); }
  static T AngleOfReal(T x) { return std::isnan(x) ? x : x < 0 ? std::numbers::pi_v<T> : 0; }
  static Z Conj(Z z) { return std::conj(z); }
  static Z Exp(Z z) { return std::exp(z); }
  Z operator()(T real, T imag) const { return {real, imag}; }
};

}  // namespace

void RegisterComplexKernels(KernelRegistry& registry) {
  registry.Add({}, CopyBytes<AsRealAttrs>);
  registry.Add({}, CopyBytes<AsComplexAttrs>);
  ForEachType(AllTypes{}, [&]<typename T>() {
    if (!IsComplex(kDTypeOf<T>)) registry.Add({.dtype = kDTypeOf<T>}, CopyBytes<ConjAttrs>);
  });
  ForEachType(FloatTypes{}, [&]<typename T>() {
    using Z = std::complex<T>;
    registry.Add({.dtype = kDTypeOf<T>}, Zip<T, ComplexAttrs, Parts<T>>);
    registry.Add({.dtype = kDTypeOf<T>}, Map<T, AngleAttrs, Parts<T>::AngleOfReal>);
    const KernelKey key{.dtype = kDTypeOf<Z>};
    registry.Add(key, Map<Z, RealAttrs, Parts<T>::Real>);
    registry.Add(key, Map<Z, ImagAttrs, Parts<T>::Imag>);
    registry.Add(key, Map<Z, AbsAttrs, Parts<T>::Abs>);
    registry.Add(key, Map<Z, AngleAttrs, Parts<T>::Angle>);
    registry.Add(key, Map<Z, ConjAttrs, Parts<T>::Conj>);
    registry.Add(key, Map<Z, ExpAttrs, Parts<T>::Exp>);
    registry.Add(key, Zip<Z, AddAttrs, std::plus<Z>>);
    registry.Add(key, Zip<Z, SubtractAttrs, std::minus<Z>>);
    registry.Add(key, Zip<Z, MultiplyAttrs, std::multiplies<Z>>);
    registry.Add(key, Zip<Z, DivideAttrs, std::divides<Z>>);
    registry.Add(key, Zip<Z, EqualAttrs, std::equal_to<Z>>);
    registry.Add(key, Zip<Z, NotEqualAttrs, std::not_equal_to<Z>>);
    registry.Add(key, Scale<T>);
    registry.Add(key, Reduce<Z, SumAttrs>);
    registry.Add(key, Reduce<Z, MeanAttrs>);
    registry.Add(key, Reduce<Z, ProdAttrs>);
  });
  RegisterComplexFunctionKernels(registry);
}

}  // namespace proa::phi::reference
