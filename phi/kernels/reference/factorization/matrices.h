// Tensors as Eigen's matrices. Every dtype is computed in double precision, so that each solver is
// compiled only twice: S is double or Complex throughout.

#ifndef PROA_PHI_KERNELS_REFERENCE_FACTORIZATION_MATRICES_H_
#define PROA_PHI_KERNELS_REFERENCE_FACTORIZATION_MATRICES_H_

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include "Eigen/Core"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/kernels/reference/support/store.h"

namespace proa::phi::reference::matrices {

using Complex = std::complex<double>;

template <typename S>
using Matrix = Eigen::MatrixX<S>;

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// How many matrices lie along the last two axes.
inline int64_t Count(const TensorView& x) { return Product(x.shape.first(x.rank() - 2)); }

// Run `index` of a tensor that is cut into runs of `shape`'s size.
inline TensorView Part(const TensorView& x, int64_t index, absl::Span<const int64_t> shape) {
  const int64_t offset = index * Product(shape) * static_cast<int64_t>(SizeOf(x.dtype));
  return {.data = static_cast<char*>(x.data) + offset, .shape = shape, .dtype = x.dtype};
}

template <typename S>
Matrix<S> Read(const TensorView& x, int64_t index) {
  const absl::Span<const int64_t> shape = x.shape.last(2);
  Matrix<S> transposed(shape[1], shape[0]);  // Eigen stores by columns.
  if (transposed.size() > 0) {
    StoreAll(Part(x, index, shape),
             {.data = transposed.data(), .shape = shape, .dtype = kDTypeOf<S>});
  }
  return transposed.transpose();
}

// Stores a matrix, a column or one number as the part `index` of `out`.
template <typename S>
void Write(const Matrix<S>& values, const TensorView& out, int64_t index) {
  if (values.size() == 0) return;
  Matrix<S> transposed = values.transpose();
  const Shape shape = {values.size()};
  StoreAll({.data = transposed.data(), .shape = shape, .dtype = kDTypeOf<S>},
           Part(out, index, shape));
}

template <typename S>
void WriteNumber(S value, const TensorView& out, int64_t index) {
  StoreAll({.data = &value, .dtype = kDTypeOf<S>}, Part(out, index, {}));
}

// A power of 2 near the greatest element of a matrix that is not empty. Dividing by it rounds
// nothing, and keeps the sums of squares in Eigen's solvers from overflowing or vanishing.
template <typename S>
double ScaleOf(const Matrix<S>& x) {
  const double greatest = x.cwiseAbs().maxCoeff();
  return std::isnormal(greatest) ? std::ldexp(1.0, std::ilogb(greatest)) : 1;
}

// Adds a kernel for both precisions of the real numbers, and one for those of the complex numbers.
template <typename Attrs>
void Register(KernelRegistry& registry, absl::Status (*real)(const Attrs&, const KernelArgs&),
              absl::Status (*complex)(const Attrs&, const KernelArgs&)) {
  for (const DType dtype :
       {DType::kFloat32, DType::kFloat64, DType::kComplex64, DType::kComplex128}) {
    registry.Add({.dtype = dtype}, IsComplex(dtype) ? complex : real);
  }
}

}  // namespace proa::phi::reference::matrices

#endif  // PROA_PHI_KERNELS_REFERENCE_FACTORIZATION_MATRICES_H_
