// Every matrix is factored in double precision, so that Eigen's solvers are compiled only once.

#include "proa/phi/kernels/reference/linalg/factorizations.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "Eigen/Core"
#include "Eigen/LU"
#include "Eigen/QR"
#include "Eigen/SVD"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi::reference {
namespace {

using Matrix = Eigen::MatrixXd;

int64_t MatrixCount(const TensorView& x) { return Product(x.shape.first(x.rank() - 2)); }

// Matrix `index` of those along the last two axes.
template <typename T>
auto MatrixAt(const TensorView& x, int64_t index) {
  using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<RowMajor>(x.as<T>() + (index * x.dim(-2) * x.dim(-1)), x.dim(-2), x.dim(-1));
}

template <typename T>
absl::Status Inverse(const InverseAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[InverseAttrs::kX];
  for (int64_t i = 0; i < MatrixCount(x); ++i) {
    const Matrix matrix = MatrixAt<T>(x, i).template cast<double>();
    const Eigen::PartialPivLU<Matrix> lu(matrix);
    if ((lu.matrixLU().diagonal().array() == 0).any()) {
      return Invalid("matrix ", i, " is singular, and has no inverse");
    }
    const Matrix inverse = lu.inverse();
    MatrixAt<T>(args.outputs[InverseAttrs::kOut], i) = inverse.cast<T>();
  }
  return absl::OkStatus();
}

struct SingularValues {
  Matrix u;
  Eigen::VectorXd s;
  Matrix v;
};

// The thin decomposition. It is NaN throughout unless every element of x is finite.
SingularValues Decompose(const Matrix& x) {
  const int64_t count = std::min(x.rows(), x.cols());
  if (count == 0 || !x.allFinite()) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    return {Matrix::Constant(x.rows(), count, kNan), Eigen::VectorXd::Constant(count, kNan),
            Matrix::Constant(x.cols(), count, kNan)};
  }
  const Eigen::BDCSVD<Matrix, Eigen::ComputeThinU | Eigen::ComputeThinV> svd(x);
  return {svd.matrixU(), svd.singularValues(), svd.matrixV()};
}

// A square orthogonal matrix that starts with these orthonormal columns.
Matrix Completed(const Matrix& columns) {
  if (columns.cols() == columns.rows()) return columns;
  if (columns.cols() == 0) return Matrix::Identity(columns.rows(), columns.rows());
  Matrix square = Eigen::HouseholderQR<Matrix>(columns).householderQ();
  square.leftCols(columns.cols()) = columns;
  return square;
}

template <typename T>
absl::Status Svd(const SvdAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SvdAttrs::kX];
  for (int64_t i = 0; i < MatrixCount(x); ++i) {
    SingularValues svd = Decompose(MatrixAt<T>(x, i).template cast<double>());
    if (attrs.full_matrices) {
      svd.u = Completed(svd.u);
      svd.v = Completed(svd.v);
    }
    MatrixAt<T>(args.outputs[SvdAttrs::kU], i) = svd.u.cast<T>();
    MatrixAt<T>(args.outputs[SvdAttrs::kVh], i) = svd.v.transpose().cast<T>();
    T* s = args.outputs[SvdAttrs::kS].as<T>() + (i * svd.s.size());
    Eigen::Map<Eigen::VectorX<T>>(s, svd.s.size()) = svd.s.cast<T>();
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterFactorizationKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Inverse<T>);
    registry.Add({.dtype = kDTypeOf<T>}, Svd<T>);
  });
}

}  // namespace proa::phi::reference
