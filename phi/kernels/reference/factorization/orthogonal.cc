// The kernels that rest on Householder's reflections: qr and svd.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <utility>

#include "Eigen/Core"
#include "Eigen/Householder"
#include "Eigen/QR"
#include "Eigen/SVD"
#include "proa/phi/kernels/reference/factorization/matrices.h"
#include "proa/phi/kernels/reference/factorization/solvers.h"
#include "proa/phi/ops/factorization_ops.h"

namespace proa::phi::reference::matrices {
namespace {

template <typename S>
struct Triangularized {
  // q has `inner` columns, which is from x's smaller side to its number of rows.
  Triangularized(const Matrix<S>& x, int64_t inner, bool with_q = true)
      : q(Matrix<S>::Identity(x.rows(), with_q ? inner : 0)), r(Matrix<S>::Zero(inner, x.cols())) {
    if (x.size() == 0) return;
    const double scale = ScaleOf(x);
    const Eigen::HouseholderQR<Matrix<S>> qr(Matrix<S>(x / scale));
    r = qr.matrixQR().topRows(inner).template triangularView<Eigen::Upper>();
    r *= scale;
    if (with_q) q.applyOnTheLeft(qr.householderQ());
  }

  Matrix<S> q;
  Matrix<S> r;
};

template <typename S>
absl::Status Qr(const QrAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[QrAttrs::kX];
  const TensorView& r = args.outputs[QrAttrs::kR];
  for (int64_t i = 0; i < Count(x); ++i) {
    const Triangularized<S> factors(Read<S>(x, i), r.dim(-2), attrs.mode != "r");
    Write(factors.q, args.outputs[QrAttrs::kQ], i);
    Write(factors.r, r, i);
  }
  return absl::OkStatus();
}

SingularValues<double> Decompose(const Matrix<double>& x) {
  const Eigen::BDCSVD<Matrix<double>, Eigen::ComputeThinU | Eigen::ComputeThinV> svd(x);
  return {svd.matrixU(), svd.singularValues(), svd.matrixV()};
}

// Reflects the rows of x from `row` on so that `column` ends there, in a real number. `product`
// gathers the reflections.
void Reflect(Matrix<Complex>& x, int64_t row, int64_t column, Matrix<Complex>& product) {
  const int64_t length = x.rows() - row;
  Eigen::VectorXcd direction(length - 1);
  Eigen::VectorXcd workspace(x.cols());
  Complex weight;
  double size = 0;
  x.col(column).tail(length).makeHouseholder(direction, weight, size);
  x.bottomRows(length).applyHouseholderOnTheLeft(direction, weight, workspace.data());
  product.bottomRows(length).applyHouseholderOnTheLeft(direction, weight, workspace.data());
}

// Reflections from both sides leave a real matrix, so Eigen's largest solver is compiled only once.
SingularValues<Complex> Decompose(const Matrix<Complex>& x) {
  if (x.rows() < x.cols()) {
    SingularValues<Complex> svd = Decompose(Matrix<Complex>(x.adjoint()));
    std::swap(svd.u, svd.v);
    return svd;
  }
  const int64_t size = x.cols();
  const double scale = ScaleOf(x);
  Triangularized<Complex> factors(x / scale, size);
  Matrix<Complex>& middle = factors.r;
  Matrix<Complex> left = Matrix<Complex>::Identity(size, size);
  Matrix<Complex> right = left;
  for (int64_t i = 0; i < size; ++i) {
    Reflect(middle, i, i, left);
    if (i + 1 == size) break;
    middle.adjointInPlace();
    Reflect(middle, i + 1, i, right);
    middle.adjointInPlace();
  }
  const SingularValues<double> real = Decompose(Matrix<double>(middle.real()));
  left.adjointInPlace();
  right.adjointInPlace();
  left = left * Matrix<Complex>(real.u.cast<Complex>());
  return {factors.q * left, real.s * scale, right * Matrix<Complex>(real.v.cast<Complex>())};
}

// A unitary matrix that starts with these orthonormal columns.
template <typename S>
Matrix<S> Completed(const Matrix<S>& columns) {
  if (columns.cols() == columns.rows()) return columns;
  Matrix<S> square = Triangularized<S>(columns, columns.rows()).q;
  square.leftCols(columns.cols()) = columns;
  return square;
}

template <typename S>
absl::Status Svd(const SvdAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SvdAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    SingularValues<S> svd = SingularValues<S>::Of(Read<S>(x, i));
    if (attrs.full_matrices) {
      svd.u = Completed(svd.u);
      svd.v = Completed(svd.v);
    }
    Write(svd.u, args.outputs[SvdAttrs::kU], i);
    Write<double>(svd.s, args.outputs[SvdAttrs::kS], i);
    Write<S>(svd.v.adjoint(), args.outputs[SvdAttrs::kVh], i);
  }
  return absl::OkStatus();
}

}  // namespace

template <typename S>
SingularValues<S> SingularValues<S>::Of(const Matrix<S>& x) {
  const int64_t count = std::min(x.rows(), x.cols());
  if (count > 0 && x.allFinite()) return Decompose(x);
  return {Matrix<S>::Constant(x.rows(), count, kNan), Eigen::VectorXd::Constant(count, kNan),
          Matrix<S>::Constant(x.cols(), count, kNan)};
}

template struct SingularValues<double>;
template struct SingularValues<Complex>;

void RegisterOrthogonalKernels(KernelRegistry& registry) {
  Register(registry, Qr<double>, Qr<Complex>);
  Register(registry, Svd<double>, Svd<Complex>);
}

}  // namespace proa::phi::reference::matrices
