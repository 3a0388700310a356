#include "proa/phi/kernels/reference/linalg/kernels.h"

#include <algorithm>
#include <complex>
#include <type_traits>

#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi::reference {
namespace {

template <typename T>
T MultiplyAdd(T a, T b, T sum) {
  if constexpr (std::is_integral_v<T>) {
    using Bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<Bits>(a) * static_cast<Bits>(b) + static_cast<Bits>(sum));
  } else {
    return a * b + sum;
  }
}

template <typename T>
void AddProduct(const MatmulDims& dims, const T* x, const T* y, T* out) {
  const int64_t m = dims.m;
  const int64_t n = dims.n;
  const int64_t k = dims.k;
  for (int64_t i = 0; i < m; ++i) {
    const auto left = [&](int64_t at) { return x[dims.transpose_x ? at * m + i : i * k + at]; };
    T* row = out + i * n;
    // Either way y is read in the order in which it lies.
    if (dims.transpose_y) {
      for (int64_t j = 0; j < n; ++j) {
        for (int64_t at = 0; at < k; ++at) row[j] = MultiplyAdd(left(at), y[j * k + at], row[j]);
      }
    } else {
      for (int64_t at = 0; at < k; ++at) {
        const T factor = left(at);
        for (int64_t j = 0; j < n; ++j) row[j] = MultiplyAdd(factor, y[at * n + j], row[j]);
      }
    }
  }
}

template <typename T>
absl::Status Matmul(const MatmulAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[MatmulAttrs::kX];
  const TensorView& y = args.inputs[MatmulAttrs::kY];
  MultiplyMatrices(MatmulDims::Of(x.shape, y.shape, attrs.transpose_x, attrs.transpose_y),
                   x.as<const T>(), y.as<const T>(), args.outputs[MatmulAttrs::kOut].as<T>());
  return absl::OkStatus();
}

}  // namespace

template <typename T>
void MultiplyMatrices(const MatmulDims& dims, const T* x, const T* y, T* out) {
  const int64_t count = Product(dims.batch);
  std::fill_n(out, count * dims.m * dims.n, T{0});
  for (int64_t i = 0; i < count; ++i) {
    AddProduct(dims, x + dims.XMatrix(i) * dims.m * dims.k, y + dims.YMatrix(i) * dims.k * dims.n,
               out + i * dims.m * dims.n);
  }
}

template void MultiplyMatrices(const MatmulDims&, const float*, const float*, float*);
template void MultiplyMatrices(const MatmulDims&, const double*, const double*, double*);
template void MultiplyMatrices(const MatmulDims&, const int32_t*, const int32_t*, int32_t*);
template void MultiplyMatrices(const MatmulDims&, const int64_t*, const int64_t*, int64_t*);

void RegisterLinalgKernels(KernelRegistry& registry) {
  ForEachType(
      TypeList<int32_t, int64_t, float, double, std::complex<float>, std::complex<double>>{},
      [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Matmul<T>); });
}

}  // namespace proa::phi::reference
